"""Builds one stage: draft, check, commit. Files come first, so a crash leaves at worst an unreferenced file."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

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
from atlas_assets.publish.run_ids import named
from atlas_assets.publish.stages import Stage, all_stages
from atlas_assets.publish.tables import table_named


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
        admitted = publications.admitted(lake.catalog) if candidates else []
        before = {(p.dataset, p.partition): p.content for p in admitted}
        changed = {p.table for p in drafts.publications if before.get((p.dataset, p.partition)) != p.content}
        results = []
        for name in dict.fromkeys(p.table for p in candidates):
            table = stage.table if name == stage.table.name else table_named(name)
            if name in changed and is_automated(table, lake.settings):
                record_update(lake.catalog, name)
            results += [
                msgspec.structs.replace(
                    p, id=0, run_id=named(lake, run_id), atlas_version=__version__, created_at=now()
                )
                for p in checked(lake, table, [p for p in candidates if p.table == name], admitted)
                if p.parent not in held or p.verdicts != held[p.parent].verdicts
            ]
        with lake.catalog.transaction() as connection:
            drafts.on_commit(connection)
            return publications.insert(connection, results)


@contextmanager
def exclusively(lake: Lake) -> Iterator[None]:
    """Waits for every stage's writer, and keeps new ones out. Leases are taken in one order, so none deadlocks."""
    with ExitStack() as stack:
        for name in sorted(all_stages()):
            stack.enter_context(lease(lake.catalog, name))
        yield
