"""The STJ súmulas and temas that a text cites. Other courts number theirs too, so the court must be named."""

import re

_NUMBER = r"(?:\d\.\d{3}|\d{1,5})"
_CITATION = re.compile(
    r"\b(?:(?P<sumula>s[úu]mulas?)|temas?(?P<repetitive>\s+repetitivos?)?)\s*(?:n[.º°os]{0,3}\s*)?"
    rf"(?P<numbers>{_NUMBER}(?:(?:,|\s+e)\s+{_NUMBER})*)(?!\d)"
    r"(?P<court>\s*[/,(-]?\s*(?:d[oa]\s+)?(?:(?:c|e|eg|col|colendo|egrégio)\.?\s+)?(?:STJ|Superior\s+Tribunal\s+de\s+Justi))?",
    re.IGNORECASE,
)
_OTHER_COURT = re.compile(r"\s*[/,(-]?\s*(?:d[oa]\s+)?(?:STF|TST|TNU|TJ|TRF|TRT|Supremo|Tribunal)", re.IGNORECASE)


def cited(text: str) -> dict[str, int]:
    """Each precedent's id, with where the text first cites it."""
    found: dict[str, int] = {}
    for match in _CITATION.finditer(text):
        if match["court"] or (match["repetitive"] and not _OTHER_COURT.match(text, match.end())):
            for number in re.findall(_NUMBER, match["numbers"]):
                name = f"{'sumula' if match['sumula'] else 'tema'}-{int(number.replace('.', ''))}"
                found.setdefault(name, match.start())
    return found
