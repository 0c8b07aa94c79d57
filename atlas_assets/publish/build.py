"""Builds one stage: draft, check, commit. Files come first, so a crash leaves at worst an unreferenced file."""

import msgspec

from atlas_assets import __version__
from atlas_assets.brazil.dates import now
from atlas_assets.lake import publications
from atlas_assets.lake.dates import record_update
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.leases import lease
from atlas_assets.lake.publications import Publication
from atlas_assets.metadata.rules import is_automated
from atlas_assets.publish.checks import checked
from atlas_assets.publish.stages import Stage


def build(lake: Lake, stage: Stage, run_id: str) -> list[Publication]:
    """Returns what was committed. A partition that is held back is checked again, as its cause may be gone."""
    with lease(lake.catalog, stage.name):
        drafts = stage.draft(lake)
        redone = {(p.dataset, p.partition) for p in drafts.publications}
        held = {
            p.id: p
            for p in publications.latest(lake.catalog, stage.datasets)
            if not p.passed and (p.dataset, p.partition) not in redone
        }
        candidates = [*drafts.publications, *(msgspec.structs.replace(p, parent=p.id) for p in held.values())]
        results = []
        if candidates:
            admitted = publications.admitted(lake.catalog)
            before = {(p.dataset, p.partition): p.content for p in admitted}
            if is_automated(stage.table, lake.settings) and any(
                before.get((p.dataset, p.partition)) != p.content for p in drafts.publications
            ):
                record_update(lake.catalog, stage.table.name)
            results = [
                msgspec.structs.replace(p, id=0, run_id=run_id, atlas_version=__version__, created_at=now())
                for p in checked(lake, stage.table, candidates, admitted)
                if p.parent not in held or p.verdicts != held[p.parent].verdicts
            ]
        with lake.catalog.transaction() as connection:
            drafts.on_commit(connection)
            return publications.insert(connection, results)
