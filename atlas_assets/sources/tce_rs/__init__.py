"""TCE-RS's LicitaCon: the tenders, bidders and contracts of every public body in Rio Grande do Sul."""

from datetime import date, timedelta

from atlas_assets.metadata.model import Grain
from atlas_assets.sources.model import Source
from atlas_assets.sources.tce_rs import collector, records

TCE_RS = Source(
    slug="tce-rs",
    name="TCE-RS: LicitaCon",
    publisher="Tribunal de Contas do Estado do Rio Grande do Sul",
    homepage="https://dados.tce.rs.gov.br",
    base_url="https://dados.tce.rs.gov.br",
    kinds=(records.TENDER, records.BIDDER, records.CONTRACT, records.COMPANY, records.BODY),
    parse=records.parse,
    collect=collector.collect,
    poll=collector.poll,
    windows="year",
    grain=Grain.YEAR,
    first_day=date(2016, 1, 1),
    stale_after=timedelta(days=45),
    poll_every=timedelta(days=1),
    personal_data=True,
    reach=(records.STATE,),
)
