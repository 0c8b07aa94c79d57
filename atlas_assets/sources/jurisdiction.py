"""A state's audit court knows nothing of other states' towns."""

import logging
from collections.abc import Collection as Codes

import msgspec

from atlas_assets.brazil import ibge
from atlas_assets.collect.collection import Collection
from atlas_assets.collect.request import Request


def within_state(collection: Collection, uf: str, court: str, outside: Codes[str] = ()) -> Request | None:
    """The part of the request that the court can answer: some towns, or its whole state. The rest is reported."""
    request = collection.request
    towns = tuple(code for code in request.municipios if ibge.uf_of(code) == uf and code not in outside)
    others = [place for place in (*request.municipios, *request.ufs) if place not in (*towns, uf)]
    why = f"nothing to collect for {', '.join(others)}, which {court} does not audit"
    if others:
        collection.step("fora da jurisdição", lambda step: setattr(step, "skipped", why), resumable=False)
    if request.national or uf in request.ufs:
        return msgspec.structs.replace(request, municipios=(), ufs=(uf,))
    if towns:
        return msgspec.structs.replace(request, municipios=towns, ufs=())
    logging.getLogger(__name__).warning("%s: %s", collection.source, why)
    return None
