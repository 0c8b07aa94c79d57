"""Computing only what a change touched must give what computing everything gives."""

import random
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import pytest

from atlas_assets.demo.players import pncp
from atlas_assets.demo.world import COMPANIES, TOWNS, Company
from atlas_assets.domain import compute
from atlas_assets.lake import parquet, publications
from atlas_assets.publish.verify import Verification
from atlas_assets.rules import engine
from atlas_assets_tests.builders import a_contract, a_sanction, ceis, on

PLACES = [replace(town, population=90_000) for town in TOWNS]
SUPPLIERS = [
    *COMPANIES[:4],
    Company(COMPANIES[1].cnpj, "Companhia Fictícia de Saneamento"),
    *(Company(town.cnpj, "Outro") for town in TOWNS),
]
SIGNED = [date(2024, 12, 20), date(2025, 1, 6), date(2025, 1, 20), date(2025, 2, 3)]


@pytest.fixture
def computations(monkeypatch):
    """By derivation, the slices of each computation; None for a whole one."""
    seen, real = {}, compute.computed

    def recording(lake, derivation, tables, inputs, partitions, settings, shared=None, slices=None, standing=None):
        seen.setdefault(derivation.name, []).append(slices)
        return real(lake, derivation, tables, inputs, partitions, settings, shared, slices, standing)

    monkeypatch.setattr(compute, "computed", recording)
    return seen


def key(number, kind=2):
    return f"{TOWNS[0].cnpj}-{kind}-{number:06}/2025"


def anyone(dice, record, number, revision):
    """The record keeps its key and its publication, and may move to another town, to a state or to nobody."""
    body = record["orgaoEntidade"] | {"esferaId": dice.choice("MMMMMMEFN")}
    if dice.random() < 0.5:
        body["razaoSocial"] = "FUNDO MUNICIPAL"
    stamps = {"dataPublicacaoPncp": f"2025-0{1 + number % 2}-25T10:00:00"}
    return record | stamps | {"orgaoEntidade": body, "dataAtualizacaoGlobal": f"2025-06-{revision + 1:02}T00:00:00"}


def contracts(dice, revision, numbers):
    for number in numbers:
        made = a_contract(
            number, dice.choice((1000, 40_000)), dice.choice(SUPPLIERS), dice.choice(PLACES), dice.choice(SIGNED)
        )
        made |= {"numeroControlePNCP": key(number), "numeroControlePncpCompra": key(dice.randrange(30), 1)}
        yield anyone(dice, made, number, revision)


def purchases(dice, revision, numbers):
    for number in numbers:
        basis = pncp.waiver("II") if dice.random() < 0.7 else {}
        made = pncp.purchase(dice.choice(PLACES), number, Decimal(dice.choice((40_000, 70_000))), SIGNED[1], **basis)
        made |= {"numeroControlePNCP": key(number, 1), "anoCompra": dice.choice((2024, 2025))}
        yield anyone(dice, made, number, revision) | (
            {} if number % 3 else {"dataPublicacaoPncp": "2024-12-02T10:00:00"}
        )


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "held_rows"), [(1, 1000), (2, 0)])
def test_any_history_gives_the_results_of_a_whole_computation(home, computations, monkeypatch, seed, held_rows):
    monkeypatch.setattr(compute, "_HELD_ROWS", held_rows)
    monkeypatch.setattr(compute, "_GROUP_ROWS", 100 if held_rows else 6)
    dice = random.Random(seed)
    year = {
        "complete": True,
        "start": date(2024, 1, 1),
        "end": date(2025, 12, 31),
        "collected_at": datetime(2026, 1, 5),
    }
    home.load("ceis", ceis(a_sanction(who=COMPANIES[2])), only=["evidence"], **on("2025-01-20"))
    home.load("pncp-contratacoes", list(purchases(dice, 0, range(20))), only=["evidence"], **year)
    assert home.load("pncp", list(contracts(dice, 0, range(150))), **year) == []
    for revision in range(1, 9):
        if revision % 4 == 2:
            problems = home.load("pncp-contratacoes", list(purchases(dice, revision, dice.sample(range(30), 2))))
        elif revision == 3:
            added = pncp.amendment(1, Decimal(30_000), SIGNED[-1], "AcrescimoSupressao")
            problems = home.load("pncp", {key(dice.randrange(150)): [added]})
        else:
            problems = home.load("pncp", list(contracts(dice, revision, dice.sample(range(160), 2))))
        assert problems == []
        assert list(Verification(home.lake).problems()) == []
    sliced = {name for name, calls in computations.items() if any(calls)}
    assert len(sliced) >= 9  # six rules, the indicators, the suppliers and the edges; the entities when a name changes


def test_a_change_in_one_town_computes_that_town_alone(home, computations):
    home.load("pncp", [a_contract(n, town=town) for n in range(3) for town in TOWNS], **on("2026-01-05"))
    computations.clear()
    home.load("pncp", [a_contract(3, town=TOWNS[1])])
    assert [len(slices.keys) for slices in computations["comparisons_pncp_publicacao_prazo"]] == [1]
    summaries = home.comparisons("pncp-publicacao-prazo", "nivel = 'resumo'")
    assert {row["codigo_ibge"]: row["manifesto"]["conjuntos"][0]["registros"] for row in summaries} == {
        town.code: 4 if town is TOWNS[1] else 3 for town in TOWNS
    }


def federal(number, town):
    record = a_contract(number, town=town)
    return record | {"orgaoEntidade": record["orgaoEntidade"] | {"esferaId": "F"}}


def test_a_change_in_one_federal_body_leaves_the_others_unread(home, monkeypatch):
    home.load("pncp", [federal(1, town) for town in TOWNS])
    buyers, real = set(), engine.row_of
    monkeypatch.setattr(engine, "row_of", lambda rule, c: buyers.add(c.buyer) or real(rule, c))
    home.load("pncp", [federal(2, TOWNS[1])])
    assert buyers == {TOWNS[1].cnpj[:8]}
    counted = home.comparisons("aditivo-acima-do-limite")
    assert {row["comprador"]: row["manifesto"]["conjuntos"][0]["registros"] for row in counted} == {
        town.cnpj[:8]: 2 if town is TOWNS[1] else 1 for town in TOWNS
    }


@pytest.mark.parametrize(("national", "complete"), [(False, TOWNS[:1]), (True, TOWNS[:2])])
def test_a_body_becomes_complete_by_its_own_listing_or_by_the_union_s(home, national, complete):
    records = [[federal(1, town)] for town in TOWNS[:2]]
    home.load("pncp", *records)
    home.load("pncp", *records[: len(complete)], national=national, **on("2026-01-05"))
    cleared = home.comparisons("aditivo-acima-do-limite", "estado = 'DENTRO_DA_REFERENCIA'")
    assert {row["comprador"] for row in cleared} == {town.cnpj[:8] for town in complete}
    assert list(Verification(home.lake).problems()) == []


def test_a_town_becomes_complete_with_no_new_record(home):
    records = {town: [a_contract(1, town=town)] for town in TOWNS[:2]}
    home.load("pncp", *records.values())
    home.load("pncp", records[TOWNS[0]], **on("2026-01-05"))
    values = "SELECT codigo_ibge, valor FROM atlas_observations WHERE indicador = 'contratos_quantidade'"
    assert dict(home.tuples(values)) == {TOWNS[0].code: 1, TOWNS[1].code: None}


def test_a_supplier_that_starts_to_buy_elsewhere_leaves_the_concentration(home):
    public = Company(TOWNS[1].cnpj, "Prestadora")
    bought = [a_contract(n, supplier=COMPANIES[n]) for n in range(10)] + [a_contract(10, 900_000, public)]
    home.load("pncp", bought, **on("2026-01-05"))
    state = (
        f"SELECT estado FROM atlas_comparison_runs WHERE regra LIKE 'concentracao%' AND codigo_ibge = '{TOWNS[0].code}'"
    )
    assert home.value(state) == "REVISAO_HUMANA_NECESSARIA"
    home.load("pncp", [a_contract(1, town=TOWNS[1])])
    assert home.value(state) == "DENTRO_DA_REFERENCIA"


def test_a_new_link_between_identifiers_computes_only_the_months_that_name_it(home, monkeypatch):
    def signed(month, supplier, **changes):
        return a_contract(month, supplier=supplier, signed=date(2025, month, 3), **changes)

    public, months, real = Company(TOWNS[1].cnpj, "Prestadora"), [], compute.computed

    def recording(lake, derivation, tables, inputs, partitions, *rest):
        months.extend(partitions if derivation.name == "entity_edges_contracted" else ())
        return real(lake, derivation, tables, inputs, partitions, *rest)

    home.load("pncp", [signed(1, public), signed(3, COMPANIES[0]), signed(5, public)])
    monkeypatch.setattr(compute, "computed", recording)
    # The town's own first contract links its CNPJ to it, just as May's contract moves to another supplier.
    moved = signed(5, COMPANIES[0], dataAtualizacaoGlobal="2025-12-01T00:00:00")
    home.load("pncp", [moved, signed(7, COMPANIES[0], town=TOWNS[1])])
    assert sorted(months) == ["2025-01", "2025-05", "2025-07"]
    edges = home.tuples("SELECT mes, dst FROM atlas_entity_edges WHERE kind = 'contracted' ORDER BY mes")
    private = f"cnpj:{COMPANIES[0].cnpj[:8]}"
    assert edges == [("2025-01", f"ibge:{TOWNS[1].code}"), *((f"2025-0{month}", private) for month in (3, 5, 7))]


@pytest.mark.parametrize(("held_rows", "passes"), [(3, [[2023, 2024], [2025]]), (1, [[2023], [2024], [2025]])])
def test_years_whose_slices_are_small_share_a_pass(home, computations, monkeypatch, held_rows, passes):
    def contracts(value, *numbers):
        stamp = {"dataAtualizacaoGlobal": f"2025-06-0{value}T00:00:00"}
        return [a_contract(n, value, signed=date(min(2023 + n, 2025), 3, 10), **stamp) for n in numbers]

    home.load("pncp", contracts(1, *range(6)))
    computations.clear()
    monkeypatch.setattr(compute, "_GROUP_ROWS", 1)
    monkeypatch.setattr(compute, "_HELD_ROWS", held_rows)
    home.load("pncp", contracts(2, 0, 1, 2))
    made = computations["comparisons_pncp_publicacao_prazo"]
    assert [sorted(year for year, _ in slices.keys) for slices in made] == passes
    assert list(Verification(home.lake).problems()) == []


def test_a_long_month_is_computed_in_passes(home, computations, monkeypatch):
    monkeypatch.setattr(compute, "_GROUP_ROWS", 4)
    edges = "SELECT count(*), sum(valor) FROM atlas_entity_edges WHERE kind = 'contracted'"
    assert home.load("pncp", [a_contract(n, supplier=COMPANIES[n]) for n in range(12)]) == []
    assert [slices.modulus for slices in computations["entity_edges_contracted"]] == [3, 3, 3]
    assert home.tuples(edges) == [(12, 12_000)]
    assert list(Verification(home.lake).problems()) == []


def test_old_comparisons_leave_the_way_of_current_ones_and_can_come_back(home):
    def revise(value, day):
        home.load("pncp", [a_contract(value=value)], collected_at=datetime(2025, 6, day))
        [stored] = publications.admitted(home.lake.catalog, ["comparisons_pncp_publicacao_prazo"])
        return [(file.rows, file.past) for file in stored.of("rows")], home.comparisons("pncp-publicacao-prazo")

    (_, first), *_, (files, fourth) = [revise(value, value) for value in range(1, 5)]
    assert files == [(3, True), (1, False)]
    assert len(fourth) == 1
    assert home.value("SELECT count(*) FROM atlas_comparison_history WHERE regra = 'pncp-publicacao-prazo'") == 4
    assert revise(1, 5)[1] == first != fourth


def test_a_long_list_of_retired_keys_grows_by_a_file(home, monkeypatch):
    monkeypatch.setattr(parquet, "_REWRITTEN_KEYS", 1)

    def revise(numbers, value, day):
        stamp = {"dataAtualizacaoGlobal": f"2025-06-{day:02}T00:00:00"}
        home.load("pncp", [a_contract(n, value, **stamp) for n in numbers], only=["evidence", "domain"])
        [stored] = publications.admitted(home.lake.catalog, ["evidence_pncp"])
        return [file.rows for file in stored.of("retired")]

    assert [revise(range(5), 1, 1), revise(range(3), 2, 2), revise([4], 3, 3)] == [[], [3], [3, 1]]
    assert revise([4], 1, 4) == [3, 1, 1]
    assert home.value("SELECT list(valor_global ORDER BY urn) FROM atlas_contratos") == [2, 2, 2, 1, 1]
