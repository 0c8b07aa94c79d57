"""Espelhos (JSON), `Temas.csv`, and lists of súmulas or temas as CSV, JSON or JSON Lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from atlas_assets.brazil.dates import parse_date
from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import NoHeader, read_sheet
from atlas_assets.files.text import decode
from atlas_assets.sources.cells import day_of, filled, whole
from atlas_assets.sources.model import Kind, Parsed, Record, Reject
from atlas_assets.sources.parsing import each_item, each_row, names, slug

ESPELHO = Kind(
    "espelho",
    "The headnote of one judgment",
    names("""id numeroProcesso numeroRegistro siglaClasse descricaoClasse nomeOrgaoJulgador ministroRelator
        tipoDeDecisao dataDecisao dataPublicacao ementa decisao teseJuridica tema jurisprudenciaCitada notas
        informacoesComplementares termosAuxiliares referenciasLegislativas acordaosSimilares"""),
)
TEMA = Kind(
    "tema",
    "One qualified precedent: a tema repetitivo, controvérsia, IAC, PUIL or SIRDR",
    names("""sequencialPrecedente tipoPrecedente numeroPrecedente dataPrimeiraAfetacao dataJulgamento
        dataPublicacaoAcordao situacao informacoesComplementares questaoSubmetidaAJulgamento teseFirmada
        anotacoesNUGEPNAC delimitacaoJulgado entendimentoAnterior referenciaLegislativa referenciaSumular
        sumulaOriginada audienciaPublica dataAudienciaPublica orgaoJulgador Assuntos numeroRepercussaoGeralSTF
        descricaoRepercussaoGeral"""),
    whole=True,
)
SUMULA = Kind("sumula", "One súmula", names("numero enunciado status area tema orgao data url"), whole=True)
_TEMA_COLUMNS = ("tipoPrecedente", "numeroPrecedente", "situacao", "questaoSubmetidaAJulgamento", "teseFirmada")
_SUMULA_COLUMNS = ("numero", "enunciado", "status")
_LISTED_TEMA = {
    "numero": "numeroPrecedente", "questao": "questaoSubmetidaAJulgamento", "dataAfetacao": "dataPrimeiraAfetacao",
    "situacao": "situacao", "teseFirmada": "teseFirmada", "orgaoJulgador": "orgaoJulgador",
    "dataJulgamento": "dataJulgamento",
}  # fmt: skip
_PER_STF_THEME = ("numeroRepercussaoGeralSTF", "descricaoRepercussaoGeral")
_EMPTY_MONTH_BYTES = 1024


def _filled(item: Any) -> dict[str, Any]:
    return {name: v.replace("\xa0", " ") if type(v) is str else v for name, v in filled(item).items()}


def _number(data: dict[str, Any], name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", digits := whole(str(data.get(name, "")))):
        raise ValueError(f"{name} is {data.get(name, '')!r}, not a whole number")
    return int(digits)


def _with_iso_dates(data: dict[str, Any]) -> dict[str, Any]:
    return data | {name: str(day_of(str(text), name)) for name, text in data.items() if name.startswith("data")}


def _espelho(item: Any, locator: str) -> Record:
    data = _filled(item)
    data["id"] = f"{_number(data, 'id'):09}"
    day = parse_date(str(data["dataDecisao"])).isoformat() if "dataDecisao" in data else None
    return Record(ESPELHO, data["id"], data, locator, day)


def _tema(cells: dict[str, Any], locator: str) -> Record:
    """It is cited by type and number. A row with no type has only the portal's own sequence."""
    cells = _with_iso_dates(_filled(cells))
    kind = slug(cells.get("tipoPrecedente", ""))
    field = "numeroPrecedente" if kind else "sequencialPrecedente"
    cells[field] = str(_number(cells, field))
    return Record(TEMA, f"{kind or 'sequencial'}-{cells[field]}", cells, locator)


def _listed_tema(item: Any, locator: str) -> Record:
    data = _filled(item)
    cells = {column: str(data[name]) for name, column in _LISTED_TEMA.items() if name in data}
    subjects = {"Assuntos": ", ".join(map(str, data["assuntos"]))} if isinstance(data.get("assuntos"), list) else {}
    return _tema({"tipoPrecedente": "Tema", **cells, **subjects}, locator)


def _sumula(item: Any, locator: str) -> Record:
    data = _with_iso_dates(_filled(item))
    data["numero"] = _number(data, "numero")
    if missing := [name for name in _SUMULA_COLUMNS if name not in data]:
        raise ValueError(f"{missing[0]} is empty")
    data["status"] = fold(str(data["status"]))
    return Record(SUMULA, str(data["numero"]), data, locator)


def _merged(rows: Iterable[Record | Reject]) -> Iterator[Parsed]:
    """A precedent has one row for each STF theme that it is linked to."""
    groups: dict[str, list[Record]] = {}
    for row in rows:
        if isinstance(row, Reject):
            yield row
        else:
            groups.setdefault(row.key, []).append(row)
    for first, *others in groups.values():
        linked = {name: sorted({r.data[name] for r in (first, *others) if name in r.data}) for name in _PER_STF_THEME}
        if any(r.data | linked != first.data | linked for r in others):
            yield Reject(first.locator, f"{first.key} is on several rows that disagree")
        else:
            yield first._replace(data=_filled(first.data | linked))


def _items(document: Document) -> list[Any]:
    if document.first_character == "{":
        lines = filter(str.strip, decode(document.read()).split("\n"))
        return [Document.of(document.name, line.encode()).json() for line in lines]
    head = document.head.strip()
    # A month with no judgment has been served as invalid JSON.
    broken = len(document.head) < _EMPTY_MONTH_BYTES and head.endswith(b"]") and head.count(b"}") > head.count(b"{")
    empty = broken and not re.search(rb'"(?:ementa|enunciado|questao)"\s*:\s*"\w', head)
    items: list[Any] = [] if empty else document.json()
    return items


def _from_json(document: Document) -> Iterator[Parsed]:
    makers: dict[str, Callable[[Any, str], Record]] = {"ementa": _espelho, "status": _sumula, "questao": _listed_tema}
    if not (items := _items(document)):
        return iter(())
    fields = {name for item in items[:20] if isinstance(item, dict) for name in item}
    if not (make := next((make for name, make in makers.items() if name in fields), None)):
        raise BadFile("the JSON holds no espelhos (ementa), súmulas (numero, enunciado, status) or temas (questao)")
    return each_item(items, make)


def parse(document: Document) -> Iterator[Parsed]:
    if document.is_json:
        return _from_json(document)
    try:
        return _merged(each_row(read_sheet(document, _TEMA_COLUMNS, TEMA.fields), _tema))
    except NoHeader as not_temas:
        try:
            return each_row(read_sheet(document, _SUMULA_COLUMNS, SUMULA.fields, {"situacao": "status"}), _sumula)
        except NoHeader as not_sumulas:
            nearest = not_sumulas if "enunciado" in not_sumulas.header else not_temas
            raise BadFile(f"it is neither Temas.csv nor a list of súmulas: {nearest}") from None
