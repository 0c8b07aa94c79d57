"""SICONFI's items, as JSON or CSV, as records. The cells of one annex of one report are one record."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

import msgspec

from atlas_assets.brazil import cnpj, ibge
from atlas_assets.brazil.dates import month_first, parse_date
from atlas_assets.brazil.money import decimal_mark, parse_amount
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import read_sheet
from atlas_assets.sources.cells import document_number, filled, whole
from atlas_assets.sources.model import Kind, Parsed, Record, Reject
from atlas_assets.sources.parsing import attempt, names, sheet_rows, slug
from atlas_assets.sources.siconfi import finbra

# `populacao` matches no IBGE series, and is refreshed on old reports.
_VOLATILE = names("populacao")
_CELL = ("rotulo", "coluna", "cod_conta", "conta", "valor")
_REPORT = names("exercicio periodo periodicidade instituicao cod_ibge uf co_poder anexo esfera demonstrativo celulas")
ENTE = Kind(
    "ente",
    "A government that files reports, with its own CNPJ",
    names("cod_ibge ente capital regiao uf esfera cnpj"),
    _VOLATILE | {"exercicio"},
    whole=True,
    directory=True,
)
DELIVERY = Kind(
    "entrega",
    "The latest status of one report that one institution filed",
    names(
        """exercicio cod_ibge instituicao entregavel periodo periodicidade status_relatorio data_status
        forma_envio tipo_relatorio"""
    ),
    _VOLATILE,
    codes={("status_relatorio",): names("HO RE")},
)
REPORTS = {
    "RGF": Kind("rgf", "One annex of a Relatório de Gestão Fiscal", _REPORT, _VOLATILE),
    "RREO": Kind("rreo", "One annex of a Relatório Resumido de Execução Orçamentária", _REPORT, _VOLATILE),
    "DCA": Kind("dca", "One annex of the Declaração de Contas Anuais", _REPORT, _VOLATILE),
}
# A kind of its own: an export lacks the API's codes, and must not look like a change to the API's record.
FINBRA = Kind("finbra", "One table of an RGF annex, from the website's bulk export", _REPORT | {"tabela"}, _VOLATILE)
KINDS = (ENTE, DELIVERY, *REPORTS.values(), FINBRA)
_FIELDS = {name for kind in KINDS for name in (*kind.fields, *kind.volatile, *_CELL)}
_ANNEX_PARTS = ("cod_ibge", "exercicio", "periodicidade", "periodo", "co_poder", "instituicao", "anexo")
_Items = list[tuple[dict[str, Any], str] | Reject]
_CODES = ("periodicidade", "co_poder", "uf", "esfera", "status_relatorio", "tipo_relatorio")
_INTEGERS = ("exercicio", "periodo", "cod_ibge")
Year = Annotated[int, msgspec.Meta(ge=2000, le=2100)]


class _Delivery(msgspec.Struct):
    exercicio: Year
    instituicao: str
    entregavel: str
    periodo: int
    periodicidade: str
    data_status: datetime | None = None


class _Annex(msgspec.Struct):
    exercicio: Year
    instituicao: str
    anexo: str
    periodo: Annotated[int, msgspec.Meta(ge=1, le=6)] | None = None
    periodicidade: Literal["Q", "S", "B"] | None = None
    co_poder: Literal["E", "L", "J", "M", "D"] | None = None


def _code(item: dict[str, Any]) -> str:
    if not ibge.is_ente(code := str(item.get("cod_ibge"))):
        raise ValueError(f"cod_ibge {code!r} is not the Union, a state or a municipality")
    return code


def _ente(item: dict[str, Any], locator: str) -> Record:
    if item.get("cnpj") and not (number := cnpj.parse(document_number("cnpj", str(item["cnpj"])))):
        raise ValueError(f"cnpj {item['cnpj']!r} is not a valid CNPJ")
    data = item | {
        "cnpj": number if item.get("cnpj") else None,
        "capital": str(item.get("capital", "")).strip(),
    }
    return Record(ENTE, _code(item), data, locator, ente=_code(item))


def _delivery(item: dict[str, Any], locator: str) -> Record:
    read, code = msgspec.convert(item, _Delivery), _code(item)
    key = f"{code}:{read.exercicio}:{slug(read.entregavel)}:{read.periodicidade}{read.periodo}:{slug(read.instituicao)}"
    return Record(DELIVERY, key, item, locator, f"{read.exercicio}-01-01", item.get("data_status"), code, code)


def _annex(items: list[dict[str, Any]], locator: str) -> Record:
    """One unreadable cell rejects the annex: without it, the cell would read as never filled in."""
    head = {name: value for name, value in items[0].items() if name not in _CELL}
    read, code = msgspec.convert(head, _Annex), _code(head)
    report = read.anexo.partition("-")[0].upper()
    if report not in REPORTS:
        raise ValueError(f"anexo {read.anexo!r} is not of an RGF, RREO or DCA")
    if report != "DCA" and not (read.periodo and read.periodicidade and (read.co_poder or report == "RREO")):
        raise ValueError(f"an {report} needs periodo, periodicidade and, for an RGF, co_poder")
    cells = [{name: item[name] for name in _CELL if name in item} for item in items]
    kind, line = (FINBRA, "conta") if "tabela" in head else (REPORTS[report], "cod_conta")
    for cell in cells:
        value = cell.get("valor", 0)
        if type(value) not in (int, Decimal) or abs(value) >= 10**18:
            raise ValueError(f"valor {value!r} of {cell.get(line)!r} is not an amount")
        if not (cell.get("coluna") and cell.get(line)):
            raise ValueError(f"a cell has no coluna or {line}")
    cells.sort(key=lambda cell: (*(str(cell.get(name, "")) for name in _CELL[:-1]), cell.get("valor", 0)))
    # An ente has one Executive, whose name may be retyped. The other branches can have several bodies.
    body = slug(read.instituicao) if read.co_poder not in (None, "E") else None
    period = read.periodo and f"{read.periodicidade}{read.periodo}"
    parts = (code, read.exercicio, period, read.co_poder, slug(read.anexo), body, slug(head.get("tabela", "")))
    key = ":".join(map(str, filter(None, parts)))
    return Record(kind, key, head | {"celulas": cells}, locator, f"{read.exercicio}-01-01", ente=code)


def _json_items(document: Document) -> _Items:
    reply = document.json()
    items, path = (reply.get("items"), "/items") if isinstance(reply, dict) else (reply, "")
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise BadFile("it is not a SICONFI reply: it has no `items` array")
    if isinstance(reply, dict) and (reply.get("hasMore") or reply.get("offset")) and items and "anexo" in items[0]:
        raise BadFile("it is one page of a longer report, so an annex may be cut: save each annex whole")
    return [(filled(item), f"{path}/{place}") for place, item in enumerate(items)]


def _moment(text: str) -> str:
    """A time in the API's spelling. Other text stays, and rejects its row."""
    clock = re.search(r"[T ](\d{1,2}):(\d\d)(?::(\d\d))?Z?$", text)
    with suppress(ValueError):
        if clock:
            return f"{parse_date(text)}T{clock[1]:0>2}:{clock[2]}:{clock[3] or '00'}Z"
    return text


def _csv_items(document: Document) -> _Items:
    """The items with the types that the API gives them, so that both give the same payload."""
    if document.first_character == "<" and not document.is_html:
        raise BadFile("it is XML, which SICONFI's API does not serve: import a JSON reply, or a CSV of its items")
    sheet = read_sheet(document, ["cod_ibge"], {*_FIELDS, "poder"})
    if {"ente", "entregavel", "anexo", "coluna"}.isdisjoint(sheet.columns):
        raise BadFile("it is not a table of SICONFI's items: it has no column ente, entregavel or anexo")
    rows: _Items = list(sheet_rows(sheet))
    items = [row[0] for row in rows if not isinstance(row, Reject)]
    if "coluna" in sheet.columns and "anexo" not in sheet.columns:
        finbra.complete(items, sheet.titles)
    if len(items) < len(rows) and items and "anexo" in items[0]:
        misfit = next(row for row in rows if isinstance(row, Reject))
        raise BadFile(f"{misfit.locator} has {misfit.reason}, so its annex cannot be read whole")
    if swapped := month_first(item["data_status"] for item in items if "data_status" in item):
        raise BadFile(f"{swapped!r} has the month first; save the dates as dd/mm/yyyy")
    mark = decimal_mark(item["valor"] for item in items if "valor" in item)
    for item in items:
        for name in _CODES:
            if name in item:
                item[name] = item[name].upper()
        if "data_status" in item:
            item["data_status"] = _moment(item["data_status"])
        for name in _INTEGERS:
            if (digits := whole(item.get(name, ""))).isdecimal():
                item[name] = int(digits)
        if "valor" in item:
            try:
                item["valor"] = parse_amount(item["valor"], mark)
            except ValueError:
                continue  # the text stays, and rejects its annex
    return rows


def parse(document: Document) -> Iterator[Parsed]:
    annexes: dict[tuple[str, ...], tuple[list[dict[str, Any]], str]] = {}
    for row in _json_items(document) if document.is_json else _csv_items(document):
        if isinstance(row, Reject):
            yield row
            continue
        item, locator = row
        if "anexo" in item:
            annexes.setdefault(tuple(str(item.get(name)) for name in _ANNEX_PARTS), ([], locator))[0].append(item)
        elif "entregavel" in item or "ente" in item:
            yield attempt(_delivery if "entregavel" in item else _ente, item, locator)
        else:
            yield Reject(locator, "not an item of SICONFI's entes, extrato_entregas, rgf, rreo or dca")
    for items, locator in annexes.values():
        yield attempt(_annex, items, locator)
