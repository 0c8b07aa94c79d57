"""TransfereGov: special transfers and fundo a fundo plans by API, and SICONV's convênios from its dumps."""

from collections.abc import Iterator
from datetime import date, timedelta

from atlas_assets.files.document import Document
from atlas_assets.metadata.model import Grain
from atlas_assets.sources.gestao import LOAD, parse_rows
from atlas_assets.sources.model import Parsed, Source
from atlas_assets.sources.transferegov import collector, plans, siconv


def parse(document: Document) -> Iterator[Parsed]:
    return parse_rows(document, plans.RESOURCES, plans.REFUSED) if document.is_json else siconv.parse(document)


TRANSFEREGOV = Source(
    slug="transferegov",
    name="TransfereGov: transferências especiais, fundo a fundo e convênios",
    publisher="Ministério da Gestão e da Inovação em Serviços Públicos",
    homepage="https://www.gov.br/transferegov",
    base_url="https://api-publica.transferegov.gestao.gov.br",
    kinds=(*(resource.kind for resource in plans.RESOURCES), *siconv.KINDS, LOAD),
    parse=parse,
    collect=collector.collect,
    poll=collector.poll,
    windows="day",
    grain=Grain.NONE,
    first_day=date(2026, 9, 1),
    stale_after=timedelta(days=10),
    poll_every=timedelta(days=1),
    personal_data=True,
)
