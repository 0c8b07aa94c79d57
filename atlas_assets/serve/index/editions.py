"""Keeps the latest release ready to serve, and a few pinned ones."""

import asyncio
import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import lru_cache

from atlas_assets.errors import NotFound
from atlas_assets.lake import releases
from atlas_assets.lake.lake import Lake
from atlas_assets.serve.index.edition import Edition, index_folder

_RECHECK_SECONDS = 0.02
_PATIENCE_SECONDS = 2  # a small release is served from its first request; a large one takes over once indexed
_RETRY_SECONDS = 30
_UNUSED_SECONDS = 600  # another server on the same home may be about to open a younger file
_log = logging.getLogger(__name__)


class Editions:
    def __init__(self, lake: Lake) -> None:
        self.lake = lake
        self.served: Edition | None = None
        self._builder = ThreadPoolExecutor(1, "atlas-index")
        self._next: Future[Edition] | None = None
        self._wanted: int | None = None
        self._checked = self._started = 0.0
        self._lock, self._pinning = threading.Lock(), threading.Lock()
        self._pinned = lru_cache(maxsize=4)(lambda number: Edition(lake, number))

    def look(self) -> int | None:
        """The latest release's number. Its index starts building if it is new."""
        newest = releases.latest_number(self.lake)
        with self._lock:
            failed = self._next and self._next.done() and self._next.exception()
            if newest and (newest > (self._wanted or 0) or (failed and self._age() > _RETRY_SECONDS)):
                if self._next:
                    self._next.cancel()
                self._wanted, self._started = newest, time.monotonic()
                self._next = self._builder.submit(self._switch_to, newest)
        return newest

    def _age(self) -> float:
        return time.monotonic() - self._started

    def _switch_to(self, number: int) -> Edition:
        try:
            edition = Edition(self.lake, number)
        except Exception as error:
            _log.error("release %s cannot be served: %s", number, error)
            raise
        self.served = edition
        self._pinned.cache_clear()  # a suppression changes what older releases read
        for path in index_folder(self.lake).glob("*.*"):
            with suppress(FileNotFoundError):
                if path not in edition.files and path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    path.unlink()
        return edition

    def get(self, number: int | None = None) -> Edition:
        """A pinned release, or the latest that is ready."""
        newest = self.look()
        if newest is None or self._next is None:
            raise NotFound(releases.NO_RELEASE)
        if number is not None and number != newest:
            if self.served and self.served.release.number == number:
                return self.served
            with self._pinning:
                return self._pinned(number)
        building = self._next
        if number is None and self.served:
            wait([building], max(0, _PATIENCE_SECONDS - self._age()))
            self._checked = time.monotonic()
            return self.served
        wait([building])
        return self.get(number) if building.cancelled() else building.result()

    async def ready(self, number: int | None = None) -> Edition:
        """As `get`, leaving the event loop only when the catalog is due another look."""
        served, now = self.served, time.monotonic()
        if served and number in (None, served.release.number) and now - self._checked < _RECHECK_SECONDS:
            return served
        if served and served.release.number == self._wanted:
            self._checked = now  # one request looks for all
        return await asyncio.to_thread(self.get, number)

    def close(self) -> None:
        self._builder.shutdown(cancel_futures=True)
