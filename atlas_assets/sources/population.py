"""IBGE's population as a dataset with one scope a year: the Censo where there was one, else the estimate."""

import re
from collections.abc import Sequence
from datetime import date
from urllib.parse import unquote

import msgspec
import sqlalchemy as sa

from atlas_assets.collect.collection import Client
from atlas_assets.collect.http import FetchFailed
from atlas_assets.collect.request import Request
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.sources.ibge import IBGE, SERIES
from atlas_assets.sources.scopes import Held, ListedFile, Offer, Shelf

POPULATION = "ibge_populacao"
_TABLES = ("6579", "4714")
_LEVELS = ("N3[all]", "N6[all]")
_READ = re.compile(rf"/agregados/({'|'.join(_TABLES)})/periodos/(\d{{4}})/variaveis/\d+\?localidades=(N\d\[all\])$")


def _offer(table: str, year: str, modified: str) -> Offer:
    path = f"/api/v3/agregados/{table}/periodos/{year}/variaveis/{SERIES[table]}?localidades="
    return Offer(POPULATION, year, "final", tuple(ListedFile(path + level, None, modified) for level in _LEVELS))


def _offers(client: Client, dataset: str) -> list[Offer]:
    found: dict[str, Offer] = {}
    for table in _TABLES:
        reply = client.fetch(f"/api/v3/agregados/{table}/periodos")
        if not (isinstance(reply.json, list) and all(isinstance(period, dict) for period in reply.json)):
            raise FetchFailed(f"{reply.url}: the reply is not a list of periods")
        years = {str(period.get("id")): str(period.get("modificacao")) for period in reply.json}
        found |= {year: _offer(table, year, at) for year, at in years.items() if re.fullmatch(r"\d{4}", year)}
    return [found[year] for year in sorted(found)]


def _held(lake: Lake) -> dict[str, dict[str, Held]]:
    """A year counts once it was read for the whole country."""
    usable = snapshots.c.fonte == "ibge", snapshots.c.estado.in_(("pending", "read")), snapshots.c.url.is_not(None)
    rows = lake.catalog.read(sa.select(snapshots).where(*usable).order_by(snapshots.c.id))
    last = {match.groups(): row for row in rows if (match := _READ.search(unquote(row.url)))}
    years = {}
    for table, year, level in sorted(last, reverse=True):
        if level == _LEVELS[-1] and (table, year, _LEVELS[0]) in last:
            read = [last[table, year, each] for each in _LEVELS]
            offer = _offer(table, year, msgspec.json.decode(read[-1].contexto)["modificacao"])
            digests, size = frozenset(row.sha256 for row in read), sum(row.bytes for row in read)
            years[year] = Held(offer.token, offer.status, digests, size, read[-1].parser_versao or IBGE.parser_version)
    return {POPULATION: years} if years else {}


def _requests(offers: Sequence[Offer]) -> list[Request]:
    options = {"tabelas": " ".join(_TABLES)}
    return [Request((), (), date(int(o.scope), 1, 1), date(int(o.scope), 12, 31), True, options) for o in offers]


SHELF = Shelf(
    "ibge",
    (POPULATION,),
    _offers,
    _held,
    _requests,
    lambda client, file: client.fetch(file.path).body,
    published_as="evidence_ibge",
)
