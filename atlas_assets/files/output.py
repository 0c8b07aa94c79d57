"""Rows as text: a table for a terminal, CSV for a spreadsheet, or JSON. A cell's text stays text in each."""

import csv
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

import msgspec

# Decimals are written as numbers with every digit, never through a float.
JSON = msgspec.json.Encoder(decimal_format="number", enc_hook=str)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_WIDTH_SAMPLE, _MAX_WIDTH = 1000, 100
Rows = Iterable[Sequence[Any]]


def _text(value: Any) -> str:
    return "" if value is None else JSON.encode(value).decode() if isinstance(value, list | dict | bool) else str(value)


def csv_cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets a leading apostrophe."""
    text = _text(value)
    risky = isinstance(value, str) and (text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r"))
    return f"'{text}" if risky and not re.fullmatch(r"[-+]?[\d.,]*", text) else text


def write_csv(out: IO[str], names: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(out, lineterminator="\r\n")
    writer.writerows(map(csv_cell, row) for row in itertools.chain([names], rows))


def write_json(out: IO[str], names: Sequence[str], rows: Rows) -> None:
    opening = "["
    for row in rows:
        out.write(f"{opening}\n{JSON.encode(dict(zip(names, row, strict=True))).decode()}")
        opening = ","
    out.write("[]\n" if opening == "[" else "\n]\n")


def write_table(out: IO[str], names: Sequence[str], rows: Rows) -> None:
    cells = ([_CONTROL.sub(" ", "NULL" if value is None else _text(value)) for value in row] for row in rows)
    first = [list(names), *itertools.islice(cells, _WIDTH_SAMPLE)]
    widths = [min(_MAX_WIDTH, max(map(len, column))) for column in zip(*first, strict=True)]
    for row in itertools.chain(first[:1], [["-" * width for width in widths]], first[1:], cells):
        out.write("  ".join(map(str.ljust, row, widths)).rstrip() + "\n")


WRITERS = {"table": write_table, "csv": write_csv, "json": write_json}
