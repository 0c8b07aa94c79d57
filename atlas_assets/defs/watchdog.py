"""The sensors that watch Atlas itself: orphan runs, failures and staleness."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

import dagster as dg
import msgspec
from dagster._core.definitions.run_request import InstigatorType

from atlas_assets.brazil.dates import months, today
from atlas_assets.defs import checks, orphans, partitions
from atlas_assets.evidence.ingest import dataset_of
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import digest_of
from atlas_assets.metadata.model import Grain
from atlas_assets.publish.status import alerts
from atlas_assets.publish.status.alerts import Alert
from atlas_assets.publish.status.freshness import Gaps, freshness
from atlas_assets.settings import Settings
from atlas_assets.sources import all_sources
from atlas_assets.sources.model import Source
from atlas_assets.sources.watch import Watch, watch_of

_POLL_AGAIN_AFTER = timedelta(hours=6)  # a failure does not wait out a weekly poll
_FAILURES_SINCE = timedelta(days=1)


def sensor_name(source: Source) -> str:
    return f"poll_{source.identifier}"


def _wake(instance: dg.DagsterInstance, quiet_for: dict[str, float]) -> None:
    """Has each named sensor tick now, if its last tick is that many seconds old."""
    for state in instance.all_instigator_state(instigator_type=InstigatorType.SENSOR):
        data: Any = state.instigator_data
        if state.instigator_name in quiet_for and data:
            last = max(data.last_tick_timestamp or 0, data.last_tick_start_timestamp or 0)
            if last and time.time() - last >= quiet_for[state.instigator_name]:
                reset = data._replace(last_tick_timestamp=None, last_tick_start_timestamp=None)
                instance.update_instigator_state(state.with_data(reset))


def _failed_runs(instance: dg.DagsterInstance) -> list[Alert]:
    """A failed check is told as the partition that it holds back, and a crash once its retries are spent."""
    recent = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], updated_after=datetime.now(UTC) - _FAILURES_SINCE)
    found = []
    for run in instance.get_runs(recent, limit=100):
        events = [e.dagster_event for e in instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE)]
        errors = [(e.step_key, e.step_failure_data.error) for e in events if e]
        causes = [f"{step}: {(error.cause or error).message.strip()}" for step, error in errors if error]
        others = [cause for cause in causes if "DagsterAssetCheckFailedError" not in cause]
        if run.tags.get("dagster/will_retry") != "true" and (others or not causes):
            found.append(Alert("run_failed", run.run_id, "; ".join(others) or "the run's process did not finish"))
    return found


def watchdog_sensor(settings: Settings) -> dg.SensorDefinition:
    @dg.sensor(
        name="watchdog",
        description="Closes runs whose process is gone, and calls ATLAS_WEBHOOK_URL on failure or staleness.",
        minimum_interval_seconds=orphans.tick_seconds(settings),
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"lake"},
    )
    def _watchdog(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        lake: Lake = context.resources.lake
        closed, watch = orphans.close(lake.catalog, context.instance, settings), watch_of(settings)
        watched = [row for row in freshness(lake) if row.fonte in watch.sources]
        changed = context.cursor not in (None, digest := digest_of(watch))
        quiet = 0 if changed else _POLL_AGAIN_AFTER.total_seconds()
        _wake(context.instance, {sensor_name(all_sources()[r.fonte]): quiet for r in watched if changed or r.erro})
        context.update_cursor(digest)
        told = ""
        if settings.text("webhook_url"):
            told = alerts.deliver(lake, [*alerts.standing(lake, watched), *_failed_runs(context.instance)])
        return dg.SkipReason(f"Closed {len(closed)} orphan run(s). {told}".strip())

    return _watchdog


def _watched_keys(source: Source, watch: Watch) -> list[str | None]:
    if source.grain is Grain.NONE:
        return [None]
    keys = (
        str(first)[: 4 if source.grain is Grain.YEAR else 7] for first, _ in months(watch.request.period[0], today())
    )
    return [*(key for key in dict.fromkeys(keys) if partitions.is_listed(dataset_of(source), key))]


def freshness_sensor(settings: Settings) -> dg.SensorDefinition:
    @dg.sensor(
        name="freshness",
        description="Evaluates the check `fresh` for each watched partition, since time alone can fail it.",
        minimum_interval_seconds=10 * orphans.tick_seconds(settings),
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"lake"},
    )
    def _freshness(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        watch, known = watch_of(settings), msgspec.json.decode(context.cursor or "{}")
        events: list[Any] = []
        for source in (all_sources()[slug] for slug in watch.sources):
            gaps = Gaps(context.resources.lake, source, watch.request)
            for key in _watched_keys(source, watch):
                if known.get(name := f"{source.slug} {key}") != (digest := digest_of(gaps.of(key))[:8]):
                    known[name] = digest
                    checks.forget_runless(context.instance, dataset_of(source), checks.FRESH, key)
                    events.append(checks.evaluation(dataset_of(source), checks.FRESH, gaps.of(key), key))
        return dg.SensorResult(asset_events=events, cursor=msgspec.json.encode(known).decode())

    return _freshness
