"""A town's year comes from its bulk files, whose rows have a key. Without one, the API gives its expenses by month."""

from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import NamedTuple

from atlas_assets.brazil.dates import month_end, months, today
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import FetchFailed, Reply, Transient
from atlas_assets.collect.request import Cover, Request
from atlas_assets.files.document import Document
from atlas_assets.sources.ibge import IBGE
from atlas_assets.sources.jurisdiction import within_state
from atlas_assets.sources.model import Kind, Record, Signal
from atlas_assets.sources.rebuilt_files import ABSENT, refresh_zips, version_of
from atlas_assets.sources.running import client_for
from atlas_assets.sources.tce_sp.records import API_EXPENSE, EXPENSE, REVENUE, bulk_sheet, town_key

CAPITAL = "3550308"  # it has an audit court of its own
_TOWNS = "/api/json/municipios"


class Town(NamedTuple):
    code: str
    slug: str
    key: str


def _is_array(reply: Reply) -> None:
    if not (isinstance(reply.json, list) and all(isinstance(row, dict) for row in reply.json)):
        raise Transient("the reply is not an array of rows")


def _ibge_names(client: Client, wanted: tuple[str, ...]) -> dict[str, str]:
    """The state's towns by code. IBGE is asked only when its list is not stored yet."""
    sql = "SELECT codigo_ibge, nome FROM atlas_municipios WHERE codigo_ibge LIKE '35%'"
    known = dict(client.lake.known("atlas_municipios", sql))
    if known and known.keys() >= set(wanted):
        return known
    with client_for(client.lake, IBGE) as ibge:
        listed = IBGE.parse(ibge.fetch("/api/v1/localidades/municipios").document)
        return {r.key: r.data["municipio-nome"] for r in listed if isinstance(r, Record) and r.key.startswith("35")}


def _towns(client: Client, listing: Reply, wanted: tuple[str, ...]) -> dict[str, Town | None]:
    """The court's list has no codes, so it is matched to IBGE's by name. None is a town that has no match."""
    slugs = {town_key(str(row.get("municipio_extenso"))): str(row.get("municipio")) for row in listing.json}
    keys = {code: town_key(name) for code, name in _ibge_names(client, wanted).items() if code != CAPITAL}
    return {
        code: Town(code, slugs[keys[code]], keys[code]) if keys.get(code) in slugs else None
        for code in wanted or sorted(keys)
    }


def _bulk_path(kind: Kind, town: Town, year: int) -> str:
    return f"/sites/default/files/csv/{kind.name}s-{town.slug}-{year}.zip"


def _read_bulk(step: Step, kind: Kind, town: Town, year: int) -> bool:
    def claim(members: dict[str, Document]) -> None:
        """The file covers the year up to its last month: later ones are not published yet."""
        published = set()
        for member in members.values():
            found, sheet = bulk_sheet(member)
            for cells in (row.cells for row in sheet.rows if not row.problem):
                place = town_key(cells.get("ds_municipio", "")), cells.get("ano_exercicio")
                if found is not kind or place != (town.key, str(year)):
                    raise FetchFailed(f"{member.name} holds {found.name}s of {place[0]} in {place[1]}")
                published.add(cells.get("mes_referencia", "").zfill(2))
        if last := max((number for number in range(1, 13) if f"{number:02}" in published), default=None):
            step.covers.append(Cover(kind.name, town.code, town.key, date(year, 1, 1), month_end(date(year, last, 1))))

    return refresh_zips(step, {_bulk_path(kind, town, year): claim}, {"ente": town.code})


def _read_months(step: Step, town: Town, year: int) -> None:
    """From January, whatever the request's start: a commitment's stages are spread over its year."""
    context = {"ente": town.code, "municipio": town.key, "ano": year}
    for start, _ in months(date(year, 1, 1), min(date(year, 12, 31), step.collection.request.period[1])):
        path = f"/api/json/despesas/{town.slug}/{year}/{start.month}"
        reply = step.get(path, records=False, context=context, check=_is_array)
        if reply.json:  # an empty array is a month not yet published
            step.take(reply)
            step.covers.append(Cover(API_EXPENSE.name, town.code, town.key, start, month_end(start)))
    step.count = len(step.snapshots)


def _read_year(kind: Kind, town: Town, year: int, step: Step) -> None:
    if _read_bulk(step, kind, town, year):
        return
    if kind is EXPENSE:
        _read_months(step, town, year)
    if not step.snapshots:
        step.skipped = "not published yet"


def _unmatched(step: Step) -> None:
    raise FetchFailed("no name in the court's list of municipalities matches IBGE's for this code")


def collect(collection: Collection) -> None:
    if not (request := within_state(collection, "SP", "TCE-SP", [CAPITAL])):
        return
    towns: dict[str, Town | None] = {}

    def find(step: Step) -> None:
        towns.update(_towns(collection, step.get(_TOWNS, records=False, check=_is_array), request.municipios))
        step.count = len(towns)

    collection.step("municípios", find, resumable=False)
    for code, town in towns.items():
        if not town:
            collection.step(code, _unmatched)
            continue
        for year in request.years:
            for kind in (EXPENSE, REVENUE):
                collection.step(f"{code} {kind.name}s {year}", partial(_read_year, kind, town, year))


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    """The API has no validators, so a year with no bulk file is read again once a week."""
    whole = watch.national or "SP" in watch.ufs
    wanted = () if whole else tuple(code for code in watch.municipios if code[:2] == "35" and code != CAPITAL)
    if not (whole or wanted):
        return
    week = "semana {}-{}".format(*today().isocalendar())
    for town in filter(None, _towns(client, client.fetch(_TOWNS, check=_is_array), wanted).values()):
        for year in watch.years:
            versions = [version_of(client, _bulk_path(kind, town, year)) for kind in (EXPENSE, REVENUE)]
            token = "|".join(week if version in ("", ABSENT) else version for version in versions)
            yield Signal(f"{town.code} {year}", token, Request((town.code,), (), date(year, 1, 1), date(year, 12, 31)))
