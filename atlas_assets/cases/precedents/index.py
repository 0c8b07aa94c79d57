"""Hybrid search: words, optional embeddings and citation links. Filters apply before anything is ranked."""

import io
import shutil
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock

from atlas_assets import __version__
from atlas_assets.cases.extraction.text import excerpt
from atlas_assets.cases.phases.catalogue import Phase
from atlas_assets.cases.precedents import citations, corpus, ranking
from atlas_assets.cases.precedents.embeddings import Encoder, Unavailable, Vectors, gains
from atlas_assets.cases.precedents.model import Precedent
from atlas_assets.cases.precedents.ranking import Flags, Ranker
from atlas_assets.domain.tables.precedents import PRECEDENTS
from atlas_assets.errors import NotFound
from atlas_assets.lake import releases
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import digest_of
from atlas_assets.lake.store import write_durably
from atlas_assets.progress import progress

NO_PRECEDENTS = "no STJ precedent is in the latest release: run `atlas collect stj` or `atlas import stj FILE`"
CITED = 1.5  # the match of a precedent that is cited by its number
_LINK, _LINKING = 0.25, 5  # a precedent gains this share of the match of one of the best few results that cites it
_TEMA_PAGE = (
    "https://processo.stj.jus.br/repetitivos/temas_repetitivos/pesquisa.jsp"
    "?novaConsulta=true&tipo_pesquisa=T&cod_tema_inicial={0}&cod_tema_final={0}"
)
Matches = dict[int, tuple[float, list[str]]]  # by row: the match, and the methods that made it


class Index:
    """`warning` says why embeddings that were asked for are not in use."""

    def __init__(self, folder: Path, model: str) -> None:
        self._table = pa.ipc.open_file(pa.memory_map(str(folder / "precedents.arrow"))).read_all()
        self._ranker = Ranker.load(folder, lambda row: self._table["indexed"][row].as_py())
        self.rows = {name: row for row, name in enumerate(self._table["precedente"].to_pylist())}
        self._phases = np.array(self._table["phases"].to_pylist())
        self.valid: Flags = np.array(self._table["valid"].to_pylist())  # `to_numpy` would import pandas
        self._semantic: tuple[Encoder, Vectors] | None = None
        self.warning: str | None = None
        if model:
            try:
                self._semantic = self._embedded(folder / f"{digest_of([model])}.npy", Encoder(model))
            except Unavailable as error:
                self.warning = str(error)

    def _embedded(self, file: Path, encoder: Encoder) -> tuple[Encoder, Vectors]:
        with FileLock(f"{file}.lock"):
            if not file.exists():
                texts = progress(_texts(self._table), "embeddings", len(self._table))
                np.save(buffer := io.BytesIO(), encoder.encode(texts))
                write_durably(file, buffer.getbuffer())
        return encoder, np.load(file, mmap_mode="r")

    def allowed(self, phase: Phase | None, invalid_too: bool = False) -> Flags:
        in_phase = (self._phases >> phase.number) & 1 == 1 if phase else True
        flags: Flags = (self.valid | invalid_too) & in_phase
        return flags

    def matches(self, query: str, allowed: Flags, is_passage: bool = False) -> Matches:
        by_words = self._ranker.applying if is_passage else self._ranker.answering
        found: Matches = {row: (match, ["bm25"]) for row, match in by_words(query, allowed).items()}

        def add(row: int, gain: float, method: str) -> None:
            match, methods = found.get(row, (0.0, []))
            if allowed[row] and gain > 0 and method not in methods:
                found[row] = match + gain, [*methods, method]

        if self._semantic:
            encoder, vectors = self._semantic
            for row, gain in gains(vectors @ encoder.encode([query])[0], allowed, found).items():
                add(row, gain, "embeddings")
        for row, (match, _) in best_first(found)[:_LINKING]:
            for name in self._table["cites"][row].as_py():
                if self.rows.get(name, row) != row:
                    add(self.rows[name], _LINK * match, "citation_link")
        return found

    def precedent(self, row: int, match: float, methods: list[str]) -> Precedent:
        [p] = self._table.slice(row, 1).to_pylist()
        kind, _, number = p["precedente"].partition("-")
        decided: date | None = p["data_julgamento"]
        return Precedent(
            id=p["precedente"],
            kind=p["tipo"],
            title=p["titulo"],
            text=excerpt(p["tese"] or p["texto"] or "", 2000),
            status=p["situacao"],
            validity=p["validade"],
            valid=p["valid"],
            court_body=p["orgao_julgador"],
            decided_on=decided,
            companions=p["companions"],
            url=_TEMA_PAGE.format(number) if kind == "tema" else None,
            evidence_uid=p["evidence_uid"],
            score=ranking.score(match),
            matched_by=methods,
        )

    def best(self, found: Matches, min_score: float, limit: int) -> list[tuple[int, Precedent]]:
        rows = best_first(found)[:limit]
        return [(row, self.precedent(row, *how)) for row, how in rows if ranking.score(how[0]) >= min_score]

    def search(self, query: str, allowed: Flags, min_score: float, limit: int) -> list[Precedent]:
        """Here a súmula or tema with no court named is the STJ's."""
        found = self.matches(query, allowed)
        for name in citations.cited(f"{query.strip()}/STJ"):
            if name in self.rows and allowed[self.rows[name]]:
                found[self.rows[name]] = max([CITED, *(match + 0.01 for match, _ in found.values())]), ["cited"]
        return [precedent for _, precedent in self.best(found, min_score, limit)]


def best_first(found: Matches) -> list[tuple[int, tuple[float, list[str]]]]:
    return sorted(found.items(), key=lambda item: (-item[1][0], item[0]))


def _texts(table: pa.Table) -> Iterator[str]:
    return (text.as_py() for text in table["indexed"])


_opened = lru_cache(maxsize=2)(Index)


def open_index(lake: Lake) -> tuple[Index, int]:
    """With the number of its release. It is built once for each state of the table, and kept in the home folder."""
    release = releases.load(lake) if releases.latest_number(lake) else None
    stored = [p for p in release.publications if p.table == PRECEDENTS.name and p.of("rows")] if release else []
    if not (release and stored):
        raise NotFound(NO_PRECEDENTS)
    root = lake.settings.home / "precedents"
    folder = root / digest_of([__version__, corpus.VERSION, [p.content for p in stored]])
    if not folder.exists():
        with FileLock(f"{root}.lock"), lake.scratch() as scratch:
            if not folder.exists():
                if not len(table := corpus.read(lake, stored)):
                    raise NotFound(NO_PRECEDENTS)
                Ranker.build(progress(_texts(table), "precedents", len(table)), str).save(built := scratch / "index")
                with pa.ipc.new_file(str(built / "precedents.arrow"), table.schema) as file:
                    file.write_table(table)
                shutil.rmtree(root, ignore_errors=True)  # whoever has the older index open keeps its mapped files
                root.mkdir()
                built.rename(folder)
    return _opened(folder, lake.settings.text("cases_embedding_model")), release.number
