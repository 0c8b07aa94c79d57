"""A small home with two releases: the second rectifies one contract, adds one and withdraws one."""

from datetime import date, datetime
from decimal import Decimal

from atlas_assets.demo.players.pncp import contract
from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets_tests.home import Home

SECRET = "Objeto que uma ordem judicial manda retirar"


def contracts():
    made = [contract(TOWNS[0], n, COMPANIES[n % 12], Decimal("1000.10") * n, date(2025, 3, n)) for n in range(1, 26)]
    made[2]["objetoContrato"] = "=HYPERLINK(1)"
    made[6]["objetoContrato"] = SECRET
    return made


def revised():
    made = contracts()
    made[0] |= {"valorGlobal": Decimal("90000000.55"), "dataAtualizacaoGlobal": "2025-12-01T10:00:00"}
    made[9] = contract(TOWNS[0], 99, COMPANIES[0], Decimal(5), date(2025, 3, 10))
    return made


def urn_of(record):
    return "urn:atlas:br:pncp:contrato:" + record["numeroControlePNCP"].replace("/", "%2F")


def two_releases(path):
    home = Home(path)
    for records, at in ((contracts(), datetime(2026, 1, 5)), (revised(), datetime(2026, 2, 5))):
        assert not home.load("pncp", home.file(records, f"{at:%m}.json"), complete=True, collected_at=at)
    return home
