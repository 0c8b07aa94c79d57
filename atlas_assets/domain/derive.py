"""Brings a derivation up to date: computes what a change touched, and stores each result as a difference."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from atlas_assets.domain import compute, slices
from atlas_assets.domain.staleness import inputs_by_partition, inputs_of, out_of_date, signatures
from atlas_assets.lake import parquet, publications
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Publication
from atlas_assets.metadata.model import ROW_HASH, UID, Derivation, Grain, Table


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
    work = _Work(lake, derivation, tables, admitted, shared)
    files, wanted = work.files(stale), signatures(derivation, admitted, work.settings)
    parents = {p.partition: p.id for p in made if p.dataset == derivation.name}
    read = inputs_of(work.inputs, stale)
    return [
        Publication(
            dataset=derivation.name,
            table=derivation.table.name,
            partition=partition,
            files=files[partition],
            key=work.key,
            sources=tuple(sorted({slug for p in work.inputs[partition] or read for slug in p.sources})),
            inputs=tuple(p.id for p in work.inputs[partition]),
            signature=wanted[partition],
            version=derivation.version,
            detail={} if work.settings is None else {"settings": work.settings},
            parent=parents.get(partition, 0),
        )
        for partition in stale
    ]


class _Work:
    def __init__(
        self,
        lake: Lake,
        derivation: Derivation,
        tables: Mapping[str, Table],
        admitted: Sequence[Publication],
        shared: dict[Any, Any],
    ) -> None:
        self.lake, self.derivation, self.tables, self.shared = lake, derivation, tables, shared
        self.settings, self.inputs = derivation.settings(lake), inputs_by_partition(derivation, admitted)
        self.key = UID if UID in derivation.table.names else ROW_HASH
        # The difference is taken from the last good publication, so rows that failed a check are left behind.
        self.bases = {p.partition: p for p in admitted if p.dataset == derivation.name}

    def files(self, stale: Sequence[str]) -> dict[str, tuple[File, ...]]:
        touched = self._touched(stale)
        found = {partition: self.bases[partition].files for partition, some in touched.items() if not some}
        for group in compute.groups(set(stale) - touched.keys(), self.inputs):
            found.update(self._computed(group, None))
        for group in compute.groups(touched.keys() - found.keys(), self.inputs):
            found.update(self._computed(group, frozenset().union(*(touched[partition] for partition in group))))
        return found

    def _touched(self, stale: Sequence[str]) -> dict[str, compute.Slices]:
        """The slices to compute in each partition that need not be computed whole."""
        bases = [base for partition in stale if (base := self.bases.get(partition)) and not self._is_worn(base)]
        if not (bases and self.derivation.slicing):
            return {}
        read = publications.by_id(self.lake.catalog, {number for base in bases for number in base.inputs})
        before = list({(p.dataset, p.partition): p for p in read}.values())
        # A base made by other code, other parameters or another state of the inputs cannot be built upon.
        then = signatures(self.derivation, before, self.settings)
        if not (partitions := [base.partition for base in bases if then.get(base.partition) == base.signature]):
            return {}
        before = inputs_of(inputs_by_partition(self.derivation, before), partitions)
        now = inputs_of(self.inputs, partitions)
        found = slices.touched(self.lake, self.derivation, self.tables, before, now, partitions, self.shared)
        result = {}
        for partition in partitions:
            year = int(partition) if self.derivation.grain is Grain.YEAR else None
            hashes = {one for its_year, one in found if its_year in (None, year)}
            if None not in hashes:
                result[partition] = frozenset((year, one) for one in hashes if one is not None)
        return result

    def _is_worn(self, base: Publication) -> bool:
        """Whether most of its rows are retired, and can be left behind. A comparison's row is kept for good."""
        return self.key == ROW_HASH and sum(file.rows for file in base.of("retired")) > base.rows // 2

    def _computed(self, group: Sequence[str], some: compute.Slices | None) -> Iterator[tuple[str, tuple[File, ...]]]:
        read = inputs_of(self.inputs, group)
        with compute.computed(
            self.lake, self.derivation, self.tables, read, group, self.settings, self.shared, some
        ) as (con, results):
            for partition in group:
                yield partition, self._stored(con, self.bases.get(partition), results.pop(partition), bool(some))

    def _stored(self, con: Connection, base: Publication | None, rows: pa.Table, sliced: bool) -> tuple[File, ...]:
        """Appends the new rows and retires the vanished ones."""
        lake, key, slicing = self.lake, self.key, self.derivation.slicing
        files, retired = (base.of("rows"), base.of("retired")) if base else ([], [])
        gone = rows[key][:0]
        if base and files:
            if sliced and slicing:
                year = str(int(base.partition)) if self.derivation.grain is Grain.YEAR else None
                mine = compute.in_slices(lake.scan(files), slicing.result, year)
                keys = con.sql(f"SELECT {key} FROM ({mine})").to_arrow_table()[key]
            else:
                keys = parquet.read(lake, files, [key])[key]
            gone = _without(keys, rows[key])
            if sliced and retired:
                others = _without(parquet.read(lake, retired, ["chave"])["chave"], keys)
                gone = pa.chunked_array([*gone.chunks, *others.chunks], gone.type)
            if key == ROW_HASH and not sliced and len(gone) > len(keys) // 2:
                files, gone = [], gone[:0]
            else:
                rows = rows.filter(pc.invert(pc.is_in(rows[key], keys)))
        for start in range(0, rows.num_rows, step := 5 * parquet.FULL_FILE_ROWS):
            files.append(parquet.write(lake, rows.slice(start, step)))
        listed = pa.table({"chave": gone, "ausente_desde": pa.nulls(len(gone), pa.timestamp("us"))})
        return (*parquet.compact(lake, files), *parquet.retire(lake, retired, listed))


def _without(values: pa.ChunkedArray, others: pa.ChunkedArray) -> pa.ChunkedArray:
    return values.filter(pc.invert(pc.is_in(values, others)))
