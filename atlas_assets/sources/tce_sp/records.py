"""TCE-SP's bulk files and API replies as records. They name a municipality, and never give its code."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import MONTHS
from atlas_assets.brazil.money import parse_amount
from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import NoHeader, Sheet, read_sheet
from atlas_assets.sources.cells import day_of, streamed_as, whole
from atlas_assets.sources.model import Kind, Parsed, Record
from atlas_assets.sources.parsing import each_item, each_row, names

# The source's name for each stage of an expense, and Atlas's.
EVENTS = {
    "Empenhado": "empenho",
    "Reforço": "reforco",
    "Anulação": "anulacao",
    "Valor Liquidado": "liquidacao",
    "Valor Pago": "pagamento",
}
_PLACE = ("ano_exercicio", "ds_municipio", "ds_orgao", "mes_referencia")
_SHARED = " ".join(_PLACE) + " mes_ref_extenso ds_fonte_recurso ds_cd_aplicacao_fixo codigo_municipio_ibge "
EXPENSE = Kind(
    "despesa",
    "One event of one commitment, from the bulk file",
    names(
        _SHARED
        + """id_despesa_detalhe tp_despesa nr_empenho identificador_despesa ds_despesa dt_emissao_despesa vl_despesa
        ds_funcao_governo ds_subfuncao_governo cd_programa ds_programa cd_acao ds_acao ds_modalidade_lic ds_elemento
        historico_despesa"""
    ),
)
_API_FIELDS = ("orgao", "mes", "evento", "nr_empenho", "id_fornecedor", "nm_fornecedor", "dt_emissao_despesa")
API_EXPENSE = Kind(
    "despesa_api",
    "One event of one commitment, from the API, which has no key",
    frozenset([*_API_FIELDS, "vl_despesa"]),
)
REVENUE = Kind(
    "receita",
    "One month's revenue under one heading",
    names(
        _SHARED
        + """id_rec_arrec_detalhe ds_poder ds_cd_aplicacao_variavel ds_categoria ds_subcategoria ds_fonte ds_rubrica
        ds_alinea ds_subalinea vl_arrecadacao"""
    ),
)
# The key, then the other columns that every row must fill.
_REQUIRED = {
    EXPENSE.name: ("id_despesa_detalhe", "tp_despesa", "nr_empenho", "dt_emissao_despesa", "vl_despesa"),
    REVENUE.name: ("id_rec_arrec_detalhe", "vl_arrecadacao"),
}
_EVENT_NAMES = {fold(name): name for name in EVENTS}
_MONTH_NUMBERS = {fold(name): number for number, name in enumerate(MONTHS, 1)}
_REQUEST_IN_NAME = re.compile(r"despesas[-_]([a-z][a-z_-]*?)[-_](20\d\d)(?!\d)")
_TOWN_IN_BODY = re.compile(r"(?:prefeitura|camara) municipal de (.+)")


def town_key(name: str) -> str:
    """What `Santa Bárbara d'Oeste`, `Santa Bárbara d Oeste` and `santa-barbara-doeste` share."""
    return fold(name).replace(" ", "")


def _require(row: dict[str, Any], columns: tuple[str, ...]) -> None:
    if missing := [name for name in columns if not row.get(name)]:
        raise ValueError(f"{', '.join(missing)} is empty")


def _expense(row: dict[str, Any], event: str) -> date:
    """Gives the event, date and amount one spelling. An unknown event would make every sum wrong."""
    if fold(row[event]) not in _EVENT_NAMES:
        raise ValueError(f"{event} is {row[event]!r}, not one of {', '.join(EVENTS)}")
    day = day_of(row["dt_emissao_despesa"], "dt_emissao_despesa")
    row[event], row["dt_emissao_despesa"] = _EVENT_NAMES[fold(row[event])], f"{day.day:02}/{day.month:02}/{day.year:04}"
    row["vl_despesa"] = parse_amount(row["vl_despesa"], ",")
    return day


def _bulk_row(kind: Kind, asked: Document, cells: dict[str, Any], locator: str) -> Record:
    key = (required := _REQUIRED[kind.name])[0]
    _require(cells, (*required, *_PLACE))
    for name in filter(cells.get, (key, "ano_exercicio", "mes_referencia", "codigo_municipio_ibge")):
        cells[name] = whole(cells[name])
    if not cells[key].isdigit():
        raise ValueError(f"{key} is {cells[key]!r}, not a number")
    if kind is EXPENSE:
        _expense(cells, "tp_despesa")
    else:
        cells["vl_arrecadacao"] = parse_amount(cells["vl_arrecadacao"], ",")
    year, month = cells["ano_exercicio"], cells["mes_referencia"]
    if not re.fullmatch(r"20\d\d 0?([1-9]|1[0-2])", f"{year} {month}"):
        raise ValueError(f"month {month!r} of {year!r} is not a month")
    code = cells.get("codigo_municipio_ibge", "")
    ente = code if ibge.is_municipality(code) else asked.context.get("ente")
    day = f"{year}-{int(month):02}-01"
    return Record(kind, cells[key], cells, locator, day, None, ente, town_key(cells["ds_municipio"]))


def bulk_sheet(document: Document) -> tuple[Kind, Sheet]:
    try:
        sheet = read_sheet(document, _PLACE, EXPENSE.fields | REVENUE.fields, encoding=streamed_as(document, "cp1252"))
    except NoHeader as error:
        raise BadFile(f"unknown layout for TCE-SP: {error}") from None
    kind = REVENUE if REVENUE.fields.difference(EXPENSE.fields).intersection(sheet.columns) else EXPENSE
    supplier = ["identificador_despesa"] if kind is EXPENSE else []
    if missing := [name for name in (*_REQUIRED[kind.name], *supplier) if name not in sheet.columns]:
        raise BadFile(f"unknown layout for TCE-SP: a file of {kind.name}s needs the column(s) {', '.join(missing)}")
    return kind, sheet


def _asked_for(document: Document, rows: list[Any]) -> tuple[str, int | None]:
    """The town and year are not in a reply. A saved one has them in its name, or names its town hall."""
    if town := document.context.get("municipio"):
        return town, document.context["ano"]
    named = _REQUEST_IN_NAME.search(document.name.lower())
    bodies = {fold(str(row.get("orgao"))) for row in rows if isinstance(row, dict)}
    towns = {town_key(match[1]) for body in bodies if (match := _TOWN_IN_BODY.fullmatch(body))}
    if named and towns and not any(town_key(named[1]) in town for town in towns):
        raise BadFile(f"its name says {named[1]}, but its rows are of {', '.join(sorted(towns))}")
    if not named and len(towns) != 1:
        raise BadFile("the reply does not say whose it is: name the file as in despesas-barretos-2019-1.json")
    return (town_key(named[1]), int(named[2])) if named else (towns.pop(), None)


def _api_row(town: str, year: int | None, ente: str | None, seen: Counter[str], row: Any, locator: str) -> Record:
    """Equal rows are separate events, so the key is a hash of the row's fields and its occurrence number."""
    if type(row) is not dict or not all(type(row.get(name) or "") is str for name in API_EXPENSE.fields):
        raise ValueError("it is not a row of eight strings")
    row.update({name: row[name].strip() for name in API_EXPENSE.fields if row.get(name)})
    _require(row, ("orgao", "mes", "evento", "nr_empenho", "dt_emissao_despesa", "vl_despesa"))
    issued = _expense(row, "evento")
    if not (month := _MONTH_NUMBERS.get(fold(row["mes"]))):
        raise ValueError(f"mes is {row['mes']!r}, not a month")
    period = f"{year or issued.year:04}-{month:02}"
    amount: Decimal = row["vl_despesa"]
    fields = "\x1f".join([*(row.get(name) or "" for name in _API_FIELDS), f"{amount:.4f}"])
    seen[key := f"{town}:{period}:{hashlib.sha256(mask_text(fields).encode()).hexdigest()[:32]}"] += 1
    return Record(API_EXPENSE, f"{key}:{seen[key]}", row, locator, f"{period}-01", None, ente, town)


def _api_reply(document: Document) -> Iterator[Parsed]:
    rows = document.json()
    first = rows[0] if isinstance(rows, list) and rows and isinstance(rows[0], dict) else {}
    for field, what in (("vl_arrecadacao", "the API's revenues"), ("municipio_extenso", "the list of municipalities")):
        if field in first:
            raise BadFile(f"it is {what}, which Atlas does not import: use a despesas reply or a bulk file")
    if not isinstance(rows, list):
        raise BadFile("it is not a TCE-SP reply: it is not an array of rows")
    if not rows:
        return iter(())
    return each_item(rows, partial(_api_row, *_asked_for(document, rows), document.context.get("ente"), Counter()))


def parse(document: Document) -> Iterator[Parsed]:
    if document.is_json:
        return _api_reply(document)
    kind, sheet = bulk_sheet(document)
    return each_row(sheet, partial(_bulk_row, kind, document))
