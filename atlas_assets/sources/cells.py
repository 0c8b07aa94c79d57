"""Cells of a saved table, put back into the publisher's own spelling, so that both give one payload."""

from collections.abc import Collection
from typing import Any

from atlas_assets.brazil.dates import month_first, parse_date
from atlas_assets.errors import BadFile


def respell_dates(cells: dict[str, Any], names: Collection[str], locator: str) -> None:
    """Rewrites the dates as dd/mm/yyyy. One with the month first shows that none of the file's can be trusted."""
    written = {name: str(cells[name]) for name in names if cells.get(name)}
    if swapped := month_first(written.values()):
        raise BadFile(f"{locator}: {swapped!r} has the month first; save the dates as dd/mm/yyyy")
    for name, text in written.items():
        day = parse_date(text)
        cells[name] = f"{day:%d/%m}/{day.year:04}"
