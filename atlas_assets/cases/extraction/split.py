"""Groups pages into the files and separators of an export. Only the export's own stamp says whose page it is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rapidfuzz import fuzz

from atlas_assets.cases.extraction import stamps
from atlas_assets.cases.extraction.model import Page
from atlas_assets.cases.extraction.stamps import Stamp
from atlas_assets.cases.extraction.text import PAGE_BREAK, masked, one_line

_BOOKMARK = re.compile(r"(\d{1,6})\.(\d{1,5}) (.*) - .*")
_SEPARATOR = re.compile(r"^Data: ?\d\d/\d\d/\d{4}.*\nMovimentação: ?(.+)", re.MULTILINE)


@dataclass
class Part:
    """Consecutive pages under one movement number. `signals` say how that is known."""

    stamp: Stamp
    pages: list[Page] = field(default_factory=list)
    bodies: list[str] = field(default_factory=list)
    ocr_pages: list[int] = field(default_factory=list)
    signals: set[str] = field(default_factory=set)
    copied_pages: int = 0  # those that bear a second stamp

    @property
    def text(self) -> str:
        return PAGE_BREAK.join(self.bodies)


@dataclass
class _Read:
    page: Page
    stamps: list[Stamp]
    body: str
    by_ocr: bool = False
    stamp_by_ocr: bool = False
    scanned_copy: bool = False


def _read(page: Page) -> _Read:
    found, body = stamps.read(page.text)
    if not page.scanned:
        return _Read(page, found, body)
    seen, scanned = stamps.read(page.scanned)
    # Under a stamp that is text, one in the scan is a copy's, and OCR may have misread its number.
    return _Read(page, found or seen, f"{scanned}\n{body}".strip(), True, not found, bool(found and seen))


def _own(read: _Read, counts: Counter[tuple[str, str, str]]) -> Stamp | None:
    """The export's stamp is on more pages than a copy's, and a copy from the same case is of an earlier movement."""
    if not read.stamps:
        return None
    most = max(reversed(read.stamps), key=lambda stamp: counts[stamp.of]).of
    stamp = max((stamp for stamp in read.stamps if stamp.of == most), key=lambda stamp: stamp.key)
    main = counts.most_common(1)[0][0]
    misread = read.stamp_by_ocr and fuzz.ratio(stamp.case, main[1]) >= 92
    return replace(stamp, case=main[1]) if misread else stamp


def _inferred(read: _Read, previous: Stamp | None, following: Stamp | None) -> Stamp | None:
    """For a page with no stamp: what its bookmark says, or that it is the next movement's separator."""
    if not (near := previous or following):
        return None
    blank = Stamp(near.system, near.docket, near.case, 0, 0, near.suffix)
    if mark := _BOOKMARK.fullmatch(read.page.bookmark or ""):
        return replace(blank, movement=int(mark[1]), file=int(mark[2]), label=one_line(mark[3]))
    if (separator := _SEPARATOR.match(read.body)) and following and following.name == one_line(separator[1]):
        return replace(following, file=0, label=None, signer=None)
    return None


def _inherit(parts: list[Part]) -> None:
    """A file whose movement line is missing takes the date and name of its siblings."""
    known = {part.stamp.key[:2]: part.stamp for part in reversed(parts) if part.stamp.name and part.stamp.day}
    for part in parts:
        if not (part.stamp.name and part.stamp.day) and (sibling := known.get(part.stamp.key[:2])):
            part.stamp = replace(part.stamp, name=sibling.name, day=sibling.day)
            part.signals.add("inherited_from_sibling")


def split(pages: Sequence[Page]) -> tuple[list[str], list[Part]]:
    """The text of the cover's pages, and the parts that follow it."""
    reads = list(map(_read, pages))
    counts = Counter(of for read in reads for of in dict.fromkeys(stamp.of for stamp in read.stamps))
    own = [_own(read, counts) for read in reads]
    following, upcoming = [], None
    for stamp in reversed(own):
        following.append(upcoming := stamp or upcoming)
    cover: list[str] = []
    parts: list[Part] = []
    for read, stamped, after in zip(reads, own, reversed(following), strict=True):
        stamp = stamped or _inferred(read, parts[-1].stamp if parts else None, after)
        if not (stamp or parts):
            cover.append(read.body)
            continue
        if stamp and not (parts and parts[-1].stamp.key == stamp.key):
            parts.append(Part(stamp))
        part = parts[-1]
        if stamp and not part.stamp.name and stamp.name:
            part.stamp = stamp
        part.signals.add("page_without_stamp" if not stamped else "stamp_by_ocr" if read.stamp_by_ocr else "stamp")
        if (mark := _BOOKMARK.fullmatch(read.page.bookmark or "")) and not part.pages:
            agrees = (int(mark[1]), int(mark[2])) == part.stamp.key[1:]
            part.signals.add("bookmark" if agrees else "bookmark_disagrees")
        part.pages.append(read.page)
        part.bodies.append(masked(read.body))
        part.ocr_pages += [read.page.number] * read.by_ocr
        part.copied_pages += read.scanned_copy or len({stamp.key for stamp in read.stamps}) > 1
    _inherit(parts)
    return cover, parts
