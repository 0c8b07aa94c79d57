"""What starts a collection with nobody there: each source's sensor and its schedule. All follow `ATLAS_WATCH`."""

from datetime import date
from typing import Any

import dagster as dg
import msgspec

from atlas_assets.defs import reporting
from atlas_assets.defs.partitions import TIMEZONE
from atlas_assets.defs.refresh import is_running, refresh_sensor
from atlas_assets.defs.snapshots import Work, run_config
from atlas_assets.defs.watchdog import freshness_sensor, sensor_name, watchdog_sensor
from atlas_assets.publish.stages import snapshot_asset
from atlas_assets.settings import Settings
from atlas_assets.sources import all_sources, running, windows
from atlas_assets.sources.model import Source
from atlas_assets.sources.watch import Watch, watch_of

COLLECT = "atlas/collect"


def _run(source: Source, work: Work) -> dg.RunRequest:
    return dg.RunRequest(run_config=run_config(source, work), tags={COLLECT: source.slug})


def _unwatched(source: Source) -> dg.SkipReason:
    return dg.SkipReason(f"ATLAS_WATCH does not include {source.slug}.")


def _source_sensor(source: Source, watch: Watch, settings: Settings) -> dg.SensorDefinition:
    watched = source.slug in watch.sources

    @dg.sensor(
        name=sensor_name(source),
        description=f"Polls {source.name}, and collects only what changed.",
        asset_selection=[snapshot_asset(source)],
        minimum_interval_seconds=int(settings.number("poll_seconds", source.poll_every.total_seconds())),
        default_status=dg.DefaultSensorStatus.RUNNING if watched else dg.DefaultSensorStatus.STOPPED,
        required_resource_keys={"lake"},
    )
    def _sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        if not watched:
            return _unwatched(source)
        busy = is_running(context.instance, {COLLECT: source.slug})
        changed = running.poll(context.resources.lake, source, watch.request)
        seen: list[Any] = [dg.AssetObservation(reporting.source_key(source), metadata={"changes": len(changed)})]
        if busy or not changed:
            return dg.SensorResult(
                skip_reason="A collection is under way." if busy else "No change.", asset_events=seen
            )
        return dg.SensorResult([_run(source, changed)], asset_events=seen)

    return _sensor


def _schedule(source: Source, watch: Watch) -> dg.ScheduleDefinition:
    watched, daily = source.slug in watch.sources, source.windows == "day"

    @dg.schedule(
        name=f"{'daily' if daily else 'sweep'}_{source.identifier}",
        description=f"Reads {source.name} each day, since it keeps no archive."
        if daily
        else f"Reads one watched year of {source.name} again each week, for changes that its signal misses.",
        cron_schedule="0 20 * * *" if daily else "0 3 * * 0",
        execution_timezone=TIMEZONE,
        job=dg.define_asset_job(f"collect_{source.identifier}", [snapshot_asset(source)], description=source.name),
        default_status=dg.DefaultScheduleStatus.RUNNING if watched else dg.DefaultScheduleStatus.STOPPED,
        required_resource_keys={"lake"},
    )
    def _tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        day = context.scheduled_execution_time.date()
        if not watched:
            return _unwatched(source)
        if daily:
            done = windows.collected_on(context.resources.lake, source, day)
            return dg.SkipReason("Already collected today.") if done else _run(source, watch.request)
        years = [year for year in watch.request.years if year >= source.first_day.year] or [day.year]
        year = years[day.toordinal() // 7 % len(years)]
        start = max(date(year, 1, 1), watch.request.period[0])
        return _run(source, msgspec.structs.replace(watch.request, start=start, end=date(year, 12, 31), sweep=True))

    return _tick


def sensors(settings: Settings) -> list[dg.SensorDefinition]:
    watch = watch_of(settings)
    polls = [_source_sensor(source, watch, settings) for source in all_sources().values()]
    return [*polls, refresh_sensor(settings), watchdog_sensor(settings), freshness_sensor(settings)]


def schedules(settings: Settings) -> list[dg.ScheduleDefinition]:
    watch = watch_of(settings)
    return [_schedule(source, watch) for source in all_sources().values()]
