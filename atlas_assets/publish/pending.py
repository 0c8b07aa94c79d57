"""What is out of date, and which sources each stage comes from."""

from collections.abc import Collection
from functools import cache

from atlas_assets.lake import dates
from atlas_assets.lake.lake import Lake
from atlas_assets.publish import gate
from atlas_assets.publish.stages import all_stages, snapshot_asset, with_work
from atlas_assets.sources import all_sources
from atlas_assets.sources.model import Source


@cache
def ancestors(name: str) -> frozenset[str]:
    deps = all_stages()[name].deps if name in all_stages() else ()
    return frozenset(deps).union(*map(ancestors, deps))


def sources_of(name: str) -> list[Source]:
    return [source for source in all_sources().values() if snapshot_asset(source) in ancestors(name)]


def stages_of(datasets: Collection[str]) -> list[str]:
    return [stage.name for stage in all_stages().values() if not set(stage.datasets).isdisjoint(datasets)]


def pending(lake: Lake) -> list[str]:
    """The stages with work, and those that hold a partition back for a source's date that has since been set."""
    dated = {"source_has_poll": dates.last_polls, "source_has_last_update": dates.last_updates}
    freed = [
        p.dataset
        for p in gate.held_back(lake)
        if all(rule in dated and dated[rule](lake.catalog).keys() >= set(p.sources) for rule in p.failures)
    ]
    return list(dict.fromkeys([*with_work(lake), *stages_of(freed)]))
