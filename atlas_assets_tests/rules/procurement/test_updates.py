"""An update leaves alone what it cannot have changed, and still gives what a whole computation gives."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.demo.players import pncp
from atlas_assets.demo.world import COMPANIES, TOWNS, Company
from atlas_assets.domain.tables import procurement
from atlas_assets.publish.verify import Verification
from atlas_assets.rules import engine
from atlas_assets_tests.builders import a_contract, on

DEADLINE, AMENDMENTS, WAIVERS = "pncp-publicacao-prazo", "aditivo-acima-do-limite", "dispensa-acima-do-limite"
CONCENTRATION, SPLITTING = "concentracao-fornecedores", "fracionamento-despesa"
SIGNED = date(2025, 3, 10)


@pytest.fixture
def made(monkeypatch):
    """The rule and the comparison of each manifest that is written."""
    seen, real = [], engine.row_of
    monkeypatch.setattr(engine, "row_of", lambda rule, c: seen.append((rule.slug, c)) or real(rule, c))
    return seen


def findings(made, slug):
    return [list(c.scope.values())[-1] for rule, c in made if rule == slug and c.level == "achado"]


def late(number, **changes):
    """A state's contract, to which the exemption of small towns does not apply."""
    record = a_contract(number, dataPublicacaoPncp="2025-06-02T10:00:00", **changes)
    return record | {"orgaoEntidade": record["orgaoEntidade"] | {"esferaId": "E"}}


def key(record):
    return record["numeroControlePNCP"]


def test_only_the_findings_of_changed_records_are_written_again(home, made):
    first, second, third = map(late, (1, 2, 3))
    home.load("pncp", [first, second])
    made.clear()
    assert home.load("pncp", [third, late(2, dataAssinatura="2025-05-30", dataAtualizacaoGlobal="2025-07-01")]) == []
    assert findings(made, DEADLINE) == [key(third)]
    current = home.comparisons(DEADLINE, "nivel = 'achado'")
    assert sorted(row["manifesto"]["escopo"]["contrato"] for row in current) == [key(first), key(third)]
    assert list(Verification(home.lake).problems()) == []


def test_a_finding_is_written_again_when_it_gains_a_record_to_cite(home, made):
    bought = pncp.purchase(TOWNS[0], 1, Decimal(90_000), SIGNED, **pncp.waiver("II"))
    other = pncp.purchase(TOWNS[0], 2, Decimal(90_000), SIGNED, **pncp.waiver("II"))
    contracts = [late(1, numeroControlePncpCompra=key(bought)), late(2, numeroControlePncpCompra=None)]
    added = [pncp.amendment(number, Decimal(400), SIGNED, "AcrescimoSupressao") for number in (1, 2)]
    home.load("pncp", contracts, {key(contract): added[:1] for contract in contracts})
    made.clear()
    home.load("pncp-contratacoes", [bought, other])
    assert findings(made, DEADLINE) == findings(made, AMENDMENTS) == [key(contracts[0])]
    made.clear()
    home.load("pncp", {key(contracts[1]): added})
    assert findings(made, AMENDMENTS) == [key(contracts[1])]
    made.clear()
    home.load("pncp", [late(3, numeroControlePncpCompra=key(other))])
    assert findings(made, WAIVERS) == [key(other)]
    assert list(Verification(home.lake).problems()) == []


def a_waiver(number, day=SIGNED, **changes):
    return pncp.purchase(TOWNS[0], number, Decimal(40_000), day, **pncp.waiver("II"), **changes)


def under(purchase, number, value=40_000, supplier=COMPANIES[0]):
    return a_contract(number, value, supplier, numeroControlePncpCompra=key(purchase))


def test_a_sum_stands_until_one_of_its_parts_changes_even_if_its_total_does_not(home, made):
    first, second = a_waiver(1), a_waiver(2)
    home.load("pncp-contratacoes", [first, second])
    home.load("pncp", [under(first, 1, 35_000), under(second, 2, 45_000)])
    made.clear()
    home.load("pncp-contratacoes", [a_waiver(3)])
    assert findings(made, SPLITTING) == []
    # With a second supplier in each purchase, a part is its own contract's value, and no longer the purchase's.
    home.load("pncp", [under(first, 3, 1, COMPANIES[1]), under(second, 4, 1, COMPANIES[2])])
    [found] = home.comparisons(SPLITTING, "nivel = 'achado'")
    assert [step["valor"] for step in found["manifesto"]["calculo"][1:4]] == [35_000, 45_000, 80_000]


def test_a_purchase_reaches_the_other_years_in_which_its_exercise_was_published(home, made):
    early, late = a_waiver(1, date(2024, 12, 2)), a_waiver(2, anoCompra=2024)
    home.load("pncp-contratacoes", [early, late, a_waiver(3, date(2023, 5, 2))])
    home.load("pncp", [under(early, 1), under(late, 2)])
    assert [row["ano"] for row in home.comparisons(SPLITTING, "nivel = 'achado'")] == [2025]
    made.clear()
    home.load("pncp-contratacoes", [early | {"situacaoCompraId": 2, "dataAtualizacaoGlobal": "2025-06-01T00:00:00"}])
    assert home.comparisons(SPLITTING, "nivel = 'achado'") == []
    assert {c.year for rule, c in made if rule == SPLITTING} == {2024, 2025}


def test_no_finding_stands_once_the_same_evidence_is_projected_otherwise(home, monkeypatch):
    home.load("pncp", [late(1)])
    [before] = home.comparisons(DEADLINE, "nivel = 'achado'")
    declared = vars(procurement.PROJECTIONS[0])
    monkeypatch.setitem(declared, "sql", declared["sql"].replace("Assinatura::DATE", "Assinatura::DATE + 7"))
    assert home.build() == []
    [after] = home.comparisons(DEADLINE, "nivel = 'achado'")
    assert after["valor"] == before["valor"] - 5


@pytest.mark.parametrize("leaves", ["as a buyer", "by its name"])
def test_a_supplier_s_other_buyers_are_computed_only_when_its_place_in_their_sums_changes(home, made, leaves):
    supplier = Company(TOWNS[1].cnpj if leaves == "as a buyer" else COMPANIES[11].cnpj, "Prestadora")
    named = replace(supplier, name="Companhia Fictícia de Saneamento") if leaves == "by its name" else COMPANIES[0]
    bought = [a_contract(n, supplier=COMPANIES[n]) for n in range(10)] + [a_contract(10, 900_000, supplier)]
    elsewhere = [a_contract(n, supplier=named, town=TOWNS[1]) for n in (1, 2)]
    home.load("pncp", bought, elsewhere[:1], **on("2026-01-05"))

    def computed_after(records):
        made.clear()
        assert home.load("pncp", records) == []
        return {c.ente: c.state.name for rule, c in made if rule == CONCENTRATION}

    assert TOWNS[0].code not in computed_after(elsewhere[1:])
    corrected = a_contract(town=TOWNS[2], dataAtualizacaoGlobal="2026-01-06T00:00:00")
    gone = [corrected | {"numeroControlePNCP": key(record)} for record in elsewhere]
    assert computed_after(gone)[TOWNS[0].code] == "REV"
