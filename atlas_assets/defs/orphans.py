"""Closes runs whose process is gone. Their retries wait longer each time."""

import time
from collections.abc import Collection
from datetime import timedelta

import dagster as dg
import sqlalchemy as sa

from atlas_assets.brazil.dates import now
from atlas_assets.collect import runlog
from atlas_assets.lake import dates
from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.liveness import living_runs
from atlas_assets.lake.schema.collection import runs
from atlas_assets.settings import Settings

MAX_RETRIES = 3  # dagster.yaml gives Dagster the same number
GONE = "its process ended without closing the run"
_UNTRACKED_FOR = timedelta(days=2)  # a collection started outside Dagster holds no lease
_UNFINISHED = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


def tick_seconds(settings: Settings) -> int:
    return max(1, int(settings.number("watchdog_seconds", 30)))


def backoff(settings: Settings, retry: int) -> float:
    """Seconds before retry 1, 2 and 3: by default 30, 120 and 480."""
    return float(tick_seconds(settings) * 4 ** (retry - 1))


def pause_before(run: dg.DagsterRun, instance: dg.DagsterInstance, settings: Settings) -> float:
    """Dagster queues a retry at once, so the retry itself waits."""
    retry = int(run.tags.get("dagster/retry_number", 0))
    record = instance.get_run_record_by_id(run.run_id) if retry else None
    return max(0.0, record.create_timestamp.timestamp() + backoff(settings, retry) - time.time()) if record else 0.0


def _silent_for(instance: dg.DagsterInstance, record: dg.RunRecord) -> float:
    last = instance.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False).records
    return time.time() - (last[0].timestamp if last else record.update_timestamp.timestamp())


def close(
    catalog: Catalog, instance: dg.DagsterInstance, settings: Settings, abandoned: Collection[str] = ()
) -> list[str]:
    """Fails orphans in the run log and in Dagster, and frees their pool slots. Returns their ids."""
    running = catalog.read(sa.select(runs).where(runs.c.status == "running"))
    unfinished = instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED))
    living, closed = living_runs(catalog).difference(abandoned), []
    for row in running:
        gone = row.dagster_run_id not in living if row.dagster_run_id else now() - row.iniciado_em > _UNTRACKED_FOR
        if gone and catalog.read(sa.select(runs.c.id).where(runs.c.id == row.id, runs.c.status == "running")):
            dates.record_poll(catalog, row.fonte, error=GONE)
            runlog.fail(catalog, row.id, "vigia", GONE)
            closed.append(row.id)
    for record in unfinished:
        run = record.dagster_run
        # A run takes its lease a moment after it starts, and gives it up a moment before it ends.
        grace = 0 if run.run_id in abandoned else max(20, 2 * tick_seconds(settings))
        if run.run_id not in living and _silent_for(instance, record) >= grace:
            report = instance.report_run_canceled if run.status.value == "CANCELING" else instance.report_run_failed
            report(run, f"Closed by Atlas's watchdog: {GONE}.")
            instance.event_log_storage.free_concurrency_slots_for_run(run.run_id)
            closed.append(run.run_id)
    return closed
