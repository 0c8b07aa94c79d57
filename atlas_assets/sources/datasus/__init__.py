"""DATASUS: health microdata, as DBC files on an FTP server."""

from datetime import date, timedelta

from atlas_assets.metadata.model import Grain
from atlas_assets.sources.datasus import collector
from atlas_assets.sources.datasus.datasets import DATASETS
from atlas_assets.sources.datasus.records import KINDS, PARSER_VERSION, parse
from atlas_assets.sources.model import Source
from atlas_assets.sources.scopes import Shelf

DATASUS = Source(
    slug=collector.SLUG,
    named_files=True,
    name="DATASUS: SIM, SINASC, SIH, SINAN, CNES e SIA",
    publisher="Ministério da Saúde",
    homepage="https://datasus.saude.gov.br/transferencia-de-arquivos/",
    base_url="ftp://ftp.datasus.gov.br/dissemin/publicos",
    kinds=tuple(KINDS.values()),
    parse=parse,
    collect=collector.collect,
    poll=collector.poll,
    windows="year_uf",
    grain=Grain.YEAR,
    first_day=date(1979, 1, 1),
    stale_after=timedelta(days=500),
    poll_every=timedelta(days=1),
    interval=collector.INTERVAL,
    parser_version=PARSER_VERSION,
    personal_data=True,
    by_default=False,
)
SHELF = Shelf(
    DATASUS.slug,
    tuple(DATASETS),
    collector.offers,
    collector.held,
    collector.requests,
    collector.download,
    lambda name: DATASETS[name].divisions,
)
