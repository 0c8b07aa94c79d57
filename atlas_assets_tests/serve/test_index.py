"""The index answers as plain SQL over the release would, however it came to be built."""

import math
import random
import shutil
import statistics
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pytest

from atlas_assets.demo.players.pncp import contract
from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets.errors import AtlasError
from atlas_assets.serve.index import contents, names
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.folder import Folder
from atlas_assets.serve.index.peers import Peers
from atlas_assets.serve.index.shelf import Lookup, Shelf, Spec, in_part
from atlas_assets.serve.index.slices import Slice
from atlas_assets.serve.queries import comparison, ente, entity, search, tables
from atlas_assets_tests.home import Home

LATER = {"dataAtualizacaoGlobal": "2025-09-01T10:00:00"}


def _answers(home):
    edition = Edition.open(home.lake)
    uids = home.value("SELECT list(uid ORDER BY uid) FROM atlas_comparison_history")
    return {
        "entes": [ente.ente(edition, town.code) for town in TOWNS[:3]],
        "comparisons": [comparison.from_index(edition, uid) for uid in uids],
        "names": [
            search.search(edition, text)["resultados"] for text in ("aaa", "zeta", "ltda", "m", COMPANIES[2].cnpj)
        ],
    }


def test_an_index_brought_up_to_date_equals_one_built_anew(home, monkeypatch):
    def of(town, number, company, value=100, **changes):
        return contract(TOWNS[town], number, company, Decimal(value), date(2025, 3, 1), **changes)

    old, new = replace(COMPANIES[1], name="ZETA OBRAS LTDA"), replace(COMPANIES[1], name="AAA OBRAS LTDA")
    untouched, mover = of(2, 9, COMPANIES[0]), of(1, 2, COMPANIES[2])
    moved = of(0, 2, COMPANIES[0], numeroControlePNCP=mover["numeroControlePNCP"], **LATER)
    assert not home.load("pncp", [of(0, 1, old), mover, untouched], collected_at=datetime(2025, 4, 1))
    assert _answers(home)["names"][1][0]["nome"] == old.name

    assert not home.load("pncp", [of(0, 1, new, 250, **LATER), moved, untouched])
    with monkeypatch.context() as patch:
        patch.setattr(names, "_write", lambda *_: pytest.fail("the search index was written anew"))
        updated = _answers(home)

    assert [[year["valor_global"] for year in one["contratos"]] for one in updated["entes"]] == [[350], [], [100]]
    assert [[row["nome"] for row in found] for found in updated["names"][:2]] == [[new.name], []]
    layers = Edition.open(home.lake)._summary("contratos")._shelves
    assert [len(shelf.checksums("chave")) for shelf in layers] == [2, 3]
    shutil.rmtree(home.path / "index")
    assert _answers(home) == updated


@pytest.mark.parametrize("table", contents.SLICED)
def test_a_slice_has_every_row_of_its_keys(demo_home, demo, table):
    edition = demo.app.state.editions.get()
    for key in contents.SLICED[table]:
        values = [*demo_home.value(f"SELECT list(DISTINCT {key})[:3] FROM {table} WHERE {key} IS NOT NULL"), "none"]
        sql = f"FROM {table} WHERE {key} IN ? ORDER BY ALL"
        assert edition.rows(sql, [values], Slice(table, key, values)) == edition.rows(sql, [values]) != []


def test_a_slice_too_large_to_hold_is_read_from_the_table(demo, monkeypatch):
    edition = demo.app.state.editions.get()
    who = edition.graph.entity(COMPANIES[0].cnpj)
    selection = tables.Selection(tables.table_named("contratos"), {"ente_codigo": TOWNS[0].code})
    sliced = entity.timeline(edition, who), tables.page(edition, selection, 5)
    monkeypatch.setattr(edition._slicer("atlas_contratos"), "_most", 0)
    assert (entity.timeline(edition, who), tables.page(edition, selection, 5)) == sliced and sliced[0]


def test_a_shelf_finds_rows_across_batches_of_uneven_size(home):
    sql = "SELECT n::VARCHAR AS chave FROM range(30000) numbers (n) WHERE n % 7 <> 0"
    found = Lookup([Shelf.of(Folder(home.lake, 0), Spec(sql, ("chave",), 3))], "chave")
    assert all(bool(found.first(str(n))) == bool(n % 7) for n in range(0, 30000, 97))


@pytest.mark.slow
def test_a_shelf_that_does_not_fit_in_memory_is_made_in_parts(home):
    home = Home(home.path, {"memory_mb": 60})
    sql = f"""SELECT (n % 400)::VARCHAR AS chave,
            list_transform(min_by((n, repeat('x', 2000) || n), n, 100), lambda x: x[1]) AS linhas
        FROM range(40000) r (n) WHERE {in_part("n % 400")} GROUP BY chave"""
    with pytest.raises(AtlasError, match="ATLAS_MEMORY_MB"):
        Shelf.of(Folder(home.lake, 0), Spec(sql, ("chave",), 1))
    found = Lookup([Shelf.of(Folder(home.lake, 0), Spec(sql, ("chave",), 1, divisible=True))], "chave")
    assert [sum(row["linhas"]) for n in range(400) for row in found.all(str(n))] == [
        sum(range(n, 40000, 400)) for n in range(400)
    ]


def test_peers_are_the_twenty_closest_in_population_that_have_the_figure():
    dice = random.Random(1)
    sizes = {f"43{n:05}": dice.choice((5000, dice.randrange(800, 90_000))) for n in range(150)}
    values = {town: dice.randrange(1000) for town in sizes if dice.random() < 0.8}
    con = duckdb.connect()
    con.execute("""
        CREATE TABLE atlas_observations (codigo_ibge TEXT, indicador TEXT, ano_base INT, valor DECIMAL(18, 4));
        CREATE TABLE atlas_comparison_runs (codigo_ibge TEXT, regra TEXT, escopo TEXT, nivel TEXT, valor DECIMAL)""")
    for name, known in (("populacao_estimada", sizes), ("pib", values)):
        sql = "INSERT INTO atlas_observations SELECT unnest(?), ?, 2025, unnest(?)"
        con.execute(sql, [list(known), name, list(known.values())])
    peers = Peers(con)
    for town, size in sizes.items():
        near = sorted((abs(math.log(sizes[other] / size)), other) for other in values if other != town)
        chosen = [values[other] for distance, other in near if distance <= math.log(4)][:20]
        found = peers.median(town, "pib2025")
        assert (found and (found["mediana"], found["entes"])) == (
            (statistics.median(chosen), len(chosen)) if len(chosen) > 1 else None
        )


def test_a_name_is_found_without_its_apostrophe_or_its_thousands_point(home):
    company = replace(COMPANIES[1], name="OLHO D'ÁGUA 2.000 LTDA")
    assert not home.load("pncp", [contract(TOWNS[0], 1, company, Decimal(100), date(2025, 3, 1))])
    for text in ("olho dagua 2000", "olho d'água 2.000"):
        assert [row["nome"] for row in search.search(Edition.open(home.lake), text)["resultados"]] == [company.name]
