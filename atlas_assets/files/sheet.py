"""The one reader of tables: CSV with any usual separator, or a workbook, with titles above the header."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.text import decode

MAX_TITLE_ROWS = 50
csv.field_size_limit(16 << 20)  # the text of one TCU decision can pass 1 MB
_SEPARATORS = ";,\t|"
_Lines = Iterator[tuple[int, list[str]]]


class Row(NamedTuple):
    """`cells` holds the filled cells, trimmed. `problem` is set when the row does not fit the header."""

    line: int
    cells: dict[str, str]
    problem: str | None = None


@dataclass
class Sheet:
    """Known columns have the caller's spelling, and a repeated header gets `#2`."""

    titles: list[str]
    columns: list[str]
    rows: Iterator[Row]


class NoHeader(BadFile):
    """No row has the required columns. `header` is the row that came nearest."""

    def __init__(self, missing: Collection[str], header: list[str]) -> None:
        shown = ", ".join(name[:40] for name in header[:6]) + (", ..." if len(header) > 6 else "")
        super().__init__(f"missing column(s) {', '.join(list(missing)[:6])}; the header has {shown!r}")
        self.header = header


def _key(name: str) -> str:
    """A separator stays, or a header split at the wrong one could spell a known column."""
    return ";".join(fold(part).replace(" ", "") for part in re.split(f"[{_SEPARATORS}]", name.strip()))


def read_sheet(
    document: Document,
    required: Collection[str],
    optional: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Sheet:
    """Finds the header by the `required` columns, ignoring case, accents, spaces and punctuation.

    Later sheets of a workbook that have the same columns go on with the table. With `encoding` the
    document is streamed, which suits a publisher's file of gigabytes.
    """
    if document.is_html:
        raise BadFile("it is an HTML page, not data")
    known = {_key(alias): name for alias, name in (aliases or {}).items()}
    known |= {_key(name): name for name in (*required, *optional)}
    readings = _workbook(document) if document.is_workbook else _delimited(document, encoding)
    sheets = _sheets(readings, required, known)
    first = next(sheets)
    if document.is_workbook:
        more = (row for sheet in sheets if set(sheet.columns) == set(first.columns) for row in sheet.rows)
        first.rows = itertools.chain(first.rows, more)
    return first


def _sheets(readings: Iterable[_Lines], required: Collection[str], known: Mapping[str, str]) -> Iterator[Sheet]:
    """The readings that have the header. There is at least one, or this raises `NoHeader`."""
    nearest: tuple[int, int, list[str]] = (-1, 0, [])
    for lines in readings:
        titles: list[str] = []
        with suppress(BadFile):  # split at the wrong separator, a file can look truncated
            for _, cells in itertools.islice(lines, MAX_TITLE_ROWS):
                header = [known.get(_key(cell[:200]), cell.strip()) for cell in cells]
                nearest = max(nearest, (found := sum(name in header for name in required), len(header), header))
                if found == len(required):
                    columns = _numbered(header)
                    yield Sheet(titles, columns, _rows(lines, columns, cells))
                    break
                titles += filter(None, [" ".join(cells).strip()])
    if nearest[0] < len(required):
        raise NoHeader([name for name in required if name not in nearest[2]], nearest[2])


def _numbered(header: list[str]) -> list[str]:
    columns: list[str] = []
    for place, name in enumerate(header):
        repeats = header[:place].count(name)
        columns.append(f"{name}#{repeats + 1}" if name and repeats else name)
    return columns


def _rows(lines: _Lines, columns: list[str], header: list[str]) -> Iterator[Row]:
    width = max(place for place, name in enumerate(columns, 1) if name)
    for line, cells in lines:
        filled = {name: text for name, text in zip(columns, map(str.strip, cells)) if text and name}  # noqa: B905
        if not filled or cells == header:
            continue
        fits = len(cells) >= width and not any(cell.strip() for cell in cells[len(columns) :])
        yield Row(line, filled, None if fits else f"{len(cells)} cells under a header of {width}")


def _delimited(document: Document, encoding: str | None) -> Iterator[_Lines]:
    text = None if encoding else decode(document.read())
    for separator in _SEPARATORS:
        stream = (
            io.TextIOWrapper(document.open(), encoding, errors="replace", newline="")
            if text is None
            else (match[0] for match in re.finditer(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", text))
        )
        yield _csv_lines(stream, separator)


def _csv_lines(stream: Iterable[str], separator: str) -> _Lines:
    # The sentinel row ends up inside the last cell when the file stops within a quoted field.
    lines = itertools.chain((line.replace("\x00", "").replace("\x1a", "") for line in stream), ["\x00"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\x00"):
                if cells == ["\x00"]:
                    return
                raise BadFile(f"the file is truncated: it ends inside a quoted field, line {reader.line_num - 1}")
            yield reader.line_num, cells
    except csv.Error as error:
        raise BadFile(f"line {reader.line_num}: {error}") from error


def _workbook(document: Document) -> Iterator[_Lines]:
    from python_calamine import CalamineError, CalamineWorkbook

    data = document.read()
    Document.of(document.name, data).members()  # refuses a workbook that expands past the limit
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield ((line, [_cell(value) for value in row]) for line, row in enumerate(rows, 1))
    except CalamineError as error:
        raise BadFile(f"the workbook cannot be read ({error})") from error


def _cell(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
