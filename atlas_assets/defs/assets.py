"""All assets, or the few that one run needs."""

from collections.abc import Collection

import dagster as dg

from atlas_assets.collect.imports import Import
from atlas_assets.defs import whole_runs
from atlas_assets.defs.release import RELEASE, release_asset
from atlas_assets.defs.snapshots import external_asset, snapshot
from atlas_assets.defs.tables import table_asset
from atlas_assets.publish.stages import all_stages, snapshot_asset
from atlas_assets.sources import all_sources


def all_assets() -> list[dg.AssetsDefinition | dg.AssetSpec]:
    whole_runs.allow()
    sources = all_sources().values()
    stages = all_stages().values()
    return [*map(external_asset, sources), *map(snapshot, sources), *map(table_asset, stages), release_asset()]


def bare_assets(names: Collection[str], files: Import | None = None) -> list[dg.AssetsDefinition]:
    """The same work and the same reports, without the declarations that only the UI and the daemon read.

    Each declared check costs a run four events, which a command would spend most of its time writing.
    """
    stages = [name for name in names if name in all_stages()]
    return [
        *(snapshot(source, True, files) for source in all_sources().values() if snapshot_asset(source) in names),
        *(table_asset(all_stages()[name], bare=True) for name in stages),
        *([release_asset(stages)] if RELEASE in names else []),
    ]
