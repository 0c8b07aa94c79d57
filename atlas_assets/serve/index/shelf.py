"""A query's rows on local disk, ready to be fetched by key in microseconds.

A shelf is named by the hash of its SQL. That SQL names its input files by their hashes, so a shelf never goes
stale, and a release whose files are unchanged finds its shelves already built.
"""

import os
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import zstandard

from atlas_assets.lake.lake import Connection
from atlas_assets.lake.store import sha256

Row = dict[str, Any]
decode = msgspec.json.Decoder(float_hook=Decimal).decode
_BLOCKS_A_BATCH = 256


@dataclass(frozen=True)
class Spec:
    """`keys` are the text columns of `sql` that rows are asked for by. `block` rows are compressed together."""

    sql: str
    keys: tuple[str, ...]
    block: int = 16

    @property
    def name(self) -> str:
        return f"{sha256(repr(self).encode())}.arrow"


def publish_file(path: Path, write: Callable[[str], None]) -> None:
    """Has `write` fill a temporary file, which then takes the name whole."""
    path.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        write(draft := f"{folder}/{path.name}")
        with open(draft, "rb") as file:
            os.fsync(file.fileno())
        os.replace(draft, path)


def write(con: Connection, spec: Spec, path: str) -> None:
    """One Arrow row is a block: its JSON lines compressed, and a checksum of each of their keys."""
    schema = pa.schema({"block": pa.large_binary(), **dict.fromkeys(spec.keys, pa.list_(pa.uint32()))})
    keys = ", ".join(f"encode({key})" for key in spec.keys)
    cursor = con.execute(f"SELECT encode(to_json(linha)::VARCHAR), {keys} FROM ({spec.sql}) linha")
    compress = zstandard.ZstdCompressor(level=1).compress
    with pa.ipc.new_file(path, schema) as file:
        while rows := cursor.fetchmany(spec.block * _BLOCKS_A_BATCH):
            lines, *columns = zip(*rows, strict=True)
            cuts = [slice(start, start + spec.block) for start in range(0, len(rows), spec.block)]
            checksums = [[list(map(zlib.crc32, column[cut])) for cut in cuts] for column in columns]
            file.write(pa.record_batch([[compress(b"\n".join(lines[cut])) for cut in cuts], *checksums], schema=schema))


class Shelf:
    """The file is mapped and then closed, so it costs no descriptor and outlives its own deletion."""

    def __init__(self, spec: Spec, path: Path) -> None:
        self._block = spec.block
        with pa.memory_map(str(path)) as file:
            self._table = pa.ipc.open_file(file.read_buffer()).read_all()
        self._blocks = self._table["block"]

    def checksums(self, key: str) -> np.ndarray:
        parts = [np.frombuffer(c.values.buffers()[1], np.uint32, len(c.values)) for c in self._table[key].chunks]
        return np.concatenate([np.empty(0, np.uint32), *parts])

    def row(self, number: int) -> Row:
        block, line = divmod(number, self._block)
        row: Row = decode(zstandard.decompress(self._blocks[block].as_py()).split(b"\n", line + 1)[line])
        return row


class Lookup:
    """Finds rows by one key in any number of shelves, with one binary search."""

    def __init__(self, shelves: Sequence[Shelf], key: str) -> None:
        self._shelves, self._key = shelves, key
        parts = [shelf.checksums(key) for shelf in shelves]
        self._starts = np.cumsum([0, *map(len, parts)])
        # A checksum in the high half and the row's place in the low half, so one sort orders both.
        self._entries = np.concatenate([np.empty(0, np.uint32), *parts]).astype(np.uint64) << np.uint64(32)
        self._entries |= np.arange(len(self._entries), dtype=np.uint64)
        self._entries.sort()

    def all(self, value: str) -> Iterator[Row]:
        lowest = zlib.crc32(value.encode(errors="replace")) << 32
        at = int(self._entries.searchsorted(np.uint64(lowest)))
        while at < len(self._entries) and (place := int(self._entries[at]) - lowest) < 1 << 32:
            shelf = int(self._starts.searchsorted(place, "right")) - 1
            row = self._shelves[shelf].row(place - int(self._starts[shelf]))
            if row[self._key] == value:
                yield row
            at += 1

    def first(self, value: str) -> Row | None:
        return next(self.all(value), None)
