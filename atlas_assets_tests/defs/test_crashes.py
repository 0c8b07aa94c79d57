"""Kills, full disks and concurrent writers. ATLAS_TEST_CRASHES sets how many points of each fault are tried."""

import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from datetime import date
from decimal import Decimal

import httpx
import pytest

from atlas_assets.demo.players import pncp
from atlas_assets.demo.server import local_sources
from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets_tests.defs.deployed import free_port, until
from atlas_assets_tests.home import ROOT, Home
from atlas_assets_tests.services import listens

pytestmark = pytest.mark.slow
STATE = (
    "SELECT evidence_uid, atual FROM atlas_evidences ORDER BY ALL",
    "SELECT evidence_uid, valor_global FROM atlas_contratos ORDER BY ALL",
    "SELECT uid, desatualizada FROM atlas_comparison_runs ORDER BY ALL",
    "SELECT DISTINCT fonte, ente_codigo, inicio, fim FROM atlas_coverage WHERE estado = 'completa' ORDER BY ALL",
)


def state(home):
    return [home.tuples(sql) for sql in STATE]


def sabotaged(home, fault, point, arguments):
    command = [sys.executable, "-m", "atlas_assets_tests.defs.sabotaged", fault, str(point), *map(str, arguments)]
    return subprocess.run(command, env=os.environ | home.env, cwd=ROOT, capture_output=True, text=True, timeout=300)


class Scenario:
    """A home with one release, a command that changes it, and what that command gives when undisturbed."""

    def __init__(self, base, name, arguments):
        self.base, self.arguments = base, arguments
        home = self.copy(base.path.with_name(name))
        counted = sabotaged(home, "count", 0, arguments)
        assert counted.returncode == 0, counted.stderr
        self.releasing = [int(point) for point in counted.stdout.splitlines()[-1].split()]
        self.before, self.after = state(base), state(home)
        assert self.before != self.after

    def copy(self, path):
        return Home(shutil.copytree(self.base.path, path), self.base.values)


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    with local_sources() as sources:
        base = Home(tmp_path_factory.mktemp("crashes") / "base", {**sources.settings, "pncp_modalidades": "6"})
        assert not base.collect("ceis") + base.load("pncp", sources.world.part(pncp.contracts)[:8])
        base.lake.catalog.engine.dispose()
        sources.world.revised = True
        towns = ",".join(town.code for town in TOWNS[:2])
        yield [
            Scenario(
                base, "collect", ["collect", "pncp", "--municipio", towns, "--from", "1/1/2025", "--to", "30/6/2025"]
            ),
            Scenario(base, "import", ["import", "pncp", base.file(sources.world.part(pncp.contracts))]),
        ]


@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("ATLAS_TEST_CRASHES", 3))))
def test_a_crash_loses_and_doubles_nothing(scenarios, tmp_path, seed, fault):
    dice, scenario = random.Random(f"{fault} {seed}"), scenarios[seed % 2]
    point = dice.choice(scenario.releasing) if seed % 5 == 2 else dice.randint(1, scenario.releasing[-1])
    home = scenario.copy(tmp_path / "home")
    crashed = sabotaged(home, fault, point, scenario.arguments)
    assert crashed.returncode == {"kill": -9, "full": 1}[fault], crashed.stderr
    assert fault == "kill" or crashed.stderr.splitlines()[-1].startswith("atlas: "), crashed.stderr
    assert home.cli("verify").exit_code == 0
    assert state(home) in (scenario.before, scenario.after)

    again = home.cli(*scenario.arguments)
    assert again.exit_code == 0, again.stderr
    assert state(home) == scenario.after
    assert home.cli("verify").exit_code == 0
    assert not home.rows("FROM atlas_collection_runs WHERE status IN ('running', 'collected')")


def test_four_writers_and_a_live_api(home):
    def batch(writer):
        """Each writer has contracts of its own, and its own version of twenty that all share."""
        numbers, stamp = [*range(1, 21), *range(100 * writer, 100 * writer + 20)], f"2025-06-0{writer}T10:00:00"
        day, value = date(2025, 3, 3), Decimal(1000 * writer)
        return [pncp.contract(TOWNS[0], n, COMPANIES[n % 9], value, day, dataAtualizacaoGlobal=stamp) for n in numbers]

    assert not home.load("pncp", batch(1))
    port, replies = free_port(), Counter()
    with home.spawn("serve", "--port", port) as server:
        try:
            until(lambda: listens(port))
            writers = [home.spawn("import", "pncp", home.file(batch(writer))) for writer in range(2, 6)]
            while any(writer.poll() is None for writer in writers):
                replies[
                    httpx.get(f"http://127.0.0.1:{port}/api/public/atlas/{TOWNS[0].code}", timeout=60).status_code
                ] += 1
        finally:
            server.terminate()
    assert ([writer.returncode for writer in writers], list(replies)) == ([0] * 4, [200])
    counts = "SELECT count(*), count(DISTINCT evidence_uid), count(DISTINCT (urn, versao)) FROM atlas_evidences"
    assert home.tuples(counts) == [(200, 200, 200)]
    assert home.tuples("SELECT count(*), count(*) FILTER (valor_global = 5000) FROM atlas_contratos") == [(120, 40)]
    assert home.cli("verify").exit_code == 0
