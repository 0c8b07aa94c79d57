"""nDCG@10 on the JurisTCU subset: linear gain, and an unjudged summary counts 0."""

import csv
import gzip
import json
import math
from collections import Counter, defaultdict

import numpy as np

from atlas_assets.cases.precedents.embeddings import Encoder, gains
from atlas_assets.cases.precedents.ranking import Ranker


class JurisTcu:
    """The ranking was tuned on the odd queries. The even ones are held out."""

    def __init__(self, folder):
        with gzip.open(folder / "docs-subset.jsonl.gz") as lines:
            self.ids, self.texts = zip(*sorted((d["id"], d["text"]) for d in map(json.loads, lines)), strict=True)
        rows = {name: csv.DictReader((folder / name).read_text().splitlines()) for name in ("query.csv", "qrel.csv")}
        self.queries = {int(row["ID"]): row["TEXT"] for row in rows["query.csv"]}
        self.grades = defaultdict(dict)
        for row in rows["qrel.csv"]:
            self.grades[int(row["QUERY_ID"])][int(row["DOC_ID"])] = int(row["SCORE"])
        self.held_out = [number for number in self.queries if number % 2 == 0]

    def atlas(self):
        ranker, everything = Ranker.build(self.texts, self.texts.__getitem__), np.ones(len(self.ids), bool)
        return lambda query: ranker.answering(query, everything)

    def with_embeddings(self, model):
        by_words, encoder = self.atlas(), Encoder(model)
        vectors, everything = encoder.encode(self.texts), np.ones(len(self.ids), bool)

        def search(query):
            found = Counter(by_words(query))
            return found + Counter(gains(vectors @ encoder.encode([query])[0], everything, found))

        return search

    def plain_bm25(self):
        import bm25s

        from atlas_assets.cases.extraction.text import plain

        bm25 = bm25s.BM25(1.2, 0.75)
        bm25.index([plain(text).split() for text in self.texts], show_progress=False)
        return lambda query: dict(enumerate(bm25.get_scores(plain(query).split()).tolist()))

    def ndcg(self, search, numbers):
        def gain(grades):
            return sum(grade / math.log2(place) for place, grade in enumerate(grades[:10], 2))

        total = 0
        for number in numbers:
            found, grades = search(self.queries[number]), self.grades[number]
            rows = sorted(found, key=lambda row: (-found[row], row))
            total += gain([grades.get(self.ids[row], 0) for row in rows]) / gain(sorted(grades.values(), reverse=True))
        return total / len(numbers)
