"""BM25 over Portuguese stems picks the candidates; shared phrases and exact words then reorder them.

A match is a share of the query or of the text, never of the best result, so it means the same in every search.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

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


@lru_cache(maxsize=1 << 18)
def _term(word: str) -> tuple[str, str] | None:
    """A word with no accents, and its stem. Suffixes get theirs back, so a query typed without any still matches."""
    bare = plain(word)
    if not bare or bare in _STOPWORDS:
        return None
    accented = _ENDING.sub(lambda ending: _ENDINGS[ending[0]], bare)
    return bare, plain(Stemmer.Stemmer("portuguese", 0).stemWord(accented))


def _terms(text: str) -> list[tuple[str, str]]:
    return list(filter(None, map(_term, _WORD.findall(text.lower()))))


class Words(NamedTuple):
    stems: set[str]
    exact: set[tuple[str, str]]  # each word, with its stem
    phrases: set[tuple[str, str]]  # stems that follow each other

    @classmethod
    def of(cls, text: str) -> "Words":
        found = _terms(text)
        stems = [stem for _, stem in found]
        return cls(set(stems), set(found), set(itertools.pairwise(stems)))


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
        self._weight = lru_cache(maxsize=1 << 16)(self._weigh)
        self._statement = lru_cache(maxsize=1 << 12)(self._read_statement)

    @classmethod
    def build(cls, texts: Iterable[str], text_of: Callable[[int], str]) -> "Ranker":
        vocabulary = {"": 0}
        corpus = [[vocabulary.setdefault(stem, len(vocabulary)) for _, stem in _terms(text)] or [0] for text in texts]
        bm25 = bm25s.BM25(K1, B)
        bm25.index((corpus, vocabulary), show_progress=False)
        return cls(bm25, text_of)

    @classmethod
    def load(cls, folder: Path, text_of: Callable[[int], str]) -> "Ranker":
        bm25 = bm25s.BM25.load(folder, mmap=True, show_progress=False)
        # Still mapped, but a plain array is much quicker to slice than a `memmap`.
        bm25.scores |= {name: np.asarray(bm25.scores[name]) for name in ("data", "indices", "indptr")}
        return cls(bm25, text_of)

    def save(self, folder: Path) -> None:
        self._bm25.save(folder, show_progress=False)

    def _idf(self, frequency: int) -> float:
        return math.log(1 + (self.size - frequency + 0.5) / (frequency + 0.5))

    def _weigh(self, stem: str) -> float:
        number = self._bm25.vocab_dict.get(stem)
        return _ONCE * self._idf(self._frequencies[number] if number else 1)

    def _best(self, words: Words, allowed: Flags, per: NDArray[np.float64] | float, count: int) -> dict[int, float]:
        """The allowed rows with the highest BM25 score, each divided by `per`."""
        if not (known := sorted(filter(None, map(self._bm25.vocab_dict.get, words.stems)))):
            return {}
        shares = self._bm25.get_scores_from_ids(known) / per * allowed
        rows = np.flatnonzero(shares)
        if len(rows) > count:
            rows = rows[shares[rows] >= np.partition(shares[rows], -count)[-count]]
        return {row: float(shares[row]) for row in rows[np.argsort(-shares[rows], kind="stable")[:count]].tolist()}

    def _total(self, stems: Iterable[str]) -> float:
        return math.fsum(map(self._weight, stems))

    def _bonus(self, one: Words, other: Words) -> float:
        phrases = (max(phrase, key=self._weight) for phrase in one.phrases & other.phrases)
        return EXACT * self._total(stem for _, stem in one.exact & other.exact) + PHRASE * self._total(phrases)

    def _read_statement(self, row: int) -> tuple[Words, float]:
        statement = Words.of(self._text_of(row).partition(END_OF_STATEMENT)[0])
        return statement, max(_FEWEST_WORDS * _ONCE * self._idf(1), self._total(statement.stems))

    def answering(self, query: str, allowed: Flags) -> dict[int, float]:
        """How much of a short query each text holds: 1 is every word of it, once."""
        asked = Words.of(query)
        whole = (1 + EXACT) * self._total(asked.stems)
        best = self._best(asked, allowed, 1.0, _CANDIDATES)
        return {row: (bm25 + self._bonus(asked, Words.of(self._text_of(row)))) / whole for row, bm25 in best.items()}

    def applying(self, passage: str, allowed: Flags) -> dict[int, float]:
        """How much of each text's statement a passage holds. A long text gains nothing from its length."""
        said, matches = Words.of(passage), {}
        for row in self._best(said, allowed, self._norms, _CANDIDATES // 4):
            statement, whole = self._statement(row)
            matches[row] = (self._total(said.stems & statement.stems) + self._bonus(said, statement)) / whole
        return matches
