"""Reads a source's stored snapshots again after its parser changed. No network is used."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from atlas_assets.evidence import ingest
from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Drafts, Publication
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.publish.build import build
from atlas_assets.publish.diff import RecordChange, record_changes
from atlas_assets.publish.stages import all_stages
from atlas_assets.sources.model import Source


def due(lake: Lake, source: Source) -> list[Any]:
    """Every snapshot that was read, once an older parser read any. A refused import stays refused, as one unit."""
    was_read = (snapshots.c.estado == "read") | ((snapshots.c.estado == "refused") & snapshots.c.url.is_not(None))
    query = sa.select(snapshots).where(snapshots.c.fonte == source.slug, was_read)
    rows = list(lake.catalog.read(query.order_by(snapshots.c.visto_em, snapshots.c.id)))
    return rows if any(row.parser_versao < source.parser_version for row in rows) else []


@dataclass(frozen=True)
class Replay:
    """The evidence before and after. Until it is applied, `after` is only files that `atlas gc` will remove."""

    lake: Lake
    snapshots: int
    before: list[Publication]
    after: list[Publication]

    def changes(self) -> Iterator[RecordChange]:
        return record_changes(self.lake, self.before, self.after)


def preview(lake: Lake, source: Source) -> Replay:
    rows, before = due(lake, source), publications.admitted(lake.catalog, [ingest.dataset_of(source)])
    return Replay(lake, len(rows), before, ingest.reread(lake, source, rows).publications if rows else before)


def apply(lake: Lake, source: Source, run_id: str) -> Replay:
    """Commits the evidence through its stage's lease and checks. The later stages follow as after any change."""
    dataset, rows = ingest.dataset_of(source), list[Any]()

    def draft(lake: Lake) -> Drafts:
        rows.extend(due(lake, source))
        return ingest.reread(lake, source, rows) if rows else Drafts([])

    before = publications.admitted(lake.catalog, [dataset])
    build(lake, replace(all_stages()[dataset], draft=draft), run_id)
    return Replay(lake, len(rows), before, publications.admitted(lake.catalog, [dataset]))
