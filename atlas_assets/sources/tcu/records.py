"""The TCU's replies and files as records. A decision in the API and in a yearly file is two records."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from atlas_assets.brazil import cnpj
from atlas_assets.brazil.dates import parse_date
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import NoHeader, read_sheet
from atlas_assets.sources.cells import filled, respell_dates, streamed_as
from atlas_assets.sources.model import Kind, Parsed, Record, Total
from atlas_assets.sources.parsing import each_item, each_row, hide_person, names, slug

# The yearly file's columns that the API also has take the API's names.
_DECISION_COLUMNS = {
    "KEY": "key", "TIPO": "tipo", "TITULO": "titulo", "NUMACORDAO": "numeroAcordao", "ANOACORDAO": "anoAcordao",
    "NUMATA": "numeroAta", "COLEGIADO": "colegiado", "DATASESSAO": "dataSessao", "RELATOR": "relator",
    "SITUACAO": "situacao", "SUMARIO": "sumario",
}  # fmt: skip
_BARRED_COLUMNS = {
    "Nome": "nome", "CPF/CNPJ": "numeroRegistro", "UF": "uf", "Município": "municipio",
    "Processo": "numeroProcessoFormatado", "Link do processo": "linkAcompanhamentoProcesso",
    "Acórdão": "numeroAcordaoFormatado", "Data do acórdão": "dataAcordao",
    "Link dos acórdãos": "linkDeliberacoesProcesso", "Trânsito em julgado": "dataTransitoEmJulgado",
    "Data final da sanção": "dataFinalSancao",
}  # fmt: skip
_STATUS: dict[tuple[str, ...], frozenset[Any]] = {("situacao",): names("OFICIALIZADO SIGILOSO INVALIDADO")}
DECISION = Kind(
    "acordao",
    "One decision's summary, from the API",
    frozenset(_DECISION_COLUMNS.values()) | names("urlArquivo urlArquivoPdf urlAcordao"),
    codes=_STATUS,
)
FULL_DECISION = Kind(
    "acordao-completo",
    "One decision with its texts, from a yearly file",
    frozenset(_DECISION_COLUMNS.values())
    | names(
        """PROC ACORDAOSRELACIONADOS TIPOPROCESSO INTERESSADOS ENTIDADE RELATORDELIBERACAORECORRIDA MINISTROREVISOR
        MINISTROAUTORVOTOVENCEDOR REPRESENTANTEMP UNIDADETECNICA ADVOGADO ASSUNTO ACORDAO DECISAO QUORUM RECURSOS
        MINISTROALEGOUIMPEDIMENTOSESSAO RELATORIO VOTO DECLARACAOVOTO VOTOCOMPLEMENTAR VOTOMINISTROREVISOR"""
    ),
    codes=_STATUS,
)
# The export lacks the volatile fields, which only repeat what the document and the link say.
SANCTION = Kind(
    "sancao",
    "One bidder barred by one decision",
    frozenset(_BARRED_COLUMNS.values()),
    names("tipoRegistro codigoProcesso seProcessoGestao"),
    whole=True,
)
FILE = Kind("arquivo", "One bulk file in the TCU's index", names("BASE ANO TAMANHO ARQUIVO"))
KINDS = (DECISION, FULL_DECISION, SANCTION, FILE)
_SANCTION_DATES = ("dataAcordao", "dataTransitoEmJulgado", "dataFinalSancao")
_IDENTITY = ("tipo", "numeroAcordao", "anoAcordao", "colegiado")


def _decision(kind: Kind, data: dict[str, Any], locator: str) -> Record:
    """Files before 2017 have no key. Two decisions that share the one made here are reported as rejects."""
    if "urlArquivoPDF" in data:
        data["urlArquivoPdf"] = data.pop("urlArquivoPDF")
    if "key" not in data and not (kind is FULL_DECISION and all(name in data for name in _IDENTITY)):
        raise ValueError("it has no key")
    key = str(data.get("key") or slug(" ".join(data[name] for name in _IDENTITY)))
    if not re.fullmatch(r"[\w-]+", key):
        raise ValueError(f"{key!r} is not a decision's key")
    respell_dates(data, ["dataSessao"], locator)
    if not 1980 <= (day := parse_date(data.get("dataSessao", ""))).year <= 2100:
        raise ValueError(f"dataSessao {data['dataSessao']!r} is not a plausible date")
    return Record(kind, key, data, locator, str(day))


def _sanction(data: dict[str, Any], locator: str) -> Record:
    """The list has no id. A foreign company has no document either, and is known by its name."""
    if missing := [name for name in ("nome", "numeroProcessoFormatado", "numeroAcordaoFormatado") if name not in data]:
        raise ValueError(f"it has no {missing[0]}")
    respell_dates(data, _SANCTION_DATES, locator)
    written, person = str(data.get("numeroRegistro", "")), None
    is_person = data.get("tipoRegistro") == "CPF" or bool(re.fullmatch(r"\d{3}\.\d{3}\.\d{3}-\d\d", written))
    if number := not is_person and cnpj.parse(cnpj.bare(written).zfill(14)):
        data["numeroRegistro"] = cnpj.punctuated(number)
    elif not (person := hide_person(data, "numeroRegistro", is_person)) and written and "*" not in written:
        raise ValueError(f"{written!r} is neither a CNPJ nor a CPF")
    case, decision = data["numeroProcessoFormatado"], str(data["numeroAcordaoFormatado"]).upper()
    return Record(SANCTION, f"{case}:{decision}:{number or slug(str(data['nome']))}", data, locator, person=person)


def _item(item: Any, locator: str) -> Record:
    data = filled(item)
    return _sanction(data, locator) if "nome" in data else _decision(DECISION, data, locator)


def _file(cells: dict[str, str], locator: str) -> Record:
    if "ARQUIVO" not in cells:
        raise ValueError("it has no ARQUIVO")
    return Record(FILE, cells["ARQUIVO"].rpartition("/")[2], cells, locator)


def _json(reply: Any) -> Iterator[Parsed]:
    if isinstance(reply, list):
        yield from each_item(reply, _item)
    elif isinstance(reply.get("elementos"), list):
        if type(total := reply.get("totalElementos")) is int:
            yield Total(total)
        yield from each_item(reply["elementos"], _item, "/elementos")
    elif "items" in reply:
        raise BadFile("it is a reply of the retired ORDS service: import the export of certidoes.apps.tcu.gov.br")
    else:
        raise BadFile("it is neither a list of decisions nor a page of barred bidders")


def parse(document: Document) -> Iterator[Parsed]:
    if document.is_html:
        raise BadFile("it is an HTML page, such as the TCU firewall's refusal, not data")
    if document.is_json:
        return _json(document.json())
    with suppress(NoHeader):
        return _decisions(document)
    with suppress(NoHeader):
        return each_row(read_sheet(document, sorted(FILE.fields)), _file)
    needed = ("nome", "numeroRegistro", "numeroProcessoFormatado", "numeroAcordaoFormatado", *_SANCTION_DATES[1:])
    try:
        return each_row(read_sheet(document, needed, SANCTION.fields, _BARRED_COLUMNS), _sanction)
    except NoHeader as error:
        raise BadFile(f"it is not a file of decisions, their index, or the export of barred bidders: {error}") from None


def _decisions(document: Document) -> Iterator[Parsed]:
    encoding = streamed_as(document, "utf-8")
    sheet = read_sheet(document, [*_IDENTITY, "dataSessao"], FULL_DECISION.fields, _DECISION_COLUMNS, encoding)
    return each_row(sheet, lambda cells, locator: _decision(FULL_DECISION, cells, locator))
