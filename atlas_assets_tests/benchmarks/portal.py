"""`atlas serve` over a thousand contracts and over a million: each interface, and the first reply after a change."""

import asyncio
import http.client
import json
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
from statistics import median
from urllib.parse import quote
from urllib.request import urlopen

import mcp
import psutil

import atlas_assets
from atlas_assets_tests.benchmarks._timing import atlas, megabytes
from atlas_assets_tests.benchmarks.contracts import write_pages
from atlas_assets_tests.home import Home

API, SAMPLE, FEW, CHANGES = "/api/public/atlas", 2000, 21, 5000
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
    query, sql = (
        "SELECT sum(valor_global) FROM atlas_contratos WHERE ente_codigo = ?",
        atlas_assets.connect(home.path).sql,
    )
    return sorted(1000 * timeit.timeit(partial(sql, query, [code]), number=1) for code in towns)


def _cpu(server):
    return sum(psutil.Process(server.pid).cpu_times()[:2])


def _settle(server):
    """Waits until the server has built what it builds unasked."""
    while psutil.Process(server.pid).cpu_percent(0.5) > 5:
        pass


def _sample(home, column, table, size):
    sql = f"SELECT DISTINCT {column} AS id FROM {table} WHERE id IS NOT NULL ORDER BY hash(id) LIMIT {size}"
    found = [one for (one,) in home.tuples(sql)]
    return (found * (size // len(found) + 1))[:size]


def _public_routes(report, folder, server, port, routes):
    for name, paths in routes.items():
        before, p99 = _cpu(server), _p99(port, paths[:SAMPLE])
        report(f"{name} route, p99 with random ids", p99, "ms", "under 25", p99 < 25)
        report(f"{name} route, server CPU a request", 1000 * (_cpu(server) - before) / SAMPLE, "ms")
    if shutil.which("wrk"):
        rate, p99 = _load(folder, port, [path for paths in routes.values() for path in paths])
        report("The three routes mixed, 32 clients", rate, "requests/s", "at least 1,000", rate >= 1000)
        report("The three routes mixed, 32 clients, p99", p99, "ms")


def _interfaces(report, home, port):
    dice = random.Random(7)
    typed = (name[: dice.randint(2, len(name))] for name in _sample(home, "nome", "atlas_entities", SAMPLE))
    p99 = _p99(port, [f"/api/public/busca?q={quote(text)}" for text in typed])
    report("Search, p99", p99, "ms", "under 50", p99 < 50)
    towns, roots = (_sample(home, column, "atlas_contratos", FEW) for column in ("ente_codigo", "fornecedor_raiz"))
    town, root = home.tuples("SELECT mode(ente_codigo), mode(fornecedor_raiz) FROM atlas_contratos")[0]
    network = quote('{ entityNetwork(id: "cnpj:ROOT", depth: 2) { edges { src dst weight } } }').replace("ROOT", "{}")
    asked = {
        "A town's page": ("/municipio/{}", towns),
        "The largest town's page": ("/municipio/{}", [town] * 3),
        "A company's page": ("/entidade/cnpj:{}", roots),
        "The largest company's page": ("/entidade/cnpj:{}", [root] * 3),
        "An evidence's page": ("/evidencia/{}", _sample(home, "evidence_uid", "atlas_contratos", FEW)),
        "A town's feed": ("/feeds/municipio/{}.atom", towns),
        "A town's working paper in PDF": ("/api/public/relatorio/{}.pdf", towns),
        "A town's contracts by REST": ("/api/public/tabelas/contratos?ente_codigo={}", towns),
        "A page of all contracts by REST": ("/api/public/tabelas/contratos?limite={}", [100] * 3),
        "GraphQL `entityNetwork` at depth 2": (f"/graphql?query={network}", roots),
    }
    for work, (path, ids) in asked.items():
        report(f"{work}, median", median(_milliseconds(port, list(map(path.format, ids)))), "ms")
    report("MCP `municipality` over HTTP, median", median(asyncio.run(_mcp(port, towns))), "ms")
    report("Python `sql()` for one town's total, median", median(_python(home, towns)), "ms")


def _after_a_change(report, home, folder, server, port, total):
    count = CHANGES * total // 2_000_000 + 1
    numbers = [*sorted(random.Random(1).sample(range(total), count)), *range(total, total + count)]
    assert not home.load("pncp", *write_pages(folder / "changes", numbers, total, revision=1))
    town, work = home.value("SELECT mode(ente_codigo) FROM atlas_contratos"), f"After {2 * count:,} changes"
    start, before = time.perf_counter(), _cpu(server)
    while json.load(urlopen(f"http://127.0.0.1:{port}{API}/{town}"))["release"] < home.release:
        time.sleep(0.05)
    report(f"{work}, first reply from the new release", time.perf_counter() - start, "s")
    _settle(server)
    report(f"{work}, server CPU until every page is ready", _cpu(server) - before, "s")


def _measure(report, folder, total):
    home = Home(folder / "home")
    pages = write_pages(folder / "pages", range(total), total)
    assert not home.load("pncp", *pages, complete=True, collected_at=datetime(2026, 1, 2))
    ids = {
        "Municipality": ("", "ente_codigo", "atlas_contratos"),
        "Evidence": ("/evidencia", "evidence_uid", "atlas_evidences"),
        "Comparison": ("/comparacao", "uid", "atlas_comparison_runs"),
    }
    routes = {name: [f"{API}{at}/{one}" for one in _sample(home, *of, 50_000)] for name, (at, *of) in ids.items()}
    paper = atlas(home.path, "report", routes["Municipality"][0].rpartition("/")[2], "-o", folder)
    report("`atlas report` of a town, with no index", paper.seconds, "s")
    shutil.rmtree(home.path / "index")
    for start in ("building the index", "with the index on disk"):
        with _server(home) as (server, port):
            began = time.perf_counter()
            for name in ("Municipality", "Evidence"):
                _milliseconds(port, routes[name][:1])
                report(f"First {name.lower()} reply once listening, {start}", time.perf_counter() - began, "s")
            _settle(server)
    report("Index on disk", megabytes(home.path / "index"), "MB")
    with _server(home) as (server, port):
        _settle(server)
        _public_routes(report, folder, server, port, routes)
        _interfaces(report, home, port)
        _after_a_change(report, home, folder, server, port, total)
        memory = psutil.Process(server.pid).memory_info()
        report("The server's memory, without mapped files", (memory.rss - getattr(memory, "shared", 0)) / 1e6, "MB")


def run(report, scale):
    for total in (1000, int(1_000_000 * scale)):
        with tempfile.TemporaryDirectory() as folder:
            _measure(lambda work, *figure, total=total: report(f"{total:,}: {work}", *figure), Path(folder), total)
