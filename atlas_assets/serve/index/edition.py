"""One release, ready to serve: its index open, and a locked SQL connection for everything else."""

import re
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from atlas_assets.evidence.tables import COVERAGE, EVIDENCES
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Role, digest_of
from atlas_assets.metadata.model import Table
from atlas_assets.progress import progress
from atlas_assets.publish.reader import COMPARISON_HISTORY, Reader
from atlas_assets.publish.tables import all_tables
from atlas_assets.rules.table import COMPARISONS
from atlas_assets.serve.index import contents, names, shelf
from atlas_assets.serve.index.live import Live, Position
from atlas_assets.serve.index.shelf import Lookup, Row, Shelf, Spec, publish_file

T = TypeVar("T")
FICTIONAL = "Demonstração: todos os municípios, empresas e pessoas aqui são fictícios."


def index_folder(lake: Lake) -> Path:
    return lake.settings.home / "index"


class Edition:
    """Building one costs only the files that no earlier edition has indexed."""

    def __init__(self, lake: Lake, position: Position, live: Live) -> None:
        self.lake, self.position, self.live = lake, position, live
        self.reader = Reader(lake, position.release)
        self.release = self.reader.release
        self.prefix = f"{position.suppressions}-"  # older files may hold what has been suppressed since
        self.files: set[Path] = set()
        self._views: dict[str, str] = {}
        self._kept: dict[Any, Any] = {}
        self._locks: dict[Any, threading.Lock] = {}
        with lake.connect() as con:
            self._index_records(con)
            self._index_entes(con)
            sql = self._over_views(names.NAMES_SQL), self._over_views(names.REDIRECTS_SQL)
            self.names = names.Names(self.file(f"{digest_of(sql)}.sqlite", partial(names.write, con, *sql)))

    def _index_records(self, con: Connection) -> None:
        def each(table: Table, role: Role, sql: Callable[[str], str], *keys: str) -> list[Shelf]:
            files = progress(self._stored(table, role), f"indexing {table.name}")
            return [self._shelf(con, Spec(sql(self.lake.scan([file])), keys)) for file in files]

        evidences = each(EVIDENCES, "rows", partial(contents.records, EVIDENCES), "evidence_uid", "urn")
        self.evidences, self.versions = Lookup(evidences, "evidence_uid"), Lookup(evidences, "urn")
        comparisons = each(COMPARISONS, "rows", partial(contents.records, COMPARISONS), "uid")
        self.comparisons = Lookup(comparisons, "uid")
        retired = [
            one for table in (EVIDENCES, COMPARISONS) for one in each(table, "retired", contents.retired, "chave")
        ]
        self.retired = Lookup(retired, "chave")
        held = [p for p in self.reader.publications(COMPARISONS.name) if p.id in self.release.outdated]
        stale = (Spec(f"SELECT uid FROM {self.lake.scan([f])}", ("uid",)) for p in held for f in p.of("rows"))
        self.outdated = Lookup([self._shelf(con, spec) for spec in stale], "uid")
        cited = Lookup(each(COMPARISONS, "rows", contents.set_shapes, "chave"), "chave").all("formas")
        sets = [
            self._shelf(con, Spec(self._over_views(contents.input_sets(table, columns)), ("sha256",), 1))
            for table, *columns in sorted({tuple(shape) for row in cited for shape in row["formas"] or ()})
            if columns and table in all_tables() and {*columns, "content_hash"} <= {*all_tables()[table].names}
        ]
        self.input_sets = Lookup(sets, "sha256")

    def _index_entes(self, con: Connection) -> None:
        counted = [t for t in all_tables().values() if t not in (EVIDENCES, COVERAGE)]
        summaries = {**contents.SUMMARIES, "registros": contents.row_counts(counted)}
        self._summaries = {
            name: Lookup([self._shelf(con, Spec(self._over_views(sql), ("ente",), 1))], "ente")
            for name, sql in summaries.items()
        }

    def _stored(self, table: Table, role: Role) -> list[File]:
        return list({f.sha256: f for p in self.reader.publications(table.name) for f in p.of(role)}.values())

    def _over_views(self, sql: str) -> str:
        """The query with the SQL of each table that it names, and so with the hash of every file that it reads."""
        named = sorted(set(re.findall(r"\w+", sql)) & all_tables().keys())
        self._views |= {name: self.reader.view(name) for name in named if name not in self._views}
        return f"WITH {', '.join(f'{name} AS NOT MATERIALIZED ({self._views[name]})' for name in named)} FROM ({sql})"

    def file(self, name: str, write: Callable[[str], None]) -> Path:
        """A file of the index, written unless it is there already."""
        self.files.add(path := index_folder(self.lake) / f"{self.prefix}{name}")
        if not path.exists():
            publish_file(path, write)
        return path

    def _shelf(self, con: Connection, spec: Spec) -> Shelf:
        return Shelf(spec, self.file(spec.name, partial(shelf.write, con, spec)))

    @property
    def stamp(self) -> Row:
        """What every answer carries."""
        fictional = self.release.fictional
        return {"release": self.release.number, "ficticio": fictional, **({"aviso": FICTIONAL} if fictional else {})}

    def summary(self, name: str, ente: str) -> Any:
        """None when the release has nothing of that kind about the ente."""
        row = self._summaries[name].first(ente)
        return row and row["linhas"]

    def once(self, key: Any, compute: Callable[[], T]) -> T:
        """Keeps a result for as long as the edition is served."""
        if key not in self._kept:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._kept:
                    self._kept[key] = compute()
        kept: T = self._kept[key]
        return kept

    def _connect(self) -> Connection:
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        return stack.enter_context(self.reader.connect([*all_tables(), COMPARISON_HISTORY]))

    @contextmanager
    def cursor(self) -> Iterator[Connection]:
        """For Atlas's own SQL, with every outside value as a parameter."""
        with self.once("connection", self._connect).cursor() as cursor:
            yield cursor

    def rows(self, sql: str, parameters: Any = None) -> list[Row]:
        with self.cursor() as cursor:
            columns = [column[0] for column in cursor.execute(sql, parameters).description]
            return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
