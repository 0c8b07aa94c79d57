"""Brazil's year in one home: two million contracts and the million purchases that they come from, then a day more.

Records are real ones, moved as in `recorded`. The recorded purchases are all tenders, so half are made into waivers.
Each run draws its own seed and share of municipal buyers, and prints them. `ATLAS_TEST_SEED` repeats a run.
"""

import os
import random
import tempfile
from decimal import Decimal
from functools import cache
from pathlib import Path

from atlas_assets.demo.players.pncp import waiver
from atlas_assets_tests.benchmarks import national, recorded
from atlas_assets_tests.benchmarks._timing import atlas, megabytes
from atlas_assets_tests.benchmarks.contracts import write_pages
from atlas_assets_tests.home import SHARED_DATA

SEED = int(os.environ.get("ATLAS_TEST_SEED") or random.randrange(10_000))
MUNICIPAL = random.Random(SEED).uniform(0.4, 0.8)
DAYS = 3


@cache
def _purchases():
    paths = sorted((SHARED_DATA / "pncp").glob("contratacoes_*"))
    return list({one["numeroControlePNCP"]: one for path in paths for one in recorded.records(path)}.values())


def _origin(number):
    """A purchase's dice, buyer and id."""
    dice = random.Random(f"{SEED} purchase {number}")
    buyer = recorded.a_buyer(dice, dice.random() < MUNICIPAL)
    return dice, buyer, f"{buyer[1]['cnpj']}-1-{number:06}/2025"


def purchase(number, total, revision=0):
    dice, buyer, key = _origin(number)
    made = recorded.moved(dice.choice(_purchases()), buyer, recorded.day_of(number, total), revision)
    made |= {"numeroControlePNCP": key, "anoCompra": 2025, "objetoCompra": f"{made['objetoCompra']} ({number})"}
    if dice.random() < 0.5:
        value = Decimal(int(dice.lognormvariate(13, 1.2))) / 100
        made |= waiver("II") | {"valorTotalEstimado": value, "valorTotalHomologado": value}
    return made | {"valorTotalEstimado": made["valorTotalEstimado"] + revision}


def contract(number, total, revision=0):
    """It follows its purchase by a month on average."""
    dice = random.Random(f"{SEED} contract {number}")
    _, buyer, key = _origin(abs(number - int(dice.expovariate(12 / total))) // 2)
    made = recorded.a_contract(dice, buyer, number, recorded.day_of(number, total), revision)
    return made | {"numeroControlePncpCompra": key}


def one_day(folder, record, total, day):
    """A 365th of the year is new, and half as many are revised, the recent ones more often."""
    dice, new = random.Random(f"{SEED} {day}"), total // 365
    revised = {int(total * dice.random() ** 0.3) for _ in range(new // 2)}
    numbers = [*sorted(revised), *range(total + (day - 1) * new, total + day * new)]
    return write_pages(folder / f"{record.__name__}{day}", numbers, total, day, record)


def run(report, scale):
    if not SHARED_DATA.is_dir():
        return print(recorded.NO_DATA)
    print(f"Seed {SEED}: towns make {MUNICIPAL:.0%} of the purchases.")
    total = int(2_000_000 * scale)
    feeds = {"pncp-contratacoes": (purchase, total // 2), "pncp": (contract, total)}
    with tempfile.TemporaryDirectory() as scratch:
        folder, home, costs = Path(scratch), Path(scratch) / "home", {}
        recorded.prepare(home)
        for source, (record, count) in feeds.items():
            with tempfile.TemporaryDirectory() as pages:
                write_pages(pages, range(count), count, record=record)
                costs[f"{count:,} {record.__name__}s"] = [atlas(home, "import", source, pages, *national.COMPLETE)]
        report("Stored", stored := megabytes(home / "lake"), "MB")
        for day in range(1, DAYS + 1):
            for source, (record, count) in feeds.items():
                cost = atlas(home, "import", source, *one_day(folder, record, count, day))
                costs.setdefault(f"A day's {record.__name__}s", []).append(cost)
            cost = atlas(home, "import", "ceis", recorded.register(folder, 1 + day), "--complete")
            costs.setdefault("A day's CEIS", []).append(cost)
        report("Added by a day", (megabytes(home / "lake") - stored) / DAYS, "MB")
        costs["`atlas verify`"] = [atlas(home, "verify")]
    for work, turns in costs.items():
        report(work, sorted(turns)[len(turns) // 2].seconds, "s")
        report("Its peak memory", peak := max(cost.megabytes for cost in turns), "MB", "under 2,000", peak < 2000)
    return None
