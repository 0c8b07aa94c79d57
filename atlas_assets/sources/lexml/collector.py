"""The list gives a year's norms, each one's detail gives its URN, and normas.leg.br gives its texts."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import partial

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import today
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import FetchFailed, Reply
from atlas_assets.collect.request import Cover, Request
from atlas_assets.lake.publications import digest_of
from atlas_assets.sources.lexml.records import DETAIL, LISTED, METADATA, parse
from atlas_assets.sources.model import Record, Signal

NORMAS = "https://normas.leg.br/api/public/normas"


def _records(reply: Reply) -> list[Record]:
    return [item for item in parse(reply.document) if isinstance(item, Record)]


def _readable(reply: Reply) -> None:
    _records(reply)


def _listed(client: Client, fetch: Callable[..., Reply], year: int) -> list[Record]:
    """A type can have no norm in a year, but an unknown filter would list other years."""
    found = []
    for kind in client.lake.settings.items("lexml_tipos", "LEI LCP EMC MPV DEC"):
        reply = fetch("/lista", {"tipo": kind.upper(), "ano": year}, expect="bytes", check=_readable)
        if any(record.data.get("anoassinatura", str(year)) != str(year) for record in _records(reply)):
            raise FetchFailed(f"{reply.url}: the server ignores the filter ano", reply)
        found += _records(reply)
    return found


def _read_norm(step: Step, number: str, token: str) -> tuple[Reply, set[str]]:
    """Its detail, which the caller takes, and the earlier norms that it acts on."""
    reply = step.get(f"/{number}", records=False, context={"lista": token}, expect="bytes", check=_readable)
    if [record.data["id"] for record in _records(reply)] != [number]:
        raise FetchFailed(f"{reply.url}: the reply is not the norm asked for", reply)
    [detail] = _records(reply)
    if detail.key != number:
        params = {"urn": detail.key, "tipo_documento": "maior-detalhe"}
        described = step.get(NORMAS, params, records=False, allow=(404,))
        if described.status == 200:
            if [(record.kind, record.key) for record in _records(described)] != [(METADATA, detail.key)]:
                raise FetchFailed(f"{described.url}: the reply is not the norm asked for", described)
            step.take(described)
    return reply, {str(act.get("codnormaAnterior")) for act in detail.data.get("edivs", ()) if isinstance(act, dict)}


def _read_year(year: int, step: Step) -> None:
    """An amendment changes nothing in the old norm's list row: the new norm says which to read again."""
    collection = step.collection
    tokens = {record.key: digest_of(record.data) for record in _listed(collection, step.get, year)}
    new = [number for number, token in tokens.items() if not collection.has(f"/{number}", None, {"lista": token})]
    sql = "SELECT id_senado FROM atlas_normas_registros WHERE origem = 'detalhe'"
    stored = {number for (number,) in collection.lake.known("atlas_normas_registros", sql)}.difference(new)
    for number in new:
        detail, amended = _read_norm(step, number, tokens[number])
        for earlier in sorted(amended & stored):
            step.take(_read_norm(step, earlier, tokens.get(earlier, ""))[0])
        stored -= amended
        step.take(detail)  # last, so that a failure above leaves this norm still new
    step.count = len(tokens)
    if not tokens:
        step.shortfall = "a lista do ano veio vazia"


def collect(collection: Collection) -> None:
    for year in collection.request.years:
        span = date(year, 1, 1), min(date(year, 12, 31), today())
        covers = [Cover(kind.name, ibge.UNION, None, *span) for kind in (LISTED, DETAIL)]
        collection.step(str(year), partial(_read_year, year), *covers)


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    for year in watch.years[-2:]:
        token = digest_of(sorted(digest_of(record.data) for record in _listed(client, client.fetch, year)))
        yield Signal(str(year), token, Request(start=date(year, 1, 1), end=date(year, 12, 31)))
