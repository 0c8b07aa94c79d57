"""A million PNCP contracts from files to a release, beside dlt's scd2 merge and a bare parse, sort and hash."""

import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import httpx

from atlas_assets.collect.imports import Import, import_files
from atlas_assets.defs.instance import open_instance
from atlas_assets.defs.launch import REFRESH
from atlas_assets_tests.benchmarks._timing import atlas, megabytes, timed
from atlas_assets_tests.benchmarks.contracts import record, write_pages
from atlas_assets_tests.defs.deployed import deployed, until
from atlas_assets_tests.home import Home

CHANGES = 5000
COMPLETE = ("--complete", "--national", "--collected-at", "2026-01-01")  # or rule 8 would have nothing to compute


class Feed(NamedTuple):
    """`prepare` fills a new home with what is there before the clock starts."""

    record: Callable = record
    prepare: Callable = lambda home: None


GENERATED = Feed()


def peer(name, home, pages):
    return timed(sys.executable, Path(__file__).with_name("_peers.py"), name, home, *pages)


def first_import(report, feed, folder, total, times_faster):
    pages = write_pages(folder / "pages", range(total), total, record=feed.record)
    feed.prepare(folder / "home")
    ours = atlas(folder / "home", "import", "pncp", folder / "pages", *COMPLETE)
    theirs = peer("dlt", folder / "dlt", pages)
    work, ratio = f"{total:,} contracts ({megabytes(folder / 'pages'):,.0f} MB)", theirs.seconds / ours.seconds
    report(f"{work}, files to release", ours.seconds, "s")
    report("dlt's scd2 merge of the same, loading through Parquet", theirs.seconds, "s")
    report("dlt's time over Atlas's", ratio, "x", f"at least {times_faster}", ratio >= times_faster)
    report("Peak memory", ours.megabytes, "MB", "under 2,000", ours.megabytes < 2000)
    return ours, pages


def changes(feed, folder, total, revision):
    """Half are revisions from all over the year, and half are new."""
    half = CHANGES // 2
    revised = sorted(random.Random(revision).sample(range(total), min(total, half)))
    new = range(total + (revision - 1) * half, total + revision * half)
    return write_pages(folder, [*revised, *new], total, revision, feed.record)


def by_the_daemon(home, pages):
    """Seconds of the run that the `refresh` sensor starts, with every check declared."""
    import dagster as dg

    before, town = home.release, home.value("SELECT max(codigo_ibge) FROM atlas_contratos")
    with deployed(home) as deployment, open_instance(home.lake.settings) as instance:
        httpx.get(f"{deployment.portal}/municipio/{town}", timeout=300).raise_for_status()  # its first index
        import_files(home.lake, "pncp", Import(tuple(map(str, pages))))
        done = dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS], tags={REFRESH: "sensor"})
        [record] = until(lambda: instance.get_run_records(done))
    assert home.release == before + 1
    return record.end_time - record.start_time


def run(report, scale, feed=GENERATED):
    total = int(1_000_000 * scale)
    with tempfile.TemporaryDirectory() as small:
        tenth, pages = first_import(report, feed, Path(small), total // 10, 2)
        untuned = peer("dlt-default", Path(small, "untuned"), pages).seconds
        ratio = untuned / tenth.seconds
        report(f"dlt with its default loader ({untuned:.0f} s) over Atlas's", ratio, "x", "at least 2", ratio >= 2)
    with tempfile.TemporaryDirectory() as large:
        folder, home = Path(large), Path(large) / "home"
        whole, pages = first_import(report, feed, folder, total, 5)
        for name, library in (("bare", "msgspec"), ("bare-stdlib", "json")):
            over = whole.seconds / (floor := peer(name, "", pages).seconds)
            work = f"Atlas's time over one core's bare parse, sort and hash with {library} ({floor:.1f} s)"
            report(work, over, "x", "at most 2", over <= 2)
        report("Time for ten times the input", growth := whole.seconds / tenth.seconds, "x", "at most 10", growth <= 10)
        report(
            "Memory for ten times the input",
            growth := whole.megabytes / tenth.megabytes,
            "x",
            "far below 10",
            growth < 4,
        )

        share = 100 * (again := atlas(home, "import", "pncp", folder / "pages", *COMPLETE).seconds) / whole.seconds
        report(f"The same files again ({again:.1f} s)", share, "% of the first", "under 5", share < 5)

        pages = changes(feed, folder / "changes", total, 1)
        stored = megabytes(home / "lake")
        ours, theirs = atlas(home, "import", "pncp", *pages).seconds, peer("dlt", folder / "dlt", pages).seconds
        report(f"{CHANGES:,} new or changed contracts on top", ours, "s", "under 10", ours < 10)
        report(
            f"dlt's merge of the same ({theirs:.1f} s) over Atlas's",
            theirs / ours,
            "x",
            "at least 10",
            theirs >= 10 * ours,
        )
        grown, given = megabytes(home / "lake") - stored, megabytes(folder / "changes")
        report(
            f"Storage added to {stored:,.0f} MB by those {given:.1f} MB",
            grown,
            "MB",
            "about the change",
            grown < 2 * given,
        )

        pages = changes(feed, folder / "more", total, 2)
        report("As many again, in a run of Dagster's daemon", by_the_daemon(Home(home), pages), "s")
        [page] = write_pages(folder / "one", [2 * total], total, record=feed.record)
        report("One more contract", atlas(home, "import", "pncp", page).seconds, "s")

        report("`atlas verify` of it all", seconds := atlas(home, "verify").seconds, "s", "under 60", seconds < 60)
        query = "SELECT ente_codigo, sum(valor_global) FROM atlas_contratos GROUP BY 1 ORDER BY 2 DESC LIMIT 5"
        report("`atlas sql`, spending by town over it all", atlas(home, "sql", query).seconds, "s")
