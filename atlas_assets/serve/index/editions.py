"""Keeps the latest release ready to serve, and a few pinned ones."""

import asyncio
import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import lru_cache

from atlas_assets.errors import AtlasError, NotFound
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.releases import NO_RELEASE
from atlas_assets.serve.index.edition import Edition, index_folder
from atlas_assets.serve.index.live import Live, Position

_RECHECK_SECONDS = 0.02
_PATIENCE_SECONDS = 2  # a small release is served from its first request; a large one takes over once indexed
_RETRY_SECONDS = 30
_UNUSED_SECONDS = 600  # another server on the same home may be about to open a younger file
_log = logging.getLogger(__name__)


class NoRelease(NotFound):
    def __init__(self) -> None:
        super().__init__(NO_RELEASE)


class Editions:
    def __init__(self, lake: Lake) -> None:
        self.lake, self.live = lake, Live(lake)
        self.served: Edition | None = None
        self._builder = ThreadPoolExecutor(1, "atlas-index")
        self._next: Future[Edition] | None = None
        self._wanted = Position(0, 0)
        self._checked = self._started = 0.0
        self._lock, self._pinning = threading.Lock(), threading.Lock()
        self._pinned = lru_cache(maxsize=4)(lambda position: Edition(lake, position, self.live))

    def look(self) -> int:
        """The latest release's number, or 0. Its index starts building if it is new."""
        position = self.live.refresh()
        with self._lock:
            failed = self._next and self._next.done() and self._next.exception()
            retry = failed and (self._age() > _RETRY_SECONDS or not self._usable(None))
            if position.release and (position > self._wanted or retry):
                if self._next:
                    self._next.cancel()
                self._wanted, self._started = position, time.monotonic()
                self._next = self._builder.submit(self._switch_to, position)
        return position.release

    def _age(self) -> float:
        return time.monotonic() - self._started

    def _switch_to(self, position: Position) -> Edition:
        try:
            edition = Edition(self.lake, position, self.live)
        except Exception as error:
            _log.error("release %s cannot be served: %s", position.release, error)
            raise AtlasError(f"A release {position.release} não pôde ser lida. Rode `atlas verify`.") from error
        self.served = edition
        for path in index_folder(self.lake).glob("*.*"):
            with suppress(FileNotFoundError):
                unused = path not in edition.files and path.stat().st_mtime < time.time() - _UNUSED_SECONDS
                if unused or not path.name.startswith(edition.prefix):
                    path.unlink()
        return edition

    def _usable(self, number: int | None) -> Edition | None:
        """An edition from before a suppression is never served."""
        served = self.served
        if served and served.position.suppressions == self._wanted.suppressions:
            return served if number in (None, served.release.number) else None
        return None

    def get(self, number: int | None = None) -> Edition:
        """A pinned release, or the latest that is ready."""
        newest = self.look()
        if not (building := self._next):
            raise NoRelease
        if number not in (None, newest):
            with self._pinning:
                return self._usable(number) or self._pinned(self._wanted._replace(release=number or 0))
        wait([building], max(0, _PATIENCE_SECONDS - self._age()))
        if served := self._usable(number):
            self._checked = time.monotonic()
            return served
        wait([building])
        return self.get(number) if building.cancelled() else building.result()

    async def ready(self, number: int | None = None) -> Edition:
        """As `get`, leaving the event loop only when the catalog is due another look."""
        served, now = self._usable(number), time.monotonic()
        if served and now - self._checked < _RECHECK_SECONDS:
            return served
        if served and served.position == self._wanted and now - self._checked < 2 * _RECHECK_SECONDS:
            self._checked = now  # under load, one request looks for all
        return await asyncio.to_thread(self.get, number)

    def close(self) -> None:
        self._builder.shutdown(cancel_futures=True)
