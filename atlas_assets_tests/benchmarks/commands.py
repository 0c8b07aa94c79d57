"""What a user waits for on a small home."""

import tempfile
from pathlib import Path

from atlas_assets_tests.benchmarks._timing import atlas, best_of
from atlas_assets_tests.benchmarks.contracts import write_pages


def run(report, scale):
    with tempfile.TemporaryDirectory() as folder:
        home, demo = Path(folder), Path(folder) / "demo"
        for work, limit, times, where, arguments in (
            ("`atlas demo --no-serve`", 30, 1, home, ["demo", "--no-serve"]),
            ("`atlas --help`", 0.3, 5, home, ["--help"]),
            ("`atlas sql`, a small query", 1, 5, demo, ["sql", "SELECT count(*) FROM atlas_contratos"]),
            ("`atlas status`", None, 3, demo, ["status"]),
            ("`atlas verify` of the demo", None, 1, demo, ["verify"]),
            (
                "`atlas import` of one page into a new home",
                None,
                1,
                home / "new",
                ["import", "pncp", *write_pages(home / "p", range(500), 10**6)],
            ),
        ):
            seconds = best_of(times, lambda where=where, arguments=arguments: atlas(where, *arguments))
            report(work, seconds, "s", f"under {limit}" if limit else "", limit and seconds < limit)
