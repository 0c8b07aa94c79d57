"""Reads one release with SQL. A connection can open that release's public files, and nothing else."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import duckdb
import msgspec

from atlas_assets import __version__
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.evidence.tables import COVERAGE, EVIDENCES, REJECTS
from atlas_assets.lake import releases, suppressions
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Publication
from atlas_assets.lake.relations import literal, table_sql
from atlas_assets.lake.releases import NO_RELEASE, Release, Shape
from atlas_assets.lake.schema.research import markers
from atlas_assets.metadata.model import Column, Table
from atlas_assets.publish.status import live_tables
from atlas_assets.publish.tables import BULK_KEY, all_tables

if TYPE_CHECKING:
    import pyarrow as pa

COMPARISON_RUNS = "atlas_comparison_runs"
COMPARISON_HISTORY = "atlas_comparison_history"  # every comparison ever released, with `atual`
_READS = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)


def _bulk_sql(scan: Any, stored: Collection[Publication]) -> str:
    """DuckDB unites any two types but a date and a number, so a field that has been both is read as text."""
    layouts: dict[tuple[str, ...], list[File]] = {}
    for p in stored:
        layouts.setdefault((p.detail.get("D", ""), p.detail.get("N", "")), []).extend(p.of("rows"))
    dates, numbers = ({name for names in kind for name in names.split()} for kind in zip(*layouts, strict=True))
    if not (clashing := sorted(filter(str.isidentifier, dates & numbers))):
        return f"FROM {scan([file for files in layouts.values() for file in files])}"
    as_text = ", ".join(f'NULL::VARCHAR AS "{name}"' for name in clashing)
    parts = (f"FROM {scan(files)}" for files in layouts.values() if files)
    return " UNION ALL BY NAME ".join([f"SELECT {as_text} WHERE false", *parts])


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

    @cached_property
    def _shapes(self) -> dict[str, Shape]:
        """The release describes its tables, so a query imports no declaration unless Atlas changed since."""
        shapes = dict(self.release.tables)
        if self.release.atlas_version != __version__ or not shapes:
            for name, table in all_tables().items():
                released = shapes[name].columns if name in shapes else {}
                added = {c.name: c.type for c in table.columns if c.name not in released}
                shapes[name] = Shape(released | added, table.shows)
        return shapes

    @cached_property
    def _bulk(self) -> list[str]:
        return sorted({p.table for p in self.release.publications if p.key == BULK_KEY and p.files})

    @cached_property
    def tables(self) -> list[str]:
        """The release's own tables, without the live ones."""
        return list(dict.fromkeys([*self._shapes, COMPARISON_HISTORY, *self._bulk])) if self._release else []

    def names(self) -> list[str]:
        return [*self.tables, *live_tables()]

    def _table(self, name: str) -> Table:
        if not (shape := self._shapes.get(name)):
            return all_tables()[name]
        return Table(name, "", tuple(Column(*column, "") for column in shape.columns.items()), (), (), shape.shows)

    def view(self, name: str, scan: Any = None) -> str:
        """The SQL of a released table. A bulk table has every column of any of its files."""
        scan = scan or self.lake.scan
        if name in self._bulk:
            return _bulk_sql(scan, self.publications(name))
        table = self._table(COMPARISON_RUNS if name == COMPARISON_HISTORY else name)
        if name in (COVERAGE.name, REJECTS.name):
            role, where = ("coverage", " WHERE ente_codigo IS NOT NULL") if name == COVERAGE.name else ("rejects", "")
            files = [f for p in self.publications(EVIDENCES.name) for f in p.files if f.role == role]
            return f"SELECT {table.typed()} FROM {scan(files)}{where}" if files else table.empty()
        stored = self.publications(table.name)
        if table.name == COMPARISON_RUNS:
            shows = "history" if name == COMPARISON_HISTORY else None
            return table_sql(scan, table, stored, self.release.outdated, shows, ", desatualizada") + self._markers(name)
        return table_sql(scan, table, stored) + self._markers(name)

    def _markers(self, name: str) -> str:
        """SQL that adds a row at each suppressed id which this release had."""
        if name not in (EVIDENCES.name, COMPARISON_HISTORY):
            return ""
        of_evidence = name == EVIDENCES.name
        found = suppressions.markers_where(
            self.lake.catalog,
            markers.c.primeira_release <= self.release.number,
            markers.c.versao.is_not(None) if of_evidence else markers.c.versao.is_(None),
        )
        rows = ", ".join(
            f"({literal(m.uid)}, {literal(m.text)}, false"
            + (f", {literal(m.urn)}, {literal(m.source)}, {m.version})" if of_evidence else ")")
            for m in found
        )
        columns = (
            "evidence_uid, payload_canonico, atual, urn, fonte, versao" if of_evidence else "uid, manifesto, atual"
        )
        return f" UNION ALL BY NAME FROM (VALUES {rows}) marcadores ({columns})" if found else ""

    @contextmanager
    def connect(self, names: Collection[str] | None = None) -> Iterator[Connection]:
        """A locked connection with a view of each named table, or of all."""
        allowed: list[str] = []

        def scan(files: Collection[File]) -> str:
            allowed.extend(self.lake.paths(files := list(files)))
            return self.lake.scan(files)

        with self.lake.own_engine() as con:
            for name in self.names() if names is None else names:
                if name not in self.tables and name in live_tables():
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
    def _guarded(self, sql: str) -> Iterator[Connection]:
        """A connection for one statement that anybody may have written, once it is known to be a read."""
        words = set(re.findall(r"\w+", sql.lower()))
        named = [name for name in self.tables if name in words]
        if any(word.startswith("atlas_") for word in words.difference(named)):
            known = dict.fromkeys((*all_tables(), COMPARISON_HISTORY, *live_tables()))
            named += [name for name in known if name in words.difference(named)]
        lists_tables = any(
            word in ("show", "information_schema") or word.startswith(("duckdb_", "sqlite_", "pg_")) for word in words
        )
        try:
            with self.connect(None if lists_tables else named) as con:
                statements = con.extract_statements(sql)
                if len(statements) != 1 or statements[0].type not in _READS or {"explain", "analyze"} <= words:
                    raise UsageError("only one read-only SELECT statement is allowed")
                yield con
        except duckdb.PermissionException:
            raise UsageError("a query can read only the release's tables, and no other file") from None
        except duckdb.CatalogException as error:
            raise UsageError(f"{str(error).splitlines()[0]} `SHOW TABLES` lists the tables.") from None
        except duckdb.Error as error:
            raise UsageError(str(error).splitlines()[0]) from None

    @contextmanager
    def query(self, sql: str, parameters: Any = None) -> Iterator[Connection]:
        """Runs one read-only statement. The result is ready to fetch."""
        with self._guarded(sql) as con:
            yield con.execute(sql, parameters)

    def arrow(self, sql: str, parameters: Any = None) -> "pa.Table":
        with self._guarded(sql) as con:
            return con.sql(sql, params=parameters).to_arrow_table()

    def rows(self, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
        with self.query(sql, parameters) as cursor:
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
