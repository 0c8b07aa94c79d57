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
# Also what only tries to be a date, such as `30/09`: passed over, it would give way to the default date.
_DATE = re.compile(
    rf"""(?<![\w./-])(?!\d\d\.\d{{3}}\.\d{{3}})(?:  # a sole trader's name starts with its CNPJ root
        (?:\d\d?º?[ /.-]+(?:de[ ])?)?(?:{_MONTH})[ /.-]+(?:de[ ])?\d{{2,4}} | \d\d?º?[ /.-]+(?:de[ ])?(?:{_MONTH})
        | \d{{1,4}}[/.-]\w{{1,3}}[/.-]\d{{1,4}} | \d\d?/\d{{1,4}} | 20\d\d[01]\d[0-3]\d
    )(?:[T ]\d\d?:[\d:]+)?(?![\w./-])""",
    re.IGNORECASE | re.VERBOSE,
)
_DOCUMENT = re.compile(r"(?<![\w./-])(?=[A-Za-z./-]*\d)[0-9A-Za-z./-]{9,16}\d\d(?![\w/-]|[.,]\d{1,2}\b)")
_LIKE_A_DATE = re.compile(r"\d/\d|\b20[2-9]\d\b")
_FILLER = " \t;,|\"':-–"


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
    if all(map(_DOCUMENT.fullmatch, cells := re.findall(r"[^\s;,|\"']+", text))):
        return [Line(number, cell, "", "") for cell in cells]
    if len(text) > _MAX_LINE:
        return [Line(number, "", "", "", "a linha é longa demais")]
    days, rest = _DATE.findall(text), _DATE.sub("\t", text)
    found = _DOCUMENT.findall(rest)
    found = [*filter(_may_be_cnpj, found)] or found  # a sole trader's name may hold a CPF
    document = found[0] if found else ""
    others = [cell.strip(_FILLER) for cell in re.split(r"[;\t|]|,(?!\d)", rest.replace(document or "\t", "\t", 1))]
    names = [cell for cell in others if any(map(str.isalpha, cell))]
    unread = any(cell not in names or _LIKE_A_DATE.search(cell) for cell in filter(None, others))
    unclear = len(found) > 1 or len(days) > 1 or (not days and unread)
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
