"""Runs a derivation for its out-of-date partitions, and stores each result as a difference."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from atlas_assets.domain.inputs import Inputs
from atlas_assets.domain.tables.places import OBSERVATIONS
from atlas_assets.lake import parquet
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Publication, digest_of
from atlas_assets.lake.relations import table_sql
from atlas_assets.metadata.model import UNDATED, Derivation, Grain, Table

# Comparisons are keyed by their uid. Other derived rows get a hash of their values as their key.
UID, ROW_HASH = "uid", "linha"
_PARTITION_COLUMN = {Grain.YEAR: "lpad(ano::VARCHAR, 4, '0')", Grain.MONTH: "mes", Grain.NONE: "NULL"}


def _partitions(derivation: Derivation, publication: Publication) -> set[str]:
    """The derivation's partitions that a driving publication has rows or coverage for."""
    if derivation.grain is Grain.YEAR:
        own = {publication.partition[:4]} if publication.partition != UNDATED else set()
        return {f"{year:04}" for year in publication.years} | own
    return {publication.partition if derivation.grain is Grain.MONTH else UNDATED}


def inputs_by_partition(derivation: Derivation, admitted: Sequence[Publication]) -> dict[str, list[Publication]]:
    """A derivation does not read what others derive into its own table. Nor does any read a derived indicator."""
    readable = [
        p for p in admitted if p.table not in (derivation.table.name, OBSERVATIONS.name) or p.key not in (UID, ROW_HASH)
    ]
    found: dict[str, list[Publication]] = {}
    for publication in readable:
        if publication.table in derivation.driven_by:
            for partition in _partitions(derivation, publication):
                found.setdefault(partition, []).append(publication)
    for publication in admitted:
        if publication.dataset == derivation.name:
            found.setdefault(publication.partition, [])
    whole = [p for p in readable if p.table in derivation.also_reads]
    return {
        key: [*(p for p in driving if p.table not in derivation.also_reads), *whole] for key, driving in found.items()
    }


def inputs_of(by_partition: Mapping[str, Sequence[Publication]], partitions: Sequence[str]) -> list[Publication]:
    return list({p.id: p for partition in partitions for p in by_partition[partition]}.values())


def signatures(derivation: Derivation, admitted: Sequence[Publication], settings: Any) -> dict[str, str]:
    code = [derivation.version, derivation.table.typed(), settings]
    digests = {p.id: p.input_digest for p in admitted if p.table in (*derivation.driven_by, *derivation.also_reads)}
    return {
        partition: digest_of([code, sorted(digests[p.id] for p in inputs)])
        for partition, inputs in inputs_by_partition(derivation, admitted).items()
    }


def out_of_date(
    lake: Lake, derivation: Derivation, admitted: Sequence[Publication], made: Sequence[Publication]
) -> list[str]:
    done = {p.partition: p.signature for p in made if p.dataset == derivation.name}
    wanted = signatures(derivation, admitted, derivation.settings(lake))
    return sorted(partition for partition, signature in wanted.items() if done.get(partition) != signature)


@contextmanager
def computed(
    lake: Lake,
    derivation: Derivation,
    tables: Mapping[str, Table],
    inputs: Sequence[Publication],
    partitions: Sequence[str],
    settings: Any,
    shared: dict[Any, Any] | None = None,
) -> Iterator[tuple[Connection, dict[str, pa.Table]]]:
    """The rows of each partition, typed as declared. Building, verifying and previewing all use this."""
    with lake.connect() as con:
        for name in {*derivation.driven_by, *derivation.also_reads}:
            view = table_sql(lake.scan, tables[name], [p for p in inputs if p.table == name])
            if derivation.grain is Grain.YEAR and name not in derivation.also_reads:
                view = f"FROM ({view}) WHERE ano IN ({', '.join(str(int(year)) for year in partitions)})"
            con.execute(f"CREATE VIEW {name} AS {view}")
        shared = {} if shared is None else shared
        result = derivation.compute(Inputs(lake, con, inputs, partitions, settings, shared, derivation.also_reads))
        con.register("resultado", result)
        blanks = "".join(f', NULL AS "{name}"' for name in derivation.table.names if name not in result.column_names)
        names = ", ".join(f'"{name}"' for name in derivation.table.names)
        key = "" if UID in derivation.table.names else f", hash({names}) AS {ROW_HASH}"
        rows = con.sql(f"""SELECT *{key} FROM (
            SELECT {derivation.table.typed()}, coalesce({_PARTITION_COLUMN[derivation.grain]}, '{UNDATED}') AS particao
            FROM (SELECT *{blanks} FROM resultado))""").to_arrow_table()
        con.unregister("resultado")
        del result
        parts = parquet.split(rows, "particao")
        empty = rows.drop_columns("particao").schema.empty_table()
        del rows
        yield con, {partition: parts.get(partition, empty) for partition in partitions}


def derive(
    lake: Lake,
    derivation: Derivation,
    tables: Mapping[str, Table],
    admitted: Sequence[Publication],
    made: Sequence[Publication],
    shared: dict[Any, Any],
) -> list[Publication]:
    if not (stale := out_of_date(lake, derivation, admitted, made)):
        return []
    settings = derivation.settings(lake)
    wanted, inputs = signatures(derivation, admitted, settings), inputs_by_partition(derivation, admitted)
    read = inputs_of(inputs, stale)
    parents = {p.partition: p.id for p in made if p.dataset == derivation.name}
    # The difference is taken from the last good publication, so rows that failed a check are left behind.
    bases = {p.partition: p.files for p in admitted if p.dataset == derivation.name}
    key = UID if UID in derivation.table.names else ROW_HASH
    with computed(lake, derivation, tables, read, stale, settings, shared) as (_, results):
        return [
            Publication(
                dataset=derivation.name,
                table=derivation.table.name,
                partition=partition,
                files=_stored(lake, bases.get(partition, ()), results.pop(partition), key),
                key=key,
                sources=tuple(sorted({slug for p in inputs[partition] or read for slug in p.sources})),
                inputs=tuple(p.id for p in inputs[partition]),
                signature=wanted[partition],
                version=derivation.version,
                detail={} if settings is None else {"settings": settings},
                parent=parents.get(partition, 0),
            )
            for partition in stale
        ]


def _stored(lake: Lake, base: Sequence[File], rows: pa.Table, key: str) -> tuple[File, ...]:
    """Appends the new rows and retires the vanished ones. A comparison's row is kept for good."""
    files = [file for file in base if file.role == "rows"]
    gone = pa.array([], rows.schema.field(key).type)
    if files:
        keys = parquet.read(lake, files, [key])[key]
        gone = keys.filter(pc.invert(pc.is_in(keys, rows[key]))).sort()
        if key == ROW_HASH and len(gone) > len(keys) // 2:
            files, gone = [], gone[:0]
        else:
            rows = rows.filter(pc.invert(pc.is_in(rows[key], keys)))
    for start in range(0, rows.num_rows, step := 5 * parquet.FULL_FILE_ROWS):
        files.append(parquet.write(lake, rows.slice(start, step)))
    retired = pa.table({"chave": gone, "ausente_desde": pa.nulls(len(gone), pa.timestamp("us"))})
    return (*parquet.compact(lake, files), *([parquet.write(lake, retired, "retired")] if len(gone) else []))
