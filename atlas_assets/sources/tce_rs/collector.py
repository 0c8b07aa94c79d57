"""The register says which bodies are a government's, and each body has two ZIPs with all its years."""

from collections.abc import Iterator
from datetime import date
from functools import partial

from atlas_assets.brazil.dates import today
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import Blocked, FetchFailed
from atlas_assets.collect.request import EVERYTHING, Cover, Request
from atlas_assets.files.document import Document
from atlas_assets.sources.jurisdiction import within_state
from atlas_assets.sources.model import Kind, Record, Signal
from atlas_assets.sources.rebuilt_files import refresh_zips, version_of
from atlas_assets.sources.tce_rs.records import BIDDER, BODY, CONTRACT, TENDER, parse

_REGISTER = "/dados/auxiliar/orgaos_auditados_rs.csv"
_FILES = {"licitacao": (TENDER, BIDDER), "contrato": (CONTRACT,)}
_KINDS = (TENDER, BIDDER, CONTRACT)
Bodies = dict[str | None, list[str]]  # the bodies' codes by ente; consortia belong to none


def _path(file: str, body: str) -> str:
    return f"/dados/licitacon/{file}/orgao/{body}.csv.zip"


def _read_register(bodies: Bodies, step: Step) -> None:
    try:
        reply = step.get(_REGISTER, expect="bytes")
    except Blocked as error:
        advice = "the court refuses datacentre addresses: download the files elsewhere and use `atlas import`"
        raise Blocked(f"{error}; {advice}", error.reply) from error
    found = [record for record in parse(reply.document) if isinstance(record, Record) and record.kind is BODY]
    if not found:
        raise FetchFailed(f"{reply.url}: the register lists no body", reply)
    for record in found:
        bodies.setdefault(record.ente, []).append(record.key)
    step.count = len(found)


def _span(years: set[int]) -> tuple[date, date]:
    return date(min(years), 1, 1), max(min(date(max(years), 12, 31), today()), date(max(years), 1, 1))


def _read_ente(ente: str | None, bodies: list[str], step: Step) -> None:
    asked = set(step.collection.request.years)

    def claim(body: str, kinds: tuple[Kind, ...], members: dict[str, Document]) -> None:
        if missing := [name for kind in kinds if (name := f"{kind.name}.csv") not in members]:
            raise FetchFailed(f"the ZIP of body {body} has no {' or '.join(missing)}")
        records = parse(members[f"{kinds[0].name}.csv"])
        years = asked | {int(record.day[:4]) for record in records if isinstance(record, Record) and record.day}
        step.covers += [Cover(kind.name, None, body, *_span(years)) for kind in kinds]
        step.covers += [Cover(kind.name, ente, None, *_span(years)) for kind in kinds if ente]

    claims = {_path(file, body): partial(claim, body, kinds) for body in bodies for file, kinds in _FILES.items()}
    if not refresh_zips(step, claims, {"ente": ente}):
        step.shortfall = "o TCE-RS não publica arquivos dos órgãos deste ente"


def _not_listed(step: Step) -> None:
    raise FetchFailed("the court's register has no body of this municipality")


def collect(collection: Collection) -> None:
    if not (request := within_state(collection, "RS", "TCE-RS")):
        return
    bodies: Bodies = {}
    register = partial(_read_register, bodies)
    if not collection.step("órgãos auditados", register, Cover(BODY.name, EVERYTHING, EVERYTHING), resumable=False):
        return
    for ente in request.municipios or sorted(bodies, key=str):
        covers = [Cover(kind.name, ente, None, *_span(set(request.years))) for kind in _KINDS if ente]
        work = partial(_read_ente, ente, sorted(bodies[ente])) if ente in bodies else _not_listed
        collection.step(ente or "consórcios", work, *covers)


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    """A watched town's own files; for the whole state, the yearly files, which change when any body's do."""

    def token(paths: list[str]) -> str:
        return "|".join(version_of(client, path) or str(today()) for path in paths)

    if watch.national or "RS" in watch.ufs:
        paths = [f"/dados/licitacon/{file}/ano/{year}.csv.zip" for file in _FILES for year in watch.years]
        yield Signal("RS", token(paths), Request(ufs=("RS",), start=watch.start, end=watch.end))
        return
    sql = "SELECT orgao_codigo FROM atlas_orgaos_rs WHERE ente_codigo = ? ORDER BY ALL"
    for code in (code for code in watch.municipios if code.startswith("43")):
        bodies = [body for (body,) in client.lake.known("atlas_orgaos_rs", sql, [code])]
        paths = [_path(file, body) for body in bodies for file in _FILES] or [_REGISTER]
        yield Signal(code, token(paths), Request((code,), start=watch.start, end=watch.end))
