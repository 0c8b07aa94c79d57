"""All sixteen rules over one year of 5,570 municipalities: computed, checked and stored."""

import random
import tempfile
import time
from datetime import date
from decimal import Decimal
from pathlib import Path

from atlas_assets.demo.players import obrasgov, pncp, siconfi, tce_rs, tce_sp, transferegov
from atlas_assets.demo.world import Town, fictional_cnpj
from atlas_assets.publish.build import build
from atlas_assets.publish.stages import all_stages
from atlas_assets.rules import all_rules
from atlas_assets_tests.benchmarks import contracts
from atlas_assets_tests.benchmarks.screening import SANCTIONS, register
from atlas_assets_tests.builders import on
from atlas_assets_tests.home import Home

YEAR, CONTRACTS = 2025, 100_000
SIGNED = date(YEAR, 11, 14)


class Place(Town):
    """With a CNPJ of its own: the sample's towns differ only in three digits."""

    @property
    def cnpj(self):
        return fictional_cnpj(f"{10_000_000 + int(self.code[2:]) * 3}")


def fiscal_reports(dice, town):
    """Three RGFs and the last RREO, and the extrato of a town that filed everything."""
    revenue, level, items = Decimal(dice.randrange(10**7, 10**9)), dice.gauss(46, 5), []
    for period in (1, 2, 3):
        spending, debt, credit = (round(revenue * Decimal(dice.gauss(mean, 2)) / 100, 2) for mean in (level, 30, 8))
        items += siconfi.personnel(town, YEAR, period, spending, revenue)
        items += siconfi.debt(town, YEAR, period, debt, revenue) + siconfi.credit(town, YEAR, period, credit, revenue)
    health, education = (round(Decimal(dice.gauss(mean, 2)), 2) for mean in (21, 28))
    items += siconfi.minimums(town, YEAR, 6, health, education)
    filed = [items[0] | {"periodo": n} for n in (1, 2, 3)] + [items[-1] | {"periodo": n} for n in range(1, 7)]
    return [*items, *map(siconfi.delivery, filed)]


def purchases(dice, signed):
    """The purchase behind each contract; one in three is direct."""
    for contract in signed:
        same = {name: contract[name] for name in ("orgaoEntidade", "unidadeOrgao")}
        direct = pncp.waiver("II") if dice.random() < 1 / 3 else {}
        day, key = date.fromisoformat(contract["dataAssinatura"]), contract["numeroControlePncpCompra"]
        yield pncp.purchase(
            contracts.towns()[0], 1, contract["valorInicial"], day, numeroControlePNCP=key, **same, **direct
        )


def licitacon(dice, towns):
    bodies = [tce_rs.body(town.code[2:], f"PM DE {town.name}", town) for town in towns]
    tenders = [tce_rs.tender(body["CD_ORGAO"], number) for body in bodies for number in range(1, 21)]
    bids = [
        tce_rs.bidder(tender, contracts.supplier(number))
        for tender in tenders
        for number in dice.sample(range(60), dice.randint(1, 5))
    ]
    return [tce_rs.table(rows).encode() for rows in (bodies, tenders, bids)]


def expenses(towns):
    rows = [
        tce_sp.expense(f"{number}-{YEAR}", event, 1000, SIGNED, contracts.supplier(number), ds_municipio=town.name)
        for town in towns
        for number in range(50)
        for event in ("Empenhado", "Valor Liquidado", "Valor Pago")
    ]
    return [tce_sp.bulk_csv(tce_sp.numbered(rows))]


def sources(scale):
    """Each source's files."""
    dice, total = random.Random(1), int(CONTRACTS * scale)
    towns = [Place(town.code, town.name, 80_000) for town in contracts.towns()[: int(5570 * scale)]]
    numbered = list(enumerate(towns, 1))
    signed = [contracts.record(number, total) for number in range(total)]
    statuses = ("Concluída", "Em execução", "Em execução", "Paralisada")
    entes = [{"cod_ibge": int(town.code), "ente": town.name, "cnpj": town.cnpj} for town in towns]
    return {
        "ibge": [[{"municipio-id": int(town.code), "municipio-nome": town.name} for town in towns]],
        "siconfi": [entes, [item for town in towns for item in fiscal_reports(dice, town)]],
        "pncp": [signed],
        "pncp-contratacoes": [list(purchases(dice, signed))],
        "ceis": [register(dice, int(SANCTIONS * scale), lambda number: contracts.supplier(number * 8 + 1))],
        "tce-rs": licitacon(dice, [town for town in towns if town.uf == "RS"]),
        "tce-sp": expenses([town for town in towns if town.uf == "SP"]),
        "obrasgov": [[obrasgov.project(n, town, dice.choice(statuses), SIGNED) for n, town in numbered]],
        "transferegov": [
            transferegov.dump_csv([transferegov.proposal(n, town) for n, town in numbered]),
            transferegov.dump_csv([transferegov.agreement(n, SIGNED) for n, _ in numbered]),
        ],
    }


def loaded(folder, scale):
    """A home with everything but the comparisons."""
    home = Home(Path(folder) / "home")
    for slug, files in sources(scale).items():
        if problems := home.load(slug, *files, only=["evidence"], **on("2026-06-01")):
            raise RuntimeError(problems)
    home.build(["domain"])
    return home


def run(report, scale):
    with tempfile.TemporaryDirectory() as folder:
        home, started = loaded(folder, scale), time.perf_counter()
        made = build(home.lake, all_stages()["comparisons"], "benchmark")
        seconds = time.perf_counter() - started
    passed = [publication for publication in made if publication.passed and publication.rows]
    if len({publication.dataset for publication in passed}) < len(all_rules()):
        raise RuntimeError(f"only these rules had results: {sorted({p.dataset for p in passed})}")
    work = f"{len(all_rules())} rules, {int(5570 * scale):,} municipalities, {int(CONTRACTS * scale):,} contracts"
    report(f"{work} ({sum(p.rows for p in passed):,} comparisons)", seconds, "s", "under 30", seconds < 30)
