"""All assets, or the few that one run needs."""

from collections.abc import Collection

import dagster as dg

from atlas_assets.defs import whole_runs
from atlas_assets.defs.release import RELEASE, release_asset
from atlas_assets.defs.snapshots import external_asset, snapshot
from atlas_assets.defs.tables import table_asset
from atlas_assets.publish.stages import all_stages, snapshot_asset
from atlas_assets.sources import all_sources

whole_runs.allow()


def assets(names: Collection[str] | None = None) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    sources = [source for source in all_sources().values() if names is None or snapshot_asset(source) in names]
    return [
        *map(external_asset, sources),
        *map(snapshot, sources),
        *(table_asset(stage) for stage in all_stages().values() if names is None or stage.name in names),
        *([release_asset()] if names is None or RELEASE in names else []),
    ]
