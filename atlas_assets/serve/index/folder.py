"""The index's files on local disk, as one edition sees them."""

import os
import tempfile
import time
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

import duckdb

from atlas_assets.errors import AtlasError
from atlas_assets.lake.lake import Connection, Lake

_UNUSED_SECONDS = 600  # another server on the same home may be about to open a younger file
Write = Callable[[Connection, str], None]


class Folder:
    """Names start with the number of suppressions, since older files may hold what has been suppressed since."""

    def __init__(self, lake: Lake, suppressions: int) -> None:
        self._lake, self._root, self._prefix = lake, lake.settings.home / "index", f"{suppressions}-"
        self._used: set[Path] = set()

    @cached_property
    def _engine(self) -> Connection:
        weakref.finalize(self, (stack := ExitStack()).close)
        return stack.enter_context(self._lake.own_engine())

    def path(self, name: str) -> Path:
        self._used.add(path := self._root / f"{self._prefix}{name}")
        return path

    def has(self, name: str) -> bool:
        return (self._root / f"{self._prefix}{name}").exists()

    def size(self, name: str) -> int:
        return (self._root / f"{self._prefix}{name}").stat().st_size

    def file(self, name: str, write: Write) -> Path:
        """Unless the file is there, has `write` fill a temporary one, which then takes the name whole."""
        if not (path := self.path(name)).exists():
            self._root.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._root) as scratch, self._engine.cursor() as con:
                try:
                    write(con, draft := f"{scratch}/{path.name}")
                except duckdb.OutOfMemoryException as error:
                    raise AtlasError("Faltou memória para indexar esta release. Aumente ATLAS_MEMORY_MB.") from error
                except duckdb.Error as error:
                    raise AtlasError("Esta release não pôde ser lida. Rode `atlas verify`.") from error
                with open(draft, "rb") as file:
                    os.fsync(file.fileno())
                os.replace(draft, path)
        return path

    def sweep(self) -> None:
        """Removes the files that this edition has not asked for."""
        for path in self._root.glob("[0-9]*-*"):
            with suppress(FileNotFoundError):
                unused = path not in self._used and path.stat().st_mtime < time.time() - _UNUSED_SECONDS
                if unused or not path.name.startswith(self._prefix):
                    path.unlink()
