"""Rules 11 and 12. Each contract is of 100,000.00, and is signed on Monday 2 June 2025 unless it says otherwise."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from atlas_assets.demo.players import pncp
from atlas_assets_tests.builders import a_contract, on
from atlas_assets_tests.rules.procurement import scenarios
from atlas_assets_tests.rules.procurement.scenarios import INS, NA, NO_COMMAND, OK, OUT, REV, RULES, calculation

AMENDED, DEADLINE = "aditivo-acima-do-limite", "pncp-publicacao-prazo"
SIGNED, COURT = date(2025, 6, 2), "TRIBUNAL"
ADD, RENEW, ADJUST = "AcrescimoSupressao", "Vigencia", "Reajuste"
TENDER, DIRECT, OTHER_LAW = {}, pncp.waiver("II"), {"amparoLegal": {"codigo": 80, "nome": "Lei 13.303/2016, Art. 29"}}


def case(state, *terms, origin=TENDER, people=50_000, signed=SIGNED, published=None, body=None, **changes):
    return state, terms, origin, people, signed, published, body, changes


AMENDMENTS = {
    "a centavo over 25%": case(REV, ("25000.01", ADD)),
    "exactly 25%": case(OK, ("25000", ADD), valorGlobal=125_000),
    "two additions together": case(REV, ("15000", ADD), ("15000", ADD)),
    "a reduction does not offset": case(REV, ("30000", ADD), ("-10000", ADD), valorGlobal=120_000),
    "a reduction over 25%": case(REV, ("-25000.01", ADD), objetoContrato="Reforma da escola"),
    "refurbishing at 50%": case(OK, ("50000", ADD), objetoContrato="Reforma da escola"),
    "refurbishing over 50%": case(REV, ("50000.01", ADD), objetoContrato="Reforma da escola"),
    "25% of the adjusted value": case(OK, ("20000", ADJUST), ("30000", ADD), valorGlobal=150_000),
    "a later adjustment excuses nothing": case(REV, ("30000", ADD), ("20000", ADJUST)),
    "only adjustments": case(OK, ("40000", ADJUST), valorGlobal=140_000),
    "only a renewal": case(OK, ("100000", RENEW), valorGlobal=200_000),
    "a renewal that states no amount": case(OK, ("0", RENEW), valorGlobal=200_000),
    "a renewal and an addition in one": case(NO_COMMAND, ("110000", RENEW, ADD), valorGlobal=210_000),
    "an increase with no records": case(INS, valorGlobal=Decimal("125000.01")),
    "an increase that the records do not explain": case(INS, ("1000", ADD), valorGlobal=190_000),
    "a small increase with no records": case(OK, valorGlobal=125_000),
    "no initial value": case(NO_COMMAND, valorInicial=0),
    "amended under another law": case(NA, ("90000", ADD), origin=OTHER_LAW),
}
PUBLICATIONS = {
    "the 20th working day": case(OK, published="2025-06-30"),
    "the 21st": case(REV, published="2025-07-01"),
    "the 23rd": case(REV, published="2025-07-03"),
    "the 24th": case(OUT, published="2025-07-04"),
    "a commitment note on the 20th": case(OK, published="2025-06-30", tipoContrato={"id": 7, "nome": "Empenho"}),
    "a commitment note on the 24th": case(REV, published="2025-07-04", tipoContrato={"id": 7, "nome": "Empenho"}),
    "direct, the 10th": case(OK, origin=DIRECT, published="2025-06-16"),
    "direct, the 14th": case(OUT, origin=DIRECT, published="2025-06-20"),
    "the Saturday after the last day": case(REV, origin=DIRECT, signed=date(2025, 7, 4), published="2025-07-19"),
    "over Easter, Tiradentes and May Day": case(OK, signed=date(2025, 4, 14), published="2025-05-15"),
    "a town over the new year": case(OUT, signed=date(2025, 12, 1), published="2026-01-19"),
    "a court, the 23rd without its recess": case(REV, signed=date(2025, 12, 1), published="2026-01-19", body=COURT),
    "a court, the 24th without it": case(OUT, signed=date(2025, 12, 1), published="2026-01-20", body=COURT),
    "the day of signature": case(OK, published="2025-06-02"),
    "before signature": case(REV, published="2025-06-01"),
    "updated long after": case(OK, dataAtualizacao="2025-12-01T10:00:00", dataAtualizacaoGlobal="2025-12-01T10:00:00"),
    "unknown route, the 10th": case(OK, origin=None, published="2025-06-16"),
    "unknown route, the 11th": case(INS, origin=None, published="2025-06-17"),
    "unknown route, the 24th": case(OUT, origin=None, published="2025-07-04"),
    "unknown law, while the old ones held": case(INS, origin=None, signed=date(2023, 6, 1), published="2023-09-01"),
    "unknown law, a state company": case(INS, origin=None, published="2025-09-01", body="COMPANHIA DE ÁGUAS S.A."),
    "unknown law, a purchase begun under the old ones": case(
        INS, origin=None, published="2025-09-01", numeroControlePncpCompra="00000000000191-1-000001/2023"
    ),
    "a signature typed a year early": case(
        REV, signed=date(2024, 6, 2), published="2025-06-05", dataVigenciaInicio="2025-06-02"
    ),
    "published under another law": case(NA, origin=OTHER_LAW, published="2025-09-01"),
    "20,000 inhabitants": case(NA, people=20_000, published="2025-09-01"),
    "20,001 inhabitants": case(OUT, people=20_001, published="2025-09-01"),
    "unknown population": case(INS, people=None, published="2025-09-01"),
    "no date of signature": case(NO_COMMAND, dataAssinatura=None),
}
SCENARIOS = scenarios.Scenarios({AMENDED: AMENDMENTS, DEADLINE: PUBLICATIONS})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    contracts, purchases, amendments, series = [], [], {}, []
    for name, (_, terms, origin, people, signed, published, body, changes) in (AMENDMENTS | PUBLICATIONS).items():
        town = SCENARIOS.towns[name]
        contracts.append(contract := a_contract(1, 100_000, town=town, signed=signed, **changes))
        contract["dataPublicacaoPncp"] = f"{published or signed}T23:00:00"
        contract["orgaoEntidade"] |= {"razaoSocial": body or "MUNICIPIO", "poderId": "J" if body == COURT else "N"}
        purchases += [pncp.purchase(town, 1, Decimal(1), signed, **origin)] if origin is not None else []
        amendments[contract["numeroControlePNCP"]] = [
            pncp.amendment(number, Decimal(value), signed + timedelta(number), *kinds)
            for number, (value, *kinds) in enumerate(terms, 1)
        ]
        place = {"id": town.code, "nivel": {"id": "N6"}}
        series += [{"localidade": place, "serie": {"2022": str(people)}}] if people else []
    home = scenarios.new_home(tmp_path_factory)
    census = [
        {
            "id": "93",
            "variavel": "População",
            "unidade": "Pessoas",
            "resultados": [{"classificacoes": [], "series": series}],
        }
    ]
    home.load("ibge", census, only=())
    home.load("pncp-contratacoes", purchases, only=())
    assert not home.load("pncp", contracts, amendments, only=RULES, **on("2026-06-01"))
    return home


@pytest.mark.parametrize("name", SCENARIOS.expected)
def test_a_scenario_has_its_state(built, name):
    SCENARIOS.check(built, name)


def test_findings_show_their_calculation(built):
    amended = SCENARIOS.finding(built, "a centavo over 25%")
    assert "somam 25,000010%" in amended["motivo"]
    assert len(amended["evidence_uids"]) == 3
    late = SCENARIOS.finding(built, "the 24th")
    assert late["valor"] == 24
    assert (calculation(late)["Último dia do prazo"], calculation(late)["Dias úteis de atraso"]) == ("2025-06-30", 4)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("unknown population", "atlas collect ibge"),
        ("unknown route, the 11th", "atlas collect pncp-contratacoes --municipio {} --from 2024-01-01 --to 2025-12-31"),
    ],
)
def test_an_undecided_summary_names_the_source_that_would_decide_it(built, name, command):
    summary = SCENARIOS.summary(built, name)
    assert summary["comando"] == command.format(SCENARIOS.towns[name].code)


def test_the_real_amendments_tell_additions_from_adjustments_and_renewals(home, real):
    assert not home.load("pncp", *(real / "pncp/orgaos").glob("*_STF.json.gz"), only=RULES)
    flagged = {row["manifesto"]["escopo"]["contrato"][17:] for row in home.comparisons(AMENDED, "nivel = 'achado'")}
    assert {"000103/2023", "000021/2024", "000063/2023"} <= flagged  # 36% and 1,224% added, and 40% taken away
    [twelvefold] = home.comparisons(AMENDED, "nivel = 'achado' AND valor > 1200")
    assert "novo valor total" in twelvefold["motivo"]
    assert flagged.isdisjoint({"000106/2023", "000112/2023"})  # exactly 25%
    assert flagged.isdisjoint({"000076/2024", "000002/2024", "000030/2025"})  # over 25%, by adjustments and renewals
    assert all(
        "não foram coletados por completo" in row["motivo"] for row in home.comparisons(AMENDED, "nivel = 'resumo'")
    )
