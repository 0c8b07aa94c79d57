"""What a ZIP, gzip or tar file holds. Sizes and counts are held to their limits before anything is kept in memory."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple

from atlas_assets.errors import BadFile

MAX_EXPANSION = 200  # real files reach about 20
MAX_MEMBERS = 50_000
MAX_NESTING = 3
_ALWAYS_ALLOWED = 64 << 20
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)
_ZIP_ENTRY = b"PK\x01\x02"
Opener = Callable[[], IO[bytes]]


class Member(NamedTuple):
    path: str
    open: Opener
    size: int


@dataclass
class Allowance:
    """What is left to one file, over all the archives inside it."""

    bytes: int
    members: int = MAX_MEMBERS

    @classmethod
    def of(cls, size: int) -> "Allowance":
        return cls(max(_ALWAYS_ALLOWED, MAX_EXPANSION * size))

    def spend(self, size: int = 0, members: int = 0) -> None:
        self.bytes, self.members = self.bytes - size, self.members - members
        if self.bytes < 0:
            raise BadFile(f"the archive expands to more than {MAX_EXPANSION} times its size")
        if self.members < 0:
            raise BadFile(f"the archive has over {MAX_MEMBERS:,} members")


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise BadFile(f"the ZIP cannot be read ({error}): unpack it first") from error
    except _DAMAGE as error:
        raise BadFile(f"the archive is truncated or damaged ({error})") from error


class _Stream(io.RawIOBase):
    def __init__(self, opener: Callable[[], Any]) -> None:
        with _naming_damage():
            self._stream = opener()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _naming_damage():
            return int(self._stream.readinto(buffer))

    def readall(self) -> bytes:
        """In steps, since zipfile unpacks all that it is asked for before it looks at the declared size."""
        whole = io.BytesIO()
        whole.writelines(iter(partial(self.read, 1 << 20), b""))
        return whole.getvalue()


def _opened(opener: Callable[[], Any]) -> IO[bytes]:
    return io.BufferedReader(_Stream(opener), 1 << 16)


def zip_members(data: bytes, allowance: Allowance) -> list[Member]:
    # Counted first, because zipfile makes an object of every entry as it opens the file.
    Allowance(0, allowance.members).spend(members=data.count(_ZIP_ENTRY))
    with _naming_damage():
        archive = zipfile.ZipFile(io.BytesIO(data))
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if any(entry.flag_bits & 1 for entry in entries):
        raise BadFile("the ZIP is encrypted")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise BadFile("the ZIP is not compressed with Deflate: unpack it first")  # zipfile cannot bound the others
    allowance.spend(sum(entry.file_size for entry in entries), len(entries))
    return [Member(e.filename, partial(_opened, partial(archive.open, e)), e.file_size) for e in entries]


def gzip_members(name: str, packed: Opener, allowance: Allowance) -> list[Member]:
    """A gzip file does not state its size, so it is unpacked once only to measure it."""
    opener, size = partial(_opened, lambda: gzip.GzipFile(fileobj=packed())), 0
    with opener() as stream:
        while length := len(stream.read(1 << 20)):
            allowance.spend(length)
            size += length
    return [Member(name.removesuffix(".gz"), opener, size)]


def tar_members(data: bytes, allowance: Allowance) -> list[Member]:
    def opened(entry: tarfile.TarInfo) -> IO[bytes]:
        return io.BytesIO(data[entry.offset_data : entry.offset_data + entry.size])

    found = []
    with _naming_damage(), tarfile.open(fileobj=io.BytesIO(data)) as tar:
        for entry in tar:
            allowance.spend(members=1)
            if entry.isfile():
                found.append(Member(entry.name, partial(opened, entry), entry.size))
    return found
