"""Brings a derivation up to date: computes what a change touched, and stores each result as a difference."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from atlas_assets.domain import compute, slices
from atlas_assets.domain.compute import ByPartition, Slices
from atlas_assets.domain.inputs import Standing
from atlas_assets.domain.staleness import inputs_by_partition, inputs_of, out_of_date, signatures
from atlas_assets.lake import parquet, publications
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Publication
from atlas_assets.lake.relations import table_sql
from atlas_assets.metadata.model import ROW_HASH, UID, Derivation, Grain, Table

Files = tuple[File, ...]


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
        self.bases = {p.partition: p for p in admitted if p.dataset == derivation.name and not _is_worn(p)}

    def files(self, stale: Sequence[str]) -> dict[str, Files]:
        files = {partition: self.bases[partition].files if partition in self.bases else () for partition in stale}
        before = self._read_before(stale)
        touched = self._touched(before)
        work = list(compute.passes(self.derivation, files.keys() - touched.keys(), self.inputs))
        sliced = {partition: Slices(keys) for partition, keys in touched.items() if keys}
        work += compute.sliced_passes(self.lake, self.derivation, self.tables, sliced, self.inputs, self.shared)
        for group, some in work:
            read, standing = inputs_of(self.inputs, group), self._standing(group, before)
            computed = compute.computed(
                self.lake, self.derivation, self.tables, read, group, self.settings, self.shared, some, standing
            )
            with computed as (con, results):
                for partition in group:
                    files[partition] = self._stored(con, partition, files[partition], results.pop(partition), some)
        return files

    def _read_before(self, stale: Sequence[str]) -> ByPartition:
        """The inputs of each base that can be built upon: not one made by other code or other parameters."""
        bases = [self.bases[partition] for partition in stale if partition in self.bases]
        if not (bases and self.derivation.slicing):
            return {}
        read = publications.by_id(self.lake.catalog, {number for base in bases for number in base.inputs})
        before = list({(p.dataset, p.partition): p for p in read}.values())
        then, inputs = signatures(self.derivation, before, self.settings), inputs_by_partition(self.derivation, before)
        return {base.partition: inputs[base.partition] for base in bases if then.get(base.partition) == base.signature}

    def _standing(self, group: Sequence[str], before: ByPartition) -> Standing | None:
        """A projection that changed may give another row for the same evidence, so nothing stands after one."""
        bases = [
            self.bases[key] for key in group if key in before and _versions(before[key]) <= _versions(self.inputs[key])
        ]
        if not bases:
            return None
        moved = (_contents(before[base.partition]) ^ _contents(self.inputs[base.partition]) for base in bases)
        changed = {table for differing in moved for table, _ in differing}
        return Standing(f"({table_sql(self.lake.scan, self.derivation.table, bases)})", changed)

    def _touched(self, before: ByPartition) -> dict[str, frozenset[tuple[int | None, int]]]:
        """The slices to compute in each partition that need not be computed whole."""
        if not (partitions := list(before)):
            return {}
        then, now = inputs_of(before, partitions), inputs_of(self.inputs, partitions)
        found = slices.touched(self.lake, self.derivation, self.tables, then, now, partitions, self.shared)
        yearly = self.derivation.grain is Grain.YEAR
        return {key: frozenset((int(key) if yearly else None, one) for one in found[key]) for key in found}

    def _stored(self, con: Connection, partition: str, base: Files, rows: pa.Table, some: Slices | None) -> Files:
        """Appends the new rows and retires the vanished ones."""
        lake, key, slicing = self.lake, self.key, self.derivation.slicing
        files, retired = ([file for file in base if file.role == role] for role in ("rows", "retired"))
        gone = rows[key][:0]
        if files:
            if some and slicing:
                mine = some.of(
                    lake.scan(files), slicing.result, partition if self.derivation.grain is Grain.YEAR else None
                )
                keys = con.sql(f"SELECT {key} FROM {mine}").to_arrow_table()[key]
            else:
                keys = parquet.read(lake, files, [key])[key]
            gone = _without(keys, rows[key])
            if retired:
                listed = parquet.read(lake, retired, ["chave"])["chave"]
                files = _revived(lake, files, key, listed.filter(pc.is_in(listed, rows[key])))
                gone = pa.chunked_array([*gone.chunks, *(_without(listed, keys).chunks if some else ())], gone.type)
            if key == ROW_HASH and not some and len(gone) > len(keys) // 2:
                files, gone = [], gone[:0]
            else:
                rows = rows.filter(pc.invert(pc.is_in(rows[key], keys)))
        for start in range(0, rows.num_rows, step := 5 * parquet.FULL_FILE_ROWS):
            files.append(parquet.write(lake, rows.slice(start, step)))
        files = parquet.compact(lake, files, lambda merged: pc.is_in(merged[key], gone))
        undated = pa.nulls(len(gone), pa.timestamp("us"))
        return (*files, *parquet.retire(lake, retired, pa.table({"chave": gone, "ausente_desde": undated})))


def _revived(lake: Lake, files: Sequence[File], key: str, back: pa.ChunkedArray) -> list[File]:
    """A file is no longer past once one of its rows comes back."""
    return [
        msgspec.structs.replace(file, past=False)
        if file.past and len(back) and pc.any(pc.is_in(parquet.read(lake, [file], [key])[key], back)).as_py()
        else file
        for file in files
    ]


def _versions(inputs: Sequence[Publication]) -> set[tuple[str, str, str]]:
    return {(p.dataset, p.partition, p.version) for p in inputs}


def _contents(inputs: Sequence[Publication]) -> set[tuple[str, str]]:
    return {(p.table, p.input_digest) for p in inputs}


def _is_worn(base: Publication) -> bool:
    """Whether most of its rows are retired, and can be left behind. A comparison's row is kept for good."""
    return base.key == ROW_HASH and sum(file.rows for file in base.of("retired")) > base.rows // 2


def _without(values: pa.ChunkedArray, others: pa.ChunkedArray) -> pa.ChunkedArray:
    return values.filter(pc.invert(pc.is_in(values, others)))
