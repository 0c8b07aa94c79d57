"""A file of name pairs, each with the matcher's answer."""

import re
from collections.abc import Iterator

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.names import fold
from atlas_assets.entities.ids import TYPES
from atlas_assets.entities.matching import Verdict, match
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import read_sheet
from atlas_assets.files.text import decode

COLUMNS = ("name_a", "name_b", "type")
MAX_NAME = 500
_OPENING_QUOTE = re.compile(r'(?<![^\t\r\n])(?:(?P<quoted>"(?:[^"\t]|"")*")(?![^\t\r\n])|"[^\t\r\n]*)')


def _quoted(cell: re.Match[str]) -> str:
    """TSV has no quoting, so a name may start with a quotation mark. A cell that a spreadsheet quoted stays."""
    return cell["quoted"] or '"' + cell[0].replace('"', '""') + '"'


def judged(document: Document) -> Iterator[list[str]]:
    """The header and the rows, with a last column `merge`."""
    member = document.single()
    if not member.is_workbook and b"\t" in member.head:
        member = Document.of(member.name, _OPENING_QUOTE.sub(_quoted, decode(member.read())).encode())
    sheet = read_sheet(member, COLUMNS)
    columns = [name for name in sheet.columns if name and name != "merge"]
    yield [*columns, "merge"]
    for line, cells, problem in sheet.rows:
        one, other, kind = (cells.get(name, "") for name in COLUMNS)
        kind = fold(kind).upper().replace("PROGRAM", "POLICY")
        if problem:
            raise BadFile(f"line {line} has {problem}")
        if kind not in TYPES:
            raise BadFile(f"line {line}: the type is {kind[:20]!r}, not one of {', '.join(TYPES)}")
        if not (one and other):
            raise BadFile(f"line {line}: a name is missing")
        if max(len(one), len(other)) > MAX_NAME:
            raise BadFile(f"line {line}: a name is longer than {MAX_NAME} characters")
        merges = match(one, other, kind).verdict is Verdict.SAME
        yield [*(mask_text(cells.get(name, "")) for name in columns), "yes" if merges else "no"]
