"""Which PNCP listings answer a request."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import Any

from atlas_assets.brazil import ibge
from atlas_assets.brazil.dates import months, today, years
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import FetchFailed
from atlas_assets.collect.request import EVERYTHING, Cover, Request
from atlas_assets.sources.model import Signal
from atlas_assets.sources.pncp.listing import Listing
from atlas_assets.sources.pncp.records import CONTRACT, PURCHASE

_CONTRACTS, _PURCHASES = "/v1/contratos", "/v1/contratacoes/publicacao"
_MODALITIES = " ".join(map(str, range(1, 21)))
_LAST_CERTAIN_MODALITY = 14  # later codes were added in 2026, and an older server refuses them


def modalities(client: Client) -> list[int]:
    return [int(code) for code in client.lake.settings.items("pncp_modalidades", _MODALITIES)]


def _purchases(step: Step, place: dict[str, str], start: date, end: date, records: bool = True) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for code in modalities(step.collection):
        listing = Listing(step, _PURCHASES, {"codigoModalidadeContratacao": code, **place}, 50, records)
        try:
            found |= listing.read(start, end)
        except FetchFailed as error:
            refused = error.reply and error.reply.status in (400, 422) and b"modalidade" in error.reply.body.lower()
            if not (refused and code > _LAST_CERTAIN_MODALITY):
                raise
    return found


def _read_purchases(place: dict[str, str], start: date, end: date, step: Step) -> None:
    found = _purchases(step, place, start, end)
    step.count = step.expected = len(found)
    if code := place.get("codigoMunicipioIbge"):
        # A municipal buyer's units all sit in its town, so this listing held all of its purchases.
        buyers = {body.get("cnpj") for body in found.values() if body.get("esferaId") == "M"}
        sql = "SELECT DISTINCT orgao_cnpj FROM atlas_contratacoes WHERE ente_codigo = ?"
        buyers |= {buyer for (buyer,) in step.collection.lake.known("atlas_contratacoes", sql, [code])}
        scopes = [
            f"{buyer}:{modality}" for buyer in sorted(map(str, buyers)) for modality in modalities(step.collection)
        ]
        step.covers += [Cover(PURCHASE.name, None, scope, start, end) for scope in scopes]


def collect_purchases(collection: Collection) -> None:
    request = collection.request
    for code in request.municipios:
        for start, end in years(*request.period):
            work = partial(_read_purchases, {"codigoMunicipioIbge": code}, start, end)
            collection.step(f"{code} {start}..{end}", work, Cover(PURCHASE.name, code, None, start, end))
    for start, end in months(*request.period):
        for uf in request.ufs:
            cover = Cover(PURCHASE.name, f"{ibge.STATE_CODES[uf]}{EVERYTHING}", None, start, end)
            collection.step(f"{uf} {start}..{end}", partial(_read_purchases, {"uf": uf}, start, end), cover)
        if request.national:
            cover = Cover(PURCHASE.name, EVERYTHING, EVERYTHING, start, end)
            collection.step(f"{start}..{end}", partial(_read_purchases, {}, start, end), cover)


def known_buyers(client: Client, code: str) -> set[str]:
    """The CNPJs of a municipality's bodies in what is already stored."""
    queries = {
        "atlas_entes": "SELECT cnpj FROM atlas_entes WHERE codigo_ibge = ? AND cnpj IS NOT NULL",
        "atlas_contratos": "SELECT DISTINCT orgao_cnpj FROM atlas_contratos WHERE ente_codigo = ?",
        "atlas_contratacoes": "SELECT DISTINCT orgao_cnpj FROM atlas_contratacoes WHERE ente_codigo = ?",
    }
    return {buyer for table, sql in queries.items() for (buyer,) in client.lake.known(table, sql, [code])}


def _find_buyers(code: str, buyers: set[str], step: Step) -> None:
    """Contracts cannot be filtered by town. Its purchases can, and they name its bodies."""
    start, end = step.collection.request.period
    for window in years(start - timedelta(365), end):  # a contract often follows last year's tender
        found = _purchases(step, {"codigoMunicipioIbge": code}, *window, records=False)
        buyers.update(str(body.get("cnpj")) for body in found.values() if body.get("esferaId") == "M")
    buyers |= known_buyers(step.collection, code)
    step.count = len(buyers)


def _read_contracts(buyers: list[str | None], start: date, end: date, step: Step) -> None:
    found: dict[str, Any] = {}
    for buyer in buyers:
        found |= Listing(step, _CONTRACTS, {"cnpjOrgao": buyer} if buyer else {}, 500).read(start, end)
        step.covers += [Cover(CONTRACT.name, None, buyer, start, end)] if buyer else []
    step.count = step.expected = len(found)
    if not buyers:
        step.shortfall = "nenhum órgão do município foi encontrado no PNCP"


def collect_contracts(collection: Collection) -> None:
    request = collection.request
    if request.ufs or request.national:  # there is no filter by state, so a state is read from the whole
        for start, end in months(*request.period):
            cover = Cover(CONTRACT.name, EVERYTHING, EVERYTHING, start, end)
            collection.step(f"{start}..{end}", partial(_read_contracts, [None], start, end), cover)
        return
    for code in request.municipios:
        buyers: set[str] = set()
        if collection.step(f"{code} órgãos", partial(_find_buyers, code, buyers), resumable=False):
            for start, end in years(*request.period):
                work = partial(_read_contracts, [*sorted(buyers)], start, end)
                collection.step(f"{code} {start}..{end}", work, Cover(CONTRACT.name, code, None, start, end))


def poll_contracts(client: Client, watch: Request) -> Iterator[Signal]:
    yield Signal("dia", str(today()), watch)


def poll_purchases(client: Client, watch: Request) -> Iterator[Signal]:
    yield Signal("dia", str(today()), watch)
