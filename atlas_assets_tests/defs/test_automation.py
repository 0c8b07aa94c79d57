import json
from dataclasses import replace
from datetime import datetime, timedelta

import dagster as dg
import pytest

from atlas_assets.brazil.dates import BRASILIA, today
from atlas_assets.collect import runlog
from atlas_assets.defs import orphans
from atlas_assets.demo.players import pncp
from atlas_assets.demo.server import json_answer
from atlas_assets.demo.world import REQUEST, TOWNS
from atlas_assets.lake import dates
from atlas_assets.lake.liveness import alive
from atlas_assets.lake.schema.collection import runs
from atlas_assets.lake.schema.publishing import polls
from atlas_assets.publish.stages import all_stages
from atlas_assets.sources import all_sources
from atlas_assets_tests.defs.site import Site, failure

TOWN = TOWNS[1].code
CONCENTRATION = "SELECT uid FROM atlas_comparison_runs WHERE regra = 'concentracao-fornecedores' AND ano = 2025"


@pytest.mark.slow
def test_a_revised_old_record_flows_to_a_release_and_an_unchanged_source_launches_nothing(home, sources):
    site = Site(home, watch=f"pncp {TOWN} 2025-01-01", pncp_modalidades="6")
    site.tick("freshness")
    assert site.check("evidence_pncp", "fresh", f"{today():%Y-%m}").description == f"{TOWN}: not collected"
    assert [run.success for run in site.tick("poll_pncp")] == [True]
    assert site.settle() == 1
    release, comparisons, changed = (
        home.release,
        home.rows(CONCENTRATION),
        dates.last_updates(home.lake.catalog)["pncp"],
    )

    polled = len(home.lake.catalog.read(polls.select()))
    assert (site.tick("poll_pncp"), site.settle()) == ([], 0)
    assert len(home.lake.catalog.read(polls.select())) == polled + 1
    assert dates.last_updates(home.lake.catalog)["pncp"] == changed

    old = next(c for c in sources.world.part(pncp.contracts) if c["unidadeOrgao"]["codigoIbge"] == TOWN)
    old |= {"valorGlobal": old["valorGlobal"] + 50_000, "dataAtualizacaoGlobal": f"{today()}T09:00:00"}
    assert [run.success for run in site.tick("poll_pncp")] == [True]
    assert (site.settle(), home.release) == (1, release + 1)
    assert home.value("SELECT count(*) FROM atlas_evidences WHERE versao = 2") == 1
    assert home.rows(CONCENTRATION) not in (comparisons, [])
    assert dates.last_updates(home.lake.catalog)["pncp"] > changed
    assert (site.tick("poll_pncp"), site.settle()) == ([], 0)

    site.tick("freshness")
    assert site.check("evidence_pncp", "fresh", f"{today():%Y-%m}").passed
    site.tick("freshness")
    assert site.last_tick.asset_events == []


def test_a_stage_that_keeps_failing_is_retried_three_times_with_backoff_while_the_rest_is_released(home, monkeypatch):
    attempts = []

    def broken(lake):
        attempts.append(lake)
        raise OSError("No space left on device")

    monkeypatch.setitem(all_stages(), "evidence_ceis", replace(all_stages()["evidence_ceis"], draft=broken))
    site = Site(home)
    assert site.run("snapshot_ceis").success and site.run("snapshot_cnep").success
    site.settle()
    assert (len(attempts), home.tuples("SELECT DISTINCT fonte FROM atlas_evidences")) == (1, [("cnep",)])

    def wait(seconds):
        [(name, (inputs, times, at))] = json.loads(site.cursors["refresh"]).items()
        site.cursors["refresh"] = json.dumps({name: (inputs, times, at - seconds)})
        return len(site.tick("refresh"))

    assert [wait(seconds) for seconds in (30, 60, 60, 480, 100_000)] == [1, 0, 1, 1, 0]
    assert len(attempts) == 4


def test_registers_are_read_daily_and_other_sources_swept_a_year_at_a_time(home):
    site = Site(home, watch=f"ceis pncp {TOWN} 2024-06-01")

    def requests(name, at):
        repository = site.defs.get_repository_def()
        with dg.build_schedule_context(site.instance, at, site.defs.resources, repository) as context:
            return site.defs.resolve_schedule_def(name).evaluate_tick(context).run_requests

    evening = datetime.now(BRASILIA)
    [daily] = requests("daily_ceis", evening)
    assert site.run("snapshot_ceis", config=daily.run_config).success
    assert requests("daily_ceis", evening) == requests("daily_cnep", evening) == []
    years = range(2024, today().year + 1)
    swept = [
        request.run_config["ops"]["snapshot_pncp"]["config"]["request"]
        for week, _ in enumerate(years)
        for request in requests("sweep_pncp", evening + timedelta(weeks=week))
    ]
    assert sorted(request["start"] for request in swept) == ["2024-06-01", *(f"{year}-01-01" for year in years[1:])]
    assert all(request["sweep"] and request["municipios"] == [TOWN] for request in swept)


@dg.job
def _any_job():
    pass


def test_the_watchdog_closes_only_runs_whose_process_is_gone_and_frees_their_slots(home, monkeypatch):
    site, catalog = Site(home), home.lake.catalog
    events = site.instance.event_log_storage
    dead, living = (site.instance.create_run_for_job(_any_job, status=dg.DagsterRunStatus.STARTED) for _ in range(2))
    logged = [runlog.start(catalog, "pncp", "coleta", "{}", run.run_id) for run in (dead, living)]
    events.set_concurrency_slots("pncp_gov_br", 1)
    assert events.claim_concurrency_slot("pncp_gov_br", dead.run_id, "snapshot_pncp").is_claimed
    monkeypatch.setattr(orphans, "_silent_for", lambda instance, record: 61)
    with alive(catalog, living.run_id):
        site.tick("watchdog")
    assert [site.instance.get_run_by_id(run.run_id).status.value for run in (dead, living)] == ["FAILURE", "STARTED"]
    assert [dict(catalog.read(runs.select().with_only_columns(runs.c.id, runs.c.status)))[run] for run in logged] == [
        "failed",
        "running",
    ]
    assert events.claim_concurrency_slot("pncp_gov_br", living.run_id, "snapshot_pncp").is_claimed


@pytest.mark.parametrize(("retry", "seconds"), [(None, 0), (1, 30), (2, 120), (3, 480)])
def test_each_retry_of_a_crash_waits_longer(home, retry, seconds):
    with dg.DagsterInstance.ephemeral() as instance:
        run = instance.create_run_for_job(_any_job, tags={"dagster/retry_number": str(retry)} if retry else {})
        assert orphans.pause_before(run, instance, home.lake.settings) == pytest.approx(seconds, abs=10)


def test_the_webhook_hears_of_each_failure_and_stale_source_once(home, sources):
    hook = sources.settings["ceis_base_url"].replace("/ceis", "/hook")
    site = Site(home, watch="ceis cnep", webhook_url=hook, http_attempts=1)
    home.collect("ceis", only=["evidence"])  # the sample's file is long past
    sources.intercept = lambda call: json_answer({}, 503)
    assert not site.run("snapshot_cnep").success
    site.tick("watchdog")
    assert "The webhook failed: HTTP 503" in site.last_tick.skip_message

    sources.intercept, sources.calls[:] = lambda call: json_answer({}), []
    site.tick("watchdog")
    site.tick("watchdog")
    heard = [json.loads(call.body) for call in sources.calls]
    assert [alert["event"] for alert in heard] == ["run_failed", "source_failing", "source_stopped"]
    assert [alert["subject"] for alert in heard[1:]] == ["cnep", "ceis"]
    assert "the collection is partial" in heard[0]["message"]


@pytest.mark.slow
def test_no_source_asks_for_a_second_run_while_it_is_unchanged(home):
    site = Site(home, watch=[*all_sources(), *REQUEST.municipios, str(REQUEST.start)])
    first = {slug: site.tick(f"poll_{source.identifier}") for slug, source in all_sources().items()}
    assert {slug: [failure(run) for run in runs] for slug, runs in first.items()} == {slug: [""] for slug in first}
    assert home.build(["evidence", "domain"]) == []
    site.tick("poll_tce_rs")  # the first collection names a town's bodies, whose own files are then the signal
    assert [slug for slug, source in all_sources().items() if site.tick(f"poll_{source.identifier}")] == []
