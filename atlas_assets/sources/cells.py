"""Cells of a saved table, put back into the publisher's own spelling, so that both give one payload."""

import codecs
import re
from collections.abc import Collection
from datetime import date
from typing import Any

from atlas_assets.brazil import cnpj
from atlas_assets.brazil.dates import month_first, parse_date
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document

STREAMED_PAST_BYTES = 64 << 20
_WHOLE = re.compile(r"([0-9]{1,3}(?:[.,\s][0-9]{3})+|[0-9]+)(?:[.,]00?)?")
_SCIENTIFIC = re.compile(r"\d[.,]\d+E\+?\d+", re.IGNORECASE)


def filled(item: Any) -> dict[str, Any]:
    """An object with its texts trimmed, and without its empty fields."""
    if not isinstance(item, dict):
        raise ValueError("it is not an object")
    trimmed = {name: value.strip() if type(value) is str else value for name, value in item.items()}
    return {name: value for name, value in trimmed.items() if value not in ("", None, [])}


def whole(text: str) -> str:
    """The digits of a whole number that a spreadsheet wrote as `1.056.241` or `1056241.0`. Other text stays."""
    match = None if text.isdecimal() else _WHOLE.fullmatch(text)
    return re.sub(r"\D", "", match[1]) if match else text


def document_number(name: str, written: str, company: bool = True) -> str:
    """Without punctuation. Only a company's number gets its leading zeros back."""
    if _SCIENTIFIC.fullmatch(written):
        raise ValueError(f"{name} lost its digits in a spreadsheet")  # not quoted: it may be a whole CPF
    number = cnpj.bare(written)
    return number.zfill(14) if company and cnpj.is_valid(number.zfill(14)) else number


def day_of(text: str, where: str) -> date:
    """One date with the month first shows that none of its file's can be trusted."""
    if month_first([text]):
        raise BadFile(f"{where}: {text!r} has the month first; save the dates as dd/mm/yyyy")
    return parse_date(text)


def respell_dates(cells: dict[str, Any], names: Collection[str], locator: str) -> None:
    """Rewrites the dates as dd/mm/yyyy."""
    for name in filter(cells.get, names):
        day = day_of(str(cells[name]), locator)
        cells[name] = f"{day.day:02}/{day.month:02}/{day.year:04}"


def streamed_as(document: Document, encoding: str) -> str | None:
    """The encoding to stream a table in, when it is too large to hold as text. So large, it is the publisher's own."""
    with document.open() as stream:
        small = not all(stream.read(1 << 20) for _ in range((STREAMED_PAST_BYTES >> 20) + 1))
    return None if small else "utf-8-sig" if document.head.startswith(codecs.BOM_UTF8) else encoding
