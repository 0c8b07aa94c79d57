"""gov.br news, with the registers that say who is who in it: SIORG's bodies and the tree of news sites."""

from datetime import date, timedelta

from atlas_assets.metadata.model import Grain
from atlas_assets.sources.model import Source
from atlas_assets.sources.noticias import collector, records
from atlas_assets.sources.noticias.files import parse

NEWS = Source(
    slug="noticias",
    name="Notícias do gov.br, com o SIORG",
    publisher="Órgãos do governo federal; histórico reunido pelo DestaquesGovBr (govbrnews)",
    homepage="https://huggingface.co/datasets/nitaibezerra/govbrnews",
    base_url=collector.PORTAL,
    kinds=(records.ARTICLE, records.BODY, records.AGENCY, records.PROGRAMME),
    parse=parse,
    collect=collector.collect,
    poll=collector.poll,
    windows="month",
    grain=Grain.MONTH,
    first_day=date(2015, 1, 1),
    stale_after=timedelta(days=4),
    personal_data=True,
    by_default=False,
    crawls=False,
    reach=(),
)
