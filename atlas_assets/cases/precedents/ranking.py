"""BM25 over Portuguese stems picks the candidates; shared phrases and exact words then reorder them.

A match is measured against the most that query and text could share, so it means the same for every query.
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
_FEWEST_WORDS = 8  # a text that is shorter than this many rare words cannot match a longer query in full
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


def terms(text: str) -> list[tuple[str, str]]:
    return list(filter(None, map(_term, _WORD.findall(text.lower()))))


def score(match: float) -> float:
    """From 0 to 100. Every word of the query, once, is about 76; 55 takes about 60% of their weight."""
    return round(100 * math.tanh(match), 1)


class Ranker:
    def __init__(self, bm25: bm25s.BM25, text_of: Callable[[int], str]) -> None:
        self._bm25, self._text_of = bm25, text_of
        stored = bm25.scores
        self.size: int = stored["num_docs"]
        self._frequencies = np.diff(stored["indptr"])
        self._weights = np.bincount(stored["indices"], stored["data"], self.size)
        self._features = lru_cache(maxsize=4096)(self._read)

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

    def _read(self, row: int) -> tuple[set[str], set[tuple[str, str]]]:
        found = terms(self._text_of(row))
        return {word for word, _ in found}, set(itertools.pairwise(stem for _, stem in found))

    def matches(self, query: str, allowed: Flags, candidates: int = 100) -> dict[int, float]:
        """The best of the allowed rows. A match of 1 shares every word of the query, or of the text."""
        found = terms(query)
        ids = {stem: self._bm25.vocab_dict.get(stem) for _, stem in found}
        if not (known := [number for number in ids.values() if number]):
            return {}
        weight = {stem: _ONCE * self._idf(self._frequencies[n] if n else 1) for stem, n in ids.items()}
        most = np.minimum(sum(weight.values()), np.maximum(self._weights, _FEWEST_WORDS * _ONCE * self._idf(1)))
        shares = self._bm25.get_scores_from_ids(known) / most * allowed
        rows = np.flatnonzero(shares)
        words = {word: EXACT * weight[stem] for word, stem in found}
        pairs = itertools.pairwise(stem for _, stem in found)
        phrases = {pair: PHRASE * max(weight[pair[0]], weight[pair[1]]) for pair in pairs}
        matches = {}
        for row in rows[np.argsort(-shares[rows], kind="stable")[:candidates]].tolist():
            has_words, has_phrases = self._features(row)
            bonus = [
                *map(words.__getitem__, has_words & words.keys()),
                *map(phrases.__getitem__, has_phrases & phrases.keys()),
            ]
            matches[row] = float(shares[row] + math.fsum(bonus) / most[row]) / (1 + EXACT)
        return matches
