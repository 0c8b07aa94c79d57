"""A copy in memory of the catalog data that replies show beside a release: reviews and the sources' status."""

import time
from collections import defaultdict
from typing import NamedTuple

import sqlalchemy as sa

from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.publishing import releases
from atlas_assets.lake.schema.research import suppressions
from atlas_assets.lake.schema.reviews import reviews
from atlas_assets.publish.reviews import Note, list_notes
from atlas_assets.publish.status.freshness import Freshness, freshness

_FRESHNESS_SECONDS = 30
_COUNTERS = sa.select(
    sa.select(sa.func.max(releases.c.numero)).scalar_subquery(),
    *(sa.select(sa.func.count()).select_from(table).scalar_subquery() for table in (suppressions, reviews)),
)


class Position(NamedTuple):
    """Both only grow. A suppression changes what every release reads, so it counts as a new one."""

    release: int
    suppressions: int


class Live:
    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._notes: dict[tuple[str, str], list[Note]] = {}
        self._reviews, self._position, self._expires = 0, Position(0, 0), 0.0
        self.sources: dict[str, Freshness] = {}

    def refresh(self) -> Position:
        """One query, unless something changed."""
        [(release, suppressed, reviewed)] = self._lake.catalog.read(_COUNTERS)
        position = Position(release or 0, suppressed)
        if reviewed != self._reviews:
            notes = defaultdict(list)
            for note in list_notes(self._lake):
                notes[note.regra, note.escopo].append(note)
            self._notes, self._reviews = dict(notes), reviewed
        if position != self._position or time.monotonic() > self._expires:
            self._expires = time.monotonic() + _FRESHNESS_SECONDS
            self.sources, self._position = {row.fonte: row for row in freshness(self._lake)}, position
        return position

    def notes(self, rule: str, scope: str) -> list[Note]:
        return self._notes.get((rule, scope), [])
