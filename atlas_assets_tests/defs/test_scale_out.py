"""The same code on Postgres, S3 and Celery."""

import json
import subprocess
from contextlib import ExitStack

import dagster as dg
import pytest

from atlas_assets.defs.instance import open_instance
from atlas_assets.demo.world import REQUEST
from atlas_assets_tests import services
from atlas_assets_tests.home import Home

UIDS = "SELECT evidence_uid AS uid FROM atlas_evidences UNION ALL SELECT uid FROM atlas_comparison_runs ORDER BY uid"


@pytest.mark.slow
def test_the_demo_has_the_same_uids_on_postgres_s3_and_two_workers(demo_home, sources, tmp_path, monkeypatch):
    with ExitStack() as stack:
        for name, value in stack.enter_context(services.s3()).items():
            monkeypatch.setenv(name, value)
        shared = sources.settings | {
            "database_url": stack.enter_context(services.postgres()),
            "broker_url": stack.enter_context(services.redis()),
            "storage_url": "s3://atlas/lake",
        }
        # Each has a home of its own, so they share nothing but the servers.
        home, *machines = (Home(tmp_path / name, shared) for name in ("operator", "one", "two"))
        for machine in machines:
            log = stack.enter_context((machine.path / "worker.log").open("w"))
            worker = machine.spawn("worker", "--name", machine.path.name, "--concurrency", 1, stdout=log, stderr=log)
            stack.enter_context(worker)
            stack.callback(worker.terminate)

        def atlas(*arguments):
            process = home.spawn(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            stack.callback(process.kill)
            output, errors = process.communicate(timeout=1200)
            assert process.returncode == 0, errors
            return output

        scope = ["--municipio", ",".join(REQUEST.municipios), "--from", REQUEST.start, "--to", REQUEST.end]
        atlas("collect", *(slug for slug, player in sources.players.items() if player.revises), *scope)
        sources.world.revised = True
        atlas("collect", *sources.players, *scope)

        assert json.loads(atlas("sql", UIDS, "--format", "json")) == demo_home.rows(UIDS)
        atlas("verify")
        with open_instance(home.lake.settings) as instance:
            last = instance.get_runs(limit=1)[0].run_id
            events = [
                e.dagster_event.engine_event_data for e in instance.all_logs(last, dg.DagsterEventType.ENGINE_EVENT)
            ]
        workers = {event.metadata["Celery worker"].value for event in events if "Celery worker" in event.metadata}
        assert workers == {"celery@one", "celery@two"}
        assert not list(tmp_path.rglob("*.db"))
