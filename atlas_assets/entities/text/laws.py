"""Citations of laws, read as kind, number and year."""

import re
from typing import NamedTuple

from atlas_assets.brazil.names import fold
from atlas_assets.entities import ids

# Numbered in one national series, so that kind, number and year are an official identifier.
_NATIONAL = {
    "lei complementar": "lc", "lc": "lc", "lei": "lei", "decreto lei": "decreto-lei", "decreto": "decreto",
    "decreto legislativo": "decreto-legislativo", "medida provisoria": "mp", "mp": "mp", "mpv": "mp",
    "emenda constitucional": "ec", "ec": "ec", "projeto de lei": "pl", "pl": "pl", "plp": "plp", "pec": "pec",
    "projeto de lei complementar": "plp", "proposta de emenda a constituicao": "pec",
}  # fmt: skip
_WORDS = (
    "Lei",
    "Decreto",
    "Medida P",
    "Emenda C",
    "Projeto de L",
    "Proposta de E",
    "Portaria",
    "Resolução",
    "Instrução",
)
TRIGGERS = (
    *_WORDS,
    *map(str.lower, _WORDS),
    *map(str.upper, _WORDS),
    "LC ",
    "MP ",
    "MPV ",
    "EC ",
    "PL ",
    "PLP ",
    "PEC ",
)
CITATION = re.compile(
    r"""\b(?P<kind>(?i:(?:projeto\ de\ )?lei(?:\ complementar)?|decreto(?:[-\ ]lei|\ legislativo)?|medida\ provis[óo]ria
        |emenda\ constitucional|proposta\ de\ emenda\ [àa]\ constitui[çc][ãa]o|portaria|resolu[çc][ãa]o
        |instru[çc][ãa]o\ normativa)|LC|MPV?|EC|PLP?|PEC)
    (?P<issuer>(?:\ (?:(?i:federal|estadual|municipal|distrital|conjunta|normativa|interministerial)
        |(?:d[ao]\ (?=[A-Z]{2}))?(?![Nn][º°.o]\W|N\b)[A-Z][A-Za-z/]{1,20})){0,3})(?:\ \([A-Z]{2,3}\))?
    \ (?P<sign>[Nn](?:\.?\ ?[º°o]\.?|\.)?\ ?)?
    (?P<number>\d{1,3}(?:\.\d{3})+|\d{1,6})(?P<issue>-\d\d?\b)?
    (?:\ ?/\ ?(?P<year>\d{4}|\d\d)|\ ?,?\ (?i:de\ (?:\d\d?[º°]?(?:\ de\ \w+\ de\ |[./]\d\d?[./]))?)(?P<dated>\d{4}))?
    (?!\w|[.,]\d)""",
    re.VERBOSE,
)


class Law(NamedTuple):
    kind: str
    issuer: str  # empty for a federal law, and for an act that does not name its issuer
    number: str
    year: int | None

    def id(self, publisher: str = "") -> str:
        """An act with no issuer is taken to be its publisher's: every body has a Portaria nº 1."""
        national = self.kind in _NATIONAL.values()
        if national and not self.issuer and self.year:
            return f"norma:{self.kind}:{self.number}:{self.year}"
        whose = self.issuer or ("" if national else publisher)
        return ids.internal("law", filter(None, [self.kind, self.number, str(self.year or "")]), whose)


def law(kind: str, number: str, year: int | None, issuer: str = "") -> Law:
    named = " ".join(word for word in fold(issuer).split() if word not in ("federal", "da", "do"))
    return Law(
        _NATIONAL.get(fold(kind), fold(kind).replace(" ", "-")), named, number.replace(".", "").lstrip("0"), year
    )


def cited(found: re.Match[str]) -> Law | None:
    """None for what only looks like one, such as "a lei 3 vezes" or "Lei Rouanet 2025"."""
    written = found["year"] or found["dated"]
    if not (written or found["sign"] or "." in found["number"]):
        return None
    year = written and int(written) + (0 if len(written) == 4 else 2000 if int(written) < 40 else 1900)
    return law(found["kind"], found["number"] + (found["issue"] or ""), year or None, found["issuer"])
