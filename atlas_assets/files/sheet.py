"""The one reader of tables: CSV with any usual separator, or a workbook, with titles above the header."""

import csv
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from atlas_assets.brazil import cnpj
from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files import workbook
from atlas_assets.files.document import Document
from atlas_assets.files.text import decode

MAX_TITLE_ROWS = 50
MAX_COLUMNS = 16_384  # Excel's own limit
MAX_LINE = 16 << 20  # the text of one TCU decision can pass 1 MB
csv.field_size_limit(MAX_LINE)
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
        found = f"the nearest header in the first {MAX_TITLE_ROWS} rows has {shown!r}"
        super().__init__(f"missing column(s) {', '.join(list(missing)[:6])}; {found}")
        self.header = header


class _TooLarge(BadFile):
    pass


def _key(name: str) -> str:
    """A separator stays, or a header split at the wrong one could spell a known column."""
    return ";".join(fold(part).replace(" ", "") for part in re.split(f"[{_SEPARATORS}]", name.strip()))


def read_sheets(
    document: Document,
    required: Collection[str],
    optional: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Iterator[Sheet]:
    """Each sheet whose header has the `required` columns, ignoring case, accents, spaces and punctuation.

    With `encoding` the document is streamed, which suits a publisher's file of gigabytes.
    """
    if document.is_html:
        raise BadFile("it is an HTML page, not data")
    if document.head.startswith((b"%PDF", b"<?xml")):
        raise BadFile(f"it is {'XML' if document.first_character == '<' else 'a PDF'}, not a CSV or XLSX table")
    known = {_key(alias): name for alias, name in (aliases or {}).items()}
    known |= {_key(name): name for name in (*required, *optional)}
    if document.is_workbook:
        return _sheets(workbook.sheets(document.read()), required, known)
    return itertools.islice(_sheets(_delimited(document, encoding), required, known), 1)


def read_sheet(
    document: Document,
    required: Collection[str],
    optional: Collection[str] = (),
    aliases: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Sheet:
    """The first such sheet. Later ones that have its known columns go on with the table."""
    first, *later = read_sheets(document, required, optional, aliases, encoding)
    known = {*required, *optional}.intersection(first.columns)
    first.rows = itertools.chain(first.rows, *(sheet.rows for sheet in later if known.issubset(sheet.columns)))
    return first


def _sheets(readings: Iterable[_Lines], required: Collection[str], known: Mapping[str, str]) -> Iterator[Sheet]:
    """The readings that have the header. There is at least one, or this raises `NoHeader`."""
    nearest: tuple[int, int, list[str]] = (-1, 0, [])
    too_large = None
    for lines in readings:
        titles: list[str] = []
        try:
            for line, cells in itertools.islice(lines, MAX_TITLE_ROWS):
                if len(cells) > MAX_COLUMNS:
                    raise _TooLarge(f"line {line} has over {MAX_COLUMNS:,} columns")
                header = [known.get(_key(cell[:200]), cell.strip()) for cell in cells]
                found = sum(name in header for name in required)
                if found == len(required) and any(map(cnpj.parse, cells)):  # `CNPJ:` beside one is only its label
                    found = 0
                nearest = max(nearest, (found, len(header), header))
                if found == len(required):
                    columns = _numbered(header)
                    yield Sheet(titles, columns, _rows(lines, columns, cells))
                    break
                titles += filter(None, [" ".join(cells).strip()])
        except BadFile as error:  # split at the wrong separator, a good file can look truncated or too wide
            too_large = error if isinstance(error, _TooLarge) else too_large
    if nearest[0] < len(required):
        missing = [name for name in required if name not in nearest[2]]
        raise too_large if too_large and nearest[0] < 1 else NoHeader(missing, nearest[2])


def _numbered(header: list[str]) -> list[str]:
    columns, seen = [], Counter[str]()
    for name in header:
        seen[name] += 1
        columns.append(f"{name}#{seen[name]}" if name and seen[name] > 1 else name)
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
    text = None if encoding else unicodedata.normalize("NFC", decode(document.read()))  # macOS splits accents off
    for separator in _SEPARATORS:
        stream = (
            iter(partial(io.TextIOWrapper(document.open(), encoding, "replace", "").readline, MAX_LINE + 1), "")
            if text is None
            else (match[0] for match in re.finditer(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", text))
        )
        yield _csv_lines(stream, separator)


def _clean(stream: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(stream, 1):
        if len(line) > MAX_LINE:
            raise _TooLarge(f"line {number} is longer than {MAX_LINE >> 20} MiB")
        yield line.replace("\x00", "").replace("\x1a", "")


def _csv_lines(stream: Iterable[str], separator: str) -> _Lines:
    # The sentinel row ends up inside the last cell when the file stops within a quoted field.
    reader = csv.reader(itertools.chain(_clean(stream), ["\x00"]), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\x00"):
                if cells == ["\x00"]:
                    return
                raise BadFile(f"the file is truncated: it ends inside a quoted field, line {reader.line_num - 1}")
            yield reader.line_num, cells
    except csv.Error as error:
        raise _TooLarge(
            f"line {reader.line_num}: a field is longer than {MAX_LINE >> 20} MiB, or lacks its closing quote"
        ) from error
