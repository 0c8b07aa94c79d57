"""Amounts as they are written in Brazil, and as a spreadsheet rewrites them."""

import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

_SPELLING = {
    ",": re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][-+]?\d{1,2})?"),
    ".": re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?([eE][-+]?\d{1,2})?"),
}


def _readings(text: str) -> dict[str, Decimal]:
    """The value under each decimal mark that can spell it."""
    plain = re.sub(r"R\$|[\s'’]", "", text).replace("−", "-")
    if plain.startswith("(") and plain.endswith(")"):
        plain = "-" + plain[1:-1]
    plain = re.sub(r"^(-?)(?=[.,]\d\d?$)", r"\g<1>0", plain)  # a database export writes 0,50 as `,5`
    return {
        mark: Decimal(plain.replace("." if mark == "," else ",", "").replace(",", "."))
        for mark, spelling in _SPELLING.items()
        if spelling.fullmatch(plain)
    }


def decimal_mark(column: Iterable[str]) -> str | None:
    """The decimal mark shown by the first amount of a column that can be read only one way."""
    return next((next(iter(found)) for found in map(_readings, column) if len(found) == 1), None)


def parse_amount(text: str, mark: str | None = None) -> Decimal:
    """`1.234,56`, `R$ 1234,56` or `1234.56`. `1.234` has two readings, and needs `mark` to choose."""
    readings = _readings(text)
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if mark in readings:
        return readings[mark]
    if readings:
        raise ValueError(f"amount {text!r} is ambiguous: write it with two decimals, as in 1.234,00")
    raise ValueError(f"{text!r} is not an amount")


def rounded(value: Decimal, places: int = 2) -> Decimal:
    """Half up, as the Treasury prints percentages."""
    return value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def spelled(value: Decimal | int | float, places: int = 2) -> str:
    """`1234.5` as `1.234,50`."""
    return f"{rounded(Decimal(str(value)), places):,f}".translate(str.maketrans(",.", ".,"))
