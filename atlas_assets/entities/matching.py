"""Whether two names are one entity's. The score says what had to be forgiven, and each type forgives less or more."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.entities.spelling import LEGAL_FORM, SMALL_WORDS, abbreviates, is_subsequence, letters
from atlas_assets.entities.text import laws, lexicon

IDENTICAL, SOUND, TYPO, ACRONYM, TRADE, ALIKE, DOUBTFUL = 1.0, 0.97, 0.94, 0.91, 0.88, 0.85, 0.75
THRESHOLDS = {"ORG": TRADE, "POLICY": ACRONYM, "EVENT": TYPO, "LOC": SOUND, "LAW": IDENTICAL}
_ROMAN = re.compile("[ivxl]+")
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?!\d)")
_ELISION = re.compile(r"\bd(?:['’´`] ?| (?=[aáeéiou]))", re.IGNORECASE)
_SOUNDS = re.compile(r"ph|th|qu(?=[ei])|[kyzw]|([a-z])\1")
_SPELLED = {"ph": "f", "th": "t", "qu": "c", "k": "c", "y": "i", "z": "s", "w": "v"}
_PARENTHESES = re.compile(r"\s*\(([^()\s]{2,15})\)")
_AFTER_DASH = re.compile(r"\s*[-–—/]\s*([^\s–—-]{2,15})\W*$")
_TRADE_NAME = re.compile(r"(?<=\w)( (?:ltda|eireli|s a)\b).+")
_COMPANY_HEADS = ("construtora", "cooperativa", "consorcio", "sociedade", "empresa", "companhia")
_BODY_HEADS = frozenset(fold(word) for word, kind in lexicon.HEADS.items() if kind == "ORG").difference(_COMPANY_HEADS)
_BODY_WORDS = _BODY_HEADS | lexicon.SUBDIVISIONS


class Verdict(StrEnum):
    SAME = "same"
    REVIEW = "review"
    DIFFERENT = "different"


class Match(NamedTuple):
    verdict: Verdict
    score: float
    reason: str


@lru_cache(maxsize=1 << 16)
def _sound(word: str) -> str:
    if len(word) < 4 or not word.isalpha() or _ROMAN.fullmatch(word):
        return word
    return _SOUNDS.sub(lambda found: found[1] or _SPELLED[found[0]], word)


def _without_acronym(text: str) -> tuple[str, str]:
    """The base name, and the acronym beside it. Any other parenthesis is part of the name."""
    for pattern in (_PARENTHESES, _AFTER_DASH):
        if not (found := pattern.search(text)):
            continue
        short, base = found[1], f"{text[: found.start()]} {text[found.end() :]}"
        is_plain = pattern is _PARENTHESES and short not in ibge.STATE_CODES
        starts_a_word = f" {letters(short)[:1]}" in f" {fold(base)}"
        if is_subsequence(short, base) and starts_a_word and (is_plain or (short.isupper() and _fits(short, base))):
            return base, letters(short)
    return text, ""


def _fits(short: str, base: str) -> bool:
    return abbreviates(short, base) or (len(short) > 3 and letters(short)[0] == letters(base)[0])


def _words(plain: str) -> tuple[str, ...]:
    """Initials are joined, so that `J. B. Silva` is `JB Silva`."""
    spaced = re.sub(r"(?<=\d)(?=[a-z]{3})|(?<=[a-z]{3})(?=\d)", " ", plain)
    joined = re.sub(r"\b([a-z]) (?:e )?(?=[a-z]\b)", r"\1", spaced).split()
    kept = [word for word in joined[:-1] if word not in SMALL_WORDS or word == "d"] + joined[-1:]
    return tuple(lexicon.ABBREVIATIONS.get(word, word) for word in kept)


@dataclass(slots=True)
class Name:
    """`is_public` is a body or one of its units, whose every word tells it from its neighbours."""

    text: str
    base: str
    acronym: str
    words: tuple[str, ...]
    sound: str
    years: frozenset[str]
    has_legal_form: bool
    is_public: bool
    law: laws.Law | None

    @classmethod
    def of(cls, text: str, kind: str) -> "Name":
        base, acronym = _without_acronym(text) if kind != "LOC" else (text, "")
        # A unit's class in "Agência - E - Centro" is no conjunction.
        plain = fold(re.sub(_ELISION, "", base.replace("&", " e ").replace(" - E - ", " classe e0 ")))
        bare = LEGAL_FORM.sub("", _TRADE_NAME.sub(r"\1", plain)) if kind == "ORG" else plain
        words = _words(
            re.sub("^programa (?=.)" if kind == "POLICY" else "^fundacao (?=universidade|instituto)", "", bare)
        )
        citation = laws.CITATION.search(" ".join(text.split())) if kind == "LAW" else None
        return cls(
            text=text,
            base=base,
            acronym=acronym,
            words=words,
            sound="".join(map(_sound, words)),
            years=frozenset(_YEAR.findall(text)),
            has_legal_form=bare != plain,
            is_public=kind != "ORG" or (bare == plain and not _BODY_WORDS.isdisjoint(words[:1])),
            law=laws.cited(citation) if citation else None,
        )

    @property
    def core(self) -> tuple[str, ...]:
        """A company's name without the words that only say its trade."""
        return tuple(_sound(word) for word in self.words if word not in lexicon.TRADE_WORDS)

    @property
    def is_acronym(self) -> bool:
        return len(self.text.split()) == 1 and len(self.words) == 1


def _is_typo(one: str, other: str, is_public: bool) -> bool:
    """One slip in a long or everyday word. In a short proper name, one letter makes another name."""
    if _sound(one) == _sound(other):
        return True
    if not (one + other).isalpha():
        return False
    short, long = sorted((one, other), key=len)
    if not is_public and not lexicon.TRADE_WORDS.isdisjoint((one, other)) and len(short) >= 3:
        if lexicon.TRADE_WORDS.issuperset((one, other)):
            return long.removesuffix("s") == short
        is_cut = long in lexicon.TRADE_WORDS and long.startswith(short)
        return is_cut or (len(long) > 3 and OSA.distance(one, other) <= 1 + (len(short) > 9))
    same_ends = one[:2] == other[:2] and one[-2:] == other[-2:]
    return (
        len(short) >= 9 and same_ends and OSA.distance(one, other) == 1 and not (is_public and len(short) == len(long))
    )


def _similarity(a: Name, b: Name) -> tuple[float, str]:
    if "".join(a.words) == "".join(b.words) or letters(a.base) == letters(b.base):
        return IDENTICAL, "the same base name"
    if a.sound == b.sound:
        return SOUND, "two spellings of one sound"
    is_public = a.is_public or b.is_public
    pairs = zip(a.words, b.words, strict=False)
    if len(a.words) == len(b.words) > 1 and all(x == y or _is_typo(x, y, is_public) for x, y in pairs):
        return TYPO, "a typing slip or an abbreviation"
    short, long = sorted((a, b), key=lambda name: (len(name.words), len(name.core), name.text))
    if short.is_acronym and (
        short.words[0] == long.acronym or (not long.acronym and abbreviates(short.text, long.base))
    ):
        return ACRONYM, "a name and its acronym"
    if not is_public and a.core and a.core == b.core:
        # Two legal names that differ are two companies' more often than one's.
        if set(short.words) <= set(long.words) and not (a.has_legal_form and b.has_legal_form):
            return TRADE, "one name only adds the trade"
        return ALIKE, "one brand, in different legal names or trades"
    if not is_public and short.core and set(short.core) <= set(long.core):
        return DOUBTFUL, "one name is part of the other"
    return ALIKE * fuzz.token_sort_ratio(" ".join(a.words), " ".join(b.words)) / 100, "similar names"


def compare(a: Name, b: Name, kind: str) -> Match:
    if not (a.words and b.words):
        return Match(Verdict.DIFFERENT, 0.0, "a name is empty")
    if a.law and b.law:
        if a.law == b.law:
            return Match(Verdict.SAME, IDENTICAL, "the same kind, number and year")
        lacks_year = a.law[:3] == b.law[:3] and None in (a.law.year, b.law.year)
        return Match(Verdict.REVIEW if lacks_year else Verdict.DIFFERENT, 0.0, "kind, number or year differ")
    if a.years != b.years:
        return Match(Verdict.DIFFERENT, 0.0, "different years")
    score, reason = _similarity(a, b)
    if kind == "PER":
        score, reason = min(score, ALIKE), "a person is never merged by name"
    elif a.acronym and b.acronym and a.acronym != b.acronym:
        score, reason = min(score, ALIKE), "different acronyms"
    if score >= THRESHOLDS.get(kind, IDENTICAL):
        return Match(Verdict.SAME, score, reason)
    return Match(Verdict.REVIEW if score >= DOUBTFUL else Verdict.DIFFERENT, score, reason)


def match(one: str, other: str, kind: str) -> Match:
    return compare(Name.of(one, kind), Name.of(other, kind), kind)
