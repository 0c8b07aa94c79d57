"""Computes some partitions of a derivation, or some slices of them. Building, verifying and previewing share it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from msgspec.structs import replace

from atlas_assets.domain.inputs import Inputs, Standing, once
from atlas_assets.domain.staleness import inputs_of
from atlas_assets.lake import parquet
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import Publication
from atlas_assets.lake.relations import row_bytes, table_sql
from atlas_assets.metadata.model import ROW_HASH, UID, UNDATED, Derivation, Grain, Table

_PARTITION_COLUMN = {Grain.YEAR: "lpad(ano::VARCHAR, 4, '0')", Grain.MONTH: "mes", Grain.NONE: "NULL"}
_GROUP_ROWS = 300_000
_HELD_ROWS = 150_000  # about 100 MB of contracts
_FEW = 16  # so few slices are also named in a filter, with which a scan skips most of each file
ByPartition = Mapping[str, Sequence[Publication]]


class Slices(NamedTuple):
    """`keys` are pairs of a year, where the grain is yearly, and a slice's hash, or its remainder by `modulus`."""

    keys: frozenset[tuple[int | None, int]]
    modulus: int | None = None

    @classmethod
    def joined(cls, parts: Iterable["Slices"]) -> "Slices":
        return cls(frozenset(key for part in parts for key in part.keys))

    def declare(self, con: Connection) -> None:
        years, hashes = zip(*self.keys, strict=True)
        con.register("fatias", pa.table({"ano_da_fatia": pa.array(years, "int32"), "fatia": pa.array(hashes, "u8")}))

    def of(self, rows: str, key: str, year: str | None = None) -> str:
        """SQL for those of `rows` that are in these slices."""
        its = f"hash({key})" + (f" % {self.modulus}" if self.modulus else "")
        same = f"f.fatia = {its}" + (f" AND ano_da_fatia = {year}" if year else "")
        few = len(self.keys) <= _FEW and f"WHERE list_contains({[one for _, one in self.keys]}::UBIGINT[], {its})"
        return f"(FROM {rows} t SEMI JOIN fatias f ON {same} {few or ''})"


def _own_rows(partitions: Sequence[str], inputs: ByPartition) -> int:
    return sum(p.rows for key in partitions for p in inputs[key] if p.partition.startswith(key))


def groups(partitions: Collection[str], inputs: ByPartition) -> Iterator[list[str]]:
    """Partitions to compute together: few enough to fit in memory, however many years are stored."""
    group: list[str] = []
    for partition in sorted(partitions):
        if _own_rows(group := [*group, partition], inputs) >= _GROUP_ROWS:
            yield group
            group = []
    if group:
        yield group


def _rows_by_year(con: Connection, rows: str) -> dict[int, int]:
    return dict(con.execute(f"SELECT ano, count(*) FROM {rows} GROUP BY ano").fetchall())


def sliced_passes(
    lake: Lake,
    derivation: Derivation,
    tables: Mapping[str, Table],
    touched: Mapping[str, Slices],
    inputs: ByPartition,
    shared: dict[Any, Any],
) -> Iterator[tuple[list[str], Slices]]:
    """Each pass scans the tables that are not cut, so the years whose slices are small share one."""
    found = list(groups(touched, inputs))
    if len(found) > 1 and derivation.grain is Grain.YEAR and derivation.slicing:
        years, sizes = sorted(touched), Counter[int]()
        uncut = views(lake, derivation, tables, inputs_of(inputs, years), years)
        with lake.connect() as con:
            (every := Slices.joined(touched.values())).declare(con)
            for name in derivation.slicing.cut.keys() & derivation.driven_by:
                rows = every.of(f"({uncut[name]})", derivation.slicing.cut[name], "ano")
                sizes.update(once(shared, (rows, every), partial(_rows_by_year, con, rows)))
        found = []
        for year in sorted(years, key=lambda year: sizes[int(year)]):
            if not found or sum(sizes[int(one)] for one in (*found[-1], year)) > _HELD_ROWS:
                found.append([])
            found[-1].append(year)
    return ((sorted(group), Slices.joined(touched[partition] for partition in group)) for group in found)


def passes(
    derivation: Derivation, partitions: Collection[str], inputs: ByPartition
) -> Iterator[tuple[list[str], Slices | None]]:
    """What computes the partitions whole. A monthly result is as long as its input, so a long one takes many passes."""
    for group in groups(partitions, inputs):
        count = _own_rows(group, inputs) // _GROUP_ROWS
        if derivation.slicing and derivation.grain is Grain.MONTH and count > 1:
            yield from ((group, Slices(frozenset({(None, rest)}), count)) for rest in range(count))
        else:
            yield group, None


def views(
    lake: Lake,
    derivation: Derivation,
    tables: Mapping[str, Table],
    inputs: Sequence[Publication],
    partitions: Sequence[str],
) -> dict[str, str]:
    """SQL for each table that it reads."""
    found = {}
    for name in (*derivation.driven_by, *derivation.also_reads):
        found[name] = table_sql(lake.scan, tables[name], [p for p in inputs if p.table == name])
        if derivation.is_cut_by_year(name):
            found[name] = f"FROM ({found[name]}) WHERE ano IN ({', '.join(str(int(year)) for year in partitions)})"
    return found


def _as_read(derivation: Derivation, publication: Publication, years: Sequence[str]) -> Publication:
    """Another year's publication is read for a few rows, and its coverage is of no use."""
    if not derivation.is_cut_by_year(publication.table) or publication.is_of(*years):
        return publication
    return replace(publication, files=tuple(file for file in publication.files if file.role != "coverage"))


def _held(con: Connection, sql: str, shared: dict[Any, Any]) -> pa.Table | None:
    """Rules read their slices a dozen times, and each reading of the files costs the whole year.

    What is held stays until the stage ends, so there is room for two of the largest.
    """
    room = 2 * _HELD_ROWS - sum(len(rows) for rows in list(shared.values()) if isinstance(rows, pa.Table))
    [(count,)] = con.execute(f"SELECT count(*) FROM ({sql})").fetchall()
    return con.sql(sql).to_arrow_table() if count <= min(_HELD_ROWS, room) else None


@contextmanager
def computed(
    lake: Lake,
    derivation: Derivation,
    tables: Mapping[str, Table],
    inputs: Sequence[Publication],
    partitions: Sequence[str],
    settings: Any,
    shared: dict[Any, Any] | None = None,
    slices: Slices | None = None,
    standing: Standing | None = None,
) -> Iterator[tuple[Connection, dict[str, pa.Table]]]:
    """The rows of each partition, typed as declared."""
    uncut = views(lake, derivation, tables, inputs, partitions)
    slicing, cut = derivation.slicing, {}
    with lake.connect() as con:
        if slicing and slices:
            slices.declare(con)
            for name, key in slicing.cut.items():
                cut[name] = "FROM " + slices.of(
                    f"({uncut[name]})", key, "ano" if derivation.is_cut_by_year(name) else None
                )
        shared, read = {} if shared is None else shared, [_as_read(derivation, p, partitions) for p in inputs]
        for name in sorted(uncut, key=cut.__contains__):  # a slice may be told by a table that is not cut
            sql = cut.get(name, uncut[name])
            reread = name in cut and derivation.layer == "comparisons"
            if reread and (rows := once(shared, (sql, slices), partial(_held, con, sql, shared))) is not None:
                con.register(name, rows)
            else:
                con.execute(f"CREATE VIEW {name} AS {sql}")
        result = derivation.compute(
            Inputs(lake, con, read, partitions, settings, shared, uncut, dict.fromkeys(cut, slices), standing)
        )
        con.register("resultado", result)
        blanks = "".join(f', NULL AS "{name}"' for name in derivation.table.names if name not in result.column_names)
        given = f"(SELECT *{blanks} FROM resultado)"
        if slicing and slices:
            given = slices.of(given, slicing.result, "ano" if derivation.grain is Grain.YEAR else None)
        names = derivation.table.names
        key = "" if UID in names else f", md5_number_lower({row_bytes(names)}) AS {ROW_HASH}"
        rows = con.sql(f"""SELECT *{key} FROM (
            SELECT {derivation.table.typed()}, coalesce({_PARTITION_COLUMN[derivation.grain]}, '{UNDATED}') AS particao
            FROM {given})""").to_arrow_table()
        con.unregister("resultado")
        del result
        parts = parquet.split(rows, "particao")
        empty = rows.drop_columns("particao").schema.empty_table()
        del rows
        yield con, {partition: parts.get(partition, empty) for partition in partitions}
