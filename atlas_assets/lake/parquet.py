"""Writes Parquet files into the store, and keeps their number in a partition bounded."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import File, Role, digest_of
from atlas_assets.lake.store import sha256

_MERGED, _TINY_ROWS = 4, 128
FULL_FILE_ROWS = 40_000
_BATCH_ROWS = 30_000
_REWRITTEN_KEYS = 2_000
_GROUP_BYTES, _CLUSTER_BYTES = 8 << 20, 3 << 20


def is_repetitive(column: pa.Array | pa.ChunkedArray) -> bool:
    plain = not (pa.types.is_nested(column.type) or pa.types.is_null(column.type))
    return plain and bool(pc.count_distinct(column.slice(max(0, len(column) // 2 - 500), 1000)).as_py() < 500)


def _clusters(rows: pa.Table) -> list[pa.Table]:
    """Each year apart and in order of ente, so that a query about one year or one town reads little of the file."""
    if "ano" not in rows.column_names:
        return [rows.sort_by("ente_codigo")]
    rows = rows.sort_by([("ano", "ascending"), ("ente_codigo", "ascending")])
    ends = pc.run_end_encode(rows["ano"].combine_chunks()).run_ends.to_pylist()
    return [rows[start:end] for start, end in itertools.pairwise([0, *ends])]


def write(
    lake: Lake,
    rows: pa.Table,
    role: Role = "rows",
    origin: str = "",
    snapshots: Iterable[int] = (),
    clustered: bool = False,
) -> File:
    sink = pa.BufferOutputStream()
    # Dictionaries and statistics cost more than they save on hashes and long text.
    repetitive = [name for name in rows.column_names if is_repetitive(rows[name])]
    texts = [field.name for field in rows.schema if pa.types.is_string(field.type) and field.name not in repetitive]
    # Every query reads `evidence_uid` to drop retired rows, and unpacking random digits doubles that time.
    packed = [f.name + ".list.element" * pa.types.is_list(f.type) for f in rows.schema if f.name != "evidence_uid"]
    with pq.ParquetWriter(
        sink,
        rows.schema.remove_metadata(),
        compression=dict.fromkeys(packed, "zstd"),
        compression_level=dict.fromkeys(packed, 1),
        use_dictionary=repetitive,
        column_encoding=dict.fromkeys(texts, "DELTA_LENGTH_BYTE_ARRAY"),  # DuckDB reads it a quarter faster
        write_statistics=[*repetitive, "ente_codigo"],
        store_schema=False,
    ) as writer:
        group_rows = max(1, rows.num_rows * (_CLUSTER_BYTES if clustered else _GROUP_BYTES) // max(1, rows.nbytes))
        for part in _clusters(rows) if clustered and rows.num_rows > group_rows else [rows]:
            writer.write_table(part, group_rows)
    data = memoryview(sink.getvalue())
    years = pc.unique(rows["ano"]).drop_null().to_pylist() if "ano" in rows.column_names else []
    layout = digest_of([(field.name, str(field.type)) for field in pq.read_schema(pa.BufferReader(data))])[:12]
    days = pc.unique(rows["dia"]).drop_null().to_pylist() if "dia" in rows.column_names else []
    months = tuple(sorted({str(day)[:7] for day in days}))
    read_from, of_years = tuple(sorted(snapshots)), tuple(sorted(years))
    file = File(sha256(data), role, rows.num_rows, len(data), origin, read_from, of_years, months, layout)
    lake.store.put(file.area, file.sha256, data)
    return file


def read(lake: Lake, files: Iterable[File], columns: Sequence[str] | None = None) -> pa.Table:
    tables = [pq.ParquetFile(path).read(columns) for path in lake.paths(files)]
    return pa.concat_tables(tables, promote_options="permissive")


def batches(files: Iterable[File]) -> list[list[File]]:
    """Small files in groups, since a query or a check costs about as much for one as for many."""
    groups: list[list[File]] = []
    for file in files:
        if not groups or sum(other.rows for other in groups[-1]) + file.rows > _BATCH_ROWS:
            groups.append([])
        groups[-1].append(file)
    return groups


def split(rows: pa.Table, column: str) -> dict[str, pa.Table]:
    """The rows of each value of `column`, without that column."""
    rest = rows.drop_columns(column)
    values = sorted(pc.unique(rows[column]).to_pylist())
    return {value: where(rest, pc.equal(rows[column], value)) for value in values}


def where(rows: pa.Table, mask: pa.ChunkedArray) -> pa.Table:
    """Records mostly arrive in order of date, and rows that lie together need no copy."""
    places = pc.indices_nonzero(mask)
    if len(places) and places[-1].as_py() - places[0].as_py() >= len(places):
        return rows.filter(mask)
    return rows.slice(places[0].as_py() if len(places) else 0, len(places))


def retire(lake: Lake, files: Sequence[File], rows: pa.Table) -> list[File]:
    """Files that list exactly these retired keys. A long list that only grew keeps its files, and gains one."""
    if sum(file.rows for file in files) > _REWRITTEN_KEYS:
        listed = read(lake, files).cast(rows.schema)
        places = pc.index_in(rows["chave"], listed["chave"])
        kept = places.drop_null()
        if len(kept) == len(listed) and listed.take(kept).equals(rows.filter(places.is_valid())):
            added = rows.filter(places.is_null()).sort_by("chave")
            return compact(lake, [*files, *([write(lake, added, "retired")] if added.num_rows else [])])
    return [write(lake, rows.sort_by("chave"), "retired")] if rows.num_rows else []


def compact(lake: Lake, files: Sequence[File], is_retired: Callable[[pa.Table], Any] | None = None) -> list[File]:
    """Merges small files four at a time, with others of their size, so files are few and a row is rewritten rarely.

    The rows that `is_retired` marks go to a file of their own, which readers of current rows skip.
    """
    tiers: dict[tuple[int, bool], list[File]] = {}
    for file in files:
        if file.rows < FULL_FILE_ROWS:
            tiers.setdefault(((file.rows // _TINY_ROWS).bit_length() // 2, file.past), []).append(file)
    if not (merged := next((tier[:_MERGED] for _, tier in sorted(tiers.items()) if len(tier) >= _MERGED), None)):
        return list(files)
    snapshots = {number for file in merged for number in file.snapshots}
    rows, parts = read(lake, merged), {}
    if is_retired and not merged[0].past:
        parts = {True: rows.filter(marks := is_retired(rows)), False: rows.filter(pc.invert(marks))}
    made = [
        msgspec.structs.replace(write(lake, part, merged[0].role, snapshots=snapshots), past=past)
        for past, part in (parts or {merged[0].past: rows}).items()
        if part.num_rows
    ]
    return compact(lake, [*(file for file in files if file not in merged), *made], is_retired)
