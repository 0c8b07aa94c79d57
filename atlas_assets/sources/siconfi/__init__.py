"""SICONFI, the Treasury's system for fiscal reports."""

from datetime import date, timedelta

from atlas_assets.metadata.model import Grain
from atlas_assets.sources.model import Source
from atlas_assets.sources.siconfi import collector, records

SICONFI = Source(
    slug="siconfi",
    name="SICONFI: relatórios fiscais",
    publisher="Secretaria do Tesouro Nacional",
    homepage="https://siconfi.tesouro.gov.br",
    base_url="https://apidatalake.tesouro.gov.br/ords/cdwhprd/siconfi/tt",
    kinds=records.KINDS,
    parse=records.parse,
    collect=collector.collect,
    poll=collector.poll,
    windows="year_uf",
    grain=Grain.YEAR,
    first_day=date(2015, 1, 1),
    stale_after=timedelta(days=150),
    poll_every=timedelta(days=1),
    interval=1.5,  # the documented 1 s still drew a 429 for one request in five
)
