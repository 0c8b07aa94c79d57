"""A DBC file: a DBF header, the CRC-32 of the whole DBF, and the records under PKWare's "implode"."""

import struct
import tempfile
import zlib
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from atlas_assets.errors import BadFile

# Fastest first. The first two have wheels only up to Python 3.11 and 3.12; the last is plain Python.
DECODERS = ("dclimplode", "datasus_dbc", "dbctodbf")
_MAX_EXPANSION = 200  # the format's own best is about 170
_CHUNK_BYTES = 1 << 17


class Field(NamedTuple):
    name: str
    type: str
    offset: int
    width: int
    decimals: int


class Header(NamedTuple):
    rows: int
    length: int
    row_length: int
    fields: tuple[Field, ...]

    @property
    def dbf_bytes(self) -> int:
        return self.length + self.rows * self.row_length


def decoder() -> str:
    return next(filter(find_spec, DECODERS))


def header_of(data: bytes) -> Header:
    """The descriptors are counted from the header's length, since CNES omits their terminator."""
    if len(data) < 32 or data[0] != 0x03:
        raise BadFile("it is not a DBC file")
    rows, length, row_length = struct.unpack_from("<IHH", data, 4)
    if len(data) < length + 6:
        raise BadFile("the file is truncated inside its header")
    fields, offset = [], 1  # a record starts with its deletion flag
    for start in range(32, length - 31, 32):
        name, kind, width, decimals = struct.unpack_from("<11sc4xBB", data, start)
        if name[0] in (0x0D, 0):
            break
        fields.append(
            Field(name.partition(b"\0")[0].decode("latin-1").strip(), kind.decode("latin-1"), offset, width, decimals)
        )
        offset += width
    if not fields or offset != row_length:
        raise BadFile("the header is damaged: its fields do not add up to its record length")
    if data[length + 4] > 1 or not 4 <= data[length + 5] <= 6:
        raise BadFile("its records are not compressed as a DBC's are: it is damaged, or a plain DBF")
    header = Header(rows, length, row_length, tuple(fields))
    if header.dbf_bytes > _MAX_EXPANSION * len(data):
        raise BadFile(f"the file is truncated or damaged: it is too small for the {rows:,} records that it declares")
    return header


def _streamed(data: bytes, header: Header) -> Iterator[bytes]:
    import dclimplode

    stream = dclimplode.decompressobj_blast()
    for start in range(header.length + 4, len(data), _CHUNK_BYTES):
        yield stream.decompress(data[start : start + _CHUNK_BYTES])
        if stream.eof:
            return
    raise ValueError("its compressed stream has no end")


def _through_files(data: bytes, header: Header, scratch: Path | None) -> Iterator[bytes]:
    import datasus_dbc

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        (packed := Path(folder, "file.dbc")).write_bytes(data)
        datasus_dbc.decompress(str(packed), str(unpacked := Path(folder, "file.dbf")))
        with unpacked.open("rb") as stream:
            stream.seek(header.length)
            yield from iter(partial(stream.read, _CHUNK_BYTES), b"")


def _in_memory(data: bytes, header: Header) -> Iterator[bytes]:
    from dbctodbf.blast_decompress import BlastDecompress

    records = BlastDecompress().decompress(data[header.length + 4 :])
    for start in range(0, len(records), _CHUNK_BYTES):
        yield records[start : start + _CHUNK_BYTES]


def batches(data: bytes, rows: int, scratch: Path | None = None) -> Iterator[bytearray]:
    """The records, `rows` at a time; one batch even for none. The last comes only once the CRC-32 is checked.

    Decoders accept damaged data, so nothing made from the batches may be used before the last.
    """
    header = header_of(data)
    chunks = _streamed(data, header), _through_files(data, header, scratch), _in_memory(data, header)
    size, left = rows * header.row_length, header.rows * header.row_length
    crc, waiting = zlib.crc32(data[: header.length]), bytearray()
    try:
        for chunk in chunks[DECODERS.index(decoder())]:
            crc = zlib.crc32(chunk, crc)
            waiting += chunk
            while left > size and len(waiting) >= size:
                batch, waiting, left = waiting, waiting[size:], left - size
                del batch[size:]
                yield batch
            if len(waiting) > left + header.row_length:
                raise ValueError(f"it holds more than the {header.rows:,} records that it declares")
    except (ValueError, RuntimeError, EOFError) as error:
        raise BadFile(f"the file is truncated or damaged ({error})") from error
    if crc != struct.unpack_from("<I", data, header.length)[0]:
        raise BadFile("the file is damaged: its content does not have the CRC-32 stored in it")
    if len(waiting) < left:
        raise BadFile(f"the file does not hold the {header.rows:,} records that it declares")
    del waiting[left:]
    yield waiting
