"""The mentions of one article. They depend on its text, its publisher and the register, and on nothing else."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from atlas_assets.brazil import ibge
from atlas_assets.brazil.cpf import mask_text
from atlas_assets.entities import ids
from atlas_assets.entities.spelling import abbreviates, id_for, is_subsequence, letters, words
from atlas_assets.entities.text import laws, lexicon
from atlas_assets.entities.text.register import Entry, Register
from atlas_assets.entities.text.runs import ACRONYM, PLACE, RUN, UNKNOWN, Piece, Run, identify, is_trade

_BESIDE = re.compile(r" ?\( ?([A-Za-z][\w/&-]{1,14}) ?\)| [-–—] ([A-Z]{2}[\w/&-]{0,13})(?![\w ]\w)")
_STATE = re.compile(rf" ?(?:\( ?|[-–/] ?)({'|'.join(ibge.STATE_CODES)})\b")
_YEAR = re.compile(r"(?: de)? (?:19|20)\d\d\b(?![/.,-]\d)")
_EDITION = re.compile(r"\b(?:\d{1,3}[ªº°]|[IVXL]{1,6}) $")
_GOVERNMENT = re.compile(
    r"(?i)\b(munic[íi]pios?|cidades?|prefeit\w+|municipal|comarca|capital|estado|governo) d[eoa] $"
)
_WORDS_TOO = frozenset({"Natal", "Vitória", "Palmas", "Salvador", "Fortaleza"})  # capitals that need a cue
_CUES = (
    dict.fromkeys(lexicon.ROLES | lexicon.SPEECH, "PER")
    | dict.fromkeys(("programa", "projeto", "plano"), "POLICY")
    | dict.fromkeys(("empresa", "construtora", "companhia", "concessionária", "estatal"), "ORG")
)
_CACHED_RUNS = 1 << 17
MAX_NAME = 300


@dataclass(slots=True)
class Found:
    """All the places where an article uses one name."""

    entry: Entry
    name: str
    acronym: str | None = None
    spans: list[tuple[int, int]] = field(default_factory=list)


class Extractor:
    def __init__(self, entries: Iterable[Entry]) -> None:
        from ahocorasick_rs import AhoCorasick

        self.register = Register(entries)
        self.law_words = AhoCorasick(laws.TRIGGERS)
        self.pieces = lru_cache(_CACHED_RUNS)(lambda run: Run(run, self.register).pieces())
        self.abbreviated = lru_cache(_CACHED_RUNS)(lambda run, short: Run(run, self.register).abbreviated(short))
        self.identify = lru_cache(_CACHED_RUNS)(lambda piece, publisher: identify(piece, self.register, publisher))
        self.phrase = lru_cache(_CACHED_RUNS)(self._phrase)

    def _phrase(self, name: str) -> Entry | None:
        """Several words with no cue: a programme's name, or one that counts only if a known supplier has it."""
        if not (parts := words(name)):
            return None
        if programme := self.register.by_words.get(id_for("POLICY", name)):
            return programme
        traded = [is_trade(part) for part in parts]
        is_distinct = not all(traded) and (len(parts) > 2 or (len(parts) == 2 and traded[1]))
        return Entry(ids.internal(ids.FIRM, parts), "ORG", name) if is_distinct else None

    def mentions(self, text: str, publisher: str = "") -> list[Found]:
        return _Article(self, text, publisher).read()

    def others(self, text: str, publisher: str, named: Iterable[tuple[str, str, str]]) -> list[Found]:
        """Where the text has these names (as written, type, in full), outside the mentions found without them."""
        article = _Article(self, text, publisher)
        article.read()
        for found in article.found.values():
            if ids.scheme(found.entry.id) == ids.FIRM:  # a model may know what it is
                for start, end in found.spans:
                    article.taken[start:end] = bytes(end - start)
        article.found = {}
        for written, kind, full in sorted(named, key=lambda name: (-len(name[0]), name)):
            if letters(written) and letters(full) and len(full) <= MAX_NAME:
                name = mask_text(" ".join((written if kind == "PER" else full).split()))
                law = kind == "LAW" and (citation := laws.CITATION.search(name)) and laws.cited(citation)
                entry = (
                    Entry(law.id(publisher), kind, name)
                    if law
                    else identify(Piece(0, 0, kind, name), self.register, publisher)
                )
                for place in re.finditer(rf"(?<!\w){re.escape(written)}(?!\w)", text):
                    article.add(entry, *place.span(), name)
        return list(article.found.values())


class _Article:
    def __init__(self, extractor: Extractor, text: str, publisher: str) -> None:
        self.extractor, self.text, self.publisher = extractor, text, publisher
        self.found: dict[str, Found] = {}
        self.taken = bytearray(len(text))
        # Short forms that this article gives: an acronym, a surname. None is one that names no entity.
        self.short: dict[str, Entry | None] = {}
        self.unsettled: list[tuple[Piece, int, int]] = []
        self.states: set[str | None] = set()

    def add(self, entry: Entry, start: int, end: int, name: str | None = None) -> None:
        if self.taken.find(1, start, end) < 0:
            self.taken[start:end] = b"\1" * (end - start)
            if entry.id not in self.found:
                self.found[entry.id] = Found(entry, name or self.text[start:end])
            self.found[entry.id].spans.append((start, end))

    def read(self) -> list[Found]:
        text = self.text
        for _, start, _ in self.extractor.law_words.find_matches_as_indexes(text):
            if (citation := laws.CITATION.match(text, start)) and (law := laws.cited(citation)):
                self.add(Entry(law.id(self.publisher), "LAW", citation[0]), *citation.span())
        for run in RUN.finditer(text):
            if pieces := self.extractor.pieces(run[0]):
                offset, end = run.span()
                if text[end : end + 2] in (" (", " -", " –", " —") and (beside := _BESIDE.match(text, end)):
                    pieces = self._define(run[0], offset, pieces, beside[1] or beside[2])
                for piece in pieces:
                    self._place(piece, offset + piece.start, offset + piece.end)
        for piece, start, end in self.unsettled:
            if entry := self._town(piece, start) if piece.kind == PLACE else self._short(piece, start):
                self.add(entry, start, end, entry.nome)
        for found in self.found.values():
            found.spans.sort()
        return list(self.found.values())

    def _define(self, run: str, offset: int, pieces: tuple[Piece, ...], acronym: str) -> tuple[Piece, ...]:
        """Reads "Name (ACRONYM)", and returns the run's other pieces."""
        last = pieces[-1]
        if acronym in ibge.STATE_CODES and not (last.kind == "ORG" and abbreviates(acronym, last.name)):
            return pieces
        if not (named := self.extractor.abbreviated(run, acronym)):
            if last.kind == UNKNOWN and " " in last.name and is_subsequence(acronym, last.name):
                self.short[acronym.upper()] = None
            return pieces
        entry = self._typed(named, offset + named.start, offset + named.end)
        self.short[acronym.upper()] = entry
        if entry.id in self.found:
            self.found[entry.id].acronym = acronym
        return tuple(piece for piece in pieces if piece.end <= named.start)

    def _before(self, start: int) -> str:
        """The word before, when only a space or an abbreviation's full stop lies between."""
        before = self.text[max(0, start - 20) : start]
        word = before[:-1].rpartition(" ")[2].rpartition("\n")[2].lower() if before[-1:] == " " else ""
        return word[:-1] if len(word) <= 4 and word[:-1] in lexicon.ROLES else word

    def _typed(self, piece: Piece, start: int, end: int) -> Entry:
        if piece.kind == "EVENT" and not piece.entries:  # each edition is an event of its own
            if edition := _EDITION.search(self.text, max(0, start - 8), start):
                start = edition.start()
            if year := _YEAR.match(self.text, end):
                end = year.end()
            piece = piece._replace(name=self.text[start:end])
        entry = self.extractor.identify(piece, self.publisher)
        self.add(entry, start, end)
        if piece.kind == "PER":
            parts = piece.name.upper().split()
            for short in (parts[0], parts[-1]):  # one that two people share names neither
                self.short[short] = entry if self.short.get(short, entry) == entry else None
        elif piece.kind == "POLICY":
            self.short.setdefault(piece.name.upper().removeprefix("PROGRAMA "), entry)
        return entry

    def _place(self, piece: Piece, start: int, end: int) -> None:
        kind = piece.kind
        if kind == PLACE:
            self._territory(piece, start, end)
        elif kind not in (UNKNOWN, ACRONYM):
            self._typed(piece, start, end)
        else:
            before = self._before(start)
            cued = _CUES.get(before)
            if cued == "PER":
                is_title = piece.name.lower().split()[0] in lexicon.GENERIC  # "a secretária Nacional de ..."
                if kind == ACRONYM or is_title or (before in lexicon.SPEECH and " " not in piece.name):
                    cued = None
            elif not cued and before in lexicon.ARTICLES and _YEAR.match(self.text, end) and self.text[end + 1] != "d":
                cued = "EVENT"
            if cued and len(letters(piece.name)) > 1:
                self._typed(piece._replace(kind=cued), start, end)
            else:
                self.unsettled.append((piece, start, end))

    def _territory(self, piece: Piece, start: int, end: int) -> None:
        """A state or a country is plain. A town needs its state beside it, or is left for later."""
        towns = [entry for entry in piece.entries if entry.is_town]
        wider = next((entry for entry in piece.entries if not entry.is_town), None)
        if state := _STATE.match(self.text, end):
            self.states.add(state[1])
            if town := next((town for town in towns if town.uf == state[1]), None):
                return self.add(town, start, end, town.nome)
        if wider and towns and (cue := _GOVERNMENT.search(self.text, max(0, start - 20), start)):
            wider = wider if cue[1].lower() in ("estado", "governo") else None
        if wider:
            self.states.add(wider.uf if wider.id.startswith("ibge:") else None)
            return self.add(wider, start, end, wider.nome)
        return self.unsettled.append((piece._replace(entries=tuple(towns)), start, end))

    def _town(self, piece: Piece, start: int) -> Entry | None:
        """Many towns are named after ordinary words or share a name, so each reading needs its own evidence."""
        towns = piece.entries
        if len(named := [town for town in towns if town.id in self.found]) == 1:
            return named[0]
        is_called_a_town = _GOVERNMENT.search(self.text, max(0, start - 20), start)
        is_located = is_called_a_town or self._before(start) == "em"
        if capital := next((town for town in towns if town.id[5:] in lexicon.CAPITALS), None):
            return capital if is_located or capital.nome not in _WORDS_TOO or capital.uf in self.states else None
        nearby = [town for town in towns if town.uf in self.states]
        if len(nearby) == 1 and (is_located or " " in piece.name):
            return nearby[0]
        return towns[0] if len(towns) == 1 and (is_called_a_town or (is_located and " " in piece.name)) else None

    def _short(self, piece: Piece, start: int) -> Entry | None:
        """What the article itself says comes before the register, and a state's code is never an acronym."""
        name, key = piece.name, piece.name.upper()
        is_state = name in ibge.STATE_CODES
        if key in self.short:
            return None if is_state and self.text[start - 1] in "/-" else self.short[key]
        if is_state or name.lower() in lexicon.NOT_ACRONYMS:
            return None
        if listed := self.extractor.register.by_acronym.get(key):
            is_plain = len(name) > 2 if piece.kind == ACRONYM else len(name) > 4
            may_be = piece.kind == ACRONYM or len(name) > 3
            return listed if is_plain or (may_be and self._before(start) in lexicon.ARTICLES) else None
        if " " in name:
            return self.extractor.phrase(name)
        if piece.kind == ACRONYM and self._before(start) in lexicon.ARTICLES and letters(name):
            return Entry(ids.internal("sigla", [letters(name)]), "ORG", name)
        return None
