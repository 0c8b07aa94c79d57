"""PNCP's change signal: the `/atualizacao` listings, read from a watermark.

The watermark is the day of a place's last clean collection, so a partial read never advances it.
"""

from collections.abc import Callable, Iterator, Mapping
from datetime import date, timedelta
from typing import Any
from urllib.parse import unquote

from atlas_assets.brazil.dates import today, years
from atlas_assets.collect.collection import Client
from atlas_assets.collect.request import Request
from atlas_assets.lake.dates import tokens
from atlas_assets.lake.publications import digest_of
from atlas_assets.sources.model import Signal

OPTIONS = {"listagem": "atualizacao"}
OVERLAP = timedelta(days=3)  # records appear late, and the zone of their times is not documented
# Given a place and a window, the first page of each of its update listings.
Pages = Callable[[Request, date, date], Iterator[Mapping[str, Any]]]


def _stored(client: Client, since: date) -> set[tuple[str, str]]:
    sql = "SELECT urn, atualizado FROM atlas_evidences WHERE fonte = ? AND atualizado >= ?"
    rows = client.lake.known("atlas_evidences", sql, [client.source, str(since)])
    return {(unquote(urn.rpartition(":")[2]), updated) for urn, updated in rows}


def _news(client: Client, pages: Pages, place: Request, since: date) -> list[Any]:
    """The listed records that are not stored. A listing of several pages is known only by its total."""
    listed: set[tuple[str, str]] = set()
    totals = []
    for window in years(since, today()):
        for page in pages(place, *window):
            listed.update(
                (
                    str(item.get("numeroControlePNCP")),
                    str(item.get("dataAtualizacaoGlobal") or item.get("dataAtualizacao")),
                )
                for item in page["data"]
                if isinstance(item, dict)
            )
            if page["totalPaginas"] > 1:  # a second update of one record leaves the total as it was
                totals.append((page["totalRegistros"], str(today())))
    return [*sorted(listed - _stored(client, since) if listed else ()), *totals]


def signals(
    client: Client, watch: Request, pages: Pages, by_state: bool, owed: Callable[[str], list[Any]] = lambda town: []
) -> Iterator[Signal]:
    """Each place is first collected whole, and from then on through the feed. `owed` is what else a town lacks."""
    places = {code: Request((code,), start=watch.start) for code in watch.municipios}
    if by_state:
        places |= {uf: Request((), (uf,), watch.start) for uf in watch.ufs}
    if watch.national or (watch.ufs and not by_state):
        places = {"brasil": Request(start=watch.start)}
    collected = tokens(client.lake.catalog, client.source)
    for name, place in places.items():
        yield Signal(name, "", place)
        feed = f"{name} atualizacao"
        if name in collected:
            since = max(collected[key].began for key in (name, feed) if key in collected).date() - OVERLAP
            lacking = [item for town in place.municipios for item in owed(town)]
            if news := _news(client, pages, place, since) + lacking:
                yield Signal(feed, digest_of(news), Request(place.municipios, place.ufs, since, options=OPTIONS))
