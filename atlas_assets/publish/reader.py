"""Reads one release with SQL. A connection can open that release's public files, and nothing else."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import msgspec

from atlas_assets.errors import NotFound, UsageError
from atlas_assets.evidence.tables import COVERAGE, EVIDENCES, REJECTS
from atlas_assets.lake import releases
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Publication
from atlas_assets.lake.relations import literal, table_sql
from atlas_assets.lake.releases import NO_RELEASE, Release
from atlas_assets.publish.status import live_tables
from atlas_assets.publish.tables import all_tables
from atlas_assets.rules.table import COMPARISONS

COMPARISON_HISTORY = "atlas_comparison_history"  # every comparison ever released, with `atual`
_READS = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)


class Reader:
    """With no release yet, only the live status tables can be read."""

    def __init__(self, lake: Lake, number: int | None = None) -> None:
        self.lake = lake
        self._release = releases.load(lake, number) if number is not None or releases.latest_number(lake) else None

    @property
    def release(self) -> Release:
        if self._release is None:
            raise NotFound(NO_RELEASE)
        return self._release

    def publications(self, table: str) -> list[Publication]:
        return [p for p in self.release.publications if p.table == table]

    def names(self) -> list[str]:
        return [*([*all_tables(), COMPARISON_HISTORY] if self._release else []), *live_tables()]

    def view(self, name: str, scan: Any = None) -> str:
        """The SQL of a released table."""
        scan = scan or self.lake.scan
        if name in (COVERAGE.name, REJECTS.name):
            table = all_tables()[name]
            role = "coverage" if table is COVERAGE else "rejects"
            files = [f for p in self.publications(EVIDENCES.name) for f in p.files if f.role == role]
            where = " WHERE ente_codigo IS NOT NULL" if table is COVERAGE else ""
            return f"SELECT {table.typed()} FROM {scan(files)}{where}" if files else table.empty()
        if name in (COMPARISONS.name, COMPARISON_HISTORY):
            shows = "history" if name == COMPARISON_HISTORY else None
            stored = self.publications(COMPARISONS.name)
            return table_sql(scan, COMPARISONS, stored, self.release.outdated, shows, ", desatualizada")
        return table_sql(scan, all_tables()[name], self.publications(name))

    @contextmanager
    def connect(self, names: Collection[str] | None = None) -> Iterator[Connection]:
        """A locked connection with a view of each named table, or of all."""
        allowed: list[str] = []

        def scan(files: Collection[File]) -> str:
            allowed.extend(self.lake.paths(files := list(files)))
            return self.lake.scan(files)

        with self.lake.connect() as con:
            for name in self.names() if names is None else names:
                if name in live_tables():
                    self._load(con, name)
                else:
                    con.execute(f"CREATE VIEW {name} AS {self.view(name, scan)}")
            con.execute(
                f"SET allowed_paths = [{', '.join(map(literal, set(allowed)))}]::VARCHAR[];"
                "SET python_enable_replacements = false; SET enable_external_access = false;"
                "SET lock_configuration = true"
            )
            yield con

    def _load(self, con: Connection, name: str) -> None:
        table = live_tables()[name]
        rows = msgspec.json.encode([dict(zip(table.columns, row, strict=True)) for row in table.rows(self.lake)])
        shape = msgspec.json.encode([table.columns]).decode()
        source = f"SELECT unnest(from_json({literal(rows.decode())}, {literal(shape)})) AS linha"
        con.execute(f"CREATE TABLE {name} AS SELECT linha.* FROM ({source})")

    @contextmanager
    def query(self, sql: str, parameters: Any = None) -> Iterator[Connection]:
        """Runs one read-only statement that anybody may have written. The result is ready to fetch."""
        words = set(re.findall(r"\w+", sql.lower()))
        named = [name for name in (*all_tables(), COMPARISON_HISTORY, *live_tables()) if name in words]
        lists_tables = any(
            word in ("show", "information_schema") or word.startswith(("duckdb_", "sqlite_", "pg_")) for word in words
        )
        try:
            with self.connect(None if lists_tables else named) as con:
                statements = con.extract_statements(sql)
                if len(statements) != 1 or statements[0].type not in _READS or {"explain", "analyze"} <= words:
                    raise UsageError("only one read-only SELECT statement is allowed")
                yield con.execute(sql, parameters)
        except duckdb.PermissionException:
            raise UsageError("a query can read only the release's tables, and no other file") from None
        except duckdb.CatalogException as error:
            raise UsageError(f"{str(error).splitlines()[0]} `SHOW TABLES` lists the tables.") from None
        except duckdb.Error as error:
            raise UsageError(str(error).splitlines()[0]) from None

    def rows(self, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
        with self.query(sql, parameters) as cursor:
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
