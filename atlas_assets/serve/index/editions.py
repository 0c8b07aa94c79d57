"""Keeps the latest release ready to serve, and a few pinned ones."""

import asyncio
import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache, partial

from atlas_assets.errors import NotFound
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.releases import NO_RELEASE
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.live import Live, Position

_RECHECK_SECONDS = 0.02
_PATIENCE_SECONDS = 2  # a small change is served from its first request; a large one takes over once indexed
_RETRY_SECONDS = 30
_log = logging.getLogger(__name__)


class NoRelease(NotFound):
    def __init__(self) -> None:
        super().__init__(NO_RELEASE)


class Editions:
    def __init__(self, lake: Lake) -> None:
        self.lake, self.live = lake, Live(lake)
        self.served: Edition | None = None
        self._builder = ThreadPoolExecutor(1, "atlas-index")
        self._next: Future[None] | None = None
        self._wanted = Position(0, 0)
        self._checked = self._started = 0.0
        self._lock, self._opening = threading.Lock(), threading.Lock()
        opened = partial(Edition, lake, live=self.live)
        self._latest, self._pinned = lru_cache(maxsize=1)(opened), lru_cache(maxsize=4)(opened)

    def _edition(self, position: Position) -> Edition:
        with self._opening:
            return (self._latest if position == self._wanted else self._pinned)(position)

    def look(self) -> int:
        """The latest release's number, or 0. Its index starts building if it is new."""
        position = self.live.refresh()
        with self._lock:
            retry = self._next and self._next.done() and self._next.exception() and self._age() > _RETRY_SECONDS
            if position.release and (position > self._wanted or retry):
                if self._next:
                    self._next.cancel()
                if position.suppressions > self._wanted.suppressions:
                    self._pinned.cache_clear()
                self._wanted, self._started = position, time.monotonic()
                self._next = self._builder.submit(self._switch_to, position)
                self._builder.submit(self._finish, position)
        return position.release

    def _age(self) -> float:
        return time.monotonic() - self._started

    def _switch_to(self, position: Position) -> None:
        try:
            (edition := self._edition(position)).index()
        except Exception as error:
            _log.error("release %s cannot be served: %s", position.release, error.__cause__ or error)
            raise
        self.served = edition

    def _finish(self, position: Position) -> None:
        """What fails here is tried again, and reported, by the request that needs it."""
        if (served := self.served) and served.position == position == self._wanted:
            try:
                served.prepare_pages()
            finally:
                served.folder.sweep()

    def _usable(self, number: int | None) -> Edition | None:
        """An edition from before a suppression is never served."""
        served = self.served
        if served and served.position.suppressions == self._wanted.suppressions:
            return served if number in (None, served.release.number) else None
        return None

    def get(self, number: int | None = None) -> Edition:
        """A pinned release, or the latest that is indexed. With none, the latest answers as its parts are built."""
        self.look()
        if not (building := self._next):
            raise NoRelease
        if number and number > self._wanted.release:
            raise NotFound(f"A release {number} não existe. A mais recente é a {self._wanted.release}.")
        if number is None and self._usable(None):
            wait([building], max(0, _PATIENCE_SECONDS - self._age()))
        if served := self._usable(number):
            self._checked = time.monotonic()
            return served
        return self._edition(self._wanted if number is None else self._wanted._replace(release=number))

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
