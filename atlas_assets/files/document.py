"""A file or reply, and the documents inside it when it is an archive."""

import gzip
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, partial
from typing import IO, Any

import msgspec

from atlas_assets.errors import BadFile
from atlas_assets.files.text import decode

# The largest real files are TCE-SP's yearly ZIPs (2 GiB, about 20 times that unpacked).
MAX_BYTES = 4 << 30
MAX_EXPANSION = 200
MAX_MEMBERS = 50_000
MAX_NESTING = 3
_ALWAYS_ALLOWED = 64 << 20
_JSON = msgspec.json.Decoder(float_hook=Decimal)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)
_CLUTTER = re.compile(r"(^|/)(\.[^./]|__MACOSX/|((read|leia)[-_ ]?me(\.\w+)?|thumbs\.db|desktop\.ini)$)", re.IGNORECASE)
# Any other escape is matched first, and kept.
_LONE_SURROGATE = re.compile(rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


def is_clutter(path: str) -> bool:
    """Whether a path inside an archive or a folder is hidden, or a note that lies beside the data."""
    return bool(_CLUTTER.search(path))


def _decoded(data: bytes, lines: bool) -> Any:
    try:
        return _JSON.decode(data)
    except msgspec.DecodeError as error:
        # Half an emoji, left where a text was cut, must not cost a whole page.
        if (mended := _LONE_SURROGATE.sub(lambda match: match[1] or rb"\ufffd", data)) != data:
            return _decoded(mended, lines)
        if lines and "trailing characters" in str(error):
            return _JSON.decode_lines(data)
        raise


class _Guarded(io.RawIOBase):
    """Reads an archive member, and names damage or endless expansion."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, limit: int) -> None:
        self._stream, self._left = stream, limit

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            chunk = self._stream.read(len(buffer))
        except _DAMAGE as error:
            raise BadFile(f"the archive is truncated or damaged ({error})") from error
        self._left -= len(chunk)
        if self._left < 0:
            raise BadFile(f"the archive expands to more than {MAX_EXPANSION} times its size")
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def readall(self) -> bytes:
        return b"".join(iter(partial(self.read, 1 << 20), b""))


@dataclass(frozen=True)
class Document:
    """`context` is what the collector knew and the bytes do not say; it is empty for an imported file."""

    name: str
    open: Callable[[], IO[bytes]]
    context: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, data: bytes, context: Mapping[str, Any] | None = None) -> "Document":
        return cls(name, lambda: io.BytesIO(data), context or {})

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(1024)

    @property
    def first_character(self) -> str:
        return self.head.translate(None, b"\xef\xbb\xbf\xfe\xff\x00 \t\r\n")[:1].decode("latin-1")

    @property
    def is_json(self) -> bool:
        return self.first_character in ("{", "[")

    @property
    def is_html(self) -> bool:
        start = self.head.lower()
        return self.first_character == "<" and any(
            tag in start for tag in (b"<html", b"<!doctype html", b"<head", b"<body", b"<script")
        )

    @property
    def is_workbook(self) -> bool:
        if self.head.startswith(b"PK\x03\x04"):
            return not {"xl/workbook.xml", "content.xml"}.isdisjoint(self._zip.namelist())
        return self.head.startswith(b"\xd0\xcf\x11\xe0")

    def json(self, lines: bool = False) -> Any:
        """The parsed document, with every fraction as a Decimal. With `lines`, JSON Lines gives an array."""
        if not self.is_json:
            raise BadFile("it is an HTML page, not data" if self.is_html else "it is not JSON")
        data = self.read()
        marked = data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
        try:
            return _decoded(decode(data).encode() if marked else data, lines)
        except RecursionError:
            raise BadFile("the JSON is nested too deeply") from None
        except UnicodeDecodeError:
            raise BadFile("the JSON is not in UTF-8") from None
        except msgspec.DecodeError as error:
            raise BadFile(f"the JSON is truncated or malformed ({error})") from error

    @cached_property
    def _zip(self) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(io.BytesIO(self.read()))
        except _DAMAGE as error:
            raise BadFile(f"the ZIP is truncated or damaged ({error})") from error

    def members(self) -> list["Document"]:
        """The documents inside a ZIP, gzip or tar file, however these are combined; else itself."""
        with self.open() as stream:
            limit = max(_ALWAYS_ALLOWED, MAX_EXPANSION * stream.seek(0, io.SEEK_END))
        found = [member for member in self._unpack(limit, 0) if member.first_character]
        if not found:
            raise BadFile("the file is empty")
        return found

    def _unpack(self, limit: int, depth: int) -> Iterator["Document"]:
        inner = self._inner(limit)
        if inner is None:
            yield self
            return
        if depth == MAX_NESTING or len(inner) > MAX_MEMBERS:
            raise BadFile(f"the archive has over {MAX_NESTING} levels or {MAX_MEMBERS:,} members")
        total = max(1, sum(size for _, _, size in inner))
        for name, opener, size in inner:
            base = name.rpartition("/")[2]
            if not is_clutter(name):
                share = limit * size // total
                member = replace(self, name=base, open=partial(_guarded, opener, share))
                yield from member._unpack(share, depth + 1)

    def _inner(self, limit: int) -> list[tuple[str, Callable[[], Any], int]] | None:
        """Each member's name, opener and weight in the archive's allowance."""
        if self.head.startswith(b"\x1f\x8b"):
            return [(self.name.removesuffix(".gz"), lambda: gzip.GzipFile(fileobj=self.open()), 1)]
        if self.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            entries = [entry for entry in self._zip.infolist() if not entry.is_dir()]
            if any(entry.flag_bits & 1 for entry in entries):
                raise BadFile("the ZIP is encrypted")
            if sum(entry.file_size for entry in entries) > limit:
                raise BadFile(f"the archive expands to more than {MAX_EXPANSION} times its size")
            if self.is_workbook:
                return None
            return [(e.filename, partial(self._zip.open, e), e.file_size) for e in entries]
        if self.head[257:262] == b"ustar":
            data = self.read()
            try:
                with tarfile.open(fileobj=io.BytesIO(data)) as tar:
                    files = [(f.name, f.offset_data, f.size) for f in tar.getmembers() if f.isfile()]
            except _DAMAGE as error:
                raise BadFile(f"the archive is truncated or damaged ({error})") from error
            return [(name, partial(_slice, data, start, size), size) for name, start, size in files]
        return None


def _slice(data: bytes, start: int, size: int) -> IO[bytes]:
    return io.BytesIO(data[start : start + size])


def _guarded(opener: Callable[[], Any], limit: int) -> IO[bytes]:
    try:
        return io.BufferedReader(_Guarded(opener(), limit), 1 << 16)
    except NotImplementedError as error:
        raise BadFile(f"the ZIP cannot be read ({error}): unpack it first") from error
    except _DAMAGE as error:
        raise BadFile(f"the archive is truncated or damaged ({error})") from error
