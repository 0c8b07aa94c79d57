import hashlib
from datetime import date

import pytest

from atlas_assets.demo.world import COMPANIES, Company, Town, fictional_cnpj
from atlas_assets_tests.builders import a_contract, on
from atlas_assets_tests.rules.procurement.scenarios import INS, OK, REV, new_home

RULE = "concentracao-fornecedores"
SPREAD = [{"supplier": company, "value": 100} for company in COMPANIES[:10]]
BIG = {"supplier": COMPANIES[10], "value": 5000}
QUARTERS = [{"supplier": COMPANIES[n % 4], "value": 100} for n in range(12)]
FEDERAL = {"cnpj": fictional_cnpj("DEMOF001"), "razaoSocial": "MINISTERIO FICTICIO", "esferaId": "F"}
UTILITY = Company(fictional_cnpj("DEMOX002"), "Companhia Fictícia de Saneamento")
NOT_CHOSEN = (
    "LIGHT SERVIÇOS DE ELETRICIDADE S.A.",
    "NEOENERGIA DISTRIBUICAO BRASILIA S.A.",
    "SUPERINTENDENCIA DE AGUA E ESGOTOS DE ITUIUTABA",
    "SERVIÇO AUTÔNOMO MUNICIPAL DE ÁGUA E ESGOTO",
    "EMPRESA DE TECNOLOGIA E INFORMACOES DA PREVIDENCIA S.A. - DATAPREV",
    "FUNDACAO UNIVERSIDADE FEDERAL DO MARANHAO",
)
CHOSEN = ("SHOP LIGHT ILUMINACAO LTDA", "AQUALIT TECNOLOGIA EM SANEAMENTO LTDA")
CASES = {
    **{
        name: (
            [*SPREAD, BIG | {"supplier": Company(fictional_cnpj(f"DEMOY00{n}"), name)}],
            *((REV, 83.33) if name in CHOSEN else (OK, 10)),
        )
        for n, name in enumerate(NOT_CHOSEN + CHOSEN)
    },
    "spread": (SPREAD, OK, 10),
    "one supplier has most": ([*SPREAD, BIG], REV, 83.33),
    "an HHI of exactly 2,500": (QUARTERS, OK, 25),
    "an HHI a centavo over": ([*QUARTERS, {"supplier": COMPANIES[0], "value": "0.01"}], REV, 25),
    "nine contracts": ([*SPREAD[:8], BIG], INS, None),
    "branches are one supplier": (
        [*SPREAD, *({"supplier": Company(fictional_cnpj("DEMOX001", n), "X"), "value": 100} for n in range(1, 12))],
        REV, 52.38,
    ),
    "a revenue contract": ([*SPREAD, BIG | {"receita": True}], OK, 10),
    "a price registration": ([*SPREAD, BIG | {"numeroContratoEmpenho": "ATA 12/2025"}], OK, 10),
    "a monopoly": ([*SPREAD, BIG | {"supplier": UTILITY}], OK, 10),
    "a public supplier": ([*SPREAD, BIG | {"supplier": Company(FEDERAL["cnpj"], "MF")}], OK, 10),
    "a mistyped value": ([*SPREAD, BIG | {"value": 10**15}], OK, 10),
    "a multi-year work": ([*SPREAD, BIG | {"value": 1500, "dataVigenciaFim": "2030-03-10"}], OK, 60),
    "a federal unit in the town": ([*SPREAD, BIG | {"orgaoEntidade": FEDERAL}], OK, 10),
    "a rectified version": (
        [*SPREAD, BIG | {"number": 0, "dataAtualizacaoGlobal": "2025-01-01T00:00:00"}], OK, 10,
    ),
}  # fmt: skip
TOWN = {name: Town(f"43990{place:02}", name, 1) for place, name in enumerate(CASES)}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = new_home(tmp_path_factory)
    records = [
        a_contract(**{"number": number, "town": TOWN[name], **contract})
        for name, (contracts, _, _) in CASES.items()
        for number, contract in enumerate(contracts)
    ]
    assert not home.load("pncp", records, **on("2026-02-01"))
    return home


@pytest.mark.parametrize("name", CASES)
def test_concentration(built, name):
    [row] = built.comparisons(RULE, f"codigo_ibge = '{TOWN[name].code}'")
    assert (row["estado"], row["valor"] and float(row["valor"])) == CASES[name][1:]
    assert row["comando"] is None  # the year is whole, so collecting cannot bring a tenth contract


def test_the_manifest_pins_every_contract_of_the_year(built):
    [row] = built.comparisons(RULE, f"codigo_ibge = '{TOWN['spread'].code}'")
    [cited] = row["manifesto"]["conjuntos"]
    hashes = built.tuples(
        "SELECT content_hash FROM atlas_contratos WHERE comprador = $comprador AND ano = $ano", cited["filtro"]
    )

    assert cited["registros"] == 10
    assert cited["sha256"] == hashlib.sha256("".join(sorted(h for (h,) in hashes)).encode()).hexdigest()


def test_part_of_a_year_gives_no_figure(home):
    records = [a_contract(number, **contract) for number, contract in enumerate([*SPREAD, BIG])]
    home.load("pncp", records, start=date(2025, 3, 1), end=date(2025, 3, 31), **on("2026-02-01"))

    [row] = home.comparisons(RULE)
    assert (row["estado"], row["valor"]) == (INS, None)
    assert row["comando"] == "atlas collect pncp --municipio 4399901 --from 2025-01-01 --to 2025-12-31"
