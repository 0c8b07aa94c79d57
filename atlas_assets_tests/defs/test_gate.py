"""A bad partition stays unpublished however it is launched, while other sources still publish."""

from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import pytest

from atlas_assets.collect.imports import Import, import_files
from atlas_assets.demo.players.pncp import contract, purchase
from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets.lake import dates
from atlas_assets.publish import checks
from atlas_assets_tests.defs.site import Site

DAY, MONTH = date(2025, 3, 3), "2025-03"
CONTRACTS = ("evidence_pncp", "domain_contratos")
PURCHASES = ("evidence_pncp_contratacoes", "domain_contratacoes")
# What each rule reads, made wrong for the contracts alone.
FAULTS = {
    "levels_have_columns": lambda facts: replace(facts, table=replace(facts.table, levels=("bairro",))),
    "table_has_last_update": lambda facts: replace(facts, last_update=None),
    "table_has_raw_source": lambda facts: replace(facts, raw_sources=()),
    "source_has_poll": lambda facts: replace(facts, polls={}),
    "source_has_last_update": lambda facts: replace(facts, source_updates={}),
}
LAUNCHES = {
    "same run": lambda site: site.run(*CONTRACTS, *PURCHASES, "release"),
    "split backfill": lambda site: [site.run(name, key="2025-02", to=MONTH) for name in (*CONTRACTS, *PURCHASES)],
    "automation": lambda site: site.settle(),
    "release by hand": lambda site: [site.run(*names, key=MONTH) for names in (CONTRACTS, PURCHASES)],
}


def queue(home, source, records, **options):
    import_files(home.lake, source, Import((str(home.file(records)),), **options))


def contracts(count):
    return [contract(TOWNS[0], number, COMPANIES[0], Decimal(100), DAY) for number in range(1, count + 1)]


def break_check(home, monkeypatch, check):
    """Returns how many contracts were published before the bad ones arrived."""
    if check in FAULTS:
        stated = checks.TableFacts
        wrong = FAULTS[check]
        monkeypatch.setattr(checks, "TableFacts", lambda *a: wrong(stated(*a)) if a[2] == ("pncp",) else stated(*a))
        queue(home, "pncp", contracts(2))
        return 0
    whole = {"complete": True, "start": DAY.replace(day=1), "end": DAY.replace(day=31)}
    home.load("pncp", contracts(150), collected_at=datetime(2025, 4, 1), only=["evidence", "domain"], **whole)
    queue(home, "pncp", contracts(2), collected_at=datetime(2025, 5, 1), **whole)
    return 150


@pytest.mark.parametrize(
    ("check", "launch"),
    [
        pytest.param(
            check, launch, marks=[] if (check, launch) == ("no_sudden_shrink", "same run") else pytest.mark.slow
        )
        for check in (*FAULTS, "no_sudden_shrink")
        for launch in LAUNCHES
    ],
)
def test_a_bad_partition_stays_unpublished(home, monkeypatch, check, launch):
    before = break_check(home, monkeypatch, check)
    queue(home, "pncp-contratacoes", [purchase(TOWNS[0], 1, Decimal(100), DAY)])
    site = Site(home)
    LAUNCHES[launch](site)
    if launch != "automation":
        assert site.run("release").success
    assert home.value("SELECT count(*) FROM atlas_contratos") == before
    assert home.value("SELECT count(*) FROM atlas_evidences WHERE fonte = 'pncp' AND atual") == before
    assert home.value("SELECT count(*) FROM atlas_contratacoes") == 1
    assert not site.check("evidence_pncp", check).passed
    assert check in site.check("evidence_pncp", "partition_admitted", MONTH).description
    assert MONTH not in site.filled("evidence_pncp")


def test_a_real_shrink_is_published_once_approved(home, monkeypatch):
    break_check(home, monkeypatch, "no_sudden_shrink")
    assert "atlas approve evidence_pncp" in home.build(["evidence"])[0]
    assert home.cli("approve", "evidence_pncp", "--by", "Ana").exit_code == 0
    assert home.value("SELECT count(*) FROM atlas_contratos") == 2
    site = Site(home)
    assert site.check("evidence_pncp", "no_sudden_shrink").passed and site.filled("evidence_pncp") == [MONTH]
    assert "nothing in evidence_pncp waits" in home.cli("approve", "evidence_pncp").stderr
    assert home.cli("approve", "nothing").exit_code == 2


def test_each_change_of_a_semi_automated_table_waits_for_a_person(home):
    home.values["semi_automated"] = "atlas_contratacoes"
    for count in (1, 2):
        bought = [purchase(TOWNS[0], number, Decimal(100), DAY) for number in range(count)]
        assert "table_has_last_update" in home.load("pncp-contratacoes", bought, only=["evidence", "domain"])[0]
        assert home.value("SELECT count(*) FROM atlas_contratacoes") == count - 1
        assert "approved by Ana" in home.cli("approve", "atlas_contratacoes", "--by", "Ana").stdout
        assert home.value("SELECT count(*) FROM atlas_contratacoes") == count
    [row] = home.rows("FROM atlas_metadata_tables WHERE tabela = 'atlas_contratacoes'")
    assert (row["automatizada"], row["aprovado_por"], row["fontes"]) == (False, "Ana", ["pncp-contratacoes"])
    assert (
        row["aprovado_em"] == row["ultima_atualizacao"] == dates.last_updates(home.lake.catalog)["atlas_contratacoes"]
    )
