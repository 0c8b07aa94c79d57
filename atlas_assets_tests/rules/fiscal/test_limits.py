"""Rules 1 to 4 and 6, which read the cells of reports."""

from decimal import Decimal

import pytest

from atlas_assets.demo.players import siconfi
from atlas_assets.domain import accounts
from atlas_assets_tests.builders import on
from atlas_assets_tests.home import Home
from atlas_assets_tests.rules.fiscal.cases import (
    HUNDRED,
    LAYERS,
    a_town,
    changed,
    items_of,
    of,
    personnel,
    result,
    steps,
)

COUNCIL = {"co_poder": "L", "instituicao": "Câmara de Vereadores"}
PRINTED_LIMIT = {"cod_conta": "LimiteMaximoDespesaComPessoalTotal", "valor": Decimal("0.49")}


def plus(items, place, **changes):
    """With one more cell, which a careless reader would take for the right one."""
    return [*items, items[place] | changes]


PERSONNEL = {
    "at the alert limit": (personnel("48.60"), "OK", "dentro"),
    "over the alert limit by less than is printed": (personnel("48.6001"), "ATT", "alerta"),
    "at the prudential limit": (personnel("51.30"), "ATT", "alerta"),
    "at the limit": (personnel("54"), "ATT", "prudencial"),
    "the Executive is not tested against 60": (personnel("54.0001"), "OUT", "maximo"),
    "a council has its own limit": (personnel("6.01", **COUNCIL), "OUT", "maximo"),
    "a state": (of(35, personnel("48.9")), "ATT", "prudencial"),
    "a state with a municipal audit court": (of(29, personnel("48.9")), "OUT", "maximo"),
    "Ceará while it had one": (of(23, personnel("48.9", 2017, 2)), "OUT", "maximo"),
    "Ceará afterwards": (of(23, personnel("48.9", 2017, 3)), "ATT", "prudencial"),
    "the printed limit is not trusted": (of(16, plus(personnel("41.16"), 2, **PRINTED_LIMIT)), "OK", "dentro"),
    "one body is not tested against its branch": (of(33, personnel("3.5", **COUNCIL)), "INS", None),
    "public defence has no limit": (of(31, personnel("1", co_poder="D")), "NA", None),
    "a consortium's row": (plus(personnel("40"), 1, rotulo="Consórcio", valor=90), "OK", "dentro"),
    "printed within 0.01": (changed(personnel("40"), 2, valor=Decimal("40.01")), "OK", "dentro"),
    "printed otherwise": (changed(personnel("40"), 2, valor=Decimal("40.02")), "REV", None),
    "implausible": (personnel("100.01"), "REV", None),
    "no revenue": (personnel("40")[1:], "INS", None),
    "negative revenue": (changed(personnel("40"), 0, valor=-1), "INS", None),
}


def series(year, period, *shares, population=80_000):
    """Consecutive reports. None is one that is missing."""
    town, items, per_year = a_town(population), [], 3 if population >= 50_000 else 2
    for place, share in enumerate(shares, period - 1):
        if share:
            items += personnel(share, year + place // per_year, place % per_year + 1, town)
    return items


def since_2021(*shares):
    """Ten points over the limit at the end of 2021, and through 2022."""
    return series(2021, 3, 64, 64, 64, 64, *shares)


RECOVERY = {
    "never over": (series(2025, 1, 50, 54), "NA"),
    "the excess is new": (series(2025, 1, 50, 57), "OK"),
    "exactly a third is gone": (series(2025, 1, 50, 57, 56), "OK"),
    "less than a third is gone": (series(2025, 1, 50, 57, "56.01"), "REV"),
    "still over after two periods": (series(2024, 3, 50, 57, 55, "54.01"), "REV"),
    "back in time": (series(2024, 3, 50, 57, 55, 54), "OK"),
    "a semester is one deadline, not two": (series(2024, 2, 50, 57, 56, population=9000), "OK"),
    "suspended in 2021": (series(2020, 2, 50, 60, 60, 60), "NA"),
    "a gap before the excess": (series(2025, 1, 50, None, 57), "INS"),
    "no report before it": (series(2025, 3, 57), "INS"),
    "long over, but the end of 2021 is unknown": (series(2025, 1, 57, 57, 57), "INS"),
    "long over, before there was a transition": (series(2018, 1, 57, 57, 57), "REV"),
    "the transition asks nothing of 2022": (since_2021(), "NA"),
    "nor of the middle of a year": (since_2021(70), "NA"),
    "at the transition's ceiling": (since_2021(70, 70, 63), "OK"),
    "over that ceiling": (since_2021(70, 70, "63.01"), "REV"),
    "a gap in the transition": (since_2021(None, 70, 70), "INS"),
    "a body that came back has left the transition": (since_2021(54, 60, 60), "REV"),
}


def debt(share, year=2025, period=3, population=80_000):
    return siconfi.debt(a_town(population), year, period, Decimal(share), HUNDRED)


DEBT = {
    "at the alert limit": (debt(108), "OK", "dentro"),
    "over it": (debt("108.001"), "ATT", "alerta"),
    "at the limit, with no prudential band": (debt(120), "ATT", "alerta"),
    "over the limit": (debt("120.001"), "OUT", "maximo"),
    "a semestral filer": (debt(121, period=2, population=9000), "OUT", "maximo"),
    "a state at 200": (of(43, debt(200)), "ATT", "alerta"),
    "the Federal District is a state": (of(53, debt(150)), "OK", "dentro"),
    "the Union has no limit": (of(1, debt(400)), "NA", None),
    "negative": (debt(-30), "OK", "dentro"),
    "on the adjustment path": (debt(130, 2016), "REV", "maximo"),
    "after it": (debt(130, 2017, 1), "OUT", "maximo"),
    "gross debt is not used": (plus(debt(50), 1, cod_conta=accounts.GROSS_DEBT, valor=150), "OK", "dentro"),
    "nor last year's": (plus(debt(50), 1, coluna="SALDO DO EXERCÍCIO ANTERIOR", valor=150), "OK", "dentro"),
    "nor an earlier period's": (changed(debt(150), 1, coluna="Até o 2º Quadrimestre"), "INS", None),
    "nor the plain RCL since 2020": (plus(debt(121), 0, cod_conta=accounts.DEBT_RCL, valor=200), "OUT", "maximo"),
    "printed otherwise": (changed(debt(130), 2, valor=13), "REV", None),
}


def credit(share, year=2025):
    return siconfi.credit(a_town(), year, 3, Decimal(share), HUNDRED)


CREDIT = {
    "at the alert limit": (credit("14.4"), "OK", "dentro"),
    "at the limit": (credit(16), "ATT", "alerta"),
    "over it": (credit("16.001"), "OUT", "maximo"),
    "the gross total is not used": (plus(credit(2), 1, cod_conta="TotalOperacoesDeCredito", valor=40), "OK", "dentro"),
    "none declared is not zero": (credit(0), "INS", None),
    "a percentage with no amount": (credit(16)[::2], "INS", None),
    "in the calamity of 2020": (credit(20, 2020), "REV", "maximo"),
    "in Rio Grande do Sul in 2024": (credit(20, 2024), "REV", "maximo"),
    "elsewhere in 2024": (of(42, credit(20, 2024)), "OUT", "maximo"),
    "anticipation at its limit": (plus(credit(2), 1, cod_conta=accounts.ANTICIPATION, valor=7), "OK", "dentro"),
    "anticipation over it": (plus(credit(0), 0, cod_conta=accounts.ANTICIPATION, valor=8), "OUT", "maximo"),
    "the Union": (of(1, credit(50)), "NA", None),
}


def minimums(health, education, year=2025, period=6):
    return siconfi.minimums(a_town(), year, period, Decimal(health), Decimal(education))


MINIMUMS = {
    "equal is enough": (minimums(15, 25), "OK", "OK"),
    "just under": (minimums("14.99", "24.99"), "OUT", "OUT"),
    "a state owes 12 for health": (of(35, minimums(12, 24)), "OK", "OUT"),
    "before the last bimester": (minimums(11, 23, period=5), "NA", "NA"),
    "education was excused in 2021, and health was not": (minimums(14, 20, 2021), "OUT", "REV"),
    "nor was education in 2022": (minimums(15, 20, 2022), "OK", "OUT"),
    "the Federal District": (of(53, minimums(13, 26)), "REV", "REV"),
    "typed as a fraction, or in reais": (minimums("0.18", 250_000), "REV", "REV"),
    "spending by function is no stand-in": (changed(minimums(9, 26), 0, anexo="RREO-Anexo 02"), "INS", "OK"),
}
ITEMS = items_of(PERSONNEL, RECOVERY, DEBT, CREDIT, MINIMUMS)
BANDED = {"lrf-despesa-pessoal": PERSONNEL, "lrf-divida-consolidada": DEBT, "lrf-operacoes-credito": CREDIT}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("limits") / "home")
    assert not home.load("siconfi", ITEMS, only=LAYERS)
    return home


@pytest.mark.parametrize(("rule", "case"), [(rule, case) for rule, cases in BANDED.items() for case in cases])
def test_a_share_falls_in_its_legal_band(built, rule, case):
    items, *expected = BANDED[rule][case]

    found = result(built, rule, items)

    assert [found["estado"], found["faixa"]] == expected
    assert found["comando"] is None  # the API has served the report, and would serve the same again


@pytest.mark.parametrize("case", RECOVERY)
def test_an_excess_is_held_to_the_deadline_that_applies(built, case):
    items, expected = RECOVERY[case]

    assert result(built, "lrf-pessoal-reconducao", items)["estado"] == expected


@pytest.mark.parametrize("case", MINIMUMS)
def test_health_and_education_are_held_to_their_minimums(built, case):
    items, *expected = MINIMUMS[case]

    found = [
        result(built, "minimos-saude-educacao", items, f"escopo LIKE '%{area}%'") for area in ("saude", "educacao")
    ]

    assert [one["estado"] for one in found] == expected


def test_the_working_is_shown_step_by_step(built):
    third = result(built, "lrf-pessoal-reconducao", RECOVERY["less than a third is gone"][0])

    assert steps(result(built, "lrf-divida-consolidada", DEBT["over it"][0])) == [108.001, 100, 108.001, 120, 108, 108]
    assert steps(third) == [50, 57, 56.01, 54, 56]
    assert len(third["evidence_uids"]) == 3


def test_a_body_within_the_transition_is_still_over_the_limit_and_the_ceiling_is_cited(built):
    found = result(built, "lrf-despesa-pessoal", RECOVERY["at the transition's ceiling"][0])
    left = result(built, "lrf-despesa-pessoal", RECOVERY["a body that came back has left the transition"][0])

    assert (found["estado"], found["valor"], len(found["evidence_uids"])) == ("OUT", 63, 2)
    assert "admite até 63,00% no fim de 2023" in found["motivo"]
    assert "transição" not in left["motivo"]


def test_an_annex_that_a_report_collected_whole_lacks_is_missing_evidence(home):
    rreo = [changed(minimums(20, 30, period=period), 0, anexo="RREO-Anexo 01")[0] for period in (5, 6)]

    assert not home.load("siconfi", [*personnel(40), *rreo], only=LAYERS, **on("2026-02-01"))

    missing = "SELECT regra, periodo FROM atlas_comparison_runs WHERE estado = 'EVIDENCIA_INSUFICIENTE' ORDER BY ALL"
    assert home.tuples(missing) == [
        ("lrf-divida-consolidada", 3),
        ("lrf-operacoes-credito", 3),
        *[("minimos-saude-educacao", 6)] * 2,
    ]


def test_a_gap_names_the_years_to_collect(built):
    found = result(built, "lrf-pessoal-reconducao", RECOVERY["no report before it"][0])

    assert found["comando"].endswith(f"siconfi --municipio {found['codigo_ibge']} --from 2021-01-01 --to 2025-12-31")
