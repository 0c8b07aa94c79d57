"""One release, ready to serve: its index, and a locked SQL connection for everything else."""

import asyncio
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from typing import Any, TypeVar

from atlas_assets.evidence.tables import COVERAGE, EVIDENCES
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import Role
from atlas_assets.metadata.model import Table
from atlas_assets.publish.graph import Graph, graph_of
from atlas_assets.publish.reader import COMPARISON_HISTORY, Reader
from atlas_assets.publish.tables import all_tables
from atlas_assets.rules.table import COMPARISONS
from atlas_assets.serve.index import contents
from atlas_assets.serve.index.folder import Folder
from atlas_assets.serve.index.live import Live, Position
from atlas_assets.serve.index.names import Names
from atlas_assets.serve.index.peers import Peers
from atlas_assets.serve.index.shelf import Lookup, Row, Shelf, Spec
from atlas_assets.serve.index.slices import Slice, Slicer
from atlas_assets.serve.index.summaries import Summaries
from atlas_assets.threads import in_threads

T = TypeVar("T")
FICTIONAL = "Demonstração: todos os municípios, empresas e pessoas aqui são fictícios."


def _part(build: Callable[["Edition"], T]) -> Callable[["Edition"], T]:
    return wraps(build)(lambda edition: edition.once(build, partial(build, edition)))


def _value(summary: Lookup, key: str) -> Any:
    row = summary.first(key)
    return row and row["linhas"]


class Edition:
    """Each part of the index is built when first needed, from what no earlier edition has indexed."""

    def __init__(self, lake: Lake, position: Position, live: Live) -> None:
        self.lake, self.position, self.live = lake, position, live
        self.reader = Reader(lake, position.release)
        self.release = self.reader.release
        self.folder = Folder(lake, position.suppressions)
        self.indexed = False
        self._summaries = Summaries(self.reader, self.folder)
        self._kept: dict[Any, Any] = {}
        self._locks: dict[Any, threading.Lock] = {}

    @classmethod
    def open(cls, lake: Lake, number: int | None = None) -> "Edition":
        """For a command that asks one thing, and should index no more than that takes."""
        position = (live := Live(lake)).refresh()
        return cls(lake, position._replace(release=position.release if number is None else number), live)

    def _shelves(self, table: Table, role: Role, sql: Callable[[str], str], *keys: str) -> list[Shelf]:
        def build() -> list[Shelf]:
            files = {file.sha256: file for p in self.reader.publications(table.name) for file in p.of(role)}
            specs = [Spec(sql(self.lake.scan([file])), keys) for file in files.values()]
            return in_threads(partial(Shelf.of, self.folder), specs, f"indexing {table.name}")

        return self.once((table.name, role, keys), build)

    def _evidences_by(self, key: str) -> Lookup:
        return Lookup(
            self._shelves(EVIDENCES, "rows", partial(contents.records, EVIDENCES), "evidence_uid", "urn"), key
        )

    @property
    @_part
    def evidences(self) -> Lookup:
        return self._evidences_by("evidence_uid")

    @property
    @_part
    def versions(self) -> Lookup:
        return self._evidences_by("urn")

    @property
    @_part
    def comparisons(self) -> Lookup:
        return Lookup(self._shelves(COMPARISONS, "rows", partial(contents.records, COMPARISONS), "uid"), "uid")

    @property
    @_part
    def retired(self) -> Lookup:
        both = (self._shelves(table, "retired", contents.retired, "chave") for table in (EVIDENCES, COMPARISONS))
        return Lookup([shelf for shelves in both for shelf in shelves], "chave")

    @property
    @_part
    def outdated(self) -> Lookup:
        held = [p for p in self.reader.publications(COMPARISONS.name) if p.id in self.release.outdated]
        specs = (Spec(f"SELECT uid FROM {self.lake.scan([f])}", ("uid",)) for p in held for f in p.of("rows"))
        return Lookup([Shelf.of(self.folder, spec) for spec in specs], "uid")

    @property
    @_part
    def names(self) -> Names:
        return Names(self.folder, self._summaries)

    @property
    @_part
    def graph(self) -> Graph:
        return graph_of(self.reader)

    @property
    @_part
    def peers(self) -> Peers:
        with self._connection().cursor() as cursor:
            return Peers(cursor)

    @_part
    def _input_sets(self) -> dict[tuple[str, ...], Lookup]:
        cited = Lookup(self._shelves(COMPARISONS, "rows", contents.set_shapes, "chave"), "chave").all("formas")
        return {
            (table, *columns): self._summaries.lookup(contents.input_sets(table, columns))
            for table, *columns in sorted({tuple(shape) for row in cited for shape in row["formas"] or ()})
            if columns and table in all_tables() and {*columns, "content_hash"} <= {*all_tables()[table].names}
        }

    @_part
    def _row_counts(self) -> dict[str, Lookup]:
        return {
            name: self._summaries.lookup(contents.row_count(table, column))
            for name, table in sorted(all_tables().items())
            if table not in (EVIDENCES, COVERAGE) and (column := contents.ente_column(table))
            if any(p.rows for p in self.reader.publications(name))
        }

    def _summary(self, name: str) -> Lookup:
        return self.once(("summary", name), lambda: self._summaries.lookup(contents.SUMMARIES[name]))

    def _slicer(self, table: str) -> Slicer:
        return self.once(("slicer", table), lambda: Slicer(self.reader, self.folder, all_tables()[table]))

    def index(self) -> None:
        """Builds all that the three public routes and search read."""
        for name in contents.SUMMARIES:
            self._summary(name)
        _ = self.names, self._row_counts(), self._input_sets()
        _ = self.comparisons, self.retired, self.outdated, self.evidences, self.versions
        self.indexed = True

    def prepare_pages(self) -> None:
        """Builds the rest, so that no reader of a page waits for it."""
        for table in contents.SLICED:
            self._slicer(table)
        _ = self.peers, self.graph

    async def answer(self, query: Callable[..., T], *arguments: Any) -> T:
        """Runs a query that reads only the index: on the event loop, unless it might have to build some first."""
        return query(self, *arguments) if self.indexed else await asyncio.to_thread(query, self, *arguments)

    @property
    def stamp(self) -> Row:
        """What every answer carries."""
        fictional = self.release.fictional
        return {"release": self.release.number, "ficticio": fictional, **({"aviso": FICTIONAL} if fictional else {})}

    def summary(self, name: str, key: str) -> Any:
        """None when the release has nothing of that kind about the ente or entity."""
        return _value(self._summary(name), key)

    def company(self, root: str) -> Row | None:
        """The entity that has this CNPJ root, which may be a government."""
        return self.names.of(self.summary("desvios", f"cnpj:{root}") or f"cnpj:{root}")

    def row_counts(self, ente: str) -> dict[str, int]:
        return {table: count for table, counts in self._row_counts().items() if (count := _value(counts, ente))}

    def first_members(self, cited: Row) -> list[Row] | None:
        """Of an input set as a manifest cites it. None unless it has that hash in this release."""
        groups = self._input_sets().get((cited["tabela"], *cited["filtro"]))
        key = "|".join(str(value) for value in cited["filtro"].values() if value is not None)
        found = groups and _value(groups, key)
        return found["membros"] if found and found["sha256"] == cited.get("sha256") else None

    def once(self, key: Any, compute: Callable[[], T]) -> T:
        """Keeps a result for as long as the edition is served."""
        if key not in self._kept:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._kept:
                    self._kept[key] = compute()
        kept: T = self._kept[key]
        return kept

    @_part
    def _connection(self) -> Connection:
        weakref.finalize(self, (stack := ExitStack()).close)
        return stack.enter_context(self.reader.connect([*all_tables(), COMPARISON_HISTORY]))

    def may_have(self, wanted: Slice) -> bool:
        return self._slicer(wanted.table).holds(wanted)

    @contextmanager
    def query(self, sql: str, parameters: Any = None, *slices: Slice) -> Iterator[Connection]:
        """Runs Atlas's own SQL, with every outside value as a parameter. The result is ready to fetch."""
        with self._connection().cursor() as cursor:
            tables = {one.table: [other for other in slices if other.table == one.table] for one in slices}
            views = {table: self._slicer(table).view(cursor, wanted) for table, wanted in tables.items()}
            if first := ", ".join(f"{table} AS NOT MATERIALIZED ({view})" for table, view in views.items() if view):
                sql = f"WITH {first} {re.sub('^WITH ', ', ', sql)}"
            yield cursor.execute(sql, parameters)

    def rows(self, sql: str, parameters: Any = None, *slices: Slice) -> list[Row]:
        with self.query(sql, parameters, *slices) as cursor:
            columns = [column[0] for column in cursor.description]
            return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
