"""The STJ's open data portal, a CKAN: espelhos de acórdãos and temas. Súmulas are not on it, and are imported."""

from datetime import date, timedelta

from atlas_assets.metadata.model import Grain
from atlas_assets.sources.model import Source
from atlas_assets.sources.stj import collector, records

STJ = Source(
    slug="stj",
    name="STJ: espelhos de acórdãos, precedentes qualificados e súmulas",
    publisher="Superior Tribunal de Justiça",
    homepage=collector.PORTAL,
    base_url=collector.PORTAL,
    kinds=(records.ESPELHO, records.TEMA, records.SUMULA),
    parse=records.parse,
    collect=collector.collect,
    poll=collector.poll,
    windows="month",
    grain=Grain.YEAR,
    first_day=date(2022, 5, 1),
    stale_after=timedelta(days=75),
    poll_every=timedelta(days=1),
    personal_data=True,
    by_default=False,
    crawls=False,
    reach=(),
)
