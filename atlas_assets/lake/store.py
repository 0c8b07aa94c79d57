"""Files named by their SHA-256 and written once, on local disk or behind an fsspec URL."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from atlas_assets.errors import AtlasError

# `restricted/` may hold personal data. Nothing in it is served, exported or open to `atlas sql`.
Area = Literal["tables", "manifests", "restricted/blobs", "restricted/tables", "restricted/cases"]
_SUFFIXES = {"tables": ".parquet", "manifests": ".json", "blobs": ".zst", "cases": ".bin"}


def sha256(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()


def write_durably(path: Path, data: bytes | memoryview, replace: bool = True) -> None:
    """The file appears whole or not at all, and survives a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".tmp") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        try:
            os.link(file.name, path)
        except FileExistsError:
            if replace:
                os.link(file.name, spare := f"{file.name}.new.tmp")
                os.replace(spare, path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@dataclass(frozen=True)
class Store:
    """With a remote `url`, `root` is a cache: files never change, so a copy never goes stale."""

    root: Path
    url: str = ""

    @cached_property
    def _remote(self) -> Any:
        import fsspec

        return fsspec.url_to_fs(self.url, use_listings_cache=False)[0]

    @staticmethod
    def name(area: Area, digest: str) -> str:
        return f"{area}/{digest[:2]}/{digest}{_SUFFIXES[area.rpartition('/')[2]]}"

    def _remote_path(self, name: str) -> str:
        return f"{self.url.rstrip('/')}/{name}"

    def exists(self, area: Area, digest: str) -> bool:
        name = self.name(area, digest)
        return bool(self._remote.exists(self._remote_path(name))) if self.url else (self.root / name).exists()

    def put(self, area: Area, digest: str, data: bytes | memoryview) -> None:
        name = self.name(area, digest)
        if self.url:
            self._remote.makedirs(self._remote_path(name).rpartition("/")[0], exist_ok=True)
            self._remote.pipe_file(self._remote_path(name), bytes(data))
        if not self.url or area.endswith(("tables", "manifests")):
            write_durably(self.root / name, data)

    def get(self, area: Area, digest: str) -> bytes:
        """The stored bytes, never the cache's."""
        name = self.name(area, digest)
        try:
            return self._remote.cat_file(self._remote_path(name)) if self.url else (self.root / name).read_bytes()
        except FileNotFoundError:
            raise AtlasError(f"stored file {name} is missing") from None

    def path(self, area: Area, digest: str) -> str:
        """A local path for DuckDB and Arrow to read."""
        path = f"{self.root}/{self.name(area, digest)}"
        if self.url and not os.path.exists(path):
            write_durably(Path(path), self.get(area, digest))
        return path

    def get_or_create(self, name: str, data: bytes) -> bytes:
        """What the first writer stored under a fixed name."""
        if not self.url:
            if not (self.root / name).exists():
                write_durably(self.root / name, data, replace=False)
            return (self.root / name).read_bytes()
        if not self._remote.exists(self._remote_path(name)):
            with suppress(FileExistsError):
                self._remote.makedirs(self._remote_path(name).rpartition("/")[0], exist_ok=True)
                self._remote.pipe_file(self._remote_path(name), data, mode="create")
        return bytes(self._remote.cat_file(self._remote_path(name)))

    def listing(self, area: Area) -> Iterator[str]:
        """The hashes of an area's files."""
        names = self._remote.find(self._remote_path(area)) if self.url else (self.root / area).glob("*/*")
        return (Path(name).stem for name in names if not str(name).endswith(".tmp"))

    def stat(self, area: Area, digest: str) -> tuple[int, float]:
        """A file's size, and when it was last written."""
        name = self.name(area, digest)
        if self.url:
            path = self._remote_path(name)
            return self._remote.size(path), self._remote.modified(path).timestamp()
        found = (self.root / name).stat()
        return found.st_size, found.st_mtime

    def remove(self, area: Area, digest: str) -> None:
        name = self.name(area, digest)
        if self.url:
            with suppress(FileNotFoundError):
                self._remote.rm_file(self._remote_path(name))
        (self.root / name).unlink(missing_ok=True)

    def put_blob(self, data: bytes) -> str:
        """Keeps raw bytes, compressed, under the hash of what was served."""
        import zstandard

        digest = sha256(data)
        if not self.exists("restricted/blobs", digest):
            self.put("restricted/blobs", digest, zstandard.ZstdCompressor(level=1).compress(data))
        return digest

    def get_blob(self, digest: str) -> bytes:
        import zstandard

        try:
            return zstandard.decompress(self.get("restricted/blobs", digest))
        except zstandard.ZstdError as error:
            raise AtlasError(f"snapshot {digest} is damaged ({error})") from error
