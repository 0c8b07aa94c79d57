"""A file of name pairs, each with the matcher's answer."""

from collections.abc import Iterator

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.entities.ids import TYPES
from atlas_assets.entities.matching import Verdict, match
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import read_sheet

COLUMNS = ("name_a", "name_b", "type")
MAX_NAME = 500


def judged(document: Document) -> Iterator[list[str]]:
    """The header and the rows, with a last column `merge`."""
    [member, *others] = document.members()
    if others:
        raise BadFile("the archive holds more than one file")
    sheet = read_sheet(member, COLUMNS)
    columns = [name for name in sheet.columns if name and name != "merge"]
    yield [*columns, "merge"]
    for line, cells, problem in sheet.rows:
        one, other, kind = (cells.get(name, "") for name in COLUMNS)
        kind = {"PROGRAM": "POLICY"}.get(kind.upper(), kind.upper())
        if problem and not (kind in TYPES and len(cells) < len(columns)):
            raise BadFile(f"line {line} has {problem}")
        if kind not in TYPES:
            raise BadFile(f"line {line}: the type is {kind[:20]!r}, not one of {', '.join(TYPES)}")
        if max(len(one), len(other)) > MAX_NAME:
            raise BadFile(f"line {line}: a name is longer than {MAX_NAME} characters")
        merges = match(one, other, kind).verdict is Verdict.SAME
        yield [*(mask_text(cells.get(name, "")) for name in columns), "yes" if merges else "no"]
