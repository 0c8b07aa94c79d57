"""A DBC file: a DBF header, the CRC-32 of the whole DBF, and the records under PKWare's "implode"."""

import io
import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO, NamedTuple

from atlas_assets.errors import AtlasError, BadFile

# The decoder is six times slower from file to file, so that is kept for what would not fit in memory.
IN_MEMORY_BYTES = 96 << 20
_MAX_EXPANSION = 200  # the format's own best is about 170
_CHUNK_BYTES = 1 << 20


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


def has_decoder() -> bool:
    return find_spec("datasus_dbc") is not None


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


@contextmanager
def _decompressed(data: bytes, header: Header, scratch: Path | None) -> Iterator[IO[bytes]]:
    if not has_decoder():
        raise AtlasError("reading DBC files needs the package datasus-dbc, which has no wheel for Python 3.13 or later")
    import datasus_dbc

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        packed, unpacked = Path(folder, "file.dbc"), Path(folder, "file.dbf")
        try:
            if max(header.dbf_bytes, 2 * len(data)) <= IN_MEMORY_BYTES:
                stream: IO[bytes] = io.BytesIO(datasus_dbc.decompress_bytes(data))
            else:
                packed.write_bytes(data)
                datasus_dbc.decompress(str(packed), str(unpacked))
                stream = unpacked.open("rb")
        except ValueError as error:
            raise BadFile(f"the file is truncated or damaged ({error})") from error
        with stream:
            yield stream


@contextmanager
def opened(data: bytes, scratch: Path | None = None) -> Iterator[tuple[Header, IO[bytes]]]:
    """The header, and a stream at the first record. The decoder accepts damaged data, so the CRC is checked here."""
    header = header_of(data)
    with _decompressed(data, header, scratch) as stream:
        crc = 0
        while chunk := stream.read(_CHUNK_BYTES):
            crc = zlib.crc32(chunk, crc)
        if crc != struct.unpack_from("<I", data, header.length)[0]:
            raise BadFile("the file is damaged: its content does not have the CRC-32 stored in it")
        if not header.dbf_bytes <= stream.tell() < header.dbf_bytes + header.row_length + 1:
            raise BadFile(f"the file does not hold the {header.rows:,} records that it declares")
        stream.seek(header.length)
        yield header, stream
