"""A new file of a register computes only the buyers that it bears on, and leaves no stale result."""

import random
from datetime import date, datetime, timedelta

import pytest

from atlas_assets.brazil import cpf
from atlas_assets.demo.players.sanctions import FINED, IMPEDIMENT, UNFIT, register_csv
from atlas_assets.demo.world import COMPANIES, TOWNS, Company, Town
from atlas_assets.publish.verify import Verification
from atlas_assets.rules import engine
from atlas_assets.rules.sanctions import contracts
from atlas_assets_tests.builders import a_contract, a_sanction, ceis, on

RULE = "sancao-vigente-contrato"
INS, OK, OUT, REV = "EVIDENCIA_INSUFICIENTE", "DENTRO_DA_REFERENCIA", "FORA_DA_REFERENCIA", "REVISAO_HUMANA_NECESSARIA"
PERSON = Company("111456789" + cpf.check_digits("111456789"), "FULANO")
UNRELATED = a_sanction(9, COMPANIES[5])
A, B, C = (town.code for town in TOWNS[:3])


@pytest.fixture
def computed(monkeypatch):
    buyers, real = set(), engine.row_of
    monkeypatch.setattr(engine, "row_of", lambda rule, c: buyers.add(c.buyer) or real(rule, c))
    return buyers


def states(home):
    return {row["codigo_ibge"]: row["estado"] for row in home.comparisons(RULE, "nivel = 'resumo'")}


def begin(home, *sanctions, last=date(2025, 3, 10)):
    """Three towns, each with a supplier of its own. The last one signed on `last`."""
    signed = zip(TOWNS, (COMPANIES[0], PERSON, COMPANIES[1]), (date(2025, 3, 10),) * 2 + (last,), strict=False)
    home.load("ceis", ceis(UNRELATED, *sanctions), only=["evidence"], **on("2025-03-10"))
    home.load("pncp", [a_contract(1, 1000, who, town, day) for town, who, day in signed], **on("2026-02-01"))


@pytest.mark.parametrize(("who", "buyer"), [(COMPANIES[0], A), (PERSON, B)])
def test_a_sanction_that_comes_or_goes_computes_its_supplier_s_buyers_alone(home, computed, who, buyer):
    begin(home)
    for day, listed, state in (("2025-03-11", [a_sanction(1, who)], OUT), ("2025-03-12", [], REV)):
        computed.clear()
        home.load("ceis", ceis(UNRELATED, *listed), **on(day))
        assert computed == {buyer}
        assert states(home) == {A: OK, B: OK, C: OK, buyer: state}


def test_the_same_register_on_a_later_day_computes_the_buyers_that_signed_since(home, computed):
    begin(home, last=date(2025, 3, 15))
    assert states(home) == {A: OK, B: OK, C: INS}
    computed.clear()
    home.load("ceis", ceis(UNRELATED), **on("2025-03-11"))
    assert computed == {C}
    assert states(home) == {A: OK, B: OK, C: OK}


def test_a_register_s_first_complete_file_reaches_every_buyer(home):
    begin(home)
    home.load("cnep", register_csv("CNEP", [a_sanction(2, COMPANIES[5], FINED)]), **on("2025-06-01"))
    assert [row["motivo"].endswith("em CEIS, CNEP.") for row in home.comparisons(RULE)] == [True] * 3


def test_a_new_contract_leaves_its_buyer_s_other_findings_as_they_are(home, monkeypatch):
    begin(home, a_sanction(1, COMPANIES[0]))
    written, real = [], contracts._finding
    monkeypatch.setattr(contracts, "_finding", lambda facts, act, *rest: written.append(act) or real(facts, act, *rest))
    home.load("pncp", [a_contract(2, signed=date(2023, 12, 1)), a_contract(3)])
    assert sorted(act["escopo"]["contrato"][-6] for act in written) == ["2", "3"]
    [summary] = home.comparisons(RULE, f"nivel = 'resumo' AND ano = 2025 AND codigo_ibge = '{A}'")
    assert "2 com sanção vigente" in summary["motivo"]
    assert list(Verification(home.lake).problems()) == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_any_history_of_registers_gives_the_results_of_a_whole_computation(home, seed):
    """Each contract has a buyer of its own, so that no other contract can bring it into a computation."""
    dice, suppliers = random.Random(seed), [*COMPANIES[:7], PERSON]

    def day():
        return date(2024, 8, 1) + timedelta(dice.randrange(400))

    def sanction(code):
        kind, end = dice.choice((UNFIT, IMPEDIMENT, FINED)), dice.choice((None, date(2027, 1, 1)))
        return a_sanction(code, dice.choice(suppliers), kind, start=day(), end=end)

    towns = [Town(f"42{n:05}", f"Vila {n}", 30_000) for n in range(60)]
    home.load(
        "pncp", [a_contract(n, 1000, dice.choice(suppliers), t, day()) for n, t in enumerate(towns)], **on("2026-02-01")
    )
    listed = {code: sanction(code) for code in range(1, 7)}
    for _ in range(14):
        listed |= {code: sanction(code) for code in dice.sample(range(1, 9), dice.randrange(2))}
        register = dice.choice(("CEIS", "CEIS", "CNEP"))
        rows = [row for row in listed.values() if dice.random() < 0.9] + [
            a_sanction(99, COMPANIES[8]),
            a_sanction(98, COMPANIES[8], FINED),
        ]
        at = datetime.fromisoformat(str(day()))
        assert (
            home.load(register.lower(), register_csv(register, rows), complete=dice.random() < 0.8, collected_at=at)
            == []
        )
        assert list(Verification(home.lake).problems()) == []
