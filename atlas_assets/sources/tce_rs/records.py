"""LicitaCon's CSV files as records. A repeated header is read by position: its second use ends in `#2`."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from atlas_assets.brazil import cnpj, ibge
from atlas_assets.brazil.money import parse_amount
from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import NoHeader, Sheet, read_sheet
from atlas_assets.sources.cells import day_of, document_number, streamed_as, whole
from atlas_assets.sources.model import Kind, Parsed, Record, Reject
from atlas_assets.sources.parsing import each_row, hide_person, names, sheet_rows

STATE = "43"
# Each modality's name, and whether it is a contest between bidders.
MODALITIES = {
    "PRE": ("Pregão eletrônico", True), "PRP": ("Pregão presencial", True),
    "PCE": ("Pregão eletrônico (Lei 14.133)", True), "PCP": ("Pregão presencial (Lei 14.133)", True),
    "CCE": ("Concorrência eletrônica (Lei 14.133)", True), "CCP": ("Concorrência presencial (Lei 14.133)", True),
    "CNC": ("Concorrência", True), "TMP": ("Tomada de preços", True), "CNV": ("Convite", True),
    "CNS": ("Concurso", True), "LEI": ("Leilão presencial", True), "LEE": ("Leilão eletrônico", True),
    "RDC": ("RDC presencial", True), "RDE": ("RDC eletrônico", True), "RIN": ("Regras internacionais", True),
    "EST": ("Lei 13.303, presencial", True), "ESE": ("Lei 13.303, eletrônica", True),
    "PRD": ("Dispensa", False), "PDE": ("Dispensa eletrônica", False), "PRI": ("Inexigibilidade", False),
    "RPO": ("Adesão a ata de registro de preços", False), "CPP": ("Chamada pública (PNAE)", False),
    "CHP": ("Chamamento público", False), "CPC": ("Credenciamento", False),
    "MAI": ("Manifestação de interesse", False),
}  # fmt: skip
TENDER_KEY = ("CD_ORGAO", "ANO_LICITACAO", "CD_TIPO_MODALIDADE", "NR_LICITACAO")
CONTRACT_KEY = ("CD_ORGAO", "ANO_CONTRATO", "TP_INSTRUMENTO", "NR_CONTRATO")
_LINK = frozenset({"LINK_LICITACON_CIDADAO"})  # it ends in a checksum that is not known to be stable
_KEYS = " ".join(TENDER_KEY) + " "
_DOCUMENT_TYPES = frozenset("JFE")
TENDER = Kind(
    "licitacao",
    "A tender or a direct purchase",
    names(
        _KEYS
        + """NM_ORGAO NR_COMISSAO ANO_COMISSAO TP_COMISSAO NR_PROCESSO ANO_PROCESSO TP_OBJETO CD_TIPO_FASE_ATUAL
        TP_LICITACAO TP_NIVEL_JULGAMENTO DT_AUTORIZACAO_ADESAO TP_CARACTERISTICA_OBJETO TP_NATUREZA TP_REGIME_EXECUCAO
        BL_PERMITE_SUBCONTRATACAO TP_BENEFICIO_MICRO_EPP TP_FORNECIMENTO TP_ATUACAO_REGISTRO NR_LICITACAO_ORIGINAL
        ANO_LICITACAO_ORIGINAL NR_ATA_REGISTRO_PRECO DT_ATA_REGISTRO_PRECO PC_TAXA_RISCO TP_EXECUCAO TP_DISPUTA
        TP_PREQUALIFICACAO BL_INVERSAO_FASES TP_RESULTADO_GLOBAL CNPJ_ORGAO_GERENCIADOR NM_ORGAO_GERENCIADOR DS_OBJETO
        CD_TIPO_FUNDAMENTACAO NR_ARTIGO DS_INCISO DS_LEI DT_INICIO_INSCR_CRED DT_FIM_INSCR_CRED DT_INICIO_VIGEN_CRED
        DT_FIM_VIGEN_CRED VL_LICITACAO BL_ORCAMENTO_SIGILOSO BL_RECEBE_INSCRICAO_PER_VIG BL_PERMITE_CONSORCIO
        DT_ABERTURA DT_HOMOLOGACAO DT_ADJUDICACAO BL_LICIT_PROPRIA_ORGAO TP_DOCUMENTO_FORNECEDOR
        NR_DOCUMENTO_FORNECEDOR TP_DOCUMENTO_VENCEDOR NR_DOCUMENTO_VENCEDOR VL_HOMOLOGADO BL_GERA_DESPESA DS_OBSERVACAO
        PC_TX_ESTIMADA PC_TX_HOMOLOGADA BL_COMPARTILHADA BL_COVID19 DS_JUST_PRESENCIAL BL_PC_MIN_MULHERES_VIOLENCIA"""
    ),
    _LINK,
    {("CD_TIPO_MODALIDADE",): frozenset(MODALITIES)},
)
BIDDER = Kind(
    "licitante",
    "One bidder in one tender",
    names(
        _KEYS
        + """TP_DOCUMENTO NR_DOCUMENTO TP_DOCUMENTO#2 NR_DOCUMENTO#2 TP_CONDICAO TP_RESULTADO_HABILITACAO
        BL_BENEFICIO_MICRO_EPP"""
    ),
    codes={("TP_DOCUMENTO",): _DOCUMENT_TYPES},
)
CONTRACT = Kind(
    "contrato",
    "A contract",
    names(
        _KEYS
        + """NM_ORGAO NR_CONTRATO ANO_CONTRATO TP_INSTRUMENTO NR_PROCESSO ANO_PROCESSO TP_DOCUMENTO NR_DOCUMENTO
        DT_INICIO_VIGENCIA DT_FINAL_VIGENCIA VL_CONTRATO DT_ASSINATURA BL_GARANTIA NR_DIAS_PRAZO DS_OBJETO
        NR_CONTRATO_ORIGINAL BL_INICIO_DEPENDE_OI DS_JUSTIFICATIVA CNPJ_CONSORCIO CNPJ_ORGAO_GERENCIADOR
        BL_GERA_DESPESA DS_OBSERVACAO BL_COVID19"""
    ),
    _LINK,
    {("TP_DOCUMENTO",): _DOCUMENT_TYPES},
)
COMPANY = Kind("empresa", "A company's name, as one body records it", names("CD_ORGAO NR_DOCUMENTO NM_PESSOA"))
BODY = Kind(
    "orgao",
    "A body that the court audits",
    names(
        """CD_ORGAO NOME_ORGAO SIGLA_ORGAO ESFERA SETOR_GOVERNAMENTAL CNPJ HOME_PAGE NATUREZA_JURIDICA CONTABILIDADE
        SITUACAO_ORGAO CD_MUNICIPIO_TCERS NOME_MUNICIPIO CD_MUNICIPIO_IBGE"""
    ),
    codes={("ESFERA",): names("MUNICIPAL ESTADUAL")},
    whole=True,
    directory=True,
)
# The columns that tell a file's kind, and that Atlas cannot do without.
_LAYOUTS = (
    (BODY, ("NOME_ORGAO", "ESFERA", "SETOR_GOVERNAMENTAL", "CD_MUNICIPIO_IBGE")),
    (CONTRACT, (*CONTRACT_KEY, "TP_DOCUMENTO", "NR_DOCUMENTO", "DT_ASSINATURA", "VL_CONTRATO")),
    (TENDER, (*TENDER_KEY, "CD_TIPO_FASE_ATUAL", "DT_ABERTURA", "DT_HOMOLOGACAO", "VL_LICITACAO", "VL_HOMOLOGADO")),
    (BIDDER, (*TENDER_KEY, "TP_DOCUMENTO", "NR_DOCUMENTO", "TP_CONDICAO", "TP_RESULTADO_HABILITACAO")),
)
_KNOWN = TENDER.fields | BIDDER.fields | CONTRACT.fields | BODY.fields | _LINK
_RENAMED = {"TP_DOCUMENTO.1": "TP_DOCUMENTO#2", "NR_DOCUMENTO.1": "NR_DOCUMENTO#2"}  # as pandas saves them
_UNREAD_MEMBERS = re.compile(
    r"(item|lote|proposta|evento|documento|dotacao|comissao|memcomissao|membrocons|alteracao|responsave)\w*\.csv"
)
_WHOLE_NUMBERS = ("CD_ORGAO", "CD_MUNICIPIO", "ANO_", "NR_LICITACAO", "NR_CONTRATO")
_UPPER_CASE = ("CD_", "TP_", "BL_", "ESFERA", "SETOR_")
_WANTED = "import a LicitaCon ZIP, its licitacao.csv, licitante.csv or contrato.csv, or orgaos_auditados_rs.csv"


def ente_of(body: Mapping[str, str]) -> str | None:
    """Whose spending a body's is. State bodies carry Porto Alegre's code, and consortia their seat's."""
    if re.search("consorcio|associacao", fold(body.get("SETOR_GOVERNAMENTAL", ""))):
        return None
    if body.get("ESFERA") == "ESTADUAL":
        return STATE
    code = body.get("CD_MUNICIPIO_IBGE", "")
    return code if body.get("ESFERA") == "MUNICIPAL" and ibge.is_municipality(code) and code[:2] == STATE else None


def _clean(cells: dict[str, Any]) -> dict[str, str]:
    """Gives codes, dates, amounts and documents one spelling. Returns the CPFs that it masked, by column."""
    for name, text in cells.items():
        if name.startswith(_WHOLE_NUMBERS):
            cells[name] = whole(text)
        elif name.startswith(_UPPER_CASE):
            cells[name] = text.upper()
        elif name.startswith("DT_"):
            cells[name] = str(day_of(text, name))
        elif name.startswith(("VL_", "PC_")):
            cells[name] = parse_amount(text, ".")
        elif name.startswith("CNPJ"):
            cells[name] = document_number(name, text)
    people = {}
    for name in [name for name in cells if name.startswith("NR_DOCUMENTO")]:
        kind = cells.get(f"TP{name[2:]}")
        if kind in ("J", "F") and "*" not in cells[name]:
            cells[name] = document_number(name, cells[name], kind == "J")
        if person := hide_person(cells, name, kind == "F"):
            people[name] = person
    return people


def _key(cells: Mapping[str, Any], columns: tuple[str, ...]) -> str:
    if missing := [name for name in columns if name not in cells]:
        raise ValueError(f"{', '.join(missing)} is empty")
    if not cells["CD_ORGAO"].isdigit():
        raise ValueError(f"CD_ORGAO is {cells['CD_ORGAO']!r}, not a number")
    return ":".join(cells[name] for name in columns)


def _dated(kind: Kind, ente: str | None, seen: dict[str, list[str]], cells: dict[str, Any], locator: str) -> Record:
    """The year in a record's key is its date: the others change as a tender advances."""
    people = _clean(cells)
    columns = CONTRACT_KEY if kind is CONTRACT else TENDER_KEY
    key, year = _key(cells, columns), cells[columns[1]]
    if not re.fullmatch(r"(19|20)\d\d", year):
        raise ValueError(f"{columns[1]} is {year!r}, not a year")
    party = next(filter(cells.get, ("NR_DOCUMENTO", "NR_DOCUMENTO_VENCEDOR", "NR_DOCUMENTO_FORNECEDOR")), "")
    person = people.get(party)
    if kind is CONTRACT:  # some bodies number their contracts within each tender
        key = ":".join([key, *(cells.get(name, "") for name in TENDER_KEY[1:])])
    elif kind is BIDDER:
        key = _key(cells, (*TENDER_KEY, "TP_DOCUMENTO", "NR_DOCUMENTO"))
        if person:  # two people can share a mask
            if person not in (sharing := seen.setdefault(key, [])):
                sharing.append(person)
            key = f"{key.replace('*', '').replace('.', '').rstrip('-')}:{sharing.index(person) + 1}"
    return Record(kind, key, cells, locator, f"{year}-01-01", None, ente, cells["CD_ORGAO"], person)


def _body(cells: dict[str, Any], locator: str) -> Record:
    _clean(cells)
    return Record(BODY, _key(cells, ("CD_ORGAO",)), cells, locator, ente=ente_of(cells))


def _companies(sheet: Sheet) -> Iterator[Parsed]:
    """Only companies' names are kept: the rest of this file is people, addresses and telephones."""
    seen: set[str] = set()
    for row in sheet_rows(sheet):
        if isinstance(row, Reject):
            yield row
            continue
        cells, locator = row
        number = cnpj.bare(cells.get("NR_DOCUMENTO", "")).zfill(14)
        named = cells.get("TP_DOCUMENTO", "").upper() == "J" and cnpj.is_valid(number) and "NM_PESSOA" in cells
        if named and (key := f"{(body := whole(cells.get('CD_ORGAO', '')))}:{number}") not in seen:
            seen.add(key)
            kept = {"CD_ORGAO": body or None, "NR_DOCUMENTO": number, "NM_PESSOA": cells["NM_PESSOA"]}
            yield Record(COMPANY, key, kept, locator)


def parse(document: Document) -> Iterator[Parsed]:
    name = document.name.lower()
    if _UNREAD_MEMBERS.fullmatch(name):
        return iter(())
    if document.is_json:
        raise BadFile(f"it is JSON, not a LicitaCon file: {_WANTED}")
    read = partial(read_sheet, document, encoding=streamed_as(document, "utf-8"))
    try:
        if name == "pessoas.csv":
            return _companies(read(("TP_DOCUMENTO", "NR_DOCUMENTO", "NM_PESSOA"), ["CD_ORGAO"]))
        sheet = read(["CD_ORGAO"], _KNOWN, _RENAMED)
    except NoHeader as error:
        if "id orgao" in map(fold, error.header):
            raise BadFile(f"it has id_orgao, so it is a derived table, not the court's own layout: {_WANTED}") from None
        raise BadFile(f"unknown layout for TCE-RS: {error}") from None
    kind, missing = min(
        ((kind, [name for name in columns if name not in sheet.columns]) for kind, columns in _LAYOUTS),
        key=lambda layout: len(layout[1]),
    )
    if {"NR_LOTE", "NR_ITEM"} & set(sheet.columns):
        raise BadFile(f"it lists lots or items, which Atlas does not read: {_WANTED}")
    if missing:
        raise BadFile(f"unknown layout for TCE-RS: as {kind.name}.csv it lacks {', '.join(missing)}; {_WANTED}")
    return each_row(sheet, _body if kind is BODY else partial(_dated, kind, document.context.get("ente"), {}))
