"""Cuts a run of capitalised words into names. It looks at nothing around the run, so its results can be cached."""

import re
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from atlas_assets.entities.spelling import id_for, is_subsequence, letters
from atlas_assets.entities.text import lexicon
from atlas_assets.entities.text.lexicon import CONNECTORS, FIRST_NAMES, HEADS, OF
from atlas_assets.entities.text.register import Entry, Register

# A hyphen stays inside a word, except before a state's code in "Canoas-RS".
_REST = r"(?:[./]A\b\.?|[\w&]*(?:['’]\w+|-(?:(?<=[A-Z]-)|(?![A-Z]{2}\b))\w+)*)"
_LINK = "|".join(sorted((word for word in CONNECTORS if word.isalpha() or word == "&"), key=lambda w: (-len(w), w)))
_WORD = rf"[A-ZÀ-ÖØ-Þ]{_REST}"
RUN = re.compile(rf"[A-ZÀ-ÖØ-Þ](?<!\w.){_REST}(?:,? (?:(?:{_LINK}) ){{0,2}}(?:d['’])?{_WORD}){{0,40}}")
_WORDS = re.compile(_WORD)
_BODY_LINK = re.compile("e(?: d[eao]s?)?|(?:para|sobre|contra)(?: [ao]s?)?|às?|aos?|sem|&")
_GOVERNMENT_WORDS = lexicon.GOVERNMENTS | {"municipal"}
PLACE, ACRONYM, UNKNOWN = "place", "acronym", "unknown"


class Piece(NamedTuple):
    """`kind` is an entity type, or one of three that the surrounding text has to settle."""

    start: int
    end: int
    kind: str
    name: str
    entries: tuple[Entry, ...] = ()


class _Word(NamedTuple):
    text: str
    low: str
    start: int
    end: int
    link: str  # what stands between it and the word before: "" for a space, else "de", "," and so on


@lru_cache(maxsize=1 << 16)
def _is_acronym(word: str) -> bool:
    return 2 <= len(word) <= 12 and sum(map(str.isupper, word)) * 2 > len(word) and "." not in word


@lru_cache(maxsize=1 << 16)
def head_of(word: str) -> str | None:
    return HEADS.get(word.lower().partition("-")[0])


def is_trade(word: str) -> bool:
    """It says what a company does, as "Engenharia" or "Transportes"."""
    return (plain := letters(word)) in lexicon.TRADE_WORDS and not plain.startswith("brasil")


class Run:
    def __init__(self, text: str, register: Register) -> None:
        self.text, self._acronyms = text, register.by_acronym
        self.words: list[_Word] = []
        end = 0
        for found in _WORDS.finditer(text):
            if (low := found[0].lower()) not in CONNECTORS:
                self.words.append(_Word(found[0], low, *found.span(), text[end : found.start()].strip().lower()))
                end = found.end()
        starts = {word.start: place for place, word in enumerate(self.words)}
        ends = {word.end: place + 1 for place, word in enumerate(self.words)}
        # By first word: where the longest known name that starts there stops, and what it may be.
        self.known: dict[int, tuple[int, tuple[Entry, ...]]] = {}
        for start, end, entries in register.find(text):
            if start in starts and end in ends and ends[end] > self.known.get(starts[start], (0,))[0]:
                self.known[starts[start]] = ends[end], entries

    def _piece(self, first: int, stop: int, kind: str, entries: tuple[Entry, ...] = ()) -> Piece:
        start, end = self.words[first].start, self.words[stop - 1].end
        return Piece(start, end, kind, self.text[start:end], entries)

    def _stands_alone(self, place: int) -> bool:
        """An acronym, as against one word of a phrase in capitals."""
        if not _is_acronym(self.words[place].text):
            return False
        pairs = pairwise(self.words[max(0, place - 1) : place + 2])
        return not any(self.text[one.start : other.end].isupper() and "," not in other.link for one, other in pairs)

    def _starts_a_name(self, place: int) -> bool:
        word = self.words[place]
        return head_of(word.low) == "ORG" or word.low in lexicon.ROLES or self._stands_alone(place)

    def _is_surely_known(self, place: int) -> bool:
        """A town of one word may be just that word: there are towns called Saúde and Progresso."""
        stop, entries = self.known.get(place, (place, ()))
        return stop > place + 1 or not all(entry.is_town for entry in entries)

    def _lists_trades(self, first: int, place: int) -> bool:
        """As in "Alfa Comércio e Serviços"."""
        before, word = self.words[place - 1 : place + 1]
        return (
            not head_of(self.words[first].low) and is_trade(before.low) and is_trade(word.low) and not head_of(word.low)
        )

    def _stop(self, first: int, is_body: bool) -> int:
        """Where the name that starts here ends. A body's name runs over more kinds of link than a person's."""
        place = first + 1
        while place < len(self.words):
            word = self.words[place]
            if self.words[place - 1].low in lexicon.COMPANY_ENDINGS:
                break
            if word.low in lexicon.ROLES and word.link:  # "Gabinete do Ministro Fulano"
                break
            if word.low in lexicon.COMPANY_ENDINGS or (is_body and place == first + 1 and word.link in ("", *OF)):
                goes_on = True  # "Superior Tribunal", "Conselho de Justiça"
            elif word.link in ("e", ",", "&") and self._lists_trades(first, place):
                goes_on = True
            elif word.link in ("", *OF):
                is_subject = is_body and word.low in ("justiça", "polícia", "governo", "serviço", "estado")
                goes_on = is_subject or not (self._starts_a_name(place) or (head_of(word.low) and not is_body))
            else:
                is_other = head_of(word.low) or word.low in FIRST_NAMES or self._starts_a_name(place)
                is_place = self._is_surely_known(place)
                goes_on = is_body and bool(_BODY_LINK.fullmatch(word.link)) and not (is_other or is_place)
            if not goes_on:
                break
            place = max(place + 1, self.known[place][0] if is_body and place in self.known else 0)
        return place

    def _goes_past(self, stop: int) -> bool:
        """Whether more of a name follows a known one, as in "Ministério da Saúde do Líbano"."""
        if stop == len(self.words):
            return False
        word = self.words[stop]
        if word.low == "brasil" or self._starts_a_name(stop):
            return False
        return word.link in OF or not (word.link or word.low in FIRST_NAMES or word.text.isupper())

    def _is_company(self, first: int, stop: int) -> bool:
        """Initials or a person's name, and straight after them a trade: "JB Engenharia", "João Silva Transportes"."""
        is_brand = self._stands_alone(first) or self.words[first].low in FIRST_NAMES
        words = list(takewhile(lambda word: not word.link, self.words[first + 1 : stop]))
        return is_brand and any(is_trade(word.low) for word in words)

    def _at(self, first: int) -> tuple[int, Piece | None]:
        word, head = self.words[first], head_of(self.words[first].low)
        known_stop, entries = self.known.get(first, (first, ()))
        stop = self._stop(first, bool(head))
        if stop > first + 1 and self.words[stop - 1].low in lexicon.COMPANY_ENDINGS and known_stop < stop - 1:
            return stop, self._piece(first, stop, "ORG")
        if entries:
            is_place = entries[0].tipo == "LOC"
            is_whole = known_stop >= stop or not self._goes_past(known_stop)
            if is_place and known_stop < stop and not self.words[known_stop].link:
                is_whole = self._stands_alone(known_stop)
            if is_whole and (is_place or len(entries) == 1):
                return known_stop, self._piece(first, known_stop, PLACE if is_place else entries[0].tipo, entries)
        if word.low in lexicon.GOVERNMENTS:
            named = next((p for p in range(first + 1, stop) if self.words[p].low not in _GOVERNMENT_WORDS), first)
            if named in self.known and self.known[named][1][0].tipo == "LOC" and named > first:
                return named, None
        if head is not None:
            is_generic = all(other.low in lexicon.GENERIC for other in self.words[first + 1 : stop])
            return stop, None if is_generic or not head else self._piece(first, stop, head)
        if word.low in lexicon.STARTERS:
            return first + 1, None
        if stop > first + 1 and word.text not in self._acronyms and self._is_company(first, stop):
            return stop, self._piece(first, stop, UNKNOWN)
        if self._stands_alone(first):
            return first + 1, self._piece(first, first + 1, ACRONYM)
        if word.low in FIRST_NAMES and stop > first + 1:
            return stop, self._piece(first, stop, "PER")
        # An unknown word gives way to a person, or to a known name after "de".
        for place in range(first + 1, stop):
            if self.words[place].low in FIRST_NAMES or (self.words[place].link and place in self.known):
                return place, self._piece(first, place, UNKNOWN)
        return stop, self._piece(first, stop, UNKNOWN)

    def pieces(self) -> tuple[Piece, ...]:
        found, place = [], 0
        while place < len(self.words):
            place, piece = self._at(place)
            if piece:
                found.append(piece)
        return tuple(found)

    def abbreviated(self, acronym: str) -> Piece | None:
        """The end of the run that an acronym after it stands for: it must be a subsequence of that name."""
        last = len(self.words)
        starts = [
            place for place, (stop, _) in sorted(self.known.items()) if stop == last and head_of(self.words[place].low)
        ]
        heads = [place for place in range(last - 2, -1, -1) if head_of(self.words[place].low)]
        initial = letters(acronym)[:1]
        starts += sorted(heads, key=lambda place: letters(self.words[place].low)[:1] != initial)
        for first in starts:
            stop, entries = self.known.get(first, (0, ()))
            entries = entries if stop == last and len(entries) == 1 and entries[0].tipo != "LOC" else ()
            kind = entries[0].tipo if entries else head_of(self.words[first].low)
            piece = self._piece(first, last, kind or UNKNOWN, entries)
            if is_subsequence(acronym, piece.name):
                return piece
        return None


def identify(piece: Piece, register: Register, publisher: str) -> Entry:
    """The register's entry for a typed name, else one with an internal id."""
    if piece.entries:
        return piece.entries[0]
    if known := register.by_words.get(id_for(piece.kind, piece.name)):
        return known
    first = piece.name.lower().replace("-", " ").split()[0]
    is_own = first in lexicon.UNITS and "Nacional" not in piece.name
    return Entry(id_for(piece.kind, piece.name, publisher if is_own else ""), piece.kind, piece.name)
