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
CONCENTRATION = "concentracao-fornecedores"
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
