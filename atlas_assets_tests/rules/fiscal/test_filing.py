"""Rule 5, on an extrato of 2025 that was read whole on 30 January 2026."""

import json
from datetime import datetime

import pytest

from atlas_assets.demo.players import siconfi
from atlas_assets.rules.model import State
from atlas_assets_tests.home import Home
from atlas_assets_tests.rules.fiscal.cases import LAYERS, a_town, of


def filed(report, period, at, year=2025, population=80_000, **changes):
    periodicity = {"RREO": {"periodicidade": "B"}, "DCA": {"periodicidade": "A"}}.get(report, {})
    item = siconfi.cell(a_town(population), year, period, f"{report}-Anexo 01", "", "", 0, **periodicity)
    return [siconfi.delivery(item, data_status=at if "T" in at else f"{at}T15:00:00Z", **changes)]


COUNCIL = {"instituicao": "Câmara de Vereadores de Exemplo"}
CASES = {
    "on the last day": (filed("RGF", 1, "2025-05-30"), "RGF Q1", "OK"),
    "late that evening in Brasília": (filed("RGF", 1, "2025-05-31T02:59:00Z"), "RGF Q1", "OK"),
    "homologated a day late": (filed("RGF", 1, "2025-05-31"), "RGF Q1", "REV"),
    "rectified late": (filed("RGF", 1, "2025-11-01", status_relatorio="RE"), "RGF Q1", "INS"),
    "rectified in time": (filed("RREO", 1, "2025-03-30", status_relatorio="RE"), "RREO B1", "OK"),
    "absent after its deadline": (filed("RGF", 1, "2025-05-30"), "RGF Q2", "OUT"),
    "absent on its deadline": (filed("RGF", 1, "2025-05-30"), "RGF Q3", "NA"),
    "a semestral filer": (filed("RGF", 1, "2025-07-30", population=9000), "RGF S1", "OK"),
    "is not asked for quadrimesters": (filed("RGF", 1, "2025-07-30", population=9000), "RGF Q1", None),
    "the council's report is not the town hall's": (filed("RGF", 1, "2025-05-30", **COUNCIL), "RGF S1", "OUT"),
    "a state has no semestral option": (of(43, filed("RREO", 1, "2025-03-30")), "RGF Q1", "OUT"),
    "a town's annual accounts in May": (filed("DCA", 1, "2021-05-01", 2020), "DCA A1", "REV"),
    "a state's, when it had until May": (of(42, filed("DCA", 1, "2021-05-31", 2020)), "DCA A1", "OK"),
    "a state's, afterwards": (of(41, filed("DCA", 1, "2022-05-01", 2021)), "DCA A1", "REV"),
    "a year before SICONFI took these reports": (filed("DCA", 1, "2015-04-01", 2014), "RREO B1", None),
    "Brasília": (of(5300108, filed("RREO", 1, "2025-09-09")), None, "NA"),
}
PARTIAL = filed("RGF", 1, "2025-05-30")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("filing") / "home")
    whole = [row for rows, *_ in CASES.values() for row in rows]
    assert not home.load("siconfi", whole, complete=True, collected_at=datetime(2026, 1, 30, 12), only=["evidence"])
    assert not home.load("siconfi", PARTIAL, only=LAYERS)
    return home


def states(home, rows):
    found = {}
    for one in home.comparisons("lrf-entrega-relatorios", f"codigo_ibge = '{rows[0]['cod_ibge']}'"):
        scope = json.loads(one["escopo"])
        report = one["periodo"] and f"{scope['relatorio']} {scope['periodicidade']}{one['periodo']}"
        found[report] = State(one["estado"]).name
    return found


@pytest.mark.parametrize("case", CASES)
def test_each_report_is_held_to_its_deadline(built, case):
    rows, report, expected = CASES[case]

    assert states(built, rows).get(report) == expected


def test_absence_from_a_partial_extrato_proves_nothing(built):
    found = states(built, PARTIAL)

    assert found.pop("RGF Q1") == "OK"
    assert list(found.values()) == ["INS"] * 9


def test_a_command_is_given_only_where_collecting_can_decide(built):
    def commands(rows):
        about = f"codigo_ibge = '{rows[0]['cod_ibge']}' AND estado = '{State.INS}'"
        return {one["comando"] for one in built.comparisons("lrf-entrega-relatorios", about)}

    assert commands(CASES["rectified late"][0]) == {None}
    town = PARTIAL[0]["cod_ibge"]
    assert commands(PARTIAL) == {f"atlas collect siconfi --municipio {town} --from 2025-01-01 --to 2025-12-31"}
