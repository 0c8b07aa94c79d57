"""The last asset: the gate, which publishes what passed its checks."""

from collections.abc import Collection
from typing import Any

import dagster as dg

from atlas_assets.defs import reporting
from atlas_assets.lake import releases
from atlas_assets.lake.lake import Lake
from atlas_assets.publish import gate
from atlas_assets.publish.stages import all_stages
from atlas_assets.sources import all_sources

RELEASE = "release"


def release_asset(after: Collection[str] | None = None) -> dg.AssetsDefinition:
    """It follows the last stages, or exactly those named in `after`."""
    stages = all_stages().values()
    read_by_others = {name for stage in stages for name in stage.deps}

    @dg.asset(
        name=RELEASE,
        description="A numbered, immutable set of the publications that passed their checks. Readers see nothing else.",
        group_name="release",
        kinds={"parquet"},
        deps=[stage.name for stage in stages if stage.name not in read_by_others] if after is None else list(after),
        freshness_policy=reporting.freshness_policy(all_sources().values()),
        required_resource_keys={"lake"},
    )
    def _release(context: dg.AssetExecutionContext) -> dg.MaterializeResult[Any]:
        lake: Lake = context.resources.lake
        made = gate.release(lake, context.run.run_id)
        current = made or (releases.load(lake) if releases.latest_number(lake) else None)
        metadata: dict[str, Any] = {
            "new": bool(made),
            "held_back": [f"{p.dataset} {p.partition}" for p in gate.held_back(lake)],
        }
        if current:
            metadata |= {"release": current.number, "publications": len(current.publications)}
        return dg.MaterializeResult(
            metadata=metadata, data_version=dg.DataVersion(current.sha256 if current else "none")
        )

    return _release
