"""The pace of requests to one host. It lives in the catalog, so it holds across processes and machines."""

import random
import time
from contextlib import suppress

import sqlalchemy as sa

from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.schema.collection import paces

MAX_PENALTY_SECONDS = 30.0
_JITTER = 0.06
_RECOVERY = 0.8  # what is left of the penalty after each request


class Pace:
    def __init__(self, catalog: Catalog, host: str, interval: float) -> None:
        self._catalog, self._interval = catalog, interval
        self._row = paces.update().where(paces.c.host == host)
        with suppress(sa.exc.IntegrityError):
            catalog.write(paces.insert().values(host=host, next_at=0, penalty=0))

    @staticmethod
    def _not_before(moment: float) -> sa.ColumnElement[float]:
        return sa.case((paces.c.next_at > moment, paces.c.next_at), else_=moment)

    def wait(self) -> None:
        """Books the host's next free slot, and sleeps until it."""
        gap = self._interval * (1 + random.uniform(0, _JITTER))
        penalty = sa.case((paces.c.penalty > 0.001, paces.c.penalty * _RECOVERY), else_=0.0)
        booking = self._row.values(next_at=self._not_before(time.time()) + gap + penalty, penalty=penalty)
        with self._catalog.transaction() as connection:
            slot = connection.execute(booking.returning(paces.c.next_at - paces.c.penalty)).scalar_one() - gap
        time.sleep(max(0.0, slot - time.time()))

    def slow_down(self, pause: float) -> None:
        """After a 429 or 5xx: everybody waits `pause`, and the gap doubles until the host recovers."""
        doubled = paces.c.penalty * 2 + max(self._interval, 0.02)
        penalty = sa.case((doubled > MAX_PENALTY_SECONDS, MAX_PENALTY_SECONDS), else_=doubled)
        self._catalog.write(self._row.values(next_at=self._not_before(time.time() + pause), penalty=penalty))
