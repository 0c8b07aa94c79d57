"""A list with no header, as people paste one: a CNPJ a line, with perhaps a name and a date, in any order."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from atlas_assets.brazil import cnpj, cpf
from atlas_assets.brazil.dates import MONTHS
from atlas_assets.files import workbook
from atlas_assets.files.document import Document
from atlas_assets.files.text import decode

_MAX_LINE = 2000
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
_DATE = re.compile(
    rf"""(?<!\w)(?<!\d[./-])(?:
        \d\d?º?[ /.-]+(?:de[ ])?(?:{_MONTH})[ /.-]+(?:de[ ])?(?:\d\d){{1,2}}
        | \d\d?[/.-]\d\d?[/.-](?:\d\d){{1,2}} | \d{{4}}[/.-]\d\d?[/.-]\d\d? | 20\d\d[01]\d[0-3]\d
    )(?:[T ]\d\d?:[\d:]+Z?)?(?!\w|[./-]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_PUNCTUATED = r"(?<!\d)\w\w\.\w{3}\.\w{3}/\w{4}[-–]\d\d(?!\d)"
_DOCUMENT = re.compile(
    _PUNCTUATED + r"|(?<![\w./-])(?!\S+" + _PUNCTUATED + r")(?=[A-Z./-]*\d)[\dA-Z./-]{9,16}\d\d(?![\w/-]|[.,]\d\d?\b)",
    re.IGNORECASE,
)
_SOLE_TRADER = re.compile(r"\b(\d\d\.\d{3}\.\d{3}|\d{11})\b")  # its name holds its CNPJ root, or its owner's CPF
# What may be a date that was not understood. Passed over, it would give way to the default date.
_LIKE_A_DATE = re.compile(rf"(\d\D*){{4}}|\d[/.-]\d|\d\W*(de )?({_MONTH})\b", re.IGNORECASE)
_FILLER = " \t;,|\"':()-–\u200b"


class Line(NamedTuple):
    number: int
    document: str
    day: str
    name: str
    problem: str | None = None


def _texts(document: Document) -> Iterator[tuple[int, str]]:
    if document.is_workbook:
        return ((line, "\t".join(cells)) for sheet in workbook.sheets(document.read()) for line, cells in sheet)
    return enumerate(decode(document.read()).splitlines(), 1)


def _may_be_cnpj(text: str) -> bool:
    return len(number := cnpj.bare(text)) == 14 or (cnpj.is_valid(number.zfill(14)) and not cpf.is_valid(number))


def _lines(number: int, text: str) -> list[Line]:
    cells = re.findall(r"[^\s;,|\"'\u200b]+", text)
    if all(_DOCUMENT.fullmatch(cell) and (cnpj.bare(cell).isdigit() or cnpj.parse(cell)) for cell in cells):
        return [Line(number, cell, "", "") for cell in cells]
    if len(text) > _MAX_LINE:
        return [Line(number, "", "", "", "a linha é longa demais")]
    days, rest = _DATE.findall(text), _DATE.sub("\t", text)
    found = _DOCUMENT.findall(rest)
    found = [*filter(_may_be_cnpj, found)] or found  # a sole trader's name may hold a CPF
    document = found[0] if found else ""
    others = [cell.strip(_FILLER) for cell in re.split(r"[;\t|]|,(?!\d)", rest.replace(document or "\t", "\t", 1))]
    names = [cell for cell in others if any(map(str.isalpha, cell))]
    unread = _LIKE_A_DATE.search(_SOLE_TRADER.sub("", " ".join(others)))
    unclear = len(found) > 1 or len(days) > 1 or bool(unread and not days)
    problem = "sem cabeçalho, não se sabe qual é o CNPJ ou a data; ponha `cnpj` e `data` acima das colunas"
    return [Line(number, document, "".join(days[:1]), ", ".join(names), problem if unclear else None)]


def bare_lines(document: Document) -> Iterator[Line]:
    """Nothing unless the first filled line has a document, since it is otherwise a header that was not understood."""
    started = False
    for number, text in _texts(document):
        for line in _lines(number, text):
            if not (started := started or bool(line.document)):
                return
            yield line
