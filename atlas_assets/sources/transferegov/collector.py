"""Which of TransfereGov's listings and dumps answer a request. None can be filtered by date."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import partial

import msgspec

from atlas_assets.brazil import cnpj, ibge
from atlas_assets.collect.collection import Client, Collection, Step
from atlas_assets.collect.http import FetchFailed, Reply
from atlas_assets.collect.request import EVERYTHING, Cover, Request
from atlas_assets.errors import AtlasError, UsageError
from atlas_assets.files.document import Document
from atlas_assets.sources.gestao import Resource, ids_of, last_load, walking
from atlas_assets.sources.model import Signal
from atlas_assets.sources.rebuilt_files import is_zip
from atlas_assets.sources.transferegov import plans, siconv
from atlas_assets.sources.transferegov.plans import FUND, FUND_PLANS, SPECIAL, SPECIAL_RESOURCES

PARTS = ("fundoafundo", "especiais", "siconv")
_DUMP = "/downloads/dadosgov/{}.zip"


def _parts(client: Client, request: Request) -> list[str]:
    chosen = request.options.get("partes", "").split() or client.lake.settings.items(
        "transferegov_partes", " ".join(PARTS)
    )
    if unknown := set(chosen) - set(PARTS):
        raise UsageError(f"ATLAS_TRANSFEREGOV_PARTES takes {', '.join(PARTS)}, not {', '.join(sorted(unknown))}")
    return chosen


def _read_table(resource: Resource, filters: dict[str, str], step: Step) -> None:
    module = resource.path.rpartition("/")[0]
    with walking(step, ":".join([module[1:], *filters.values()]), module) as walk:
        walk.read(resource, **filters)


def _town_cnpjs(step: Step, code: str) -> set[str]:
    """Special transfers carry no IBGE code. SICONFI has the town's CNPJ, and so do its fundo a fundo plans."""
    sql = "SELECT cnpj FROM atlas_entes WHERE codigo_ibge = ? AND cnpj IS NOT NULL"
    if known := step.collection.lake.known("atlas_entes", sql, [code]):
        return {number for (number,) in known}
    with walking(step, f"fundoafundo:{code}", FUND) as walk:
        rows = walk.read(FUND_PLANS, plans.FUND_CNPJ, plans.FUND_NAME, plans.FUND_TOWN, **{plans.FUND_TOWN: code})
    return {cnpj.bare(str(row[plans.FUND_CNPJ])) for row in rows if plans.fund_recipient(row) == code}


def _read_special(code: str, step: Step) -> None:
    roots = {number[:8] for number in _town_cnpjs(step, code)}
    with walking(step, f"especiais:{code}", SPECIAL) as walk:
        listed = walk.read(plans.BENEFICIARIES, "cnpj_beneficiario", uf_beneficiario=ibge.uf_of(code))
        ours = [row for row in listed if cnpj.bare(str(row.get("cnpj_beneficiario"))).zfill(14)[:8] in roots]
        beneficiaries = ids_of(ours, "id_beneficiario")
        ids = ids_of(walk.read_for(plans.SPECIAL_PLANS, "id_beneficiario", beneficiaries), "id_plano_acao")
        walk.read_for(plans.EXECUTORS, "id_plano_acao", ids)
        commitments = ids_of(walk.read_for(plans.COMMITMENTS, "id_plano_acao", ids), "id_empenho")
        walk.read_for(plans.DOCUMENTS, "id_empenho", commitments)
    if not ours:
        step.shortfall = "o CNPJ do município não foi achado entre os beneficiários; colete siconfi e repita"
    scopes = (
        (plans.SPECIAL_PLANS, "beneficiario", beneficiaries),
        (plans.EXECUTORS, "id_plano_acao", ids),
        (plans.COMMITMENTS, "id_plano_acao", ids),
        (plans.DOCUMENTS, "id_empenho", commitments),
    )
    step.covers += [Cover(r.kind.name, None, f"{name}:{n}") for r, name, numbers in scopes for n in sorted(numbers)]


def _table_in(reply: Reply) -> Document:
    return reply.document.members()[0]


def _siconv_day(client: Client) -> date:
    return siconv.load_day(_table_in(client.fetch(_DUMP.format("data_carga_siconv"), expect="bytes", check=is_zip)))


def _proposals_of(reply: Reply, request: Request) -> list[str]:
    found, rows = [], 0
    for row in siconv.open_table(_table_in(reply)).rows:
        rows += 1
        if siconv.PROPOSAL_ID in row.cells and request.includes(row.cells.get(siconv.SEAT, "")):
            found.append(row.cells[siconv.PROPOSAL_ID])
    if not rows:
        raise FetchFailed(f"{reply.url}: the table is empty", reply)
    return found


def _read_siconv(places: list[str], step: Step) -> None:
    """The dumps are national. They are kept whole, and only the requested places' rows become evidence."""
    collection, day = step.collection, _siconv_day(step.collection)
    proposals = collection.fetch(_DUMP.format("siconv_proposta"), expect="bytes", check=is_zip)
    dated = datetime(day.year, day.month, day.day)
    try:
        wanted = _proposals_of(proposals, collection.request)
    except AtlasError:
        step.keep(proposals, records=False)
        raise
    context = None if collection.request.national else {"propostas": wanted}
    step.keep(proposals, context=context, dated=dated)
    get = partial(step.get, context=context, dated=dated, expect="bytes", check=is_zip)
    if not any(siconv.open_table(_table_in(get(_DUMP.format("siconv_convenio")))).rows):
        raise FetchFailed("the table of convênios is empty")
    if get(_DUMP.format("siconv_emenda"), allow=(404,)).status == 200:
        scope = EVERYTHING if collection.request.national else None
        step.covers += [Cover(siconv.AMENDMENT.name, place, scope) for place in places]
    if _siconv_day(collection) != day:
        raise FetchFailed("the publisher loaded new data during the reading; run it again")
    step.count = len(wanted)


def collect(collection: Collection) -> None:
    request, parts = collection.request, _parts(collection, collection.request)
    states = {uf: ibge.STATE_CODES[uf] + EVERYTHING for uf in request.ufs}
    if "fundoafundo" in parts:
        listings = {code: {plans.FUND_TOWN: code} for code in request.municipios}
        listings |= {state: {"uf_ente_recebedor_plano_acao": uf} for uf, state in states.items()}
        for place, filters in (listings or {EVERYTHING: {}}).items():
            cover = Cover(FUND_PLANS.kind.name, place, None if place in states.values() else place)
            collection.step(f"fundoafundo {place}", partial(_read_table, FUND_PLANS, filters), cover)
    if "especiais" in parts and (states or request.national):  # a state has too many plans to ask for one by one
        for resource in SPECIAL_RESOURCES:
            cover = Cover(resource.kind.name, EVERYTHING, EVERYTHING)
            collection.step(f"especiais {resource.kind.name}", partial(_read_table, resource, {}), cover)
    elif "especiais" in parts:
        for code in request.municipios:
            covers = [Cover(resource.kind.name, code) for resource in SPECIAL_RESOURCES]
            collection.step(f"especiais {code}", partial(_read_special, code), *covers)
    if "siconv" in parts:
        places = [*request.municipios, *states.values()] or [EVERYTHING]
        whole = EVERYTHING if request.national else None
        covers = [Cover(kind.name, place, whole) for kind in (siconv.PROPOSAL, siconv.AGREEMENT) for place in places]
        collection.step("siconv", partial(_read_siconv, places), *covers)


def poll(client: Client, watch: Request) -> Iterator[Signal]:
    """SICONV is reloaded daily, but its dumps are hundreds of megabytes: they are fetched once a week."""
    for part in _parts(client, watch):
        token = f"{_siconv_day(client):%G-W%V}" if part == "siconv" else last_load(client, f"/{part}")
        yield Signal(part, token, msgspec.structs.replace(watch, options={"partes": part}))
