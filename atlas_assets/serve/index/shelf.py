"""A query's rows on local disk, in compressed blocks that are found by key in microseconds.

A shelf is named by the hash of its SQL. That SQL names its input files by their hashes, so a shelf never goes
stale, and a release whose files are unchanged finds its shelves already built.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import msgspec
import numpy as np
import pyarrow as pa
import zstandard

from atlas_assets.lake.lake import Connection
from atlas_assets.lake.publications import digest_of
from atlas_assets.serve.index.folder import Folder

Row = dict[str, Any]
decode = msgspec.json.Decoder(float_hook=Decimal).decode
_BLOCKS_A_BATCH, _MAX_PARTS = 256, 64
_HALF = np.uint64(32)


@dataclass(frozen=True)
class Spec:
    """`keys` are the text expressions over `sql` that rows are asked for by. Up to `block` rows are kept together.

    A block holds JSON lines, which are quickest to read one at a time, or with `arrow` a batch for SQL to read.
    """

    sql: str
    keys: tuple[str, ...]
    block: int = 16
    arrow: bool = False
    divisible: bool = False  # `sql` is limited by `in_part`

    @property
    def name(self) -> str:
        return f"{digest_of(self)}.arrow"


def _checksum(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace"))


def _lines(rows: pa.Table) -> bytes:
    return b"\n".join(rows[0].to_pylist())


def _batch(rows: pa.Table) -> pa.Buffer:
    return rows.to_batches()[0].serialize()


def in_part(key: str) -> str:
    """A condition by which a query that runs out of memory can be run for some keys at a time."""
    return f"hash({key}) % coalesce(getvariable('partes'), 1) = coalesce(getvariable('parte'), 0)"


def _write_parts(spec: Spec, con: Connection, path: str, parts: int) -> None:
    """One Arrow row is a block: its rows compressed, and a checksum of each of their keys."""
    keys = ", ".join(f"encode(coalesce({key}, '')) AS chave_{place}" for place, key in enumerate(spec.keys))
    columns, pack = ("*", _batch) if spec.arrow else ("encode(to_json(linha)::VARCHAR)", _lines)

    def read(part: int) -> pa.RecordBatchReader:
        con.execute(f"SET VARIABLE partes = {parts}; SET VARIABLE parte = {part}")
        return con.sql(f"SELECT {keys}, {columns} FROM ({spec.sql}) linha").to_arrow_reader(
            spec.block * _BLOCKS_A_BATCH
        )

    first, count = read(0), len(spec.keys)
    inner = {"rows": pa.schema(list(first.schema)[count:]).serialize().to_pybytes()}
    schema = pa.schema({"block": pa.large_binary(), **dict.fromkeys(spec.keys, pa.list_(pa.uint32()))}, inner)
    compress = zstandard.ZstdCompressor(level=1).compress
    with pa.ipc.new_file(path, schema) as file:
        for batch in chain(first, chain.from_iterable(map(read, range(1, parts)))):
            rows, starts = pa.table(batch.select(range(count, batch.num_columns))), range(0, len(batch), spec.block)
            checksums = (pa.array(list(map(zlib.crc32, key.to_pylist())), pa.uint32()) for key in batch.columns[:count])
            lists = [pa.ListArray.from_arrays([*starts, len(batch)], one) for one in checksums]
            blocks = [compress(pack(rows.slice(start, spec.block))) for start in starts]
            file.write(pa.record_batch([blocks, *lists], schema=schema))


def _write(spec: Spec, con: Connection, path: str, parts: int = 1) -> None:
    """DuckDB cannot spill the lists that it aggregates."""
    try:
        _write_parts(spec, con, path, parts)
    except (duckdb.OutOfMemoryException, OSError) as error:  # the second, when Arrow passes it on
        if "Out of Memory" not in str(error) or not spec.divisible or parts >= _MAX_PARTS:
            raise
        _write(spec, con, path, 4 * parts)


class Shelf:
    """The file is mapped and then closed, so it costs no descriptor and outlives its own deletion."""

    def __init__(self, path: Path) -> None:
        with pa.memory_map(str(path)) as file:
            self._table = pa.ipc.open_file(file.read_buffer()).read_all()
        self._blocks = self._table["block"]
        lengths = (np.from_dlpack(chunk.value_lengths()) for chunk in self._table[1].chunks)
        self._starts = np.concatenate([[0], *lengths]).cumsum()
        self.schema = pa.ipc.read_schema(pa.py_buffer(self._table.schema.metadata[b"rows"]))

    @classmethod
    def of(cls, folder: Folder, spec: Spec) -> "Shelf":
        return cls(folder.file(spec.name, partial(_write, spec)))

    def checksums(self, key: str) -> np.ndarray:
        parts = [np.frombuffer(c.values.buffers()[1], np.uint32, len(c.values)) for c in self._table[key].chunks]
        return np.concatenate([np.empty(0, np.uint32), *parts])

    def blocks_of(self, numbers: np.ndarray | int) -> Any:
        return self._starts.searchsorted(numbers, "right") - 1

    def _opened(self, block: int) -> bytes:
        return zstandard.decompress(self._blocks[block].as_py())

    def row(self, number: int) -> Row:
        line = number - int(self._starts[block := int(self.blocks_of(number))])
        row: Row = decode(self._opened(block).split(b"\n", line + 1)[line])
        return row

    def batches(self, numbers: np.ndarray) -> Iterator[pa.RecordBatch]:
        """Each block's stretch from the first to the last of these rows, which are in order."""
        lines = numbers - self._starts[blocks := self.blocks_of(numbers)]
        ends = np.flatnonzero(np.diff(blocks, append=-1))
        for first, last in zip([0, *ends + 1], ends, strict=False):
            batch = pa.ipc.read_record_batch(self._opened(blocks[first]), self.schema)
            yield batch.slice(lines[first], lines[last] - lines[first] + 1)


class Lookup:
    """Finds rows by one key in any number of shelves, with one binary search. Earlier shelves come first."""

    def __init__(self, shelves: Sequence[Shelf], key: str) -> None:
        self._shelves, self._key = shelves, key
        parts = [shelf.checksums(key) for shelf in shelves]
        self._starts = np.cumsum([0, *map(len, parts)])
        # A checksum in the high half and the row's place in the low half, so one sort orders both.
        self._entries = np.concatenate([np.empty(0, np.uint32), *parts]).astype(np.uint64) << _HALF
        self._entries |= np.arange(len(self._entries), dtype=np.uint64)
        self._entries.sort()

    def _places(self, value: str) -> np.ndarray:
        """Of the rows with this key, and of any other with its checksum."""
        lowest = _checksum(value) << 32
        first, end = self._entries.searchsorted(np.array([lowest, lowest | 0xFFFFFFFF], np.uint64))
        return self._entries[first:end].astype(np.uint32)

    def all(self, value: str) -> Iterator[Row]:
        for place in self._places(value).tolist():
            shelf = int(self._starts.searchsorted(place, "right")) - 1
            row = self._shelves[shelf].row(place - int(self._starts[shelf]))
            if row[self._key] == value:
                yield row

    def first(self, value: str) -> Row | None:
        return next(self.all(value), None)

    def numbers(self, values: Sequence[str]) -> dict[Shelf, np.ndarray]:
        """Where in each shelf the rows with these keys may be."""
        places = np.unique(np.concatenate([np.empty(0, np.uint32), *map(self._places, values)]))
        parts = np.split(places, places.searchsorted(self._starts[1:-1]))
        return {
            s: part - start for s, part, start in zip(self._shelves, parts, self._starts, strict=False) if len(part)
        }
