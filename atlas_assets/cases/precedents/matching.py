"""The precedents of a phase: those that its documents cite, and those that match a passage of theirs."""

from collections.abc import Iterator, Sequence

import msgspec

from atlas_assets.cases.extraction.model import Document
from atlas_assets.cases.extraction.text import PAGE_BREAK
from atlas_assets.cases.phases.catalogue import Phase
from atlas_assets.cases.precedents.citations import cited
from atlas_assets.cases.precedents.index import CITED, Index, Matches
from atlas_assets.cases.precedents.model import PhasePrecedents

_WORDS, _FEWEST_WORDS = 90, 20  # in a passage; a shorter one is a formula, which many headnotes repeat
_PASSAGES = 100  # a phase, spread evenly over its documents


def _passages(document: Document) -> Iterator[tuple[int, str]]:
    """Overlapping stretches of the argument, which starts at the first key section."""
    first = min((section.page for section in document.key_sections), default=document.page_start)
    for page, text in enumerate(document.text.split(PAGE_BREAK), document.page_start):
        words = text.split() if page >= first else []
        for start in range(0, len(words) - _FEWEST_WORDS + 1, _WORDS * 2 // 3):
            yield page, " ".join(words[start : start + _WORDS])


def for_phase(
    index: Index, phase: Phase, documents: Sequence[Document], min_score: float, limit: int
) -> PhasePrecedents:
    passages = [passage for document in documents for passage in _passages(document)]
    allowed = index.allowed(phase)
    found: Matches = {}
    pages: dict[int, int] = {}
    for page, passage in passages[:: len(passages) // _PASSAGES + 1]:
        for row, how in index.matches(passage, allowed, is_passage=True).items():
            if row not in found or how[0] > found[row][0]:
                found[row], pages[row] = how, page
    citing = {
        index.rows[name]: document.page_start + document.text.count(PAGE_BREAK, 0, place)
        for document in reversed(documents)
        for name, place in cited(document.text).items()
        if name in index.rows
    }
    for row in filter(index.valid.__getitem__, citing):
        match, methods = found.get(row, (0.0, []))
        found[row] = CITED + match / 2, [*methods, "cited"]
    pages |= citing
    not_valid = [(row, index.precedent(row, 0, ["cited"])) for row in sorted(citing) if not index.valid[row]]
    offered, flagged = (
        [msgspec.structs.replace(precedent, page=pages[row]) for row, precedent in rows]
        for rows in (index.best(found, min_score, limit), not_valid)
    )
    return PhasePrecedents(offered, flagged)
