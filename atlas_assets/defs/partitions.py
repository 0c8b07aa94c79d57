"""Partitions: snapshots by the window requested, records by a date of their own. Municipalities are rows."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import cache
from typing import Any

import dagster as dg

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import month_end, today
from atlas_assets.metadata.model import UNDATED, Grain
from atlas_assets.sources.model import Source

_TIMEZONE = "America/Sao_Paulo"
_FIRST_YEAR, _FIRST_MONTH = 1979, date(2015, 1, 1)


def _months(first: date) -> dg.TimeWindowPartitionsDefinition:
    start = datetime(first.year, first.month, 1)
    return dg.MonthlyPartitionsDefinition(start, timezone=_TIMEZONE, fmt="%Y-%m", end_offset=1)


def _years(first: int, *extra: str) -> dg.StaticPartitionsDefinition:
    return dg.StaticPartitionsDefinition([*extra, *map(str, range(first, today().year + 2))])


def of_windows(source: Source) -> dg.PartitionsDefinition[Any]:
    match source.windows:
        case "day":
            return dg.DailyPartitionsDefinition(str(source.first_day), timezone=_TIMEZONE, end_offset=1)
        case "month":
            return _months(source.first_day)
        case "year":
            return _years(source.first_day.year)
    states = dg.StaticPartitionsDefinition(sorted(ibge.STATE_CODES))
    return dg.MultiPartitionsDefinition({"ano": _years(source.first_day.year), "uf": states})


@cache
def of_grain(grain: Grain) -> dg.PartitionsDefinition[Any] | None:
    return {Grain.NONE: None, Grain.YEAR: _years(_FIRST_YEAR, UNDATED), Grain.MONTH: _months(_FIRST_MONTH)}[grain]


def requested_keys(context: dg.AssetExecutionContext) -> Sequence[str]:
    """None when the run is about whatever is out of date, as runs from sensors and the command line are."""
    partitioned = context.assets_def.partitions_def and (context.has_partition_key or context.has_partition_key_range)
    return context.partition_keys if partitioned else []


def window(key: str) -> tuple[date, date, str | None]:
    """A snapshot partition's first day, last day and state."""
    period, _, uf = key.partition("|")
    start = date.fromisoformat((period + "-01-01")[:10])
    end = {4: start.replace(month=12, day=31), 7: month_end(start)}.get(len(period), start)
    return start, end, uf or None
