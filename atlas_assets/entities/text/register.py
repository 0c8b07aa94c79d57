"""The known names, in one Aho-Corasick automaton."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from atlas_assets.brazil import ibge
from atlas_assets.brazil.names import fold
from atlas_assets.entities.spelling import id_for
from atlas_assets.entities.text import lexicon

# What a text leaves out of a body's official name.
_OMITTED = re.compile(
    r"^Fundação (?=Universidade|Instituto|Coordenação|Escola)| da Presidência da República$| S[./]A\.?$"
    r"| de Educação, Ciência e Tecnologia|(?<=Banco Central) do Brasil$"
)


class Entry(NamedTuple):
    """A row of `atlas_entity_gazetteer`."""

    id: str
    tipo: str
    nome: str
    sigla: str | None = None

    @property
    def is_town(self) -> bool:
        return self.id.startswith("ibge:") and ibge.is_municipality(self.id[5:])

    @property
    def uf(self) -> str | None:
        return ibge.uf_of(self.id[5:])


def _built_in() -> Iterator[tuple[str, Entry]]:
    for code, (_, name) in ibge.STATES.items():
        yield name, Entry(f"ibge:{code}", "LOC", name)
    for name in lexicon.UNION_NAMES:
        yield name, Entry(f"ibge:{ibge.UNION}", "LOC", name)
    for kind, lines in lexicon.COMMON.items():
        for names in (line.split(" = ") for line in lines):
            entry = Entry(id_for(kind, names[0]), kind, names[0], names[-1] if names[-1].isupper() else None)
            yield from ((name, entry) for name in names if not name.isupper())


class Register:
    """A name or an acronym that two entries share stands for neither, unless the text tells two towns apart."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        from ahocorasick_rs import AhoCorasick

        listed = sorted(entries, key=lambda entry: entry[:3])
        named = [(entry.nome, entry) for entry in listed]
        named += [(_OMITTED.sub("", entry.nome), entry) for entry in listed if entry.tipo == "ORG"]
        taken = {id_for(entry.tipo, name) for name, entry in named if not entry.is_town}
        named += [(name, entry) for name, entry in _built_in() if entry.id not in taken]
        by_name: dict[str, dict[str, Entry]] = {}
        by_words: dict[str, dict[str, Entry]] = {}
        by_acronym: dict[str, dict[str, Entry]] = {}
        for name, entry in named:
            # Accents tell Pará from "Para", but a longer name is as often typed without them.
            for spelling in {name.lower(), name.lower().replace("'", "’"), fold(name) if " " in name else ""} - {""}:
                by_name.setdefault(spelling, {}).setdefault(entry.id, entry)
            by_words.setdefault(id_for(entry.tipo, name), {}).setdefault(entry.id, entry)
            if entry.sigla:
                by_acronym.setdefault(re.split(r"/|-PR$", entry.sigla)[0].upper(), {}).setdefault(entry.id, entry)
        self._entries = [tuple(found.values()) for found in by_name.values()]
        self._automaton = AhoCorasick(list(by_name))
        self.by_words, self.by_acronym = _unshared(by_words), _unshared(by_acronym)

    def find(self, text: str) -> Iterator[tuple[int, int, tuple[Entry, ...]]]:
        for number, start, end in self._automaton.find_matches_as_indexes(text.lower(), overlapping=True):
            yield start, end, self._entries[number]


def _unshared(index: dict[str, dict[str, Entry]]) -> dict[str, Entry]:
    return {key: next(iter(found.values())) for key, found in index.items() if len(found) == 1}
