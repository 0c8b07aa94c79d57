"""A file or reply, and the documents inside it when it is an archive."""

import io
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec

from atlas_assets.errors import OUT_OF_MEMORY, BadFile
from atlas_assets.files import archive
from atlas_assets.files.archive import MAX_NESTING, Allowance, Member, Opener
from atlas_assets.files.text import decode

MAX_BYTES = 4 << 30  # the largest real files are TCE-SP's yearly ZIPs, of 2 GiB
MAX_TYPED_BYTES = 64 << 20  # for what people write themselves: lists, sheets, pairs and parameters
MAX_TYPED_LINES = 1 << 21  # twice a spreadsheet's rows, since one may export them all, empty or not
_JSON = msgspec.json.Decoder(float_hook=Decimal)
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


def _within(size: int, limit: int) -> None:
    if size > limit:
        raise BadFile(f"the file is larger than {f'{limit >> 30} GiB' if limit >> 30 else f'{limit >> 20} MiB'}")


def read_file(path: Path | str, limit: int = MAX_BYTES) -> bytes:
    """A file or a pipe; `-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else open(path, "rb") as stream:
            if os.path.isfile(path):
                _within(os.path.getsize(path), limit)
                return stream.read()
            piped = io.BytesIO()
            for chunk in iter(partial(stream.read, 1 << 20), b""):
                _within(piped.tell() + piped.write(chunk), limit)
            return piped.getvalue()
    except MemoryError:
        raise BadFile(f"{path}: {OUT_OF_MEMORY}") from None
    except (BadFile, OSError) as error:
        raise BadFile(f"{path}: {getattr(error, 'strerror', error)}") from error


@dataclass(frozen=True)
class Document:
    """`context` is what the collector knew and the bytes do not say; it is empty for an imported file."""

    name: str
    open: Opener
    size: int
    context: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, data: bytes, context: Mapping[str, Any] | None = None) -> "Document":
        return cls(name, lambda: io.BytesIO(data), len(data), context or {})

    @classmethod
    def typed(cls, path: Path | str) -> "Document":
        """A file that a person wrote."""
        return cls.of(str(path), read_file(path, MAX_TYPED_BYTES))

    def read(self) -> bytes:
        _within(self.size, MAX_BYTES)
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

    @cached_property
    def is_workbook(self) -> bool:
        if self.head.startswith(b"PK\x03\x04"):
            return _holds_workbook(archive.zip_members(self.read(), Allowance.of(self.size)))
        return self.head.startswith(b"\xd0\xcf\x11\xe0")

    def json(self, lines: bool = False) -> Any:
        """The parsed document, with every fraction as a Decimal. With `lines`, JSON Lines gives an array."""
        if not self.is_json:
            raise BadFile("it is an HTML page, not data" if self.is_html else "it is not JSON")
        marked = self.head.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
        try:
            return _decoded(decode(self.read()).encode() if marked else self.read(), lines)
        except MemoryError:
            raise BadFile(OUT_OF_MEMORY) from None
        except RecursionError:
            raise BadFile("the JSON is nested too deeply") from None
        except UnicodeDecodeError:
            raise BadFile("the JSON is not in UTF-8") from None
        except msgspec.DecodeError as error:
            raise BadFile(f"the JSON is truncated or malformed ({error})") from error

    def members(self) -> list["Document"]:
        """The documents inside a ZIP, gzip or tar file, however these are combined; else itself."""
        found = [member for member in self._unpack(Allowance.of(self.size), 0) if member.first_character]
        if not found:
            raise BadFile("the file is empty")
        return found

    def single(self) -> "Document":
        """A file that a person wrote, taken out of its archive if it came in one."""
        [member, *others] = self.members()
        if others:
            raise BadFile(f"it is not a table, but an archive of several files, such as {others[0].name[:60]}")
        _within(member.size, MAX_TYPED_BYTES)
        if not member.is_workbook and max(map(member.read().count, (b"\n", b"\r"))) > MAX_TYPED_LINES:
            raise BadFile(f"the file has over {MAX_TYPED_LINES:,} lines")
        return member

    def _unpack(self, allowance: Allowance, depth: int) -> Iterator["Document"]:
        if (inner := self._inner(allowance)) is None:
            yield self
            return
        if depth == MAX_NESTING:
            raise BadFile(f"it has over {MAX_NESTING} levels of archives")
        for path, opener, size in inner:
            if not is_clutter(path):
                member = replace(self, name=path.rpartition("/")[2], open=opener, size=size)
                yield from member._unpack(allowance, depth + 1)

    def _inner(self, allowance: Allowance) -> list[Member] | None:
        if self.head.startswith(b"\x1f\x8b"):
            return archive.gzip_members(self.name, self.open, allowance)
        if self.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            found = archive.zip_members(self.read(), allowance)
            return None if _holds_workbook(found) else found
        return archive.tar_members(self.read(), allowance) if self.head[257:262] == b"ustar" else None


def _holds_workbook(members: list[Member]) -> bool:
    return any(member.path in ("xl/workbook.xml", "xl/workbook.bin", "content.xml") for member in members)
