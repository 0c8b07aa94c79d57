"""What an update costs in a home of one year, and in one of four. The contracts are those of `recorded`."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from atlas_assets_tests.benchmarks import national, recorded
from atlas_assets_tests.benchmarks._timing import atlas
from atlas_assets_tests.benchmarks.contracts import write_pages
from atlas_assets_tests.home import SHARED_DATA

TIMES = 3


def add_year(home, year, total):
    with tempfile.TemporaryDirectory() as pages:
        write_pages(pages, range(total), total, record=partial(recorded.record, year=year))
        return atlas(home, "import", "pncp", pages, *national.COMPLETE)


def updates(folder, total, turn):
    """The arguments of `atlas import` for each kind of update."""
    one = write_pages(folder / f"one{turn}", [2 * total + turn], total, record=recorded.record)
    many = national.changes(recorded.FEED, folder / f"many{turn}", total, turn)
    return {
        "One more contract": ("pncp", *one),
        f"{national.CHANGES:,} new or changed contracts": ("pncp", *many),
        "The next day's CEIS": ("ceis", recorded.register(folder, 1 + turn), "--complete"),
    }


def run(report, scale):
    """Both homes are measured in turns, and each figure is a median."""
    if not SHARED_DATA.is_dir():
        return print(recorded.NO_DATA)
    total = int(500_000 * scale)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        one, four = homes = folder / "one", folder / "four"
        recorded.prepare(one)
        first = add_year(one, 2025, total)
        shutil.copytree(one, four)
        *_, last = [add_year(four, year, total) for year in (2024, 2023, 2022)]
        costs = {"A whole year": [(first.seconds, last.seconds)]}
        for turn in range(1, TIMES + 1):
            for work, arguments in updates(folder, total, turn).items():
                costs.setdefault(work, []).append([atlas(home, "import", *arguments).seconds for home in homes])
    for work, turns in costs.items():
        small, large = (sorted(seconds)[len(turns) // 2] for seconds in zip(*turns, strict=True))
        report(f"{work}: four years of {total:,} ({large:.1f} s) over one ({small:.1f} s)", large / small, "x")
    return report("Peak memory of the fourth year's import", last.megabytes, "MB", "under 2,000", last.megabytes < 2000)
