"""The few rows of a large table that one ente or one company has, for SQL to read in place of the table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from atlas_assets.lake import parquet
from atlas_assets.lake.lake import Connection
from atlas_assets.lake.publications import File
from atlas_assets.metadata.model import Table
from atlas_assets.publish.reader import Reader
from atlas_assets.serve.index.contents import SLICED, declared
from atlas_assets.serve.index.folder import Folder
from atlas_assets.serve.index.shelf import Lookup, Shelf, Spec
from atlas_assets.threads import in_threads

_BLOCK = 64
# A slice that is spread over more of a table than this is no quicker than a scan, or needs too much memory.
_MAX_BLOCKS, _MAX_SHARE, _FEW_BLOCKS = 4000, 0.3, 300


class Slice(NamedTuple):
    """The rows of `table` whose `key` is among `values`, for a query that needs no others.

    The query still states that condition, since other rows may come with them.
    """

    table: str
    key: str
    values: Sequence[str]


def slice_for(table: str, equal: Mapping[str, Any]) -> list[Slice]:
    """For a query that wants these columns equal to these values: one slice, if any of them is a key."""
    return [Slice(table, key, [equal[key]]) for key in SLICED.get(table, ()) if equal.get(key)][-1:]


class Slicer:
    """One table's files, each in order of its first key."""

    def __init__(self, reader: Reader, folder: Folder, table: Table) -> None:
        self._reader, self._name, keys = reader, table.name, SLICED[table.name]
        stored, lake = reader.publications(table.name), reader.lake
        files = list({file.sha256: file for p in stored for file in p.of("rows")}.values())

        def shelf(file: File) -> Shelf:
            return Shelf.of(
                folder, Spec(f"{declared(table, lake.scan([file]))} ORDER BY {keys[0]}", keys, _BLOCK, True)
            )

        shelves = in_threads(shelf, files, f"indexing {table.name}")
        self._shelves = {file.sha256: one for file, one in zip(files, shelves, strict=True)}
        self._lookups = {key: Lookup(shelves, key) for key in keys}
        blocks = sum(file.rows for file in files) / _BLOCK
        self._most = min(_MAX_BLOCKS, max(_FEW_BLOCKS, _MAX_SHARE * blocks))
        self._retired = {file.sha256: parquet.read(lake, [file]) for p in stored for file in p.of("retired")}

    def holds(self, wanted: Slice) -> bool:
        return bool(self._lookups[wanted.key].numbers(wanted.values))

    def view(self, con: Connection, slices: Iterable[Slice]) -> str | None:
        """The table's SQL over the slices' rows, which it registers with `con`. None when there are too many."""
        found: dict[Shelf, np.ndarray] = {}
        for wanted in slices:
            for shelf, numbers in self._lookups[wanted.key].numbers(wanted.values).items():
                found[shelf] = np.union1d(found[shelf], numbers) if shelf in found else numbers
        if sum(len(np.unique(shelf.blocks_of(numbers))) for shelf, numbers in found.items()) > self._most:
            return None
        names: list[str] = []

        def scan(files: Iterable[File]) -> str:
            hashes = list(dict.fromkeys(file.sha256 for file in files))
            if hashes[0] in self._retired:
                parts = [self._retired[one] for one in hashes]
            else:
                shelves = [self._shelves[one] for one in hashes]
                parts = [pa.Table.from_batches(s.batches(found[s])) for s in shelves if s in found]
                parts = parts or [pa.Table.from_batches([], shelves[0].schema)]
            names.append(f"{self._name}_{len(names)}")
            con.register(names[-1], pa.concat_tables(parts, promote_options="permissive").combine_chunks())
            return names[-1]

        return self._reader.view(self._name, scan)
