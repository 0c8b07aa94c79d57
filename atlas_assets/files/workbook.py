"""A workbook's rows, read by a process of its own with bounded memory.

Calamine holds every cell between a sheet's corners, and aborts its process when they do not fit. A file of 5 KB
with one stray cell can ask for 3 GB, and the portal takes such files from anyone.
"""

import io
import threading
import unicodedata
from collections.abc import Iterator
from typing import Any

import msgspec

from atlas_assets.errors import BadFile
from atlas_assets.files.confined import confined

MAX_MEMORY = 1 << 30
_AT_ONCE = threading.Semaphore(2)
_Sheet = list[msgspec.Raw]  # rows stay encoded until they are used, to take less memory
_ROW = msgspec.msgpack.Decoder(tuple[int, list[str]])


def sheets(data: bytes) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """Each sheet's filled rows, with their numbers."""
    try:
        with _AT_ONCE:
            found = confined(_read, data, memory=MAX_MEMORY)
    except MemoryError:
        raise BadFile(
            f"the workbook needs over {MAX_MEMORY >> 30} GiB of memory: "
            "delete any stray cell far from the table, or save the table as CSV"
        ) from None
    except OSError as error:  # calamine panicked
        raise BadFile(f"the workbook cannot be read ({error}): save the table as CSV") from error
    return map(_padded, msgspec.msgpack.decode(found, type=list[_Sheet]))


def _padded(rows: _Sheet) -> Iterator[tuple[int, list[str]]]:
    """No row is shorter than the header above it."""
    width = 0
    for line, cells in map(_ROW.decode, rows):
        width = max(width, len(cells))
        yield line, cells + [""] * (width - len(cells))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _encoded(line: int, row: list[Any]) -> msgspec.Raw:
    while row[-1] == "":
        row.pop()
    return msgspec.Raw(msgspec.msgpack.encode((line, list(map(_text, row)))))


def _read(data: bytes) -> bytes:
    from python_calamine import CalamineError, CalamineWorkbook

    found = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            rows = enumerate(book.get_sheet_by_name(name, load_merged_cells=False).iter_rows(), 1)
            found.append([_encoded(line, row) for line, row in rows if row.count("") < len(row)])
    except CalamineError as error:
        if "Cell limit exceeded" in str(error):
            raise MemoryError from None
        raise BadFile(f"the workbook cannot be read ({error})") from None
    return msgspec.msgpack.encode(found)
