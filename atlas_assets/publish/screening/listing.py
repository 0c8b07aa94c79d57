"""A list of suppliers and dates, as people save it."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from atlas_assets.brazil import cnpj, cpf
from atlas_assets.brazil.dates import month_first, parse_date
from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import NoHeader, Row, Sheet, read_sheets
from atlas_assets.publish.screening.bare import Line, bare_lines
from atlas_assets.publish.screening.receipt import Match

MAX_ROWS = 200_000
_CNPJ = "cnpj"
_DOCUMENTS = ("cnpj", "cpf cnpj", "cnpj cpf", "cpf ou cnpj", "cnpj ou cpf")
_PARTIES = ("fornecedor", "empresa", "contratado", "contratada", "credor", "licitante", "favorecido", "supplier")
_CNPJ_HEADERS = (
    *(f"{number} {name}" for number in ("", "n", "no", "nr", "numero", "numero do") for name in _DOCUMENTS),
    *(f"{name} {of} {who}" for name in (*_DOCUMENTS, "documento", "ni") for of in ("", "do", "da") for who in _PARTIES),
    *(f"{who} {name}" for name in (*_DOCUMENTS, "documento") for who in _PARTIES),
)
# The first pattern that fits a header decides.
_DATE_HEADERS = (r"^(data|date|dia)$|^(d(ata|t) ?(d[ae] )?)?assinatura|^assinado em", r"^(data|dt)|\b(data|date)\b")
_NAME_HEADERS = (r"^(nome|razao social|name)", rf"^({'|'.join(_PARTIES)})$")
_OTHER_CNPJ = r"^(cpf )?cnpj (?!.*(orgao|contratante|comprador|entidade|unidade|prefeitura|municipio|raiz|sancionado))"
_TOTAL = re.compile(r"(sub)?total( geral)?:?", re.IGNORECASE)
_AS_CPF = re.compile(r"\*\*\*.*|\d{3}\.\d{3}\.\d{3}-\d\d")
_YEARS = range(1988, 2100)


@dataclass(frozen=True)
class Layout:
    """For a list whose headers are unusual. `on` is the date of the rows that have none."""

    cnpj_column: str | None = None
    date_column: str | None = None
    on: date | None = None


class Entry(NamedTuple):
    """`shown` is safe to print. With `problem`, the row cannot be screened."""

    shown: str
    name: str | None
    number: str | None
    day: date | None
    problem: str | None


def _columns(columns: Sequence[str], patterns: Sequence[str]) -> list[str]:
    fitting = ([name for name in columns if re.search(pattern, fold(name))] for pattern in patterns)
    return next(filter(None, fitting), [])


def _date_column(columns: Sequence[str], layout: Layout) -> str | None:
    if layout.date_column in columns:
        return layout.date_column
    found = _columns(columns, _DATE_HEADERS)
    if found and f"{found[0]}#2" in columns:
        raise BadFile(f"two columns are named {found[0]!r}: rename one")
    if len(found) > 1:
        raise BadFile(f"several columns hold dates ({', '.join(found)}): name one with --date-column")
    return found[0] if found else None


def _number(written: str) -> str:
    """Leading zeros are restored, unless the digits may as well be a CPF or a bare root."""
    if not written:
        raise ValueError("falta o CNPJ")
    if re.fullmatch(r"\d[.,]\d+E\+\d+", written, re.IGNORECASE):
        raise ValueError("a planilha arredondou o CNPJ; formate a coluna como texto e digite-o de novo")
    bare = cnpj.bare(written)
    number = bare.zfill(14) if bare.isdigit() else bare
    head_office = cnpj.is_valid(number) and number[8:12] == "0001"
    if _AS_CPF.fullmatch(written) or (len(bare) <= 11 and cpf.is_valid(bare.zfill(11)) and not head_office):
        raise ValueError("é um CPF, e a triagem só confere empresas")
    if not cnpj.is_valid(number) or (len(bare) == 8 and not head_office):
        raise ValueError("o CNPJ é inválido ou está incompleto")
    return number


def _day(written: str, layout: Layout) -> date:
    if not written:
        if layout.on:
            return layout.on
        raise ValueError("falta a data")
    try:
        if (day := parse_date(written)).year in _YEARS:
            return day
    except ValueError:
        pass
    raise ValueError(f"“{cpf.mask_text(written)[:40]}” não é uma data; escreva-a como dd/mm/aaaa")


def _masked(written: str) -> str:
    """A mistyped CPF is still personal data."""
    person = len(cnpj.bare(written)) > 8 and cpf.of_document(written, person=len(cnpj.bare(written)) <= 11)
    return cpf.mask(person) if person else cpf.mask_text(written)[:40]


def _is_total(row: Row, numbers: str) -> bool:
    """A spreadsheet's line of sums, as against a supplier whose name starts with Total."""
    first = next(iter(row.cells.values()))
    return bool(_TOTAL.fullmatch(first)) and len(re.sub(r"\D", "", row.cells.get(numbers, ""))) < 3


def _entry(line: Line, layout: Layout) -> Entry:
    if swapped := month_first([line.day]):
        raise BadFile(f"line {line.number}: {swapped!r} has the month first; save the dates as dd/mm/yyyy")
    number, day, problems = None, None, [line.problem] if line.problem else []
    try:
        number = _number(line.document)
    except ValueError as error:
        problems.append(str(error))
    try:
        day = None if line.problem else _day(line.day, layout)
    except ValueError as error:
        problems.append(str(error))
    return Entry(
        cnpj.punctuated(number) if number else _masked(line.document),
        cpf.mask_text(" ".join(line.name.split()))[:300] or None,
        number,
        day,
        f"Linha {line.number}: {'; '.join(problems)}." if problems else None,
    )


def _sheet_lines(sheet: Sheet, layout: Layout, is_first: bool) -> Iterator[Line]:
    numbers = layout.cnpj_column or _CNPJ
    if f"{numbers}#2" in sheet.columns or (not layout.cnpj_column and _columns(sheet.columns, [_OTHER_CNPJ])):
        raise BadFile("two columns may hold the supplier's CNPJ: rename one, or name the right one with --cnpj-column")
    if above := next((title for title in sheet.titles if cnpj.parse(re.split(r"[\s;,|]", title)[0])), None):
        raise BadFile(f"a supplier may be above the header, in {cpf.mask_text(above)[:40]!r}: move or delete that line")
    dates, names = _date_column(sheet.columns, layout), next(iter(_columns(sheet.columns, _NAME_HEADERS)), None)
    if is_first and layout.date_column not in (None, dates):
        raise BadFile(f"no column is named {layout.date_column!r}")
    if is_first and not (dates or layout.on):
        raise BadFile("no column is named `data`: add one, name it with --date-column, or give one date with --on")
    last = next(filter(None, reversed(sheet.columns)))
    for row in (row for row in sheet.rows if not _is_total(row, numbers)):
        cells = row.cells
        long = "há mais células do que colunas" if row.problem and last in cells else None  # a short row is just blank
        yield Line(row.line, cells.get(numbers, ""), cells.get(dates or "", ""), cells.get(names or "", ""), long)


def _lines(document: Document, layout: Layout) -> Iterator[Line]:
    aliases = {} if layout.cnpj_column else dict.fromkeys(_CNPJ_HEADERS, _CNPJ)
    try:
        sheets = [*read_sheets(document, [layout.cnpj_column or _CNPJ], [*filter(None, [layout.date_column])], aliases)]
    except NoHeader as error:
        bare = bare_lines(document)
        if layout.cnpj_column or layout.date_column or not (first := next(bare, None)):
            raise BadFile(f"{error}. A list is a CSV or XLSX with the headers `cnpj` and `data`") from None
        return itertools.chain([first], bare)
    lists = (sheet for sheet in sheets if not set(Match.__struct_fields__) <= set(sheet.columns))  # a receipt's detail
    return (line for sheet in lists for line in _sheet_lines(sheet, layout, sheet is sheets[0]))


def read_list(document: Document, layout: Layout) -> list[Entry]:
    """A fault of one row stays with that row. A fault that casts doubt on all of them refuses the file."""
    entries = [_entry(line, layout) for line in itertools.islice(_lines(document.single(), layout), MAX_ROWS + 1)]
    if not 0 < len(entries) <= MAX_ROWS:
        raise BadFile(f"the list has over {MAX_ROWS:,} rows: split it" if entries else "the list has no rows")
    return entries
