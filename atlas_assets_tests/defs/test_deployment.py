"""The real webserver, daemon and portal of `atlas up`. Set ATLAS_TEST_SCREENSHOTS to a folder to keep the pictures."""

import os
import threading
from pathlib import Path

import dagster as dg
import httpx
import psutil
import pytest

from atlas_assets.brazil.dates import today
from atlas_assets.defs.instance import open_instance
from atlas_assets.demo.players import pncp
from atlas_assets.demo.world import TOWNS
from atlas_assets.lake.schema.collection import runs
from atlas_assets_tests.defs.deployed import deployed, until
from atlas_assets_tests.services import program

pytestmark = pytest.mark.slow
TOWN = TOWNS[1].code
CONCENTRATION = "SELECT uid FROM atlas_comparison_runs WHERE regra = 'concentracao-fornecedores' AND ano = 2025"


def statuses(home):
    return [row.status for row in home.lake.catalog.read(runs.select().order_by(runs.c.iniciado_em))]


def gone(processes):
    return not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)


def test_left_alone_it_survives_being_killed_and_publishes_a_revised_record(home, sources):
    home.values |= {"watch": f"pncp {TOWN} 2025", "pncp_modalidades": "6", "poll_seconds": 3600, "watchdog_seconds": 2}
    asked, released = threading.Event(), threading.Event()
    sources.intercept = lambda call: (asked.set(), released.wait(120), None)[-1]
    with deployed(home) as dagster:
        assert asked.wait(120)
        for process in [psutil.Process(dagster.process.pid), *dagster.everyone()]:
            process.kill()
    released.set()
    assert statuses(home) == ["running"]

    with deployed(home) as dagster, open_instance(home.lake.settings) as instance:
        until(lambda: home.release and home.rows(CONCENTRATION))
        assert statuses(home) == ["failed", "done"]
        retry, crashed = instance.get_runs(dg.RunsFilter(tags={"atlas/collect": "pncp"}))
        assert (crashed.status.value, retry.status.value, retry.parent_run_id) == ("FAILURE", "SUCCESS", crashed.run_id)
        everyone = dagster.everyone()
        dagster.process.kill()
        until(lambda: gone(everyone), 60)

    home.values["poll_seconds"] = 2
    with deployed(home) as dagster, open_instance(home.lake.settings) as instance:
        polls = home.value("SELECT count(*) FROM atlas_polls")
        until(lambda: home.value("SELECT count(*) FROM atlas_polls") >= polls + 2)
        assert instance.get_runs_count(dg.RunsFilter(tags={"atlas/collect": "pncp"})) == 2

        before = home.rows(CONCENTRATION)
        old = next(c for c in sources.world.part(pncp.contracts) if c["unidadeOrgao"]["codigoIbge"] == TOWN)
        old |= {"valorGlobal": old["valorGlobal"] + 50_000, "dataAtualizacaoGlobal": f"{today()}T09:00:00"}
        [after] = until(lambda: (rows := home.rows(CONCENTRATION)) != before and rows)
        assert home.value("SELECT count(*) FROM atlas_evidences WHERE versao = 2") == 1
        until(lambda: httpx.get(f"{dagster.portal}/api/public/atlas/comparacao/{after['uid']}", timeout=60).is_success)
        everyone = dagster.everyone()
    assert dagster.process.returncode == 0 and gone(everyone)


def test_an_operator_opens_the_lineage_launches_a_backfill_and_sees_a_failed_check(home, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    home.values |= {"watch": f"cnep {TOWN}", "pncp_modalidades": "6", "semi_automated": "atlas_contratos"}
    home.values["watchdog_seconds"] = 3
    pictures = Path(os.environ.get("ATLAS_TEST_SCREENSHOTS", tmp_path))
    chromium = program("chromium")
    with deployed(home) as dagster, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1600, "height": 900})
        page.route(lambda url: not url.startswith(dagster.url), lambda route: route.abort())
        page.set_default_timeout(90_000)
        expect.set_options(timeout=180_000)

        page.goto(f"{dagster.url}/assets/snapshot_pncp?view=partitions")
        page.get_by_role("button", name="Materialize").first.click()
        ranges = page.get_by_role("dialog").get_by_role("textbox").first
        ranges.fill("[2025-02...2025-05]")
        ranges.press("Enter")
        page.get_by_role("button", name="Launch backfill").click()
        with open_instance(home.lake.settings) as instance:
            until(lambda: len(instance.get_materialized_partitions(dg.AssetKey("snapshot_pncp"))) == 4)
        page.reload()
        expect(page.get_by_text("Materialized (4)")).to_be_visible()
        page.screenshot(path=pictures / "partitions.png")

        until(lambda: home.release and home.value("SELECT count(*) FROM atlas_evidences WHERE fonte = 'pncp'"))
        page.goto(f"{dagster.url}/assets/domain_contratos?view=checks&checkDetail=table_has_last_update")
        expect(page.get_by_text("atlas approve atlas_contratos").first).to_be_visible()
        page.screenshot(path=pictures / "check.png")
        assert home.value("SELECT count(*) FROM atlas_contratos") == 0

        # Separate runs do not stop for a blocking check, and the gate still holds.
        split = dagster.backfill(["evidence_pncp", "domain_contratos", "release"], ["2025-03", "2025-04"])
        assert until(lambda: dagster.outcome(split)) == "COMPLETED_FAILED"
        assert home.value("SELECT count(*) FROM atlas_contratos") == 0

        assert home.cli("approve", "atlas_contratos").exit_code == 0
        page.get_by_text("Hide navigation").click()
        page.goto(f"{dagster.url}/assets/domain_contratos?view=lineage&lineageScope=upstream&lineageDepth=5")
        for name in ("snapshot_pncp", "evidence_pncp"):
            expect(page.get_by_text(name, exact=True).first).to_be_visible()
        expect(page.get_by_text("Loading")).to_have_count(0)
        page.screenshot(path=pictures / "lineage.png")
        page.goto(f"{dagster.url}/asset-groups")
        expect(page.get_by_text("comparisons").first).to_be_visible()
        page.wait_for_load_state("networkidle")
        page.screenshot(path=pictures / "layers.png")
