"""SICONV's CSV dumps. A convênio names no recipient: its proposal does."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

from atlas_assets.brazil import cnpj, ibge
from atlas_assets.brazil.dates import parse_date
from atlas_assets.brazil.money import parse_amount
from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import NoHeader, Sheet, read_sheet
from atlas_assets.sources.cells import respell_dates, streamed_as, whole
from atlas_assets.sources.gestao import LOAD, check_amount
from atlas_assets.sources.model import Kind, Parsed, Record, Reject
from atlas_assets.sources.parsing import attempt, hide_person, names, sheet_rows
from atlas_assets.sources.transferegov.plans import RETIRED, government_at

PROPOSAL_ID, SEAT, PROPONENT = "ID_PROPOSTA", "COD_MUNIC_IBGE", "IDENTIF_PROPONENTE"
AGREEMENT = Kind(
    "convenio",
    "One convênio or contrato de repasse, signed or not",
    names(
        """NR_CONVENIO ID_PROPOSTA DIA MES ANO DIA_ASSIN_CONV SIT_CONVENIO SUBSITUACAO_CONV SITUACAO_PUBLICACAO
        INSTRUMENTO_ATIVO IND_OPERA_OBTV NR_PROCESSO UG_EMITENTE DIA_PUBL_CONV DIA_INIC_VIGENC_CONV DIA_FIM_VIGENC_CONV
        DIA_FIM_VIGENC_ORIGINAL_CONV DIAS_PREST_CONTAS DIA_LIMITE_PREST_CONTAS DATA_SUSPENSIVA DATA_RETIRADA_SUSPENSIVA
        DIAS_CLAUSULA_SUSPENSIVA SITUACAO_CONTRATACAO IND_ASSINADO MOTIVO_SUSPENSAO IND_FOTO QTDE_CONVENIOS QTD_TA
        QTD_PRORROGA VL_GLOBAL_CONV VL_REPASSE_CONV VL_CONTRAPARTIDA_CONV VL_EMPENHADO_CONV VL_DESEMBOLSADO_CONV
        VL_SALDO_REMAN_TESOURO VL_SALDO_REMAN_CONVENENTE VL_RENDIMENTO_APLICACAO VL_INGRESSO_CONTRAPARTIDA
        VL_SALDO_CONTA VALOR_GLOBAL_ORIGINAL_CONV"""
    ),
    codes={("IND_ASSINADO",): names("SIM NÃO")},
    whole=True,
)
PROPOSAL = Kind(
    "proposta",
    "The proposal behind a convênio: who asks, and for what",
    names(
        """ID_PROPOSTA UF_PROPONENTE MUNIC_PROPONENTE COD_MUNIC_IBGE COD_ORGAO_SUP DESC_ORGAO_SUP NATUREZA_JURIDICA
        NR_PROPOSTA DIA_PROP MES_PROP ANO_PROP DIA_PROPOSTA COD_ORGAO DESC_ORGAO MODALIDADE IDENTIF_PROPONENTE
        NM_PROPONENTE CEP_PROPONENTE ENDERECO_PROPONENTE BAIRRO_PROPONENTE NM_BANCO SITUACAO_CONTA SIT_PROPOSTA
        SITUACAO_PROJETO_BASICO DIA_INIC_VIGENCIA_PROPOSTA DIA_FIM_VIGENCIA_PROPOSTA OBJETO_PROPOSTA ITEM_INVESTIMENTO
        ENVIADA_MANDATARIA VL_GLOBAL_PROP VL_REPASSE_PROP VL_CONTRAPARTIDA_PROP NOME_SUBTIPO_PROPOSTA
        DESCRICAO_SUBTIPO_PROPOSTA CD_AGENCIA CD_CONTA"""
    ),
    whole=True,
)
AMENDMENT = Kind(
    "emenda",
    "One budget amendment that funds a proposal",
    names(
        """ID_PROPOSTA QUALIF_PROPONENTE COD_PROGRAMA_EMENDA NR_EMENDA NOME_PARLAMENTAR BENEFICIARIO_EMENDA
        IND_IMPOSITIVO TIPO_PARLAMENTAR VALOR_REPASSE_PROPOSTA_EMENDA VALOR_REPASSE_EMENDA"""
    ),
    whole=True,
)
KINDS = (PROPOSAL, AGREEMENT, AMENDMENT)
_COLUMNS = PROPOSAL.fields | AGREEMENT.fields | AMENDMENT.fields
_DATES = [name for name in sorted(_COLUMNS) if name.startswith(("DIA_", "DATA_")) and name != "DIA_PROP"]
_AMOUNTS = [name for name in sorted(_COLUMNS) if name.startswith(("VL_", "VALOR_"))]


def _tidy(cells: dict[str, Any], locator: str) -> None:
    for name in filter(cells.get, (PROPOSAL_ID, "NR_CONVENIO", SEAT)):
        cells[name] = whole(cells[name])
    if not cells.get(PROPOSAL_ID, "").isdecimal():
        raise ValueError(f"{PROPOSAL_ID} is {cells.get(PROPOSAL_ID, '')!r}, not a number")
    respell_dates(cells, _DATES, locator)
    for name in _AMOUNTS:
        if name in cells:
            cells[name] = parse_amount(cells[name], ",")
            check_amount(cells, name)


def _agreement(cells: dict[str, Any], locator: str) -> Record:
    _tidy(cells, locator)
    if not cells.get("NR_CONVENIO", "").isalnum():
        raise ValueError(f"NR_CONVENIO is {cells.get('NR_CONVENIO', '')!r}")
    if signed := cells.get("IND_ASSINADO"):
        cells["IND_ASSINADO"] = {"sim": "SIM", "nao": "NÃO"}.get(fold(signed), signed)
    day = parse_date(cells["DIA_ASSIN_CONV"]) if "DIA_ASSIN_CONV" in cells else None
    if day and not 1990 <= day.year <= 2100:
        raise ValueError(f"DIA_ASSIN_CONV {cells['DIA_ASSIN_CONV']!r} is not a plausible date")
    return Record(AGREEMENT, cells["NR_CONVENIO"], cells, locator, str(day) if day else None)


def _proposal(cells: dict[str, Any], locator: str) -> Record:
    """The code is the proponent's seat, and proponents include states, consortia and charities."""
    _tidy(cells, locator)
    if SEAT in cells and not ibge.is_municipality(cells[SEAT]):
        raise ValueError(f"{SEAT} {cells[SEAT]!r} is not a municipality's code")
    if number := cnpj.parse(cnpj.bare(cells.get(PROPONENT, "")).zfill(14)):
        cells[PROPONENT] = number
    sphere = re.match(r"administracao publica (municipal|estadual)", fold(cells.get("NATUREZA_JURIDICA", "")))
    ente = government_at(cells.get(SEAT, ""), sphere[1] == "municipal") if sphere else None
    person = hide_person(cells, PROPONENT, False)
    return Record(PROPOSAL, cells[PROPOSAL_ID], cells, locator, ente=ente, person=person)


def _amendment(cells: dict[str, Any], locator: str) -> Record:
    """One amendment can fund a proposal in several parts, which only their amounts tell apart."""
    _tidy(cells, locator)
    parts = (PROPOSAL_ID, "NR_EMENDA", "COD_PROGRAMA_EMENDA", "BENEFICIARIO_EMENDA")
    amounts = [f"{cells.get(name, 0):.2f}" for name in ("VALOR_REPASSE_PROPOSTA_EMENDA", "VALOR_REPASSE_EMENDA")]
    return Record(AMENDMENT, ":".join([*(cells.get(name, "") for name in parts), *amounts]), cells, locator)


_UNKNOWN = "it is not SICONV's convenio, proposta or emenda table"
_LAYOUTS: dict[str, Callable[[dict[str, Any], str], Record]] = {
    "NR_CONVENIO DIA_ASSIN_CONV VL_REPASSE_CONV": _agreement,
    f"{SEAT} NATUREZA_JURIDICA MODALIDADE DESC_ORGAO_SUP": _proposal,
    "NR_EMENDA NOME_PARLAMENTAR": _amendment,
}


def open_table(document: Document) -> Sheet:
    return read_sheet(document, [PROPOSAL_ID], _COLUMNS, encoding=streamed_as(document, "utf-8"))


def load_day(document: Document) -> date:
    """The date in the table `data_carga_siconv`."""
    try:
        [row] = read_sheet(document, ["data_carga"]).rows
        return parse_date(row.cells["data_carga"])
    except ValueError as error:
        raise BadFile("data_carga_siconv does not hold one date") from error


def parse(document: Document) -> Iterator[Parsed]:
    """A collection for some places lists their proposals in the context, and the other rows are skipped."""
    try:
        sheet = open_table(document)
    except NoHeader as error:
        header = " ".join(error.header).lower()
        if "data_carga" in header:
            yield Record(LOAD, "siconv", {"data_carga": str(load_day(document))}, "line 2")
            return
        if "id_programa" in header or "id_plano_acao" in header:
            raise BadFile(f"it is a table saved {RETIRED}") from None
        raise BadFile(f"{_UNKNOWN}: {error}") from None
    nearest = max(_LAYOUTS, key=lambda needed: len(names(needed) & set(sheet.columns)))
    make = _LAYOUTS[nearest]
    if missing := names(nearest) - set(sheet.columns):
        raise BadFile(f"{_UNKNOWN}: the nearest of them also needs {', '.join(sorted(missing))}")
    wanted = frozenset(document.context["propostas"]) if "propostas" in document.context else None
    for row in sheet_rows(sheet):
        if isinstance(row, Reject):
            yield row
            continue
        proposal = row[0].get(PROPOSAL_ID)
        unused_amendment = make is _amendment and not proposal
        if not unused_amendment and (wanted is None or proposal in wanted):
            yield attempt(make, *row)
