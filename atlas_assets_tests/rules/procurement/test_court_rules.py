"""Rules 13 and 14, and rule 7 over the audit courts' records."""

from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.demo.downloads import table
from atlas_assets.demo.players import tce_rs as rs
from atlas_assets.demo.players import tce_sp as sp
from atlas_assets.demo.players.sanctions import IMPEDIMENT, SUSPENSION
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, Company, Town, fictional_cnpj
from atlas_assets_tests.builders import a_contract, a_sanction, ceis, on
from atlas_assets_tests.rules.procurement import scenarios
from atlas_assets_tests.rules.procurement.scenarios import INS, NA, NO_COMMAND, OK, OUT, REV, RULES, calculation

BIDDER, STAGES, SANCTION = "licitante-unico", "despesa-estagios", "sancao-vigente-contrato"
ONE, TWO, UNFIT, BARRED, SUSPENDED, LATELY = COMPANIES[:6]
PERSON = Company(PERSON_CPF, "FULANO")
TENDERS = {
    "one bidder": (REV, {}, ONE),
    "two bidders": (OK, {}, ONE, TWO),
    "head office and branch": (REV, {}, ONE, Company(fictional_cnpj(ONE.cnpj[:8], 2), "")),
    "a company and a person": (OK, {}, ONE, PERSON),
    "two bidders and one winner": (OK, {"TP_DOCUMENTO_VENCEDOR": "J", "NR_DOCUMENTO_VENCEDOR": ONE.cnpj}, ONE, TWO),
    "no bidder rows": (INS, {}),
    "dispensa": (NA, {"modality": "PRD"}, ONE),
    "inexigibilidade": (NA, {"modality": "PRI"}, ONE),
    "accreditation": (NA, {"modality": "CPC"}, ONE),
    "adhesion": (NA, {"modality": "RPO"}, ONE),
    "not finished": (NA, {"awarded": None}, ONE),
    "a new modality": (NO_COMMAND, {"modality": "XYZ"}, ONE),
    "a list that may be partial": (INS, {}, ONE),
}
COMMITTED, SETTLED, PAID = "Empenhado", "Valor Liquidado", "Valor Pago"


def event(name, value, month=1, number="000007-2025", who=ONE, body="PREFEITURA"):
    return sp.expense(number, name, Decimal(value), date(2025, month, 10), who, ds_orgao=body)


IN_ORDER = (event(COMMITTED, 100), event(SETTLED, 100), event(PAID, 100))
EXPENSES = {
    "three equal stages": (OK, *IN_ORDER),
    "paid a centavo more": (OK, *IN_ORDER, event(PAID, "0.01")),
    "paid two centavos more": (REV, *IN_ORDER, event(PAID, "0.02")),
    "identical payments both count": (REV, *IN_ORDER, event(PAID, 100)),
    "settled beyond what is left": (REV, *IN_ORDER, event("Anulação", 1)),
    "reinforced": (OK, *IN_ORDER, event("Reforço", 50), event(SETTLED, 50)),
    "a stage each month": (OK, event(COMMITTED, 9), event(SETTLED, 9, 2, "7-2025"), event(PAID, 9, 3)),
    "restos a pagar": (NA, event(PAID, 100, number="7-2024")),
    "the same number in another body": (REV, *IN_ORDER[:2], event(PAID, 100, body="CÂMARA")),
    "no January": (INS, event(PAID, 100, 2)),
    "a month missing": (INS, *IN_ORDER, event(PAID, 100, 3)),
    "a body skipped a month": (INS, *IN_ORDER, event(COMMITTED, 1, 2, body="CÂMARA"), event(PAID, 100, 3)),
    "no year in the number": (NO_COMMAND, event(PAID, 100, number="7")),
}
UNDER_SANCTION = (
    event(COMMITTED, 1, 1, "1-2025"),
    event(COMMITTED, 1, 2, "2-2025"),
    *(event(name, 5, 3, "3-2025", UNFIT) for name in (COMMITTED, COMMITTED, SETTLED, PAID)),
    event(PAID, 5, 3, "4-2024", UNFIT),
    event(COMMITTED, 5, 3, "5-2025", LATELY),
)
SCENARIOS = scenarios.Scenarios({BIDDER: TENDERS, STAGES: EXPENSES}, {STAGES: "35"})
SOUTH = {name: SCENARIOS.towns[name] for name in TENDERS} | {
    "sanctions": Town("4300001", "Sancionadora", 0),
    "neighbour": Town("4300002", "Vizinha", 0),
}
SOUTHEAST = SCENARIOS.towns | {"sanctions": Town("3500001", "Vila", 0)}
MARCH = date(2025, 3, 10)


def licitacon(names):
    """The tenders and the bidders of these scenarios."""
    tenders = {name: rs.tender(SOUTH[name].code[2:], 1, **TENDERS[name][1]) for name in names}
    bidders = [rs.bidder(tenders[name], who) for name in names for who in TENDERS[name][2:]]
    return [table(rows).encode() for rows in (list(tenders.values()), bidders)]


def hired():
    def party(role, who):
        return {f"TP_DOCUMENTO_{role}": "J", f"NR_DOCUMENTO_{role}": who.cnpj}

    hall, other = (SOUTH[name].code[2:] for name in ("sanctions", "neighbour"))
    tenders = [
        rs.tender(hall, 1, awarded=MARCH, **party("VENCEDOR", UNFIT)),
        rs.tender(hall, 2, awarded=MARCH, **party("VENCEDOR", UNFIT)),
        rs.tender(hall, 3, "PRD", None, DT_ABERTURA=str(MARCH), **party("FORNECEDOR", UNFIT)),
    ]
    contracts = [
        rs.contract(tenders[0], UNFIT, MARCH),
        *(rs.contract(rs.tender(hall, n), who, MARCH) for n, who in enumerate((BARRED, SUSPENDED, PERSON), 4)),
        rs.contract(rs.tender(other, 4), BARRED, MARCH),
    ]
    return [table(rows).encode() for rows in (tenders, contracts)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home, by = scenarios.new_home(tmp_path_factory), SOUTH["sanctions"]
    register = [rs.body(town.code[2:], f"PM DE {town.name}", town) for town in SOUTH.values()]
    home.load("ibge", [{"municipio-id": int(t.code), "municipio-nome": t.name} for t in SOUTH.values()], only=())
    home.load("tce-rs", *licitacon(list(TENDERS)[-1:]), only=())
    home.load("tce-rs", table(register).encode(), *licitacon(list(TENDERS)[:-1]), *hired(), only=(), **on("2026-01-05"))
    rows = [
        row | {"ds_municipio": SOUTHEAST[name].name, "codigo_municipio_ibge": SOUTHEAST[name].code}
        for name, (_, *events) in (EXPENSES | {"sanctions": (None, *UNDER_SANCTION)}).items()
        for row in events
    ]
    home.load("tce-sp", sp.bulk_csv(sp.numbered(rows)), only=(), **on("2026-01-05"))
    home.load("pncp", [a_contract(supplier=LATELY, town=SOUTHEAST["sanctions"], signed=date(2025, 1, 6))], only=())
    sanctions = (
        a_sanction(1, UNFIT),
        a_sanction(2, BARRED, IMPEDIMENT, by),
        a_sanction(3, SUSPENDED, SUSPENSION, by),
        a_sanction(4, PERSON),
        a_sanction(5, LATELY, start=date(2025, 2, 1)),
    )
    home.load("ceis", ceis(*sanctions), only=(), **on("2025-01-06"))
    assert not home.load("ceis", ceis(*sanctions), only=RULES, **on("2025-03-10"))
    return home


@pytest.mark.parametrize("name", SCENARIOS.expected)
def test_a_scenario_has_its_state(built, name):
    SCENARIOS.check(built, name)


def test_an_excess_shows_each_stage_and_cites_each_event(built):
    finding = SCENARIOS.finding(built, "settled beyond what is left")
    assert calculation(finding)["Empenhado líquido: empenhado + reforços − anulações"] == 99
    assert (finding["valor"], len(finding["evidence_uids"])) == (1, 4)
    summary, code = SCENARIOS.summary(built, "no January"), SOUTHEAST["no January"].code
    assert summary["comando"] == f"atlas collect tce-sp --municipio {code} --from 2025-01-01 --to 2025-12-31"


def states(built, town, source):
    findings = built.comparisons(SANCTION, f"codigo_ibge = '{town.code}' AND nivel = 'achado'")
    scopes = [(row["manifesto"]["escopo"], row["estado"]) for row in findings]
    return {
        scope.get("contrato") or scope.get("licitacao") or scope["empenho"]: state
        for scope, state in scopes
        if scope.get("fonte") == source
    }


def test_sanctions_are_checked_against_the_contracts_and_awards_of_tce_rs(built):
    hall = SOUTH["sanctions"].code[2:]
    assert states(built, SOUTH["sanctions"], "tce-rs") == {
        **{f"{hall}:2025:C:{number}:2025:PCE:{number}": OUT for number in (1, 4, 5, 6)},
        f"{hall}:2025:PCE:2": OUT,  # the first award has a contract, and is not counted twice
        f"{hall}:2025:PRD:3": REV,
    }
    assert list(states(built, SOUTH["neighbour"], "tce-rs").values()) == [OK]


def test_a_commitment_goes_to_review_and_a_payment_or_an_earlier_contract_is_no_finding(built):
    assert states(built, SOUTHEAST["sanctions"], "tce-sp") == {"3-2025": REV, "5-2025": OK}
