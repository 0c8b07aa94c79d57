"""Reads a source's stored snapshots again after its parser changed. No network is used."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import sqlalchemy as sa

from atlas_assets.discovery import declared
from atlas_assets.evidence import ingest
from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Drafts, Publication
from atlas_assets.lake.schema import METADATA
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.lake.schema.publishing import leases
from atlas_assets.publish.build import build
from atlas_assets.publish.diff import ComparisonChange, RecordChange, comparison_changes, record_changes
from atlas_assets.publish.stages import all_stages, downstream
from atlas_assets.settings import Settings
from atlas_assets.sources.model import Source


def due(lake: Lake, source: Source) -> list[Any]:
    """Every snapshot that was read, once an older parser read any. A refused import stays refused, as one unit."""
    was_read = (snapshots.c.estado == "read") | ((snapshots.c.estado == "refused") & snapshots.c.url.is_not(None))
    query = sa.select(snapshots).where(snapshots.c.fonte == source.slug, was_read)
    rows = list(lake.catalog.read(query.order_by(snapshots.c.visto_em, snapshots.c.id)))
    return rows if any(row.parser_versao < source.parser_version for row in rows) else []


@dataclass(frozen=True)
class Replay:
    """The admitted publications before and after. Those of a preview are only files that `atlas gc` will remove."""

    lake: Lake
    before: list[Publication]
    after: list[Publication]

    def changes(self) -> Iterator[RecordChange]:
        return record_changes(self.lake, self.before, self.after)

    def comparisons(self) -> Iterator[ComparisonChange]:
        return comparison_changes(self.lake, self.before, self.after)


def _reread(source: Source, lake: Lake) -> Drafts:
    return ingest.reread(lake, source, rows) if (rows := due(lake, source)) else Drafts([])


def apply(lake: Lake, sources: Iterable[Source], run_id: str) -> Replay:
    """Commits the evidence through its stage's lease and checks. The later stages follow as after any change."""
    before = publications.admitted(lake.catalog)
    for source in sources:
        build(lake, replace(all_stages()[ingest.dataset_of(source)], draft=partial(_reread, source)), run_id)
    return Replay(lake, before, publications.admitted(lake.catalog))


@contextmanager
def _rehearsal(lake: Lake) -> Iterator[Lake]:
    """The same files under a copy of the catalog, so that nothing built in it comes to exist."""
    declared(sa.Table, "atlas_assets.lake.schema")
    with lake.scratch() as home:
        copy = Lake(Settings(home, {**lake.settings.values, "database_url": ""}))
        copy.store = lake.store
        with lake.catalog.transaction() as real, copy.catalog.transaction() as other:
            for table in (table for table in METADATA.sorted_tables if table is not leases):
                for rows in real.execute(table.select()).mappings().partitions(10_000):
                    other.execute(table.insert(), [dict(row) for row in rows])
        with copy.one_engine():
            yield copy
        copy.catalog.engine.dispose()


def preview(lake: Lake, *sources: Source) -> Replay:
    """Builds the evidence, and each stage from there to the comparisons, exactly as applying it would."""
    stages = all_stages()
    with _rehearsal(lake) as copy:
        before = apply(copy, sources, "preview").before
        for name in downstream(*map(ingest.dataset_of, sources)):
            later = (stages[each].layer for each in downstream(name))
            if stages[name].layer != "evidence" and "comparisons" in later:
                build(copy, stages[name], "preview")
        return Replay(lake, before, publications.admitted(copy.catalog))
