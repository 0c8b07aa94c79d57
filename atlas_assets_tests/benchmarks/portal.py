"""`atlas serve` over a million contracts: latency with random ids, throughput with wrk, and search."""

import asyncio
import http.client
import random
import re
import shutil
import subprocess
import tempfile
import time
import timeit
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote

import mcp
import psutil

import atlas_assets
from atlas_assets_tests.benchmarks.contracts import write_pages
from atlas_assets_tests.home import Home

API, SAMPLE = "/api/public/atlas", 2000
_RANDOM_PATHS = """
local paths = {}
for line in io.lines("%s") do paths[#paths + 1] = line end
request = function() return wrk.format("GET", paths[math.random(#paths)]) end
"""


@contextmanager
def _server(home):
    with home.spawn("serve", "--port", 0, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, int(re.search(r":(\d+)/", server.stderr.readline())[1])
        finally:
            server.terminate()


def _milliseconds(port, paths):
    """Sorted. One client on one connection, with no validator, so nothing is answered from an HTTP cache."""
    connection, times = http.client.HTTPConnection("127.0.0.1", port, timeout=900), []
    for path in paths:
        start = time.perf_counter()
        connection.request("GET", path)
        reply = connection.getresponse()
        body = reply.read()
        times.append(1000 * (time.perf_counter() - start))
        assert reply.status == 200, body
    connection.close()
    return sorted(times)


def _p99(port, paths):
    return _milliseconds(port, paths)[len(paths) * 99 // 100]


def _load(folder, port, paths):
    """Requests a second, and the p99 in milliseconds, with 32 clients."""
    (folder / "paths").write_text("\n".join(paths))
    (folder / "paths.lua").write_text(_RANDOM_PATHS % (folder / "paths"))
    command = ["wrk", "-t1", "-c32", "-d8s", "--latency", "-s", folder / "paths.lua", f"http://127.0.0.1:{port}"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in said and "Socket errors" not in said, said
    value, unit = re.search(r"99%\s+([\d.]+)(us|ms|s)", said).groups()
    return float(re.search(r"Requests/sec:\s+([\d.]+)", said)[1]), float(value) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit]


async def _mcp(port, towns):
    times = []
    async with mcp.Client(f"http://127.0.0.1:{port}/mcp") as client:
        for code in towns:
            start = time.perf_counter()
            assert not (await client.call_tool("municipality", {"codigo_ibge": code})).is_error
            times.append(1000 * (time.perf_counter() - start))
    return sorted(times)


def _python(home, towns):
    atlas, query = (
        atlas_assets.connect(home.path),
        "SELECT sum(valor_global) FROM atlas_contratos WHERE ente_codigo = ?",
    )
    return sorted(1000 * timeit.timeit(partial(atlas.sql, query, [code]), number=1) for code in towns)


def measure(report, home, folder):
    dice = random.Random(7)

    def sample(column, table, size):
        sql = f"SELECT DISTINCT {column} AS id FROM {table} WHERE id IS NOT NULL ORDER BY hash(id) LIMIT {size}"
        return dice.choices([one for (one,) in home.tuples(sql)], k=size)

    routes = {
        "municipality": [f"{API}/{code}" for code in sample("ente_codigo", "atlas_contratos", 50_000)],
        "evidence": [f"{API}/evidencia/{uid}" for uid in sample("evidence_uid", "atlas_evidences", 50_000)],
        "comparison": [f"{API}/comparacao/{uid}" for uid in sample("uid", "atlas_comparison_runs", 50_000)],
    }
    typed = (name[: dice.randint(2, len(name))] for name in sample("nome", "atlas_entities", SAMPLE))
    searches = [f"/api/public/busca?q={quote(text)}" for text in typed]
    for start in ("building the index", "with the index on disk"):
        with _server(home) as (_, port):
            report(f"First reply once listening, {start}", _milliseconds(port, routes["evidence"][:1])[0] / 1000, "s")
    report("Index on disk", sum(path.stat().st_size for path in (home.path / "index").iterdir()) / 1e6, "MB")
    with _server(home) as (server, port):
        _milliseconds(port, ["/"])
        for name, paths in routes.items():
            before = sum(psutil.Process(server.pid).cpu_times()[:2])
            p99 = _p99(port, paths[:SAMPLE])
            report(f"{name.capitalize()} route, p99 with random ids", p99, "ms", "under 25", p99 < 25)
            spent = sum(psutil.Process(server.pid).cpu_times()[:2]) - before
            report(f"{name.capitalize()} route, server CPU a request", 1000 * spent / SAMPLE, "ms")
        p99 = _p99(port, searches)
        report("Search, p99", p99, "ms", "under 50", p99 < 50)
        pages = [path.replace(API, "/municipio") for path in routes["municipality"][:11]]
        report("Municipality page, median", _milliseconds(port, pages)[5], "ms")
        companies = [f"cnpj:{root}" for root in sample("fornecedor_raiz", "atlas_contratos", 21)]
        report("Company page, median", _milliseconds(port, [f"/entidade/{one}" for one in companies])[10], "ms")
        towns = [path.rpartition("/")[2] for path in routes["municipality"][:21]]
        listings = [f"/api/public/tabelas/contratos?ente_codigo={code}" for code in towns]
        report("A town's contracts by REST, median", _milliseconds(port, listings)[10], "ms")
        networks = (f'{{ entityNetwork(id: "{one}", depth: 2) {{ edges {{ src dst weight }} }} }}' for one in companies)
        queries = [f"/graphql?query={quote(query)}" for query in networks]
        report("GraphQL `entityNetwork` at depth 2, median", _milliseconds(port, queries)[10], "ms")
        report("MCP `municipality` over HTTP, median", asyncio.run(_mcp(port, towns))[10], "ms")
        report("Python `sql()` for one town's total, median", _python(home, towns)[10], "ms")
        if shutil.which("wrk"):
            rate, p99 = _load(folder, port, [path for paths in routes.values() for path in paths])
            report("The three routes mixed, 32 clients", rate, "requests/s", "at least 1,000", rate >= 1000)
            report("The three routes mixed, 32 clients, p99", p99, "ms")


def run(report, scale):
    total = int(1_000_000 * scale)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        home = Home(folder / "home")
        pages = write_pages(folder / "pages", range(total), total)
        assert not home.load("pncp", *pages, complete=True, collected_at=datetime(2026, 1, 2))
        measure(report, home, folder)
