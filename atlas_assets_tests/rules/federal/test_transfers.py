from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

import pytest

from atlas_assets.demo.players.siconfi import debt, personnel
from atlas_assets.demo.players.transferegov import agreement, amendment, dump_csv, fund_plan, proposal, special_plan
from atlas_assets.demo.world import Town
from atlas_assets_tests.home import Home

RULE = "transferencia-voluntaria-restricao"
REV, OK, INS, NA = "REVISAO_HUMANA_NECESSARIA", "DENTRO_DA_REFERENCIA", "EVIDENCIA_INSUFICIENTE", "NAO_APLICAVEL"
PERIODS = [(year, period) for year in (2021, 2022, 2023, 2024) for period in (1, 2, 3)]
OVERDUE = [50, 56, 56, 56]


class Case(NamedTuple):
    """The shares of personnel and debt end at the last report of 2024, which was due on 30 January 2025."""

    state: str
    personnel: list = OVERDUE
    debt: list = (10,) * 4
    signed: date = date(2025, 3, 10)
    proposal: dict = {}  # noqa: RUF012
    homologated: str | None = None


CASES = {
    "personnel over for two more quadrimestres": Case(REV),
    "personnel over, the term still running": Case(OK, [50, 50, 56, 56]),
    "personnel back at exactly the limit": Case(OK, [50, 56, 56, 54]),
    "debt over for three more quadrimestres": Case(REV, [50], [121] * 4),
    "debt over, the term still running": Case(OK, [50], [120, 121, 121, 121]),
    "signed on the day the report was due": Case(REV, signed=date(2025, 1, 30)),
    "signed the day before": Case(OK, signed=date(2025, 1, 29)),
    "homologated early": Case(REV, signed=date(2025, 1, 29), homologated="2025-01-20T15:00:00Z"),
    "homologated after the signature": Case(OK, homologated="2025-03-11T15:00:00Z"),
    "within the ceiling of the transition": Case(OK, [64] * 9 + [62] * 3),
    "above the ceiling of the transition": Case(REV, [64] * 12),
    "mid-year, after missing that ceiling": Case(REV, [64] * 12, signed=date(2024, 11, 1)),
    "terms suspended in 2021": Case(OK, [64] * 12, [10] * 12, date(2022, 3, 1)),
    "the excess has no known start": Case(INS, [56, 56]),
    "a newer report was due and is missing": Case(INS, signed=date(2025, 5, 30)),
    "no debt report": Case(INS, [50], []),
    "health": Case(NA, proposal={"DESC_ORGAO_SUP": "MINISTERIO DA SAUDE"}),
    "education": Case(NA, proposal={"DESC_ORGAO_SUP": "Ministério da Educação"}),
    "social assistance": Case(NA, proposal={"DESC_ORGAO_SUP": "MINISTÉRIO DO DESENVOLVIMENTO E ASSISTÊNCIA SOCIAL"}),
    "a mandatory transfer": Case(NA, proposal={"MODALIDADE": "TERMO DE COMPROMISSO"}),
    "amendment money": Case(NA),
    "a charity in the town": Case(None, proposal={"NATUREZA_JURIDICA": "Organização da Sociedade Civil"}),
    "never signed": Case(None, signed=None),
}
TOWNS = {name: Town(f"43998{number:02}", f"Cidade {number}", 100_000) for number, name in enumerate(CASES)}


def reports(town, case):
    for build, shares in ((personnel, case.personnel), (debt, case.debt)):
        for (year, period), share in zip(reversed(PERIODS), reversed(shares), strict=False):
            yield from build(town, year, period, Decimal(share), Decimal(100))
    if case.homologated:
        yield {
            "exercicio": 2024, "cod_ibge": int(town.code), "instituicao": "Prefeitura Municipal", "periodo": 3,
            "entregavel": "Relatório de Gestão Fiscal", "periodicidade": "Q", "status_relatorio": "HO",
            "data_status": case.homologated,
        }  # fmt: skip


@pytest.fixture(scope="module")
def comparisons(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("transfers") / "home")
    home.load("siconfi", [item for name, case in CASES.items() for item in reports(TOWNS[name], case)], only=[])
    numbers = {name: int(town.code) for name, town in TOWNS.items()}
    town = TOWNS["amendment money"]
    files = (
        dump_csv([proposal(numbers[name], TOWNS[name], **case.proposal) for name, case in CASES.items()]),
        dump_csv([agreement(numbers[name], case.signed) for name, case in CASES.items()]),
        dump_csv([amendment(numbers["amendment money"])]),
        [
            fund_plan(1, town),
            special_plan(1, 7) | {"valor_investimento_plano_acao": 0},
            {"id_beneficiario": 7, "cnpj_beneficiario": town.cnpj},
        ],
    )
    layers = ["evidence", "domain", "comparisons"]
    assert home.load("transferegov", *files, complete=True, collected_at=datetime(2026, 1, 5), only=layers) == []
    return home.comparisons(RULE)


def of(comparisons, case, level):
    return [c for c in comparisons if (c["codigo_ibge"], c["nivel"]) == (TOWNS[case].code, level)]


@pytest.mark.parametrize("case", CASES)
def test_the_report_available_at_signature_decides(comparisons, case):
    assert [c["estado"] for c in of(comparisons, case, "resumo")] == list(filter(None, [CASES[case].state]))


def test_a_finding_cites_the_convenio_its_proposal_and_each_report_over_the_limit(comparisons):
    [finding] = of(comparisons, "personnel over for two more quadrimestres", "achado")
    assert [entry["urn"].split(":")[4] for entry in finding["manifesto"]["entradas"]] == [
        *["rgf"] * 3,
        "convenio",
        "proposta",
    ]
    assert [step["valor"] for step in finding["manifesto"]["calculo"][2:]] == [56, 56, 56]
    assert finding["valor"] == 238_750


def test_special_and_fundo_a_fundo_transfers_are_outside_the_rule_even_when_all_current(comparisons):
    [summary] = of(comparisons, "amendment money", "resumo")
    assert "2 de emenda parlamentar; 1 de transferência obrigatória ou legal" in summary["motivo"]


def test_what_cannot_be_decided_names_the_command(comparisons):
    [summary] = of(comparisons, "the excess has no known start", "resumo")
    assert summary["comando"].startswith("atlas collect siconfi transferegov --municipio 4399813 --from 2021-01-01")
