"""The Portuguese that pages, reports and feeds share: names of things, and how values are spelled."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple
from urllib.parse import unquote

from atlas_assets.brazil import cnpj
from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.brazil.names import fold
from atlas_assets.files.output import JSON
from atlas_assets.rules.model import State
from atlas_assets.serve.index.shelf import Row, decode

NEUTRAL = "O Atlas compara dados oficiais com referências legais; não julga. Nenhum resultado é uma acusação."
UNDECLARED = "não declarado"


class Term(NamedTuple):
    """`tone` is a class of the style sheet."""

    label: str
    tone: str
    meaning: str = ""


# In the order in which a reader should look at them.
STATES = {
    State.OUT.value: Term("Fora da referência", "fora", "Os dados oficiais não atendem à referência legal."),
    State.REV.value: Term("Pede revisão humana", "revisao", "Os dados não bastam para a regra decidir sozinha."),
    State.ATT.value: Term("Atenção", "atencao", "O valor está em uma faixa de aviso fixada em lei."),
    State.INS.value: Term("Evidência insuficiente", "falta", "Faltam dados. Não quer dizer que esteja tudo certo."),
    State.OK.value: Term("Dentro da referência", "dentro", "Conferido com os dados oficiais, e atende à referência."),
    State.NA.value: Term("Não se aplica", "neutro", "A regra não alcança este caso."),
}
FINDINGS = (State.OUT.value, State.REV.value, State.ATT.value)
TERMS = {
    **STATES,
    "completa": Term("Completa", "dentro"),
    "parcial": Term("Parcial", "atencao"),
    "nao_coletada": Term("Não coletada", "falta"),
    "em_dia": Term("Em dia", "dentro"),
    "fonte_parada": Term("Fonte sem novidades", "atencao"),
    "nao_verificada": Term("Sem consulta recente", "neutro"),
    "IMPEDIDO": Term("Impedido", "fora"),
    "REQUER_REVISAO": Term("Requer revisão", "revisao"),
    "INDETERMINADO": Term("Indeterminado", "falta"),
    "SEM_IMPEDIMENTO": Term("Sem impedimento", "dentro"),
}
SOURCES = {
    "ibge": "População e PIB (IBGE)", "siconfi": "Relatórios fiscais (SICONFI)", "pncp": "Contratos (PNCP)",
    "pncp-contratacoes": "Contratações (PNCP)", "ceis": "Sanções (CEIS)", "cnep": "Sanções (CNEP)",
    "obrasgov": "Obras (ObrasGov)", "transferegov": "Transferências (Transferegov)", "tce-rs": "Licitações (TCE-RS)",
    "tce-sp": "Despesas (TCE-SP)", "tcu": "Acórdãos e sanções (TCU)", "lexml": "Normas (LexML)",
    "datasus": "Saúde (DATASUS)", "noticias": "Notícias (gov.br)", "stj": "Jurisprudência (STJ)",
}  # fmt: skip
_WORDS = {
    "sancao": "Sanção", "contratacao": "Contratação", "municipio": "Município", "noticia": "Notícia", "rgf": "RGF",
    "rreo": "RREO", "dca": "DCA", "licitacao": "Licitação", "acordao": "Acórdão", "transferencia": "Transferência",
    "agregado": "Estatística", "entrega": "Entrega de relatório", "saude": "Saúde", "educacao": "Educação",
    "contrato_tce": "Contrato no TCE-RS", "uniao": "União",
    "contrato_receita": "Contrato em que paga ao governo", "venda": "Contrato de receita",
    "sim_obitos": "Óbitos (SIM)", "sinasc_nascidos": "Nascimentos (SINASC)",
    "compra": "Contrato como comprador", "convenio": "Convênio", "ORG": "Organização", "LOC": "Lugar", "LAW": "Norma",
    "POLICY": "Programa", "EVENT": "Evento", "PER": "Figura pública", "contracted": "contratos",
    "sanctioned": "sanções", "transferred": "transferências", "co_mention": "notícias em comum",
    "subordinate_to": "subordinação", "is_agency": "site de notícias", "revisao": "Revisão",
    "despesa_pessoal": "Despesa com pessoal", "despesa_pessoal_pct_rcl": "Pessoal sobre a receita",
    "aplicacao_saude_pct": "Aplicação em saúde", "aplicacao_educacao_pct": "Aplicação em educação",
    "operacoes_credito": "Operações de crédito", "contratos_quantidade": "Contratos",
    "contratos_valor": "Valor contratado", "obras_quantidade": "Obras",
    "obras_valor_previsto": "Valor previsto em obras",
    "contratos_fornecedores": "Empresas contratadas", "populacao_censo": "População no Censo", "pib": "PIB",
}  # fmt: skip
_SUFFIXES = {"_ano_incompleto": " (parte do ano)", "_per_capita": " por habitante", "_pct": " (%)"}
_ACCENTED = {
    fold(word): word
    for word in """líquida dívida população operações crédito fração máximo máxima mínimo implausível tolerância
    participação saúde educação execução acréscimo licitação redução transição antecipação média único úteis após até
    vigência presunção contratação manutenção veículos mês terço plausível supressão trajetória último óbitos órgão
    física hábil beneficiário convênio RGF RREO TCM HHI I II""".split()  # noqa: SIM905
}
# How the parts of a comparison's scope are introduced. The ente and the period are said elsewhere.
_SCOPE_UNSAID = ("codigo_ibge", "ano", "periodo", "periodicidade", "poder", "exercicio")
_SCOPE_BARE = ("instituicao", "area", "relatorio", "atos", "fonte", "uf")
_SCOPE_LABELS = {
    "orgao_raiz": "Órgão de CNPJ", "orgao_cnpj": "Órgão de CNPJ", "fornecedor": "Fornecedor de CNPJ",
    "fornecedor_raiz": "Fornecedor de CNPJ", "unidade_codigo": "Unidade",
}  # fmt: skip
_PERIODS = {"M": "mês", "B": "bimestre", "Q": "quadrimestre", "S": "semestre"}
_SUMMARY_FIELDS = (
    "objetoContrato", "objetoCompra", "NOME DO SANCIONADO", "CATEGORIA DA SANÇÃO", "instituicao", "anexo", "entregavel",
    "municipio-nome", "title", "titulo", "desc_nome", "ementa",
)  # fmt: skip
_SCALES = ((10**12, "tri"), (10**9, "bi"), (10**6, "mi"), (10**3, "mil"))


def word(name: str) -> str:
    """An identifier as a reader would say it."""
    for suffix, said in _SUFFIXES.items():
        if name.endswith(suffix) and name not in _WORDS:
            return word(name.removesuffix(suffix)) + said
    parts = " ".join(_ACCENTED.get(part, part) for part in re.split("[_-]", name.lower()))
    return _WORDS.get(name) or parts[:1].upper() + parts[1:]


def entity_kind(entity_id: str, kind: str) -> str:
    """Tells a news site from the body that it is named after, and one body's or state's unit from another's."""
    if unit := re.match(r"org:([^.]+)\.", entity_id):
        return f"{word(kind)} · {unit[1].upper()}"
    return "Site de notícias" if entity_id.startswith("agencia:") else word(kind)


def source(slug: str) -> str:
    return SOURCES.get(slug, slug)


def day(value: date | str) -> str:
    return "/".join(reversed(str(value)[:10].split("-")))


def moment(value: datetime | str) -> str:
    return f"{day(value)} {str(value)[11:16]} UTC"


def document(text: str) -> str:
    return cnpj.punctuated(text) if re.fullmatch(cnpj.PATTERN, text) else text


def figure(value: Any, unit: str | None = None) -> str:
    """A value in full. Zero is a number, and a missing value is words."""
    if value is None:
        return UNDECLARED
    if isinstance(value, date) or re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)):
        return day(value)
    if isinstance(value, bool):
        return "sim" if value else "não"
    if isinstance(value, str) and not (unit and re.fullmatch(r"-?\d{1,20}(\.\d+)?", value)):
        return STATES[value].label if value in STATES else document(value)
    number = Decimal(str(value))
    places = min(6, max(0, -int(number.normalize().as_tuple().exponent)))
    if unit and unit.startswith("BRL"):
        return f"R$\u00a0{spelled(number, max(2, places))}"
    return f"{spelled(number, max(2, places))}%" if unit == "%" else f"{spelled(number, places)} {unit or ''}".strip()


def brief(value: Decimal | float | None, unit: str | None = None) -> str:
    """Rounded for a headline: `R$ 12,3 mi`."""
    if value is None:
        return UNDECLARED
    number, money = Decimal(str(value)), bool(unit and unit.startswith("BRL"))
    for size, name in _SCALES:
        if money and abs(number) >= max(size, 100_000):
            return f"R$\u00a0{spelled(number / size, 1)}\u00a0{name}"
    if money or unit == "%":
        return figure(rounded(number), unit)
    return figure(rounded(number, 0 if abs(number) >= 1000 else 2))


def cell(value: Any) -> str:
    """A payload's value as the source wrote it."""
    return "(ausente)" if value is None else value if isinstance(value, str) else JSON.encode(value).decode()


def period(scope: Mapping[str, Any]) -> str:
    name = _PERIODS.get(scope.get("periodicidade") or "")
    return f"{scope['periodo']}º {name} de {scope['ano']}" if name and scope.get("periodo") else str(scope["ano"])


def subject(scope: Mapping[str, Any]) -> str:
    """What a comparison is about, beyond its ente and period."""

    def said(name: str, value: str) -> str:
        if name in _SCOPE_BARE:
            return value.upper() if name == "fonte" else _WORDS.get(value, value)
        return f"{_SCOPE_LABELS.get(name) or word(name)} {document(value)}"

    parts = {name: str(value) for name, value in scope.items() if value != scope.get("codigo_ibge")}
    return " · ".join(said(name, value) for name, value in parts.items() if name not in _SCOPE_UNSAID)


def about(row: Row) -> str:
    """What tells a comparison from the others of its rule and ente."""
    scope = decode(row["escopo"])
    return " · ".join(filter(None, (period(scope), "resumo do ano" * (row["nivel"] == "resumo"), subject(scope))))


def place(name: str | None, code: str) -> str:
    return name or f"Município {code}"


def record(row: Row) -> tuple[str, str]:
    """An evidence's name, and a line about what it holds."""
    payload = decode(row["payload_canonico"])
    said = " · ".join(str(payload[name]) for name in _SUMMARY_FIELDS if name in payload)
    return f"{word(row['tipo'])} {unquote(row['urn'].split(':', 5)[-1])}", said


def spans(periods: Sequence[Row]) -> str:
    """What a source's coverage reaches: its complete periods, with any gap between them, then its partial ones."""
    said = []
    for state in ("completa", "parcial"):
        found = sorted({(p["inicio"], p["fim"]) for p in periods if p["inicio"] and p["estado"] == state})
        outer = [(a, b) for a, b in found if not any((c, d) != (a, b) and c <= a and b <= d for c, d in found)]
        if state == "parcial" and outer:
            said.append(f"parte de {' a '.join(dict.fromkeys((outer[0][0][:4], outer[-1][1][:4])))}")
        else:
            whole = ((a[:4], b[:4]) if (a[5:], b[5:]) == ("01-01", "12-31") else (day(a), day(b)) for a, b in outer)
            said += [" a ".join(dict.fromkeys(ends)) for ends in whole]
    if not periods:
        return "arquivos importados"
    return ", ".join(said) or f"lista de {day(max(p['observado_em'] for p in periods))}"
