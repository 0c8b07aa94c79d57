"""A year of daily releases: reads and releases should be as fast at the end as at the start, in CPU time."""

import statistics
import tempfile
import time
from pathlib import Path

from atlas_assets.lake import publications
from atlas_assets.publish import gate
from atlas_assets_tests.benchmarks.contracts import write_pages
from atlas_assets_tests.home import Home

A_DAY = 200
QUERY = "SELECT sum(valor_global) FROM atlas_contratos WHERE ente_codigo = '1100000'"


def seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def run(report, scale):
    days = max(20, int(365 * scale))
    with tempfile.TemporaryDirectory() as folder:
        home, costs = Home(Path(folder) / "home"), []
        for day in range(days):
            pages = write_pages(Path(folder) / str(day), range(day * A_DAY, (day + 1) * A_DAY), 365 * A_DAY)
            build = seconds(lambda pages=pages: home.load("pncp", *pages))
            costs.append((build, seconds(lambda: gate.candidate(home.lake, "")), seconds(lambda: home.rows(QUERY))))
        assert home.release == days
        for place, work in enumerate(
            ("A day's import through every stage", "The release gate", "A query on the release")
        ):
            start, end = (statistics.median(cost[place] for cost in part) for part in (costs[5:15], costs[-10:]))
            report(
                f"{work}: day {days} ({end:.2f} s) over day 10 ({start:.2f} s)",
                end / start,
                "x",
                "about 1",
                end < 1.25 * start,
            )
        files = max(len(p.of("rows")) for p in publications.admitted(home.lake.catalog))
        report("Most files in one partition", files, "files")
