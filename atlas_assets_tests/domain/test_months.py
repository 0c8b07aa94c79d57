"""A record stays in the partition where it was first stored, even when its source moves it to another month."""

from datetime import date, datetime

from atlas_assets.demo.players import tce_sp
from atlas_assets.demo.world import COMPANIES
from atlas_assets.publish.verify import Verification
from atlas_assets_tests.builders import TABLES, a_contract


def test_an_expense_booked_again_in_another_month_is_not_lost(home):
    for month in (1, 2):
        row = tce_sp.expense("7-2025", "Valor Pago", 1500, date(2025, month, 20), COMPANIES[0])
        saved = tce_sp.bulk_csv(tce_sp.numbered([row]))
        assert home.load("tce-sp", saved, only=TABLES, collected_at=datetime(2025, 6, month)) == []
    assert home.tuples("SELECT mes, valor FROM atlas_despesas") == [("2025-02", 1500)]


def test_a_contract_whose_publication_is_corrected_keeps_its_edge(home):
    home.load("pncp", [a_contract(1), a_contract(2, signed=date(2025, 4, 10))])
    home.load("pncp", [a_contract(1, signed=date(2025, 4, 11))])
    home.load("pncp", [a_contract(3, signed=date(2025, 4, 12))])
    edges = "SELECT mes, weight FROM atlas_entity_edges WHERE kind = 'contracted'"
    assert home.tuples(edges) == [("2025-04", 3)]
    assert list(Verification(home.lake).problems()) == []
