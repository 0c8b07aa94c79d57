"""BM25 over Portuguese stems picks the candidates; shared phrases and exact words then reorder them.

A match is a share of the query or of the text, never of the best result, so it means the same in every search.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

import bm25s
import numpy as np
import Stemmer
from bm25s.stopwords import STOPWORDS_PORTUGUESE
from numpy.typing import NDArray

from atlas_assets.cases.extraction.text import plain

K1, B = 0.6, 0.3
PHRASE, EXACT = 0.3, 0.3
_ONCE = 1 / (1 + K1)  # what BM25 gives a word that is found once in a text of the average length
_FEWEST_WORDS = 4  # a statement that weighs less than this many rare words is too easily matched by chance
_CANDIDATES = 100
END_OF_STATEMENT = "\f"  # a text starts with what it holds, and goes on with its question, subjects or reasons
_WORD = re.compile(r"[^\W_]+")
_STOPWORDS = frozenset(map(plain, STOPWORDS_PORTUGUESE))
_ENDINGS = {"cao": "ção", "coes": "ções", "encia": "ência", "encias": "ências", "avel": "ável", "ivel": "ível"}
_ENDING = re.compile(f"(?:{'|'.join(_ENDINGS)})$")
Flags = NDArray[np.bool_]
Terms = list[tuple[str, str]]


@lru_cache(maxsize=1 << 18)
def _term(word: str) -> tuple[str, str] | None:
    """A word with no accents, and its stem. Suffixes get theirs back, so a query typed without any still matches."""
    bare = plain(word)
    if not bare or bare in _STOPWORDS:
        return None
    accented = _ENDING.sub(lambda ending: _ENDINGS[ending[0]], bare)
    return bare, plain(Stemmer.Stemmer("portuguese", 0).stemWord(accented))


def terms(text: str) -> Terms:
    return list(filter(None, map(_term, _WORD.findall(text.lower()))))


def _phrases(found: Terms) -> set[tuple[str, str]]:
    return set(itertools.pairwise(stem for _, stem in found))


def score(match: float) -> float:
    """From 0 to 100. A match of 1 is 76, and 55 takes a match of 0.62."""
    return round(100 * math.tanh(match), 1)


class Ranker:
    def __init__(self, bm25: bm25s.BM25, text_of: Callable[[int], str]) -> None:
        self._bm25, self._text_of = bm25, text_of
        stored = bm25.scores
        self.size: int = stored["num_docs"]
        self._frequencies = np.diff(stored["indptr"])
        self._norms = np.sqrt(np.bincount(stored["indices"], stored["data"], self.size))

    @classmethod
    def build(cls, texts: Iterable[str], text_of: Callable[[int], str]) -> "Ranker":
        vocabulary = {"": 0}
        corpus = [[vocabulary.setdefault(stem, len(vocabulary)) for _, stem in terms(text)] or [0] for text in texts]
        bm25 = bm25s.BM25(K1, B)
        bm25.index((corpus, vocabulary), show_progress=False)
        return cls(bm25, text_of)

    @classmethod
    def load(cls, folder: Path, text_of: Callable[[int], str]) -> "Ranker":
        return cls(bm25s.BM25.load(folder, mmap=True, show_progress=False), text_of)

    def save(self, folder: Path) -> None:
        self._bm25.save(folder, show_progress=False)

    def _idf(self, frequency: int) -> float:
        return math.log(1 + (self.size - frequency + 0.5) / (frequency + 0.5))

    def _weight(self, stem: str) -> float:
        number = self._bm25.vocab_dict.get(stem)
        return _ONCE * self._idf(self._frequencies[number] if number else 1)

    def _best(self, found: Terms, allowed: Flags, per: NDArray[np.float64] | float, count: int) -> dict[int, float]:
        """The allowed rows with the highest BM25 score, each divided by `per`."""
        if not (known := sorted(filter(None, {self._bm25.vocab_dict.get(stem) for _, stem in found}))):
            return {}
        shares = self._bm25.get_scores_from_ids(known) / per * allowed
        rows = np.flatnonzero(shares)
        if len(rows) > count:
            rows = rows[shares[rows] >= np.partition(shares[rows], -count)[-count]]
        return {row: float(shares[row]) for row in rows[np.argsort(-shares[rows], kind="stable")[:count]].tolist()}

    def _bonus(self, one: Terms, other: Terms) -> float:
        words = set(one) & set(other)
        phrases = _phrases(one) & _phrases(other)
        return math.fsum(
            [
                *(EXACT * self._weight(stem) for _, stem in words),
                *(PHRASE * max(map(self._weight, phrase)) for phrase in phrases),
            ]
        )

    def _total(self, stems: Iterable[str]) -> float:
        return math.fsum(map(self._weight, set(stems)))

    def answering(self, query: str, allowed: Flags) -> dict[int, float]:
        """How much of a short query each text holds: 1 is every word of it, once."""
        found = terms(query)
        whole = (1 + EXACT) * self._total(stem for _, stem in found)
        best = self._best(found, allowed, 1.0, _CANDIDATES)
        return {row: (bm25 + self._bonus(found, terms(self._text_of(row)))) / whole for row, bm25 in best.items()}

    def applying(self, passage: str, allowed: Flags) -> dict[int, float]:
        """How much of each text's statement a passage holds. A long text gains nothing from its length."""
        found = terms(passage)
        stems = {stem for _, stem in found}
        least = _FEWEST_WORDS * _ONCE * self._idf(1)
        matches = {}
        for row in self._best(found, allowed, self._norms, _CANDIDATES // 4):
            statement = terms(self._text_of(row).partition(END_OF_STATEMENT)[0])
            own = {stem for _, stem in statement}
            matches[row] = (self._total(own & stems) + self._bonus(found, statement)) / max(least, self._total(own))
        return matches
