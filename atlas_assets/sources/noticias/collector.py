"""History comes from the govbrnews dataset, and recent items from each site's API, listing or feed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from itertools import count
from typing import Any
from urllib.parse import urljoin, urlsplit

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import today
from atlas_assets.collect.collection import Client, Collection, GaveUp, Step
from atlas_assets.collect.http import FetchFailed, Reply, Transient
from atlas_assets.collect.request import Cover, Request
from atlas_assets.errors import AtlasError, BadFile
from atlas_assets.lake.lake import Lake
from atlas_assets.sources.model import Signal
from atlas_assets.sources.noticias import pages
from atlas_assets.sources.noticias.records import ARTICLE, moment, site_of

PORTAL = "https://www.gov.br"
SIORG = "https://estruturaorganizacional.dados.gov.br/doc/orgao-entidade/completa.json"
SHARDS = "https://huggingface.co/api/datasets/nitaibezerra/govbrnews/tree/main/data"
SHARD = "https://huggingface.co/datasets/nitaibezerra/govbrnews/resolve/main/{path}"
RECENT_DAYS = 30  # the sites are read this far back; the dataset has what is older
QUIET = timedelta(days=90)  # a folder with nothing newer may have been left behind
PAGE_SIZE, MAX_PAGES = 25, 200
_NO_QUERY_STRINGS = ("mre", "ebserh")  # robots.txt forbids them there
Items = list[dict[str, Any]]


def sites(lake: Lake) -> list[str]:
    """The news folders: `ATLAS_NOTICIAS_SITES`, else the active ones of the imported tree."""
    sql = "SELECT url FROM atlas_agencias WHERE ativa AND url IS NOT NULL"
    urls = lake.settings.items("noticias_sites") or [url for (url,) in lake.known("atlas_agencias", sql)]
    return sorted({url.rstrip("/") for url in urls})


def _field(name: str, reply: Reply) -> None:
    if not (isinstance(reply.json, dict) and isinstance(reply.json.get(name), list)):
        raise FetchFailed(f"{reply.url}: the reply has no list of {name}", reply)


def _siorg(step: Step) -> None:
    reply = step.get(SIORG, check=partial(_field, "unidades"))
    if not (units := reply.json["unidades"]):
        raise FetchFailed("SIORG listed no body")
    step.count = len(units)


def _shards(listing: Reply) -> dict[str, str]:
    """Each Parquet file's path and content id."""
    files = [file for file in listing.json if isinstance(file, dict)]
    if not (shards := {f["path"]: f.get("oid", "") for f in files if f.get("path", "").endswith(".parquet")}):
        raise FetchFailed(f"{listing.url}: the dataset lists no Parquet file", listing)
    return shards


def _is_parquet(reply: Reply) -> None:
    if not reply.body.endswith(b"PAR1"):
        raise Transient("the reply is not a whole Parquet file")


def _dataset(step: Step) -> None:
    for path, oid in _shards(step.get(SHARDS, records=False)).items():
        if not step.collection.has(url := SHARD.format(path=path), None, {"oid": oid}):
            step.get(url, context={"oid": oid}, expect="bytes", check=_is_parquet)
    step.count = len(step.snapshots)


def _day(item: dict[str, Any]) -> date | None:
    with suppress(ValueError):
        return (at := moment(item["published_at"])) and at.date()
    return None


def _api(step: Step, folder: str, seen: int) -> tuple[Items, Reply | None]:
    """The batching links come back without `++api++`, so pages are counted here."""
    parts = urlsplit(folder)
    site, _, rest = parts.path[1:].partition("/")
    query = {"portal_type": "News Item", "sort_on": "effective", "sort_order": "descending", "fullobjects": 1}
    reply = step.get(
        f"{parts.scheme}://{parts.netloc}/{site}/++api++/{rest}/@search",
        query | {"b_start": seen, "b_size": PAGE_SIZE},
        records=False,
        headers={"Accept": "application/json"},
        check=partial(_field, "items"),
    )
    try:
        return [pages.from_plone(item) for item in reply.json["items"]], reply
    except ValueError as error:
        raise BadFile(str(error)) from error


def _listing(step: Step, folder: str, seen: int) -> tuple[Items, Reply | None]:
    reply = step.get(folder, {"b_start:int": seen} if seen else None, records=False, expect="html")
    return pages.from_listing(reply.body), None


def _feed(step: Step, folder: str, seen: int) -> tuple[Items, Reply | None]:
    return pages.from_feed(step.get(f"{folder}/RSS", records=False, expect="html").body), None


Way = Callable[[Step, str, int], tuple[Items, Reply | None]]


def _first_page(step: Step, folder: str) -> tuple[Way, Items, Reply | None]:
    """Sites change their software without notice, so each way is tried. One that gives nothing has failed."""
    ways: dict[str, Way] = {"API": _api, "listing": _listing, "RSS": _feed}
    if site_of(folder) in _NO_QUERY_STRINGS:
        del ways["API"]
    causes = []
    for name, way in ways.items():
        try:
            items, reply = way(step, folder, 0)
        except (FetchFailed, BadFile) as error:
            causes.append(f"{name}: {str(error).rpartition(': ')[2]}")
            continue
        if items:
            return way, items, reply
        causes.append(f"{name}: no items")
    raise FetchFailed(f"{folder} gives no news, so the folder may have moved ({'; '.join(causes)})")


def _article(step: Step, folder: str, item: dict[str, Any]) -> None:
    url = urljoin(f"{folder}/", item["url"] or "")
    listed = {"url": url, "title": item["title"], "published_at": item["published_at"]}
    if urlsplit(url).netloc == urlsplit(folder).netloc and not step.collection.has(url, None, listed):
        reply = step.get(url, context=listed, expect="html", allow=(404, 410))
        if reply.status != 200:  # one dead link must not hide the articles after it
            step.shortfall = f"{url} está na lista, mas não existe"


def _site(folder: str, start: date, end: date, step: Step) -> None:
    way, items, reply = _first_page(step, folder)
    if (newest := max(filter(None, map(_day, items)), default=None)) and newest < end - QUIET:
        step.shortfall = f"nada novo em {folder} desde {newest:%d/%m/%Y}: a pasta pode ter mudado"
    seen: set[str] = set()
    step.count = offset = 0
    for page in count(1):
        wanted = [item for item in items if item["url"] not in seen and start <= (_day(item) or end) <= end]
        step.count += len(wanted)
        if wanted and reply:
            step.take(reply)
        for item in () if reply else wanted:
            _article(step, folder, item)
        offset += len(items)
        # The last item decides: a pinned old one may head the page.
        if not items or (_day(items[-1]) or end) < start or (reply and offset == reply.json.get("items_total")):
            break
        repeats = seen.issuperset(item["url"] for item in items)
        if repeats or way is _feed or page == MAX_PAGES or site_of(folder) in _NO_QUERY_STRINGS:
            step.shortfall = f"{folder} não mostra notícias até {start:%d/%m/%Y}"
            break
        seen.update(item["url"] for item in items)
        items, reply = way(step, folder, offset)
    if step.shortfall:
        step.covers = [Cover(ARTICLE.name, ibge.UNION, None, start, end)]


def _recent(lake: Lake) -> date:
    return today() - timedelta(lake.settings.number("noticias_recent_days", RECENT_DAYS))


def _no_sites(step: Step) -> None:
    raise AtlasError("no news site is known: set ATLAS_NOTICIAS_SITES, or import the tree of agencies")


def collect(collection: Collection) -> None:
    start, end = collection.request.period
    recent = _recent(collection.lake)
    collection.step("SIORG", _siorg, resumable=False)
    if start < recent:
        collection.step("govbrnews", _dataset)
    if end < recent:
        return
    if not (folders := sites(collection.lake)):
        collection.step("sites", _no_sites)
    answered = False
    for folder in folders:
        try:
            answered |= collection.step(folder, partial(_site, folder, max(start, recent), end))
        except GaveUp:  # sites fail one by one, unless the portal itself is down
            if not answered:
                raise


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    """The dataset is republished whenever any site has news, which spares a poll of every site."""
    token = ",".join(sorted(_shards(client.fetch(SHARDS)).values()))
    if sites(client.lake):
        yield Signal("govbrnews", token, Request(start=today() - timedelta(7)))
    else:
        yield Signal("govbrnews", token, Request(end=_recent(client.lake) - timedelta(1)))
