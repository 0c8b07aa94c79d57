"""What the assets of every layer share in how they present themselves."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

import dagster as dg

from atlas_assets.sources.model import Source


def source_key(source: Source) -> dg.AssetKey:
    return dg.AssetKey(["fonte", source.identifier])


def freshness_policy(sources: Iterable[Source]) -> dg.FreshnessPolicy:
    """An asset is rebuilt only when something changed, so it is late once its slowest source would be."""
    window = max((source.stale_after for source in sources), default=timedelta(days=400))
    return dg.FreshnessPolicy.time_window(window, window * 0.75)


def partition_event(asset: str, key: str, version: str, metadata: Mapping[str, Any]) -> dg.AssetMaterialization:
    year, _, uf = key.partition("|")
    partition = dg.MultiPartitionKey({"ano": year, "uf": uf}) if uf else key
    return dg.AssetMaterialization(asset, None, metadata, partition, {"dagster/data_version": version})
