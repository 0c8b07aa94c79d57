"""10,000 suppliers through `atlas screen`, against a register of the real CEIS's size."""

import random
import tempfile
from datetime import date, timedelta
from pathlib import Path

from atlas_assets.brazil import cnpj
from atlas_assets.demo.players import sanctions
from atlas_assets.demo.world import Company, fictional_cnpj
from atlas_assets_tests.benchmarks._timing import atlas, best_of
from atlas_assets_tests.benchmarks.contracts import towns
from atlas_assets_tests.builders import TABLES, on
from atlas_assets_tests.home import Home

SANCTIONS, ROWS, LISTED_SHARE = 24_000, 10_000, 0.1


def company(number):
    return Company(fictional_cnpj(f"{20_000_000 + number}"), f"Fornecedor {number} Ltda")


def register(dice, size, who=company):
    kinds = (sanctions.UNFIT, sanctions.IMPEDIMENT, sanctions.SUSPENSION)
    starts = (date(2023, 1, 1) + timedelta(dice.randrange(1000)) for _ in range(size))
    rows = (
        sanctions.sanction(
            n, who(dice.randrange(size)), dice.choice(kinds), dice.choice(towns()), start, start + timedelta(1095)
        )
        for n, start in enumerate(starts, 1)
    )
    return sanctions.register_csv("CEIS", rows)


def run(report, scale):
    dice, size, rows = random.Random(1), int(SANCTIONS * scale), int(ROWS * scale)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder) / "home")
        home.load("siconfi", [{"cod_ibge": int(town.code), "ente": town.name} for town in towns()], only=TABLES)
        home.load("ceis", register(dice, size), only=TABLES, **on("2026-01-05"))
        suppliers = [company(dice.randrange(int(size / LISTED_SHARE))) for _ in range(rows)]
        lines = [f"{cnpj.punctuated(who.cnpj)};{who.name};0{dice.randint(5, 9)}/01/2026" for who in suppliers]
        listing = home.file("\n".join(["CNPJ;Razão social;Data", *lines]).encode())
        for style in ("csv", "xlsx"):
            command = ("screen", listing, "--municipio", towns()[0].code, "-o", Path(folder) / f"recibo.{style}")
            seconds = best_of(3, lambda command=command: atlas(home.path, *command))
            report(
                f"{rows:,} rows against {size:,} sanctions, to {style.upper()}", seconds, "s", "under 3", seconds < 3
            )
