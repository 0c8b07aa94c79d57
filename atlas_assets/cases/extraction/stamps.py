"""The lines that PROJUDI draws on every page, told apart from the page's own text.

They come before or after the text, in either order, wrapped or not, and twice on a copy of another file.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from atlas_assets.brazil.dates import parse_date
from atlas_assets.cases.extraction.text import one_line


@dataclass(frozen=True)
class Stamp:
    """`file` is 0 on a separator page. `suffix` tells apart the appeals that share a number."""

    system: str
    docket: str
    case: str
    movement: int
    file: int
    suffix: str = ""
    signer: str | None = None
    day: date | None = None
    name: str | None = None
    label: str | None = None

    @property
    def of(self) -> tuple[str, str, str]:
        return self.docket, self.case, self.suffix

    @property
    def key(self) -> tuple[tuple[str, str, str], int, int]:
        return self.of, self.movement, self.file


_DAY = r"\d\d/\d\d/\d{4}"
_DATED = rf"{_DAY}(?: \d\d:\d\d(?::\d\d)?)? ?:\s"
_WRAPPED = rf"(?:(?!PROJUDI\s*-|{_DATED}|Página \d)[\s\S])"  # a character that starts no other stamp line
_TWO_LINES = r"\s?[^\n]{0,160}?(?:\n[^\n]{0,60}?(?<!\.))??"
_FOLIO = r"\s+P[áa]gina \d+\s*\Z"
_CASE = r"(?P<case>\d[\d.-]{8,}\d)"
_MARGIN = re.compile(
    r"Documento\s+assinado\s+digitalmente(?:,\s+conforme\s+MP[\s\S]{0,120}?(?:/OE|Projudi(?!,)\b)|\s+-\s+TJ\w\w)"
    r"|Valida[çc][ãa]o(?:\s+deste)?\s+em\s+http\S+\s+-\s+Identificador:(?:\s+[A-Z0-9]{5}\b){0,4}"
)
_HEADER = re.compile(
    rf"PROJUDI\s*[-–—]\s*(?P<docket>[^\W\d][^:\d]{{2,30}}):\s*{_CASE}(?P<suffix>[^\n]{{0,20}}?)\s*[-–—]\s*"
    r"Ref\s?[.,]?\s*mov\s?[.,]?\s*(?P<movement>\d{1,6})(?:[.,](?P<file>\d{1,5}))?"
    r"(?:\s*[-–—]\s*Assinado\s+digitalmente\s+por\s*"
    rf"(?P<signer>{_WRAPPED}{{0,200}}?(?=\s*{_DATED}|{_FOLIO})|[^\n]*))?"
)
_MOVEMENT = re.compile(
    rf"(?P<day>{_DAY})(?: \d\d:\d\d(?::\d\d)?)? ?:\s+(?:(?P<name>{_WRAPPED}{{1,250}}?)\s*\."
    rf"(?:\s*Arq\s?:\s*?(?P<label>{_TWO_LINES}(?=\s*PROJUDI\s*-|{_FOLIO})|[^\n]*)|(?=\n|\Z|{_FOLIO}))"
    r"|(?P<unended>[^\n]+))"
)
# One pattern holds the whole stamp in SEEU's newer layout, and in that of Goiás.
_WHOLE = {
    "seeu": re.compile(
        rf"SEEU\s*-\s*(?P<docket>Processo):\s*{_CASE}"
        rf"(?:\s*-\s*Assinado digitalmente por\s*(?P<signer>[^\[]{{0,200}}?))?"
        rf"\s*\[(?P<movement>\d{{1,6}})\.(?P<file>\d{{1,5}})\]\s*(?P<name>[\s\S]{{1,200}}?) - "
        rf"(?P<label>[\s\S]{{0,120}}?)\sem\s(?P<day>{_DAY})"
    ),
    "projudi": re.compile(
        rf"(?P<docket>Processo):\s*{_CASE}\s+Movimenta[cç][aã]o (?P<movement>\d{{1,6}}) ?: ?(?P<name>[^\n]+)\s+"
        r"Arquivo (?P<file>\d{1,5}) ?: ?(?P<label>[^\n]+?)(?:\.\w{3,4})?(?: - Pag\. ?\d+/\d+)?$",
        re.MULTILINE,
    ),
}
_PAGE_NUMBER = re.compile(r"^P[áa]gina \d+$", re.MULTILINE)
_NEAR = 300  # characters between a header and its movement line


def _field(text: str | None) -> str | None:
    return re.sub(r" ?Página \d+$", "", one_line(text or "")) or None


def _stamp(system: str, fields: dict[str, str | None]) -> Stamp:
    day = None
    with suppress(ValueError):
        day = parse_date(fields.get("day") or "")
    # A certificate's holder is written `Name:<CPF or CNPJ>`.
    signer = re.sub(r"\s*(?::\s*\d[\d\s]*\d|- \d{11})", "", fields.get("signer") or "")
    return Stamp(
        system,
        " ".join(str(fields["docket"]).split()).capitalize(),
        one_line(str(fields["case"])),
        int(str(fields["movement"])),
        int(fields["file"] or (1 if fields.get("label") else 0)),
        one_line(fields.get("suffix") or ""),
        _field(signer),
        day,
        _field(fields.get("name") or fields.get("unended")),
        _field(fields.get("label")),
    )


def _line_of(header: re.Match[str], lines: list[re.Match[str]]) -> re.Match[str] | None:
    """Of the file lines near a header, the latest: a copy is older than the movement that attaches it."""

    def gap(line: re.Match[str]) -> int:
        return max(line.start() - header.end(), header.start() - line.end())

    def rank(line: re.Match[str]) -> tuple[bool, list[str], int, int]:
        fits = (line["label"] is None) == (header["file"] == "0")
        return fits, line["day"].split("/")[::-1] if line["label"] else [], -gap(line), line.start()

    return max((line for line in lines if gap(line) <= _NEAR), key=rank, default=None)


def read(text: str) -> tuple[list[Stamp], str]:
    """The stamps of a tidy page, in the order drawn, and the text that is left without them."""
    system = "seeu" if "seeu.pje.jus.br" in text else "projudi"
    if "Documento" in text or "Identificador" in text:
        text = "\n".join(filter(None, (part.strip() for part in _MARGIN.split(text))))
    stamps, spans = [], []
    if headers := list(_HEADER.finditer(text)):
        lines = list(_MOVEMENT.finditer(text, max(0, headers[0].start() - 3 * _NEAR), headers[-1].end() + 3 * _NEAR))
        for header in headers:
            line = _line_of(header, lines)
            stamps.append(_stamp(system, header.groupdict() | (line.groupdict() if line else {})))
            spans += [match.span() for match in (header, line) if match]
        spans += [line.span() for line in lines if line["label"]]
    else:
        for system, pattern in _WHOLE.items():
            for match in pattern.finditer(text):
                stamps.append(_stamp(system, match.groupdict()))
                spans.append(match.span())
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        position = max(position, end)
    body = _PAGE_NUMBER.sub("", "\n".join(part.strip() for part in [*kept, text[position:]]))
    return stamps, "\n".join(filter(None, body.split("\n")))
