"""What a user waits for: each command and each method of the Python API, on the demo and on 100,000 contracts."""

import tempfile
import time
from pathlib import Path

import atlas_assets
from atlas_assets.demo.server import local_sources
from atlas_assets.demo.world import TOWNS, YEAR
from atlas_assets_tests.benchmarks._timing import atlas, best_of
from atlas_assets_tests.benchmarks.contracts import supplier, write_pages
from atlas_assets_tests.home import Home

CONTRACTS, CHANGED = 100_000, 2_000
RULE = "concentracao-fornecedores"  # its comparisons cite whole sets of contracts
SPENDING = "SELECT ente_codigo, sum(valor_global) FROM atlas_contratos GROUP BY ALL"


def _seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _features(home, out):
    """By name: a command's arguments, and the same in Python where the API has it."""
    api = atlas_assets.connect(home.path)
    urn = home.value("SELECT min(urn) FROM atlas_evidences WHERE versao = 2 AND tipo = 'contrato'")
    [(town, root)] = home.tuples(
        "SELECT mode(ente_codigo), mode(fornecedor_documento)[:8] FROM atlas_contratos WHERE length(ente_codigo) = 7"
    )
    uid = home.value("SELECT min(uid) FROM atlas_comparison_runs WHERE codigo_ibge = ? AND regra = ?", [town, RULE])
    parameter = home.value("SELECT min(parametro) FROM atlas_rule_parameters WHERE regra = ?", [RULE])
    limit = home.file(f"regra;parametro;valor;base\n{RULE};{parameter};1;teste".encode())
    listing = home.file("\n".join(["cnpj", *(supplier(70 * n).cnpj for n in range(1000))]).encode())
    return {
        "sql": (["sql", SPENDING], lambda: api.sql(SPENDING)),
        "status": (["status"], None),
        "releases": (["releases"], api.releases),
        "publications": (["publications"], api.publications),
        "history": (["history", urn], lambda: api.history(urn)),
        "diff": (["diff", 1, 2], lambda: api.diff(1, 2)),
        "cite, a table": (["cite", "atlas_contratos"], lambda: api.cite("atlas_contratos")),
        "cite, a comparison": (["cite", uid], lambda: api.cite(uid)),
        "export, Parquet": (["export", out / "a"], lambda: api.export(out / "b")),
        "export, contracts as CSV": (["export", out / "c", "--format", "csv", "--table", "atlas_contratos"], None),
        "export, contracts as DuckDB": (["export", out / "d.duckdb", "--table", "atlas_contratos"], None),
        "export, a bundle": (["export", out / "a.zip", "--bundle", uid], lambda: api.bundle(uid, out / "b.zip")),
        "verify, that bundle": (["verify", out / "a.zip"], None),
        "verify": (["verify"], None),
        "screen, 1,000 rows": (["screen", listing, "--municipio", town, "--on", "2026-01-05"], None),
        "report": (["report", town, "-o", out / "report"], None),
        "rules preview": (["rules", "preview", limit], None),
        "review add": (["review", "add", uid, "Conferido.", "--author", "Controle interno"], None),
        "entities related": (["entities", "related", f"cnpj:{root}"], None),
        "metadata export": (["metadata", "export", "atlas_contratos"], None),
        "suppress, a preview": (["suppress", urn, "--reason", "teste"], None),
        "gc, a dry run": (["gc", "--dry-run"], None),
    }


def _each_feature(report, home, label, out):
    for name, (arguments, call) in _features(home, out).items():
        report(f"{label}: {name}, command", atlas(home.path, *arguments, env=home.env).seconds, "s")
        if call:
            report(f"{label}: {name}, Python", _seconds(call), "s")


def _loading(report, folder, settings):
    """From the loopback FTP server: a first load, and then what finds nothing to do."""
    by_command, by_api = Home(folder / "loaded", settings), atlas_assets.Atlas(Home(folder / "api", settings).lake)
    selection, options = {"years": [YEAR], "ufs": [TOWNS[2].uf]}, ["sim_obitos", "--year", YEAR, "--uf", TOWNS[2].uf]
    for name, arguments, call in (
        ("available", ["available", *options], lambda: by_api.available("sim_obitos", **selection)),
        ("load", ["load", *options], lambda: by_api.load("sim_obitos", **selection)),
        ("load, unchanged", ["load", *options], lambda: by_api.load("sim_obitos", **selection)),
        ("outdated", ["outdated"], by_api.outdated),
    ):
        report(f"DATASUS: {name}, command", atlas(by_command.path, *arguments, env=by_command.env).seconds, "s")
        report(f"DATASUS: {name}, Python", _seconds(call), "s")
    assert by_command.value("SELECT count(*) FROM sim_obitos") == len(by_api.sql("FROM sim_obitos")) > 0


def run(report, scale):
    with tempfile.TemporaryDirectory() as name, local_sources() as sources:
        folder, total = Path(name), int(CONTRACTS * scale)
        page = write_pages(folder / "page", range(500), 10**6)
        (sheet := folder / "outro.tabela.csv").write_text("name,bigquery_type,description\nano,INT64,Ano")
        for work, limit, times, where, arguments in (
            ("`atlas demo --no-serve`", 30, 1, folder, ["demo", "--no-serve"]),
            ("`atlas --help`", 0.3, 5, folder, ["--help"]),
            ("`atlas sql`, a small query", 1, 5, folder / "demo", ["sql", "SELECT count(*) FROM atlas_contratos"]),
            ("`atlas import` of one page into a new home", None, 1, folder / "new", ["import", "pncp", *page]),
            ("`atlas metadata import`", None, 1, folder / "new", ["metadata", "import", sheet]),
        ):
            seconds = best_of(times, lambda where=where, arguments=arguments: atlas(where, *arguments))
            report(work, seconds, "s", f"under {limit}" if limit else "", limit and seconds < limit)
        _each_feature(report, Home(folder / "demo", sources.settings), "Demo", folder / "small")
        _loading(report, folder, sources.settings)

        large = Home(folder / "large", sources.settings)
        atlas(large.path, "import", "pncp", *write_pages(folder / "all", range(total), total))
        changed = write_pages(folder / "changed", range(0, total, CONTRACTS // CHANGED), total, revision=1)
        atlas(large.path, "import", "pncp", *changed)
        _each_feature(report, large, f"{total:,} contracts", folder / "out")
