"""Dates as they are written in Brazil, and the calendar periods that data is partitioned by."""

import calendar
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache

from atlas_assets.brazil.names import fold

BRASILIA = timezone(timedelta(hours=-3))
MONTHS = (
    "janeiro", "fevereiro", "março", "abril", "maio", "junho",
    "julho", "agosto", "setembro", "outubro", "novembro", "dezembro",
)  # fmt: skip
_MONTH_NUMBERS = {fold(name)[:3]: number for number, name in enumerate(MONTHS, 1)} | {
    "feb": 2, "apr": 4, "may": 5, "aug": 8, "sep": 9, "oct": 10, "dec": 12,
}  # fmt: skip
_TIME = re.compile(r"[T ]+\d{1,2}:\d{2}.*")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def now() -> datetime:
    """UTC with no zone attached, as every stored time is."""
    return datetime.now(UTC).replace(tzinfo=None)


def today() -> date:
    return datetime.now(BRASILIA).date()


def _parts(text: str) -> list[str]:
    words = fold(_TIME.sub("", text.replace("º", ""))).split()
    return [re.sub(r"(?<=\d)(st|nd|rd|th)$", "", word) for word in words if word != "de"]


@lru_cache(maxsize=1 << 15)
def parse_date(text: str) -> date:
    """Day first (`31/12/2025`, `31-12-25`, `31 de dezembro de 2025`), ISO, or a spreadsheet's serial."""
    parts = _parts(text)
    try:
        if len(parts) == 1 and len(parts[0]) == 8:
            return date.fromisoformat(parts[0])
        if len(parts) == 1 and len(parts[0]) == 5:
            return _SPREADSHEET_EPOCH + timedelta(int(parts[0]))
        day, month, year = parts
        if day.isalpha():
            day, month = month, day
        elif len(day) == 4:
            day, year = year, day
        full_year = datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
        return date(full_year, _MONTH_NUMBERS.get(month[:3]) or int(month), int(day))
    except ValueError:
        raise ValueError(f"{text!r} is not a date: write it as dd/mm/yyyy or yyyy-mm-dd") from None


def month_first(column: Iterable[str]) -> str | None:
    """A date such as `12/31/2025`, which shows that its file's `01/02/2025` cannot be trusted either."""
    for text in column:
        match = re.match(r"\s*(\d{1,2})[/.-](\d{1,2})[/.-]\d{2}", text)
        if match and 1 <= int(match[1]) <= 12 < int(match[2]) <= 31:
            return text
    return None


def date_in_name(name: str) -> date | None:
    """The `20260930` or `2026-09-30` in a file's name."""
    for match in re.finditer(r"(?<!\d)(20\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)", name):
        try:
            return date(int(match[1]), int(match[3]), int(match[4]))
        except ValueError:
            continue
    return None


def month_end(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def months(start: date, end: date) -> Iterator[tuple[date, date]]:
    """The span cut at the end of each month."""
    while start <= end:
        yield start, min(month_end(start), end)
        start = month_end(start) + timedelta(1)


def years(start: date, end: date) -> Iterator[tuple[date, date]]:
    """The span cut at the end of each year."""
    for year in range(start.year, end.year + 1):
        yield max(start, date(year, 1, 1)), min(end, date(year, 12, 31))
