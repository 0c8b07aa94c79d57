"""The barred list is read whole, new decisions come from the API, and older ones from the yearly files."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from typing import Any

from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import FetchFailed, Reply, Transient
from atlas_assets.collect.request import EVERYTHING, Cover, Request
from atlas_assets.lake.publications import digest_of
from atlas_assets.sources.model import Record, Signal
from atlas_assets.sources.tcu.records import DECISION, FILE, FULL_DECISION, SANCTION, parse

BARRED = "https://certidoes.apps.tcu.gov.br/api/publico/responsaveis-inidoneos-com-paginacao"
RECENT = "/api/acordao/recupera-acordaos"
FILES = "https://sites.tcu.gov.br/dados-abertos/jurisprudencia/arquivos"
PAGE_SIZE = 500
MAX_OFFSET = 10_000  # deeper pages take the server longer and longer
OVERLAP = timedelta(weeks=6)  # a decision can be listed, or get its summary, weeks after its session
Fetch = Callable[..., Reply]


def _is_barred_page(reply: Reply) -> None:
    page = reply.json
    if not (isinstance(page, dict) and all(type(page.get(name)) is int for name in ("totalPaginas", "totalElementos"))):
        raise Transient("the reply has no page envelope")
    if not (isinstance(page.get("elementos"), list) and page["elementos"]):
        raise Transient("the list of barred bidders is empty")


def _barred(fetch: Fetch) -> list[Any]:
    def page(number: int) -> Any:
        params = {"paginaAtual": number, "tamanhoPagina": 50}
        return fetch(BARRED, params, method="POST", json={}, check=_is_barred_page).json

    first = page(1)
    rows = first["elementos"] + [row for n in range(2, first["totalPaginas"] + 1) for row in page(n)["elementos"]]
    if (distinct := len(set(map(digest_of, rows)))) != first["totalElementos"]:
        raise FetchFailed(f"got {distinct} distinct barred bidders of {first['totalElementos']}")
    return list(rows)


def _read_barred(step: Step) -> None:
    step.count = step.expected = len(_barred(step.get))


def _is_array(reply: Reply) -> None:
    if not isinstance(reply.json, list):
        raise Transient("the reply is not a list of decisions")


def _sessions(reply: Reply) -> dict[str, date]:
    return {r.key: date.fromisoformat(r.day) for r in parse(reply.document) if isinstance(r, Record) and r.day}


def _read_recent(step: Step) -> None:
    """The API lists the newest first and ignores dates, so it is read back to before what is stored."""
    sql = "SELECT max(data_sessao) FROM atlas_acordaos_registros WHERE origem = 'api'"
    stored = [day for (day,) in step.collection.lake.known("atlas_acordaos_registros", sql) if day]
    found: dict[str, date] = {}
    offset = 0
    while offset < MAX_OFFSET:
        reply = step.get(RECENT, {"inicio": offset, "quantidade": PAGE_SIZE}, check=_is_array)
        if not reply.json:
            break
        if (page := _sessions(reply)).keys() <= found.keys():
            raise FetchFailed(f"{reply.url}: the page has no new decision that can be read")
        found |= page
        offset += len(reply.json)
        newest, oldest = next(iter(found.values())), next(reversed(page.values()))
        if oldest < min([*stored, newest]) - OVERLAP:
            break
    if not found:
        raise FetchFailed("the list of decisions is empty")
    first = oldest + timedelta(1 if reply.json else 0)  # the oldest session may go on in the next page
    step.count = len(found)
    step.covers.append(Cover(DECISION.name, EVERYTHING, None, first, max(first, newest)))


def _yearly_files(fetch: Fetch) -> dict[int, str]:
    """Each year's size in the index, which is its change token."""
    index = fetch(f"{FILES}/jurisprudencia-arquivos.csv", expect="bytes")
    rows = [item.data for item in parse(index.document) if isinstance(item, Record) and item.kind is FILE]
    years = {
        int(r["ANO"]): r.get("TAMANHO", "")
        for r in rows
        if r.get("BASE") == "Acórdãos" and r.get("ANO", "").isdecimal()
    }
    if not years:
        raise FetchFailed(f"{index.url}: the index lists no file of decisions", index)
    return years


def _read_year(year: int, size: str, step: Step) -> None:
    path, context = f"{FILES}/acordao-completo/acordao-completo-{year}.csv", {"tamanho": size}
    if step.collection.has(path, None, context):
        step.skipped = "unchanged"
        return
    reply = step.get(path, context=context, expect="bytes", records=False)
    if not any(parse(reply.document)):
        raise FetchFailed(f"{reply.url}: the file is empty", reply)
    step.take(reply)
    last = min(date(year, 12, 31), step.observed_at.date())
    step.count = 1
    step.covers.append(Cover(FULL_DECISION.name, EVERYTHING, None, date(year, 1, 1), last))


def collect(collection: Collection) -> None:
    """Decisions belong to no place, so only a national request with a first day fetches the large yearly files."""
    request, part = collection.request, collection.request.options.get("parte")
    if part in (None, "inidoneos"):
        collection.step("inidôneos", _read_barred, Cover(SANCTION.name, EVERYTHING, EVERYTHING), resumable=False)
    if part in (None, "recentes"):
        collection.step("acórdãos recentes", _read_recent)
    if request.national and request.start:
        sizes: dict[int, str] = {}
        collection.step("índice", lambda step: sizes.update(_yearly_files(step.get)), resumable=False)
        for year in sorted(sizes.keys() & set(request.years)):
            collection.step(f"acórdãos {year}", partial(_read_year, year, sizes[year]))


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    """Only the yearly files that were collected before are watched."""
    barred = sorted(map(digest_of, _barred(client.fetch)))
    yield Signal("inidoneos", digest_of(barred), Request(options={"parte": "inidoneos"}))
    newest = client.fetch(RECENT, {"inicio": 0, "quantidade": PAGE_SIZE}, check=_is_array).json
    yield Signal("recentes", digest_of(sorted(map(digest_of, newest))), Request(options={"parte": "recentes"}))
    sql = "SELECT DISTINCT ano FROM atlas_acordaos_registros WHERE origem = 'csv'"
    if years := {year for (year,) in client.lake.known("atlas_acordaos_registros", sql)}:
        for year, size in _yearly_files(client.fetch).items():
            if year in years:
                request = Request(start=date(year, 1, 1), end=date(year, 12, 31), options={"parte": "arquivos"})
                yield Signal(str(year), size, request)
