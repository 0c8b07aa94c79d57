"""The graph: mention extraction, dedup, neighbourhoods, and what a contract import pays for the entity tables."""

import random
import statistics
import tempfile
import time
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa

from atlas_assets.entities.dedup import Named, propose
from atlas_assets.entities.ids import Groups
from atlas_assets.entities.mentions import span_table
from atlas_assets.entities.text.extractor import Extractor
from atlas_assets.entities.text.register import Entry
from atlas_assets.publish.build import build
from atlas_assets.publish.graph import Graph
from atlas_assets.publish.graph_server import sync
from atlas_assets.publish.stages import all_stages
from atlas_assets_tests.benchmarks import contracts
from atlas_assets_tests.entities.bolt import ARCADE, bolt_server
from atlas_assets_tests.home import SHARED_DATA, Home

LAYERS = ("evidence", "domain")
_TRADES = ("Comércio de Alimentos Ltda", "Transportes", "Engenharia S/A", "Auto Posto ME", "Serviços Eireli")
_HEADS = ("Secretaria Municipal de Saúde de", "Instituto", "Fundação", "Câmara Municipal de", "Conselho de")


def _timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def _entity_stages(home):
    return sum(
        _timed(lambda s=s: build(home.lake, s, "benchmark"))[0] for s in all_stages().values() if s.layer == "entities"
    )


def _unchanged_sync(report, home, folder):
    if ARCADE.is_dir():
        with bolt_server(folder) as settings:
            home.values |= settings
            first, again = sync(home.lake), sum(sync(home.lake).values())
        size = f"{first['nodes_written']:,} nodes and {first['edges_written']:,} edges"
        report(f"Unchanged sync of {size}", again, "writes", "0", again == 0)


def _extraction(report, folder):
    """On real articles, each read once, so that no cache is warmer than it would be in use."""
    if not (news := SHARED_DATA / "news").is_dir():
        return
    home = Home(folder / "news")
    home.load("ibge", SHARED_DATA / "ibge" / "municipios_nivelado.json.gz", only=LAYERS)
    home.load("noticias", *(news / name for name in ("articles.jsonl.gz", "siorg-bodies-2026.csv")), only=LAYERS)
    home.build(("entities",))
    _unchanged_sync(report, home, folder)
    extractor = Extractor(Entry(*row) for row in home.tuples("FROM atlas_entity_gazetteer"))
    articles = home.rows("FROM atlas_noticias ORDER BY urn")
    found = ((a, one) for a in articles for one in extractor.mentions(a["texto"], a["agencia"]))
    rate = len(articles) / _timed(lambda: span_table("2026-01", found))[0]
    report(
        f"Extract mentions from {len(articles):,} real articles, one core", rate, "articles/s", ">= 1,000", rate >= 1000
    )


def _names(count):
    """Companies and bodies, one in ten of them a misspelling of another."""
    dice, names = random.Random(count), []
    syllables = [consonant + vowel for consonant in "bcdfgjlmnprstv" for vowel in "aeiou"]
    while len(names) < count:
        own = " ".join("".join(dice.choices(syllables, k=3)).title() for _ in range(dice.randint(1, 2)))
        names.append(f"{own} {dice.choice(_TRADES)}" if dice.random() < 0.7 else f"{dice.choice(_HEADS)} {own}")
        if dice.random() < 0.11:
            names.append(names[-1].replace("i", "y", 1).upper())
    return [Named(f"org:{number}", "ORG", name) for number, name in enumerate(names[:count])]


def _dedup(report, scale):
    seconds = {}
    for count in (int(25_000 * scale), int(100_000 * scale)):
        names = _names(count)
        seconds[count], _ = _timed(lambda names=names: propose(names, Groups()))
    (_, quarter), (count, whole) = seconds.items()
    report(f"Dedup {count:,} names", whole, "s", "< 30 for 100,000", whole < 30 if scale >= 1 else None)
    report("Dedup time for four times the names", whole / quarter, "x", "near 4", whole / quarter < 6)


def _network(report, scale):
    """Degrees are heavy-tailed, and half of the queries start at an edge's end, so mostly at a hub."""
    dice, size = np.random.default_rng(1), int(200_000 * scale)
    ends = np.sort((size * dice.random((int(1_100_000 * scale), 2)) ** 3).astype(int))
    ends = dice.permutation(np.unique(ends[ends[:, 0] != ends[:, 1]], axis=0))[: int(1_000_000 * scale)]
    ids = pa.array([f"org:{n:07}" for n in range(size)])
    node = {"tipo": "ORG", "nome": "Nome", "wikidata_id": None, "agencia": None, "individual": False}
    edge = {"kind": "co_mention", "valor": None, "first_seen": date(2025, 1, 1), "last_seen": date(2025, 1, 2)}
    both = {"por_modelo": False, "evidence_uid": "ev_" + "0" * 32}
    nodes = pa.table({"entity_id": ids} | {name: pa.repeat(value, size) for name, value in (node | both).items()})
    edges = {"src": ids.take(ends[:, 0]), "dst": ids.take(ends[:, 1]), "weight": dice.zipf(2, len(ends))}
    graph = Graph(nodes, pa.table(edges | {name: pa.repeat(v, len(ends)) for name, v in (edge | both).items()}), {})
    starts = [ids[n].as_py() for n in (*ends[:200, 0], *dice.integers(size, size=200))]
    p95 = 1000 * statistics.quantiles([_timed(lambda s=s: graph.network(s, 2))[0] for s in starts], n=20)[-1]
    report(f"Depth-2 network on {len(ends):,} edges, p95", p95, "ms", "< 50", p95 < 50)


def _imports(report, folder, scale):
    home, total = Home(folder / "contracts"), int(1_000_000 * scale)
    home.load("pncp", *contracts.write_pages(folder / "all", range(total), total), only=LAYERS)
    report(f"Entity tables of {total:,} contracts, with their checks", _entity_stages(home), "s")
    changed = random.Random(1).sample(range(total), total // 200)
    home.load("pncp", *contracts.write_pages(folder / "changed", changed, total, 1), only=LAYERS)
    report(f"The same after {len(changed):,} changes across the year", _entity_stages(home), "s")


def run(report, scale):
    with tempfile.TemporaryDirectory() as folder:
        _extraction(report, Path(folder))
        _dedup(report, scale)
        _network(report, scale)
        _imports(report, Path(folder), scale)
