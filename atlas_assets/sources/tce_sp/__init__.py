"""TCE-SP's transparency portal: the expenses and revenues of São Paulo's municipalities, except the capital."""

from datetime import date, timedelta

from atlas_assets.metadata.model import Grain
from atlas_assets.sources.model import Source
from atlas_assets.sources.tce_sp import collector, records

TCE_SP = Source(
    slug="tce-sp",
    named_files=True,
    name="TCE-SP: despesas e receitas municipais",
    publisher="Tribunal de Contas do Estado de São Paulo",
    homepage="https://transparencia.tce.sp.gov.br/conjunto-de-dados",
    base_url="https://transparencia.tce.sp.gov.br",
    kinds=(records.EXPENSE, records.API_EXPENSE, records.REVENUE),
    parse=records.parse,
    collect=collector.collect,
    poll=collector.poll,
    windows="year",
    grain=Grain.MONTH,
    first_day=date(2008, 1, 1),
    stale_after=timedelta(days=100),  # a month is published about two months after it ends
    poll_every=timedelta(days=1),
    personal_data=True,
    reach=("35",),
)
