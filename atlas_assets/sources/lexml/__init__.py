"""Federal norms with their LexML URNs, from the Senado's open data and normas.leg.br.

LexML's own search answers robots with a challenge page, so Atlas never calls it.
"""

from datetime import date, timedelta

from atlas_assets.metadata.model import Grain
from atlas_assets.sources.lexml import collector, records
from atlas_assets.sources.model import Source

LEXML = Source(
    slug="lexml",
    name="LexML: normas federais",
    publisher="Senado Federal",
    homepage="https://normas.leg.br",
    base_url="https://legis.senado.leg.br/dadosabertos/legislacao",
    kinds=records.KINDS,
    parse=records.parse,
    collect=collector.collect,
    poll=collector.poll,
    windows="year",
    grain=Grain.NONE,
    first_day=date(1988, 1, 1),
    stale_after=timedelta(days=30),
    poll_every=timedelta(days=1),
    interval=0.25,
    by_default=False,
    crawls=False,
    reach=(),
)
