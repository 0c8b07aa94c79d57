"""A year of daily releases: reads and releases should be as fast at the end as at the start."""

import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

from atlas_assets import memory
from atlas_assets.publish import gate
from atlas_assets_tests.benchmarks._timing import atlas, megabytes
from atlas_assets_tests.benchmarks.contracts import write_pages
from atlas_assets_tests.home import Home

A_DAY, START, TIMES = 200, 10, 5
SPENDING = "SELECT sum(valor_global) FROM atlas_contratos WHERE ente_codigo = '1100000'"
RESULTS = "SELECT regra, estado, motivo FROM atlas_comparison_runs WHERE codigo_ibge = '1100000'"


def pages_of(folder, day):
    return write_pages(folder / "pages" / str(day), range(day * A_DAY, (day + 1) * A_DAY), 365 * A_DAY)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def costs(home, next_pages):
    """Seconds for each work. The import comes last, since it makes a release."""
    return {
        "The release gate": seconds(partial(gate.candidate, home.lake, "")),
        "A town's spending, in Python": seconds(partial(home.rows, SPENDING)),
        "A town's comparisons, in Python": seconds(partial(home.rows, RESULTS)),
        "A town's spending, by `atlas sql`": atlas(home.path, "sql", SPENDING).seconds,
        "A day's `atlas import`, to a release": atlas(home.path, "import", "pncp", *next_pages).seconds,
    }


def run(report, scale):
    """The home is copied at the start, and both are then measured in turns, on the same machine in the same state."""
    memory.tune()
    days = max(2 * START, int(365 * scale))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        late = Home(folder / "late")
        for day in range(days):
            if day == START:
                shutil.copytree(late.path, folder / "early")
            late.load("pncp", *pages_of(folder, day))
        assert late.release == days
        given, stored = megabytes(folder / "pages"), megabytes(late.path)
        homes = {START: Home(folder / "early"), days: late}
        turns = [{day: costs(home, pages_of(folder, day + n)) for day, home in homes.items()} for n in range(TIMES)]
    for work in turns[0][START]:
        start, end = (sorted(turn[day][work] for turn in turns)[TIMES // 2] for day in homes)
        label = f"{work}: day {days} ({end:.3f} s) over day {START} ({start:.3f} s)"
        report(label, end / start, "x", "under 1.25", end < 1.25 * start)
    report(f"Stored after {given:,.0f} MB of pages", stored, "MB")
