"""The Tribunal de Contas da União: its decisions, and the bidders that it has barred."""

from datetime import date, timedelta

from atlas_assets.metadata.model import Grain
from atlas_assets.sources.model import Source
from atlas_assets.sources.tcu import collector, records

TCU = Source(
    slug="tcu",
    name="TCU: acórdãos e licitantes inidôneos",
    publisher="Tribunal de Contas da União",
    homepage="https://sites.tcu.gov.br/dados-abertos/",
    base_url="https://dados-abertos.apps.tcu.gov.br",
    kinds=records.KINDS,
    parse=records.parse,
    collect=collector.collect,
    poll=collector.poll,
    windows="year",
    grain=Grain.YEAR,
    first_day=date(1992, 1, 1),
    stale_after=timedelta(days=50),  # the court holds no sessions from mid-December to mid-January
    poll_every=timedelta(days=1),
    personal_data=True,
    crawls=False,
)
