"""What parsers share: a bad record becomes a reject, a bad file an error, and a CPF a mask."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from atlas_assets.brazil import cpf
from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.sheet import Sheet
from atlas_assets.sources.model import Record, Reject

_RECORD_ERRORS = (ValueError, msgspec.ValidationError)


def attempt(make: Callable[[Any, str], Record], item: Any, locator: str) -> Record | Reject:
    try:
        return make(item, locator)
    except _RECORD_ERRORS as error:
        return Reject(locator, str(error))


def each_item(items: Iterable[Any], make: Callable[[Any, str], Record], path: str = "") -> Iterator[Record | Reject]:
    """`make(item, locator)` for each element of the JSON array at `path`; it raises ValueError to reject."""
    for place, item in enumerate(items):
        yield attempt(make, item, f"{path}/{place}")


def sheet_rows(sheet: Sheet) -> Iterator[tuple[dict[str, str], str] | Reject]:
    """Each row's cells and locator. A last row that does not fit the header means a truncated file."""
    misfit = None
    for row in sheet.rows:
        if misfit:
            yield misfit
        misfit = Reject(f"line {row.line}", row.problem) if row.problem else None
        if not misfit:
            yield row.cells, f"line {row.line}"
    if misfit:
        raise BadFile(f"the file is truncated: {misfit.locator} has {misfit.reason}")


def each_row(sheet: Sheet, make: Callable[[dict[str, str], str], Record]) -> Iterator[Record | Reject]:
    for row in sheet_rows(sheet):
        yield row if isinstance(row, Reject) else attempt(make, *row)


def hide_person(data: dict[str, Any], field: str, is_person: bool) -> str | None:
    """Masks a document field that holds a CPF, and that number wherever else the record repeats it."""
    number = cpf.of_document(str(data[field]), is_person) if data.get(field) else None
    if number:
        masked = cpf.mask(number)
        data.update({k: v.replace(number, masked) for k, v in data.items() if type(v) is str and number in v})
        data[field] = masked
    return number


def slug(text: str) -> str:
    """Free text as part of a key."""
    return fold(text).replace(" ", "-")


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())
