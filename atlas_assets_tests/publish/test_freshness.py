import json
from datetime import date, timedelta

import pytest

from atlas_assets.brazil.dates import now
from atlas_assets.collect import runlog
from atlas_assets.collect.request import Request
from atlas_assets.demo.world import TOWNS
from atlas_assets.lake.schema.publishing import polls
from atlas_assets.publish.status.freshness import freshness

POLLED, FORGOTTEN, NEVER = (town.code for town in TOWNS[:3])


@pytest.fixture
def collected(home):
    home.values["pncp_modalidades"] = "6"
    home.collect(
        "pncp", request=Request((POLLED, FORGOTTEN), (), date(2025, 1, 1), date(2025, 12, 31)), only=["evidence"]
    )
    return home


def test_a_stopped_source_and_an_unchecked_one_are_told_apart_by_municipality(collected):
    def states(at):
        return [
            r.estado
            for town in (POLLED, FORGOTTEN, NEVER)
            for r in freshness(collected.lake, town, at)
            if r.fonte == "pncp"
        ]

    assert states(now()) == ["em_dia", "em_dia", "nao_coletada"]
    later = now() + timedelta(days=10)
    collected.lake.catalog.write(polls.insert().values(fonte="pncp", ente=POLLED, em=later))
    collected.lake.catalog.write(polls.insert().values(fonte="pncp", ente=FORGOTTEN, em=later, erro="HTTP 500"))
    assert states(later) == ["fonte_parada", "nao_verificada", "nao_coletada"]


def test_status_shows_each_watched_place_and_what_needs_a_person(collected):
    collected.build()
    collected.values["watch"] = f"pncp {POLLED} {NEVER}"
    result = collected.cli("status", "--check")
    lines = [line.split() for line in result.stdout.splitlines() if line.startswith("pncp ")]
    assert (result.exit_code, [line[1:3] for line in lines]) == (
        0,
        [["all", "fresh"], [NEVER, "not"], [POLLED, "fresh"]],
    )

    runlog.start(collected.lake.catalog, "pncp", "coleta", "{}", "a-run-that-died")
    result = collected.cli("status", "--check", "--format", "json", "--municipio", POLLED)
    found = json.loads(result.stdout)
    assert (result.exit_code, found["release"]) == (1, collected.release)
    assert [problem.partition("UTC ")[2] for problem in found["problems"]] == [
        "was interrupted; run it again to resume"
    ]
    assert next(row for row in found["sources"] if row["fonte"] == "pncp")["coberto_ate"] == "2025-12-31"
