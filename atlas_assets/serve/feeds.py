"""Atom feeds (RFC 4287) of what changed for a municipality or a company."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from fastapi import APIRouter, Request, Response

from atlas_assets.serve import wording
from atlas_assets.serve.dependencies import EditionDep
from atlas_assets.serve.index.edition import FICTIONAL, Edition
from atlas_assets.serve.queries import changes, ente, entity
from atlas_assets.serve.replies import reply

_MEDIA_TYPE = "application/atom+xml"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
router = APIRouter(
    prefix="/feeds", tags=["feeds"], default_response_class=Response, responses={200: {"content": {_MEDIA_TYPE: {}}}}
)


def _add(parent: ElementTree.Element, **texts: str) -> ElementTree.Element:
    for tag, text in texts.items():
        ElementTree.SubElement(parent, tag).text = _NOT_XML.sub(" ", text)
    return parent


def _feed(request: Request, edition: Edition, key: str, name: str, entries: Sequence[changes.Change]) -> Response:
    base, fictional = str(request.base_url).rstrip("/"), edition.release.fictional
    feed = _add(
        ElementTree.Element("feed", {"xmlns": "http://www.w3.org/2005/Atom", "xml:lang": "pt-BR"}),
        id=f"urn:atlas:feed:{key}",
        title=f"Atlas: {name}",
        subtitle=f"{FICTIONAL} {wording.NEUTRAL}" if fictional else wording.NEUTRAL,
        updated=entries[0].at if entries else f"{edition.release.created_at:%Y-%m-%dT%H:%M:%SZ}",
    )
    _add(ElementTree.SubElement(feed, "author"), name="Atlas")
    ElementTree.SubElement(feed, "link", rel="self", href=str(request.url))
    for change in entries:
        title = f"[Fictício] {change.title}" if fictional else change.title
        entry = ElementTree.SubElement(feed, "entry")
        _add(entry, id=f"urn:atlas:{change.id}", title=title, updated=change.at, summary=change.summary)
        ElementTree.SubElement(entry, "link", rel="alternate", href=base + change.path)
    return reply(request, ElementTree.tostring(feed, "utf-8", xml_declaration=True), _MEDIA_TYPE)


@router.get("/municipio/{codigo}.atom")
def feed_do_municipio(request: Request, edition: EditionDep, codigo: str) -> Response:
    """Registros novos, alterados e removidos de um município ou estado, e os seus achados."""
    who = ente.identity(edition, codigo)
    code = who["codigo_ibge"]
    return _feed(request, edition, f"ibge:{code}", wording.place(who["nome"], code), changes.of_ente(edition, code))


@router.get("/entidade/{entidade}.atom")
def feed_da_entidade(request: Request, edition: EditionDep, entidade: str) -> Response:
    """Contratos, pagamentos, sanções e notícias de uma empresa, e os achados que a citam."""
    who = entity.resolve(edition, entidade)
    return _feed(request, edition, who.entity_id, who.nome, changes.of_entity(edition, who))
