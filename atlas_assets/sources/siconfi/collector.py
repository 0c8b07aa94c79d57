"""SICONFI is read through the extrato, because an empty reply cannot say whether a report was filed."""

from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import today
from atlas_assets.brazil.names import fold
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import FetchFailed, Reply, Transient
from atlas_assets.collect.request import EVERYTHING, Cover, Request
from atlas_assets.lake.publications import digest_of
from atlas_assets.sources.model import Signal
from atlas_assets.sources.siconfi.extrato import branch_of, report_of
from atlas_assets.sources.siconfi.records import DELIVERY, ENTE, REPORTS


def _check(reply: Reply) -> None:
    page = reply.json
    if not (isinstance(page, dict) and isinstance(page.get("items"), list) and "hasMore" in page):
        raise Transient("the reply has no `items` envelope")
    if page["hasMore"] and not page["items"]:
        raise Transient("an empty page in the middle of a listing")


def _pages(get: Any, path: str, params: dict[str, Any]) -> list[Reply]:
    """Pages by offset. The replies' `links` name an internal host, and are never followed."""
    pages = [get(path, params, check=_check)]
    while pages[-1].json["hasMore"]:
        pages.append(get(path, params | {"offset": len(_items(pages))}, check=_check))
        if pages[-1].json["items"] == pages[-2].json["items"]:
            raise FetchFailed(f"{pages[-1].url}: the server ignores the offset")
    return pages


def _items(pages: list[Reply]) -> list[dict[str, Any]]:
    return [item for page in pages for item in page.json["items"]]


def _filed(deliveries: list[dict[str, Any]]) -> dict[tuple[str, str, int, str], list[dict[str, Any]]]:
    """The extrato's rows by the request that fetches them: report, periodicity, period and branch."""
    filed: dict[tuple[str, str, int, str], list[dict[str, Any]]] = {}
    for row in deliveries:
        if report := report_of(str(row.get("entregavel"))):
            branch = branch_of(str(row.get("instituicao")))
            key = (
                report,
                str(row.get("periodicidade")),
                row.get("periodo", 0),
                branch if report == "RGF" else "",
            )
            filed.setdefault(key, []).append(row)
    return filed


def _token(rows: list[dict[str, Any]]) -> str:
    fields = ("instituicao", "entregavel", "periodo", "status_relatorio", "data_status")
    return digest_of(sorted([str(row.get(name)) for name in fields] for row in rows))


def _variants(ente: str, year: int, key: tuple[str, str, int, str], row: dict[str, Any]) -> list[dict[str, Any]]:
    """The listed variant first: a simplified report is sometimes listed as the standard one."""
    report, periodicity, period, branch = key
    if report == "DCA":
        return [{"an_exercicio": year, "id_ente": ente}]
    params: dict[str, Any] = {"an_exercicio": year, "nr_periodo": period, "id_ente": ente}
    if report == "RGF":
        params |= {"in_periodicidade": periodicity, "co_poder": branch}
    simplified = "simplificado" in fold(str(row["entregavel"])) or row.get("tipo_relatorio") == "S"
    names = [report, f"{report} Simplificado"]
    return [params | {"co_tipo_demonstrativo": name} for name in (names[::-1] if simplified else names)]


def _read_report(step: Step, path: str, variants: list[dict[str, Any]], token: str) -> bool:
    context = {"entrega": token}
    if any(step.collection.has(path, params, context) for params in variants):
        return True
    get = partial(step.get, records=False, context=context)
    for params in variants:
        pages = _pages(get, path, params)
        if len(pages) > 1:  # an annex is one record, so it has to come in one reply
            annexes = sorted({str(item.get("anexo")) for item in _items(pages)})
            pages = [get(path, params | {"no_anexo": annex}, check=_check) for annex in annexes]
        if all(page.json["items"] for page in pages):
            for page in pages:
                step.take(page)
            return True
    return False


def _read_year(ente: str, year: int, step: Step) -> None:
    deliveries = _items(_pages(step.get, "/extrato_entregas", {"id_ente": ente, "an_referencia": year}))
    filed = _filed(deliveries)
    step.count = len(filed)
    missing = [
        f"{key[0]} {key[1]}{key[2]} {key[3]}".strip()
        for key, rows in filed.items()
        if not _read_report(step, f"/{key[0].lower()}", _variants(ente, year, key, rows[0]), _token(rows))
    ]
    if missing:
        raise FetchFailed(f"listed in the extrato but not served yet: {', '.join(missing)}")


def _read_entes(codes: list[str], step: Step) -> None:
    codes += [str(item.get("cod_ibge")) for item in _items(_pages(step.get, "/entes", {}))]
    step.count = step.expected = len(codes)
    if not codes:
        raise FetchFailed("the list of entes is empty")


def _targets(request: Request, listed: list[str]) -> list[str]:
    """Brasília files nothing: the Federal District files as 53."""
    if alone := request.options.get("ente"):
        return [alone]
    wanted = {
        *request.municipios,
        *(ibge.STATE_CODES[uf] for uf in request.ufs),
        *filter(request.includes, listed),
    }
    return sorted({"53" if code == "5300108" else code for code in wanted} - ibge.NOT_GOVERNMENTS)


def collect(collection: Collection) -> None:
    listed: list[str] = []
    cover = Cover(ENTE.name, EVERYTHING, EVERYTHING)
    collection.step("entes", partial(_read_entes, listed), cover, resumable=False)
    for year in collection.request.years:
        span = date(year, 1, 1), date(year, 12, 31)
        for ente in _targets(collection.request, listed):
            covers = [Cover(kind.name, ente, None, *span) for kind in REPORTS.values()]
            covers.append(Cover(DELIVERY.name, ente, ente, *span))
            collection.step(f"{ente} {year}", partial(_read_year, ente, year), *covers)


def _request_for(ente: str, year: int) -> Request:
    """A state's own reports are asked for without its towns', and the Union's without the country's."""
    span = date(year, 1, 1), date(year, 12, 31)
    if ibge.is_municipality(ente):
        return Request((ente,), (), *span)
    return Request((), tuple(filter(None, [ibge.uf_of(ente)])), *span, options={"ente": ente})


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    """One extrato for each ente, for this year and the last two: restatements arrive months late.

    A missed deadline changes no extrato, so the signal also changes each month until the year's last one is past.
    """
    listed = [code for (code,) in client.lake.known("atlas_entes", "SELECT codigo_ibge FROM atlas_entes")]
    for ente in _targets(watch, listed):
        for year in watch.years[-3:]:
            rows = _items(_pages(client.fetch, "/extrato_entregas", {"id_ente": ente, "an_referencia": year}))
            token = _token([row for group in _filed(rows).values() for row in group])
            month = min(today(), date(year + 1, 6, 1))
            yield Signal(f"{ente} {year}", f"{token} {month:%Y-%m}", _request_for(ente, year))
