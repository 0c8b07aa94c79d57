"""A person's approval: it dates a semi-automated table, or confirms that a sudden shrink is real."""

import msgspec

from atlas_assets.brazil.dates import now
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.lake import publications
from atlas_assets.lake.dates import record_update
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.leases import lease
from atlas_assets.lake.publications import Publication
from atlas_assets.metadata.rules import APPROVED_BY
from atlas_assets.publish.checks import checked
from atlas_assets.publish.stages import Stage, all_stages
from atlas_assets.publish.tables import table_named

APPROVABLE = frozenset({"table_has_last_update", "no_sudden_shrink"})


def _approve(lake: Lake, stage: Stage, datasets: list[str], by: str) -> list[Publication]:
    with lease(lake.catalog, stage.name):
        signed = {APPROVED_BY: by, "aprovado_em": now().isoformat()}
        drafts = [
            msgspec.structs.replace(p, id=0, parent=p.id, created_at=now(), detail=p.detail | signed)
            for p in publications.latest(lake.catalog, datasets)
            if not APPROVABLE.isdisjoint(p.failures)
        ]
        results, admitted = [], publications.admitted(lake.catalog)
        for table in dict.fromkeys(p.table for p in drafts):
            record_update(lake.catalog, table, by=by)
            results += checked(lake, table_named(table), [p for p in drafts if p.table == table], admitted)
        with lake.catalog.transaction() as connection:
            return publications.insert(connection, results)


def approve(lake: Lake, name: str, by: str) -> list[Publication]:
    """Approves the waiting partitions of a table or dataset, and checks them again: no other failure is waived."""
    if not by.strip():
        raise UsageError("an approval needs the name of who gives it")
    chosen = [
        (stage, datasets)
        for stage in all_stages().values()
        if (datasets := [dataset for dataset in stage.datasets if name in (dataset, stage.name, stage.table.name)])
    ]
    if not chosen:
        raise UsageError(f"{name!r} is neither a table nor a dataset; `atlas status` names what waits for approval")
    approved = [p for stage, datasets in chosen for p in _approve(lake, stage, datasets, by.strip())]
    if not approved:
        raise NotFound(f"nothing in {name} waits for approval")
    return approved
