"""A backfill of fiscal reports, 12 years by 27 states, launched as the UI launches it and run by the real daemon."""

import tempfile
import time
from pathlib import Path

from atlas_assets.brazil import ibge
from atlas_assets.defs.instance import open_instance
from atlas_assets.demo.server import local_sources
from atlas_assets.lake.schema.collection import runs
from atlas_assets_tests.defs.deployed import deployed, until
from atlas_assets_tests.home import Home


def run(report, scale):
    import dagster as dg

    keys = [f"{year}|{uf}" for year in range(2015, 2015 + max(1, round(12 * scale))) for uf in ibge.STATE_CODES]
    towns = " ".join(f"{code}99901" for code in ibge.STATES)
    with tempfile.TemporaryDirectory() as folder, local_sources() as sources:
        # Another source is watched, so the places are set and no sensor collects these partitions first.
        home = Home(Path(folder, "home"), {**sources.settings, "watch": f"cnep {towns}", "watchdog_seconds": 3600})
        with deployed(home) as dagster, open_instance(home.lake.settings) as instance:
            until(lambda: instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS])))
            started = time.monotonic()
            backfill = dagster.backfill(["snapshot_siconfi"], keys)
            assert until(lambda: dagster.outcome(backfill), 900) == "COMPLETED_SUCCESS"
            seconds = time.monotonic() - started
            assert instance.get_materialized_partitions(dg.AssetKey("snapshot_siconfi")) == set(keys)
            launched = instance.get_runs_count(dg.RunsFilter.for_backfill(backfill))
        logged = home.lake.catalog.read(runs.select().where(runs.c.fonte == "siconfi"))
    orchestration = seconds - sum((row.terminado_em - row.iniciado_em).total_seconds() for row in logged)
    work = f"Backfill of {len(keys)} partitions in {launched} runs"
    report(f"{work}: in all", seconds, "s")
    report(f"{work}: orchestration", orchestration, "s", "under 90 s", orchestration < 90 if scale == 1 else None)
