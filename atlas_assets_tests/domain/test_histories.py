"""The same files give the same results, whatever their order and whichever partitions are computed together."""

from datetime import date

from atlas_assets.demo.players import siconfi, tcu
from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets.domain import compute
from atlas_assets.publish.verify import Verification
from atlas_assets_tests.builders import TABLES, a_contract, a_sanction, ceis, on
from atlas_assets_tests.home import Home
from atlas_assets_tests.rules.sanctions.test_reach import UNFIT_8666


def test_a_year_of_filings_does_not_depend_on_the_years_computed_with_it(home, monkeypatch):
    filed = [siconfi.delivery(siconfi.cell(TOWNS[0], 2024, 1, "RGF-Anexo 01", "", "", 0))]
    home.load("siconfi", filed, start=date(2024, 1, 1), end=date(2025, 12, 31), **on("2026-06-01"))
    monkeypatch.setattr(compute, "_GROUP_ROWS", 1)
    assert list(Verification(home.lake).problems()) == []


def test_a_decision_that_two_files_put_in_different_years_is_kept_in_both(home):
    home.load("tcu", [tcu.decision(1, date(2024, 12, 30))], only=())
    home.load("tcu", tcu.yearly_csv([tcu.decision(1, date(2025, 1, 2))]), only=TABLES)
    assert home.value("SELECT list(ano ORDER BY ano) FROM atlas_acordaos") == [2024, 2025]


def test_partial_registers_say_the_same_in_any_order(home):
    register, found = ceis(a_sanction(kind=UNFIT_8666, end=None)), []
    for one, days in ((home, ("20240201", "20250301")), (Home(home.path.with_name("other")), ("20250301", "20240201"))):
        for day in days:
            one.load("ceis", one.file(register, f"{day}_CEIS.csv"), only=["evidence"])
        one.load("pncp", [a_contract(supplier=COMPANIES[0])], only=[*TABLES, "comparisons"])
        found += [row["uid"] for row in one.comparisons("sancao-vigente-contrato", "nivel = 'achado'")]
    assert found[0] == found[1]
