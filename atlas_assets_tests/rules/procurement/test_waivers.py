"""Rules 9 and 10. In 2025 the limits are 125,451.15 (inciso I) and 62,725.59 (inciso II)."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from atlas_assets.demo.players.pncp import purchase, waiver
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, Company, fictional_cnpj
from atlas_assets.rules import parameters
from atlas_assets.rules.model import Parameter
from atlas_assets.rules.procurement.waivers import LIMITS
from atlas_assets_tests.builders import a_contract, on
from atlas_assets_tests.rules.procurement import scenarios
from atlas_assets_tests.rules.procurement.scenarios import INS, NA, NO_COMMAND, OK, OUT, REV, RULES, calculation

LIMIT, SPLIT = "dispensa-acima-do-limite", "fracionamento-despesa"
DAY = date(2025, 3, 10)
BRANCH = Company(fictional_cnpj(COMPANIES[0].cnpj[:8], 2), "FILIAL")
REPAIR = "Manutenção do veículo da frota"


def shared(value, *parts):
    """One waiver, contracted with several suppliers."""

    def make(town, number):
        bought, _ = buy(value)(town, number)
        link = {"numeroControlePncpCompra": bought["numeroControlePNCP"]}
        return bought, *(a_contract(100 + n, part, COMPANIES[n], town, **link) for n, part in enumerate(parts))

    return make


def buy(value, inciso="II", day=DAY, supplier=COMPANIES[0], signed=None, days=300, body=None, unit="1", **changes):
    """Given a town and a number, a waiver and its contract."""

    def make(town, number):
        bought = purchase(town, number, Decimal(value), day) | waiver(inciso) | changes
        bought["orgaoEntidade"]["razaoSocial"] = body or bought["orgaoEntidade"]["razaoSocial"]
        bought["unidadeOrgao"] |= {"codigoUnidade": unit, "nomeUnidade": "Compras"}
        start = signed or day
        link = {
            "numeroControlePncpCompra": bought["numeroControlePNCP"],
            "dataVigenciaFim": str(start + timedelta(days)),
        }
        return bought, supplier and a_contract(number, value, supplier, town, start, **link)

    return make


ONE_PURCHASE = {
    "equal to the limit": (OUT, buy("62725.59")),
    "a centavo below": (OK, buy("62725.58")),
    "works at their limit": (OUT, buy("125451.15", "I")),
    "works a centavo below": (OK, buy("125451.14", "I")),
    "the limit of its own year": (OUT, buy("60000", day=date(2024, 6, 3))),
    "no contract collected": (OUT, buy("70000", supplier=None)),
    "an emergency": (NA, buy("900000", amparoLegal={"codigo": 36, "nome": "Lei 14.133/2021, Art. 75, VIII"})),
    "inexigibilidade": (NA, buy("900000", modalidadeId=9, amparoLegal={"codigo": 6})),
    "no legal basis": (NO_COMMAND, buy("900000", amparoLegal=None)),
    "revoked": (NA, buy("900000", situacaoCompraId=2)),
    "annulled": (NA, buy("900000", situacaoCompraId=3)),
    "estimated above, awarded below": (OK, buy("50000", valorTotalEstimado=90_000)),
    "only an estimate, above": (REV, buy("70000", valorTotalHomologado=None)),
    "only an estimate, below": (INS, buy("1000", valorTotalHomologado=0)),
    "a consortium below twice": (OK, buy("125451.17", body="CONSÓRCIO INTERMUNICIPAL DO VALE")),
    "a consortium at twice": (OUT, buy("125451.18", body="CONSÓRCIO INTERMUNICIPAL DO VALE")),
    "perhaps an executive agency": (REV, buy("125451.17", body="INSTITUTO DE PESOS DO MUNICIPIO")),
    "perhaps an agency, at twice": (OUT, buy("125451.18", body="INSTITUTO DE PESOS DO MUNICIPIO")),
    "signed under the next limit": (REV, buy("61000", day=date(2024, 12, 20), signed=date(2025, 1, 6))),
    "above both years' limits": (OUT, buy("63000", day=date(2024, 12, 20), signed=date(2025, 1, 6))),
    "last year's, published in this": (REV, buy("61000", day=date(2025, 1, 6), anoCompra=2024)),
    "last year's, with no contract": (REV, buy("61000", day=date(2025, 1, 6), anoCompra=2024, supplier=None)),
    "last year's, and signed in it": (
        OUT,
        buy("61000", day=date(2025, 1, 6), anoCompra=2024, signed=date(2024, 12, 20)),
    ),
    "within the limit each year": (REV, buy("100000", days=730)),
    "above it even each year": (OUT, buy("130000", days=730)),
    "a year with no decree": (INS, buy("70000", day=date(2027, 1, 1))),
}
SEVERAL = {
    "a sum equal to the limit": (REV, buy("30000"), buy("32725.59", supplier=BRANCH)),
    "a sum a centavo below": (OK, buy("30000"), buy("32725.58")),
    "one person": (REV, *[buy("40000", supplier=Company(PERSON_CPF, "FULANO"))] * 2),
    "two suppliers": (OK, buy("40000"), buy("40000", supplier=COMPANIES[1])),
    "only its own lot of a shared purchase": (OK, buy("40000"), shared("60000", 20_000, 40_000)),
    "a lot that reaches it": (REV, buy("40000"), shared("60000", 40_000, 20_000)),
    "two units of the town": (OK, buy("40000"), buy("40000", unit="2")),
    "two incisos": (OK, buy("40000"), buy("100000", "I")),
    "two financial years": (OK, buy("40000", day=date(2025, 1, 6), anoCompra=2024), buy("40000")),
    "one already above the limit": (OK, buy("70000"), buy("40000")),
    "one revoked": (OK, buy("40000"), buy("40000", situacaoCompraId=2)),
    "small vehicle repairs": (OK, buy("120000", "I"), buy("10036.10", "I", objetoCompra=REPAIR)),
    "a larger vehicle repair": (REV, buy("120000", "I"), buy("10036.11", "I", objetoCompra=REPAIR)),
    "unknown suppliers, a small sum": (OK, *[buy("30000", supplier=None)] * 2),
    "unknown suppliers, a large sum": (INS, *[buy("40000", supplier=None)] * 2),
}
SCENARIOS = scenarios.Scenarios({LIMIT: ONE_PURCHASE, SPLIT: SEVERAL})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = scenarios.new_home(tmp_path_factory)
    made = [
        make(SCENARIOS.towns[name], number)
        for name, (_, *makers) in (ONE_PURCHASE | SEVERAL).items()
        for number, make in enumerate(makers, 1)
    ]
    assert not home.load("pncp", [one for _, *contracts in made for one in contracts if one], only=())
    assert not home.load("pncp-contratacoes", [bought for bought, *_ in made], only=RULES, **on("2027-01-02"))
    return home


@pytest.mark.parametrize("name", SCENARIOS.expected)
def test_a_scenario_has_its_state(built, name):
    SCENARIOS.check(built, name)


def test_a_finding_shows_its_calculation_its_decree_and_its_records(built):
    over = SCENARIOS.finding(built, "the limit of its own year")
    assert calculation(over)["Valor − limite"] == 93.98
    assert [p["base"][-19:] for p in over["manifesto"]["parametros"]] == ["Decreto 11.871/2023"]

    split = SCENARIOS.finding(built, "a sum equal to the limit")
    assert (split["valor"], split["fornecedor_raiz"]) == (Decimal("62725.59"), COMPANIES[0].cnpj[:8])
    assert len(split["evidence_uids"]) == 4
    assert "o fornecedor é um substituto" in split["motivo"]


def test_an_undecided_summary_says_what_is_missing_and_how_to_collect_it(built):
    summary = SCENARIOS.summary(built, "unknown suppliers, a large sum")
    town = summary["codigo_ibge"]
    assert "2 sem contrato coletado" in summary["motivo"]
    assert calculation(summary)["Que não puderam ser decididos"] == 2
    assert summary["comando"] == f"atlas collect pncp --municipio {town} --from 2025-01-01 --to 2025-12-31"


def test_a_new_decree_decides_its_year(built):
    decree = Parameter("limite_inciso_ii", Decimal(68_000), "Portaria", date(2027, 1, 1), date(2027, 12, 31))
    parameters.apply(built.lake, {LIMIT: [decree]})
    assert not built.build(RULES)
    SCENARIOS.check(built, "a year with no decree", OUT)


def test_each_years_first_limit_is_twice_its_second_within_three_centavos():
    first, second = LIMITS[: len(LIMITS) // 2], LIMITS[len(LIMITS) // 2 :]
    assert all(abs(a.value - 2 * b.value) <= Decimal("0.03") for a, b in zip(first, second, strict=True))
