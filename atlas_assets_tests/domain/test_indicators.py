import hashlib
from decimal import Decimal

import pytest

from atlas_assets.demo.players import siconfi
from atlas_assets.demo.world import TOWNS
from atlas_assets.domain import accounts
from atlas_assets_tests.builders import EVIDENCE, TABLES, a_contract, on
from atlas_assets_tests.home import Home

CITY, PARTIAL, UNDER_WAY = TOWNS[:3]


def series(variable, code, values):
    place = {"id": code, "nivel": {"id": "N6" if len(code) == 7 else "N3"}}
    result = {"classificacoes": [], "series": [{"localidade": place, "serie": values}]}
    return {"id": variable, "variavel": "x", "unidade": "x", "resultados": [result]}


def revenue(town, period, value):
    return siconfi.rreo_cell(town, 2025, period, accounts.BUDGET_ANNEX, accounts.REVENUE, "Até o Bimestre (c)", value)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("indicators") / "home")
    places = [
        series("9324", CITY.code, {"2024": "7", "2025": "8"}),
        series("93", CITY.code, {"2022": "3"}),
        series("37", CITY.code, {"2018": "5", "2023": "2"}),
        series("9324", "43", {"2025": "1000"}),
    ]
    council = {"co_poder": "L", "instituicao": "Câmara"}
    reports = [
        *(revenue(CITY, period, 100 * period + 1) for period in (5, 6)),
        revenue(PARTIAL, 2, 200),
        revenue(CITY, 6, 5000) | {"cod_ibge": 43},
        *siconfi.personnel(CITY, 2025, 2, Decimal(90), Decimal(300)),
        *siconfi.personnel(CITY, 2025, 3, Decimal(200), Decimal(300)),
        *siconfi.personnel(CITY, 2025, 3, Decimal(9), Decimal(300), **council),
        *siconfi.debt(CITY, 2025, 3, Decimal(-1), Decimal(300)),
    ]
    federal = a_contract(4, 9000)
    federal["orgaoEntidade"] |= {"esferaId": "F"}
    contracts = [a_contract(1, 100), a_contract(2, 100), a_contract(3, 7000, receita=True), federal]
    assert not home.load("ibge", places, only=EVIDENCE)
    assert not home.load("pncp", contracts, only=EVIDENCE, **on("2026-02-01"))
    assert not home.load("pncp", [a_contract(town=UNDER_WAY)], only=EVIDENCE, **on("2025-06-01"))
    assert not home.load("pncp", [a_contract(town=PARTIAL)], only=EVIDENCE)
    assert not home.load("siconfi", reports, only=TABLES)
    return home


def indicators(home, code, prefix=""):
    rows = home.rows("FROM atlas_observations WHERE codigo_ibge = ? AND starts_with(indicador, ?)", [code, prefix])
    return {row["indicador"]: row for row in rows}


def values(home, code, prefix):
    return {name: row["valor"] for name, row in indicators(home, code, prefix).items()}


def test_a_declared_figure_is_the_executives_latest_and_leads_to_its_bytes(built):
    row = indicators(built, CITY.code)["despesa_pessoal"]

    cited = built.value("SELECT snapshot_sha256 FROM atlas_evidences WHERE evidence_uid = ?", [row["evidence_uid"]])
    assert (row["valor"], row["confianca"], row["metodo_coleta"], row["hash_raw"]) == (200, "alta", "importacao", cited)
    assert "3º quadrimestre de 2025" in row["nota_metodologica"]


def test_a_derived_figure_is_marked_and_rounded_half_up(built):
    found = indicators(built, CITY.code)
    derived = {
        "receita_realizada_per_capita": "75.13",
        "divida_consolidada_liquida_per_capita": "-0.13",
        "despesa_pessoal_pct_rcl": "66.67",
        "pib_per_capita": "666.67",
    }

    for name, value in derived.items():
        assert (found[name]["valor"], found[name]["confianca"]) == (Decimal(value), "media")
    assert values(built, "43", "receita")["receita_realizada_per_capita"] == 5


def test_per_capita_names_its_population_and_never_borrows_a_distant_one(built):
    [(year, note)] = built.tuples(
        "SELECT ano_base, nota_metodologica FROM atlas_observations WHERE indicador = 'pib_per_capita'"
    )

    assert year == 2023 and "população de 2022 (Censo, 3 pessoas, urn:atlas:br:ibge:" in note


def test_contracts_count_only_the_towns_own_spending(built):
    hashes = built.tuples("SELECT content_hash FROM atlas_contratos WHERE valor_global = 100 ORDER BY 1")

    assert values(built, CITY.code, "contratos") == {
        "contratos_quantidade": 2,
        "contratos_fornecedores": 1,
        "contratos_valor": 200,
        "contratos_valor_per_capita": 25,
    }
    pinned = hashlib.sha256("".join(digest for (digest,) in hashes).encode()).hexdigest()
    assert indicators(built, CITY.code)["contratos_valor"]["hash_raw"] == pinned


def test_part_of_a_year_never_looks_like_its_total(built):
    assert values(built, PARTIAL.code, "receita") == {"receita_realizada_ano_incompleto": 200}
    assert values(built, UNDER_WAY.code, "contratos_valor") == {"contratos_valor_ano_incompleto": 1000}
    assert values(built, PARTIAL.code, "contratos_valor") == {"contratos_valor": None}
    assert "parcial" in indicators(built, PARTIAL.code)["contratos_valor"]["nota_metodologica"]
