"""Partitions: snapshots by the window requested, records by a date of their own. Municipalities are rows."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import cache
from typing import Any

import dagster as dg

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import today
from atlas_assets.metadata.model import UNDATED, Grain
from atlas_assets.publish.pending import sources_of
from atlas_assets.publish.stages import all_stages, snapshot_asset
from atlas_assets.sources import all_sources

TIMEZONE = "America/Sao_Paulo"
_CALENDARS = {"day": ("0 0 * * *", "%Y-%m-%d"), "month": ("0 0 1 * *", "%Y-%m"), "year": ("0 0 1 1 *", "%Y")}
Partitions = dg.PartitionsDefinition[Any]


def _calendar(unit: str, first: date) -> dg.TimeWindowPartitionsDefinition:
    """Up to the period now in progress."""
    cron, spelling = _CALENDARS[unit]
    start = datetime.strptime(first.strftime(spelling), spelling)
    return dg.TimeWindowPartitionsDefinition(start, spelling, timezone=TIMEZONE, cron_schedule=cron, end_offset=1)


def _by_state(first: date) -> dg.MultiPartitionsDefinition:
    states = dg.StaticPartitionsDefinition(sorted(ibge.STATE_CODES))
    return dg.MultiPartitionsDefinition({"ano": _calendar("year", first), "uf": states})


@cache
def _first_day(stage: str) -> date:
    return min((source.first_day for source in sources_of(stage)), default=date(2015, 1, 1))


@cache
def of_asset(name: str) -> Partitions | None:
    if (stage := all_stages().get(name)) and stage.by_state:
        return _by_state(_first_day(name))
    if stage:
        return None if stage.grain is Grain.NONE else _calendar(stage.grain, _first_day(name))
    [source] = (source for source in all_sources().values() if snapshot_asset(source) == name)
    return _by_state(source.first_day) if source.windows == "year_uf" else _calendar(source.windows, source.first_day)


def is_listed(stage: str, key: str) -> bool:
    """Rows that are undated, or dated outside their source's years, count only in the asset's total."""
    period, _, uf = key.partition("|")
    in_years = period != UNDATED and str(_first_day(stage))[: len(period)] <= period <= str(today())
    return in_years and (not uf or uf in ibge.STATE_CODES)


def dependency(name: str, on: str) -> dg.AssetDep:
    """Sources begin in different years, so a period may have nothing before it."""
    by_time = all(isinstance(of_asset(asset), dg.TimeWindowPartitionsDefinition) for asset in (name, on))
    mapping = dg.TimeWindowPartitionMapping(allow_nonexistent_upstream_partitions=True) if by_time else None
    return dg.AssetDep(on, partition_mapping=mapping)


def requested_keys(context: dg.AssetExecutionContext) -> Sequence[str]:
    """None when the run is about whatever is out of date, as runs from sensors and the command line are."""
    partitioned = context.assets_def.partitions_def and (context.has_partition_key or context.has_partition_key_range)
    return context.partition_keys if partitioned else []
