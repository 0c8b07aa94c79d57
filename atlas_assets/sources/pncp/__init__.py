"""PNCP, the national procurement portal: contracts, their amendments, and the purchases behind them."""

from datetime import date, timedelta
from functools import partial

from atlas_assets.metadata.model import Grain
from atlas_assets.sources.model import Source
from atlas_assets.sources.pncp import amendments, collector, records

_pncp = partial(
    Source,
    publisher="Ministério da Gestão e da Inovação em Serviços Públicos",
    base_url="https://pncp.gov.br/api/consulta",
    windows="month",
    grain=Grain.MONTH,
    first_day=date(2021, 8, 1),
    stale_after=timedelta(days=7),
    interval=2.5,  # 13 of 60 back-to-back requests were refused, and none with a gap of 2 to 3 s
    personal_data=True,
)

CONTRACTS = _pncp(
    slug="pncp",
    name="PNCP: contratos",
    homepage="https://pncp.gov.br/app/contratos",
    kinds=(records.CONTRACT, amendments.AMENDMENT),
    parse=amendments.parse,
    collect=amendments.collect,
    poll=collector.poll_contracts,
)

PURCHASES = _pncp(
    slug="pncp-contratacoes",
    name="PNCP: contratações",
    homepage="https://pncp.gov.br/app/editais",
    kinds=(records.PURCHASE,),
    parse=records.parse_purchases,
    collect=collector.collect_purchases,
    poll=collector.poll_purchases,
    shares_host_with="pncp",
)
