"""Which PNCP listings answer a request."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from itertools import product
from typing import Any

import msgspec

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import months, years
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import FetchFailed
from atlas_assets.collect.request import EVERYTHING, RETRACTED, Cover, Request
from atlas_assets.lake.lake import Lake
from atlas_assets.sources.model import Signal
from atlas_assets.sources.pncp import feed
from atlas_assets.sources.pncp.buyers import known_buyers, to_read_again
from atlas_assets.sources.pncp.listing import Listing, check_page, dates
from atlas_assets.sources.pncp.records import CONTRACT, PURCHASE, contract_scope, purchase_scope

_CONTRACTS, _PURCHASES = "/v1/contratos", "/v1/contratacoes/publicacao"
_CONTRACT_FEED, _PURCHASE_FEED = "/v1/contratos/atualizacao", "/v1/contratacoes/atualizacao"
_MODALITIES = " ".join(map(str, range(1, 21)))
_LAST_CERTAIN_MODALITY = 14  # later codes were added in 2026, and an older server refuses them


def modalities(client: Client) -> list[int]:
    return [int(code) for code in client.lake.settings.items("pncp_modalidades", _MODALITIES)]


def _is_feed(collection: Collection) -> bool:
    """The feed lists what changed in a window. That includes all that was published in it, but shows no removal."""
    return collection.request.options == feed.OPTIONS


@contextmanager
def _if_served(modality: int) -> Iterator[None]:
    try:
        yield
    except FetchFailed as error:
        refused = error.reply and error.reply.status in (400, 422) and b"modalidade" in error.reply.body.lower()
        if not (refused and modality > _LAST_CERTAIN_MODALITY):
            raise


def _purchases(step: Step, place: dict[str, str], start: date, end: date, records: bool = True) -> dict[str, Any]:
    found: dict[str, Any] = {}
    path = _PURCHASE_FEED if records and _is_feed(step.collection) else _PURCHASES
    for code in modalities(step.collection):
        with _if_served(code):
            found |= Listing(step, path, {"codigoModalidadeContratacao": code, **place}, 50, records).read(start, end)
    return found


def _step(collection: Collection, name: str, work: Callable[[Step], None], cover: Cover) -> None:
    """A feed is never resumed: an earlier attempt's reading of it is already out of date."""
    whole = not _is_feed(collection)
    collection.step(name, work, cover if whole else msgspec.structs.replace(cover, scope=None), resumable=whole)


def _read_purchases(place: dict[str, str], start: date, end: date, step: Step) -> None:
    found = _purchases(step, place, start, end)
    step.count = step.expected = len(found)
    if left_out := {*range(1, _LAST_CERTAIN_MODALITY + 1)} - {*modalities(step.collection)}:
        step.shortfall = f"ATLAS_PNCP_MODALIDADES deixa de fora {len(left_out)} modalidade(s)"
    if (code := place.get("codigoMunicipioIbge")) and not _is_feed(step.collection):
        buyers = {body.get("cnpj") for body in found.values() if body.get("esferaId") == "M"}
        sql = "SELECT DISTINCT orgao_cnpj FROM atlas_contratacoes WHERE ente_codigo = ?"
        buyers |= {buyer for (buyer,) in step.collection.lake.known("atlas_contratacoes", sql, [code])}
        scopes = [purchase_scope(b, m, code) for b in sorted(map(str, buyers)) for m in modalities(step.collection)]
        step.covers += [Cover(PURCHASE.name, None, scope, start, end) for scope in scopes]


def collect_purchases(collection: Collection) -> None:
    request = collection.request
    for code in request.municipios:
        for start, end in years(*request.period):
            work = partial(_read_purchases, {"codigoMunicipioIbge": code}, start, end)
            _step(collection, f"{code} {start}..{end}", work, Cover(PURCHASE.name, code, None, start, end))
    for start, end in months(*request.period):
        for uf in request.ufs:
            cover = Cover(PURCHASE.name, f"{ibge.STATE_CODES[uf]}{EVERYTHING}", None, start, end)
            _step(collection, f"{uf} {start}..{end}", partial(_read_purchases, {"uf": uf}, start, end), cover)
        if request.national:
            cover = Cover(PURCHASE.name, EVERYTHING, EVERYTHING, start, end)
            _step(collection, f"{start}..{end}", partial(_read_purchases, {}, start, end), cover)


def _find_buyers(code: str, buyers: set[str], step: Step) -> None:
    """Contracts cannot be filtered by town. Its purchases can, and they name its bodies."""
    start, end = step.collection.request.period
    for window in years(start - timedelta(365), end):  # a contract often follows last year's tender
        found = _purchases(step, {"codigoMunicipioIbge": code}, *window, records=False)
        buyers.update(str(body.get("cnpj")) for body in found.values() if body.get("esferaId") == "M")
    buyers |= known_buyers(step.collection.lake, code)
    step.count = len(buyers)


def _scopes(lake: Lake, code: str, buyers: set[str]) -> set[str]:
    """What these bodies' own listings speak for: their contracts in this town, in any other, and in none."""
    sql = "SELECT DISTINCT orgao_cnpj, ente_codigo FROM atlas_contratos WHERE list_contains(?, orgao_cnpj)"
    stored = lake.known("atlas_contratos", sql, [list(buyers)]) if buyers else []
    return {contract_scope(*pair) for pair in (*stored, *product(buyers, (code, None)))}


def _read_contracts(
    buyers: list[str | None], scopes: Iterable[str], whole: bool, start: date, end: date, step: Step
) -> None:
    found: dict[str, Any] = {}
    for buyer in buyers:
        path, filters = _CONTRACTS if whole else _CONTRACT_FEED, {"cnpjOrgao": buyer} if buyer else {}
        found |= Listing(step, path, filters, 500).read(start, end)
    step.covers += [Cover(CONTRACT.name, None, scope, start, end) for scope in sorted(scopes) if whole]
    step.count = step.expected = len(found)
    if not buyers:
        step.shortfall = "nenhum órgão do município foi encontrado no PNCP"


def _collect_town(collection: Collection, code: str) -> None:
    """A body found late makes what was read before it partial, until those days are read again."""
    buyers: set[str] = set()
    if not collection.step(f"{code} órgãos", partial(_find_buyers, code, buyers), resumable=False):
        return
    read = partial(_read_contracts, [*sorted(buyers)], _scopes(collection.lake, code, buyers))
    whole = not _is_feed(collection)
    stale = {span: Cover(CONTRACT.name, code, None, *span) for span in to_read_again(collection.lake, code, buyers)}
    if stale:
        retract = partial(_fall_short, RETRACTED)
        collection.step(f"{code} órgão novo", retract, *stale.values(), resumable=False)
    for (start, end), cover in stale.items():
        collection.step(f"{code} {start}..{end} de novo", partial(read, True, start, end), cover, resumable=False)
    for start, end in years(*collection.request.period):
        if not (whole and (start, end) in stale):
            cover = Cover(CONTRACT.name, code, None, start, end)
            _step(collection, f"{code} {start}..{end}", partial(read, whole, start, end), cover)


def _fall_short(why: str, step: Step) -> None:
    step.shortfall = why


def collect_contracts(collection: Collection) -> None:
    request = collection.request
    if request.ufs or request.national:  # there is no filter by state, so a state is read from the whole
        for start, end in months(*request.period):
            work = partial(_read_contracts, [None], (), not _is_feed(collection), start, end)
            _step(collection, f"{start}..{end}", work, Cover(CONTRACT.name, EVERYTHING, EVERYTHING, start, end))
    else:
        for code in request.municipios:
            _collect_town(collection, code)


def _first_page(client: Client, path: str, params: dict[str, Any], size: int) -> Iterator[dict[str, Any]]:
    params = params | {"pagina": 1, "tamanhoPagina": size}
    reply = client.fetch(path, params, allow=(204,), check=check_page)
    if reply.status == 200:
        yield reply.json


def poll_contracts(client: Client, watch: Request) -> Iterator[Signal]:
    def pages(place: Request, start: date, end: date) -> Iterator[dict[str, Any]]:
        if place.national:
            yield from _first_page(client, _CONTRACT_FEED, dates(start, end), 10)
        for code in place.municipios:
            for buyer in sorted(known_buyers(client.lake, code)):
                yield from _first_page(client, _CONTRACT_FEED, dates(start, end) | {"cnpjOrgao": buyer}, 500)

    def owed(code: str) -> list[Any]:
        buyers = known_buyers(client.lake, code)
        return [sorted(buyers), *map(str, stale)] if (stale := to_read_again(client.lake, code, buyers)) else []

    return feed.signals(client, watch, pages, by_state=False, owed=owed)


def poll_purchases(client: Client, watch: Request) -> Iterator[Signal]:
    def pages(place: Request, start: date, end: date) -> Iterator[dict[str, Any]]:
        where = dict([("uf", uf) for uf in place.ufs] + [("codigoMunicipioIbge", town) for town in place.municipios])
        for code in modalities(client):
            with _if_served(code):
                params = {**dates(start, end), **where, "codigoModalidadeContratacao": code}
                yield from _first_page(client, _PURCHASE_FEED, params, 50)

    return feed.signals(client, watch, pages, by_state=True)
