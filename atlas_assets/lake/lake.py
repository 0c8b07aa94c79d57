"""The lake of one home: its settings, catalog, files and SQL engine."""

import secrets
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import duckdb

from atlas_assets.errors import UsageError
from atlas_assets.lake import publications
from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.publications import File, Publication, Role
from atlas_assets.lake.relations import literal, rows_sql
from atlas_assets.lake.store import Store
from atlas_assets.settings import Settings

Connection = duckdb.DuckDBPyConnection
Engine = Callable[[], AbstractContextManager[Connection]]
# Extensions are never fetched at run time: Parquet, JSON and ICU are built in.
ENGINE_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}


def _in_memory() -> Connection:
    return duckdb.connect(config=ENGINE_CONFIG)


class Lake:
    def __init__(self, settings: Settings, engine: Engine = _in_memory) -> None:
        self.settings = settings
        self._engine = engine
        self._starting = threading.Lock()
        self._shared: Callable[[], Connection] | None = None
        url = settings.text("storage_url")
        self.store = Store(settings.home / ("cache" if url else "lake"), url)
        try:
            (self.store.root / "restricted").mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"{settings.home} cannot be Atlas's home: {error.strerror}") from error
        self.catalog = Catalog(settings)

    @classmethod
    def open(cls, home: Path | str | None = None) -> "Lake":
        return cls(Settings.load(home))

    @cached_property
    def secret(self) -> bytes:
        """The key behind the hashes that match people. Every worker of an installation needs the same."""
        return self.store.get_or_create("restricted/secret.key", secrets.token_bytes(32))

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder on the home's disk, removed afterwards."""
        (root := self.settings.home / "tmp").mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root) as folder:
            yield Path(folder)

    @contextmanager
    def own_engine(self) -> Iterator[Connection]:
        """A new in-memory DuckDB that spills to disk past `ATLAS_MEMORY_MB`."""
        with self.scratch() as spill, self._engine() as connection:
            megabytes = int(self.settings.number("memory_mb", 1000))
            connection.execute(
                f"SET memory_limit = '{megabytes}MB'; SET temp_directory = {literal(str(spill))};"
                "SET enable_progress_bar = false; SET enable_external_file_cache = false;"
                "SET parquet_metadata_cache = true"  # files never change, and most are read by many queries
            )
            yield connection

    @contextmanager
    def one_engine(self) -> Iterator[None]:
        """Lets a run's connections share an engine, since starting one costs more than most of their queries."""
        with ExitStack() as stack:
            self._shared = cache(lambda: stack.enter_context(self.own_engine()))
            try:
                yield
            finally:
                self._shared = None

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """An empty in-memory database."""
        if self._shared is None:
            with self.own_engine() as connection:
                yield connection
            return
        name = f"d{secrets.token_hex(8)}"
        with self._starting:
            engine = self._shared()
        with engine.cursor() as connection:
            connection.execute(f"ATTACH ':memory:' AS {name}; USE {name}; SET enable_progress_bar = false")
            try:
                yield connection
            finally:
                with suppress(duckdb.Error):
                    connection.execute(f"USE memory; DETACH {name}")

    def paths(self, files: Iterable[File]) -> list[str]:
        return [self.store.path(file.area, file.sha256) for file in files]

    def scan(self, files: Iterable[File], *options: str) -> str:
        """SQL that reads the files as one table. Uniting columns by name opens every file to plan each query."""
        files = list(files)
        layouts = {file.layout for file in files}
        unite = f"union_by_name = {len(layouts) > 1 or '' in layouts}"
        paths = ", ".join(map(literal, dict.fromkeys(self.paths(files))))
        return f"read_parquet({', '.join([f'[{paths}]', unite, 'hive_partitioning = false', *options])})"

    def scan_role(self, of: Iterable[Publication], role: Role) -> str | None:
        files = [file for publication in of for file in publication.of(role)]
        return self.scan(files) if files else None

    def known(self, table: str, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        """Runs `sql` over the admitted, current rows of one table. No rows when nothing is stored."""
        stored = [p for p in publications.admitted(self.catalog) if p.table == table]
        if not (relation := rows_sql(self.scan, stored)):
            return []
        with self.connect() as connection:
            return connection.execute(f"WITH {table} AS (FROM ({relation}) WHERE atual) {sql}", parameters).fetchall()
