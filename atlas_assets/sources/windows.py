"""A snapshot partition is a window to request: `2025-03-01`, `2025-03`, `2025` or `2025|RS`."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil import ibge
from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import BRASILIA, month_end, months, today, years
from atlas_assets.collect.request import Request
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.collection import runs
from atlas_assets.sources.model import Source


class Backfill(msgspec.Struct, frozen=True):
    """The windows that the request's period touches. With `resume`, not those already collected for its places."""

    request: Request
    resume: bool = True


def span(key: str) -> tuple[date, date]:
    period = key.partition("|")[0]
    start = date.fromisoformat((period + "-01-01")[:10])
    return start, {4: start.replace(month=12, day=31), 7: month_end(start)}.get(len(period), start)


def _states(request: Request) -> list[str]:
    return sorted({*request.ufs, *(str(ibge.uf_of(code)) for code in request.municipios)} or ibge.STATE_CODES)


def touched(source: Source, request: Request) -> list[str]:
    """A source with daily windows keeps no archive, so today is the only window that can be read."""
    if source.windows == "day":
        return [str(today())]
    start, end = max(request.period[0], source.first_day), request.period[1]
    if source.windows == "month":
        return [f"{first:%Y-%m}" for first, _ in months(start, end)]
    found = [str(first.year) for first, _ in years(start, end)]
    return found if source.windows == "year" else [f"{year}|{uf}" for year in found for uf in _states(request)]


def filled(source: Source, request: Request) -> list[str]:
    """The windows that a request reads from end to end. One with options, such as an update feed, fills none."""
    if source.windows == "day":
        return touched(source, request)
    start, end = request.period
    return [
        key
        for key in touched(source, request)
        if not request.options and start <= max(span(key)[0], source.first_day) and min(span(key)[1], today()) <= end
    ]


def plan(source: Source, keys: Iterable[str], places: Request) -> list[tuple[Request, list[str]]]:
    """The requests that fill these windows. A window of a state with none of the places is left out.

    Towns are asked for a year at a time, since finding a town's bodies costs more than reading a month.
    """
    groups: dict[str, list[str]] = defaultdict(list)
    for key in sorted(keys):
        if key.partition("|")[2] in ("", *_states(places)):
            groups[key[:4] if places.municipios and not places.ufs and source.windows != "day" else key].append(key)
    planned = []
    for group in groups.values():
        request = msgspec.structs.replace(places, start=span(group[0])[0], end=span(group[-1])[1])
        if source.windows == "year_uf":
            ufs = {key.partition("|")[2] for key in group}
            towns = tuple(code for code in places.municipios if ibge.uf_of(code) in ufs)
            whole = tuple(uf for uf in sorted(ufs) if places.national or uf in places.ufs)
            request = msgspec.structs.replace(request, municipios=towns, ufs=whole)
        planned.append((request, group))
    return planned


def _midnight(day: date) -> datetime:
    """In UTC, as stored times are."""
    return datetime(day.year, day.month, day.day) - BRASILIA.utcoffset(None)


def _any_clean(lake: Lake, source: Source, *where: sa.ColumnElement[bool]) -> bool:
    clean = runs.c.fonte == source.slug, runs.c.metodo == "coleta", runs.c.status.in_(("collected", "done"))
    return bool(lake.catalog.read(sa.select(runs.c.id).where(*clean, *where).limit(1)))


def collected(lake: Lake, source: Source, request: Request, since: datetime | None = None) -> bool:
    """Whether this very request was collected cleanly: since a time, or else after its period had ended."""
    since = since or _midnight((request.end or today()) + timedelta(1))
    asked = mask_text(msgspec.json.encode(request).decode())
    return _any_clean(lake, source, runs.c.pedido == asked, runs.c.iniciado_em >= since)


def collected_on(lake: Lake, source: Source, day: date) -> bool:
    return _any_clean(lake, source, runs.c.iniciado_em.between(_midnight(day), _midnight(day + timedelta(1))))
