"""Mention precision and recall on LeNER-Br, a corpus of court decisions that people labelled."""

import gzip
import re
from collections import Counter

TYPES = {"ORGANIZACAO": "ORG", "PESSOA": "PER", "LOCAL": "LOC", "LEGISLACAO": "LAW"}


def sentences(path):
    """Each sentence's text, with its punctuation put back in place, and its `(type, start, end)` labels."""
    for block in re.split(r"\n\s*\n", gzip.decompress(path.read_bytes()).decode().strip()):
        text, labels = "", []
        for word, tag in (line.rsplit(" ", 1) for line in block.splitlines()):
            text += "" if not text or word in ",.;:)" or text.endswith("(") else " "
            if tag.startswith("B-"):
                labels.append([TYPES.get(tag[2:]), len(text), 0])
            text += word
            if tag != "O":
                labels[-1][2] = len(text)
        yield text, [tuple(label) for label in labels if label[0]]


def scores(extractor, path, exact):
    """By type, `(precision, recall)`. Without `exact`, spans of one type match when they overlap."""

    def meets(one, other):
        return one == other if exact else one[0] == other[0] and one[1] < other[2] and other[1] < one[2]

    counts = Counter()
    for text, labels in sentences(path):
        named = [mention for mention in extractor.mentions(text) if not mention.entry.id.startswith("firma:")]
        found = [(mention.entry.tipo, *span) for mention in named for span in mention.spans]
        for side, these, those in (("found", found, labels), ("labelled", labels, found)):
            for span in these:
                counts[span[0], side] += 1
                counts[span[0], side, "met"] += any(meets(span, other) for other in those)
    return {
        kind: tuple(counts[kind, side, "met"] / max(1, counts[kind, side]) for side in ("found", "labelled"))
        for kind in TYPES.values()
    }
