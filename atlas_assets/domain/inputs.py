"""What a derivation computes from: views of the tables it reads, and what those tables cover."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from atlas_assets.collect.request import EVERYTHING
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import Publication

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")


def once(shared: dict[Any, Any], key: Any, compute: Callable[[], T]) -> T:
    """Computes in one thread, while others that ask for the same key wait."""
    with shared.setdefault(("lock", key), threading.Lock()):
        if key not in shared:
            shared[key] = compute()
    result: T = shared[key]
    return result


def people_sql(lake: Lake, of: Iterable[Publication]) -> str:
    return lake.scan_role(of, "people") or "(SELECT NULL::VARCHAR AS evidence_uid, NULL::VARCHAR AS pessoa WHERE false)"


class Coverage:
    """The complete readings of one kind of record."""

    def __init__(self, readings: Iterable[tuple[str, date | None, date | None, datetime]]) -> None:
        self._spans: dict[str, list[tuple[date, date, datetime]]] = defaultdict(list)
        for ente, start, end, observed in readings:
            self._spans[ente].append((start or date.min, end or date.max - timedelta(1), observed))

    def _of(self, ente: str | None) -> list[tuple[date, date, datetime]]:
        names = (EVERYTHING, f"{ente[:2]}{EVERYTHING}", ente) if ente else (EVERYTHING,)
        return sorted(span for name in names for span in self._spans.get(name, ()))

    def through(self, ente: str | None, start: date) -> date | None:
        """The last day of the unbroken coverage that begins at `start`."""
        reached = None
        for first, last, _ in self._of(ente):
            if last >= start and first <= (reached + timedelta(1) if reached else start):
                reached = max(last, reached or last)
        return reached

    def complete(self, ente: str | None, start: date, end: date) -> bool:
        return (self.through(ente, start) or date.min) >= end

    def readings(self, ente: str | None = None, day: date | None = None) -> list[date]:
        """The days on which it was read whole, in order. With `day`, only readings that cover it."""
        return sorted({at.date() for first, last, at in self._of(ente) if not day or first <= day <= last})

    def year(self, ente: str | None, year: int) -> str | None:
        """`completo`, `em curso` (complete up to the day it was read), or None when part is missing."""
        reached = self.through(ente, date(year, 1, 1))
        if reached is None:
            return None
        if reached >= date(year, 12, 31):
            return "completo"
        up_to_then = reached >= self.readings(ente, reached)[0] - timedelta(1)
        read_later = any(first.year <= year <= last.year and at.year > year for first, last, at in self._of(ente))
        return "em curso" if up_to_then and not read_later else None


class Standing(NamedTuple):
    """SQL for a result's current `rows`, which today's code, settings and projections made, and the tables `changed`.

    A row of these that still holds may be returned with just its key and what tells its slice and partition.
    """

    rows: str
    changed: set[str]


@dataclass
class Inputs:
    """`con` has a view for each table read. `settings` is what `Derivation.settings` returned."""

    lake: Lake
    con: Connection
    publications: Sequence[Publication]
    partitions: Sequence[str]
    settings: Any = None
    shared: dict[Any, Any] = field(default_factory=dict)
    uncut: Mapping[str, str] = field(default_factory=dict)  # SQL for each table with all its slices
    slices: Mapping[str, Any] = field(default_factory=dict)  # those that a table's view is cut to
    standing: Standing | None = None

    def arrow(self, sql: str, parameters: Any = None) -> "pa.Table":
        return self.con.sql(sql, params=parameters).to_arrow_table()

    def rows(self, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
        cursor = self.con.execute(sql, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def of(self, table: str, source: str | None = None) -> list[Publication]:
        return [p for p in self.publications if p.table == table and (source is None or source in p.sources)]

    def once(self, table: str, what: Any, compute: Callable[[], T]) -> T:
        """Shares a result about one table between the derivations of an asset."""
        seen = self.uncut.get(table), self.slices.get(table), *self.partitions, *(p.id for p in self.of(table))
        return once(self.shared, (table, what, seen), compute)

    def coverage(self, table: str, kind: str, source: str | None = None) -> Coverage:
        """It travels with the table's publications, so it never describes rows that were held back."""
        return self._covered(self.of(table, source), kind, "ente_codigo")

    def listings(self, table: str, kind: str, where: str = "true") -> Coverage:
        """Coverage by a source's own listings (a body, or a town's name), which an imported file has too."""
        return self._covered(self.of(table), kind, "escopo", where)

    def _covered(self, of: Sequence[Publication], kind: str, by: str, where: str = "true") -> Coverage:
        if not (files := self.lake.scan_role(of, "coverage")):
            return Coverage([])
        # A reading is stored cut at each partition's edges, and is joined again here.
        sql = f"""
            WITH partes AS (
                SELECT {by} AS quem, inicio, fim, observado_em, (inicio <= lag(fim) OVER w + 1) IS NOT TRUE AS abre
                FROM {files} WHERE estado = 'completa' AND {by} IS NOT NULL AND tipo = ? AND {where}
                WINDOW w AS (PARTITION BY {by}, observado_em ORDER BY inicio)
            ), trechos AS (
                SELECT *, count(*) FILTER (abre) OVER (PARTITION BY quem, observado_em ORDER BY inicio) AS trecho
                FROM partes)
            SELECT quem, min(inicio), max(fim), observado_em FROM trechos GROUP BY quem, observado_em, trecho"""
        return once(self.shared, (sql, kind), lambda: Coverage(self.con.execute(sql, [kind]).fetchall()))

    def people(self, table: str) -> str:
        """SQL for `evidence_uid, pessoa`: a keyed hash that tells people apart. It must never be output."""
        return people_sql(self.lake, self.of(table))
