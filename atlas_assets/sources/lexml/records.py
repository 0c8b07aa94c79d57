"""The Senado's XML and JSON, which give the same payloads, and the JSON-LD of normas.leg.br."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from atlas_assets.brazil.dates import parse_date
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.sources.model import Kind, Parsed, Record
from atlas_assets.sources.parsing import attempt, each_item, names

_IDENTITY = names("id tipo descricao numero reedicao norma normaNome ementa dataassinatura anoassinatura apelido")
_LISTS = names("publicacoes vides edivs disps itens catalogo indexacao classes")
LISTED = Kind("lista", "A norm in the Senado's list, which has no URN", _IDENTITY)
DETAIL = Kind(
    "detalhe",
    "A norm with its URN, its publications and the norms that act on it",
    _IDENTITY | _LISTS | names("urlDocumento observacao"),
)
METADATA = Kind(
    "metadados",
    "A norm's description at normas.leg.br, with links to its texts",
    names(
        """@context @id @type name headline alternateName abstract keywords about inLanguage license sdLicense publisher
        sdPublisher sameAs encoding datePublished dateModified spatialCoverage legislationIdentifier legislationDate
        legislationType legislationPassedBy legislationJurisdiction legislationAmends legislationGeneratedProcess"""
    ),
    names("sdDatePublished"),
)
TYPE = Kind("tipo-norma", "A type of norm", names("Codigo CodigoPai Descricao IRI Instanciavel Sigla"))
KINDS = (LISTED, DETAIL, METADATA, TYPE)
# What follows `@`, `~` or `!` is a version, an expression or an article, and no part of the norm's identity.
_URN = re.compile(r"urn:lex:br[^@~!&#\s]+")


def _many(value: Any) -> list[Any]:
    """The services write one item alone, and none as an empty string."""
    return value if isinstance(value, list) else [value] if value else []


def _element(element: ElementTree.Element) -> Any:
    if not len(element):
        return element.text or ""
    found: dict[str, list[Any]] = {name: [value] for name, value in element.attrib.items()}
    for child in element:
        found.setdefault(child.tag, []).append(_element(child))
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


def _plain(value: Any, name: str = "") -> Any:
    """Without empty values or exact repeats, and with `vides: {vide: ...}` as a list."""
    if name in _LISTS and isinstance(value, dict):
        value = [item for items in value.values() for item in _many(items)]
    if isinstance(value, dict):
        return {key: item for key, inner in value.items() if (item := _plain(inner, key))}
    if isinstance(value, list):
        return list({repr(item): item for inner in value if (item := _plain(inner))}.values())
    return None if value is None else str(value).strip()


def _norm(item: Any, locator: str) -> Record:
    if not isinstance(data := _plain(item), dict) or not str(data.get("id", "")).isdecimal():
        raise ValueError("not a norm: it has no id")
    identity = data.pop("identificacao", None)
    data |= identity if isinstance(identity, dict) else {}
    day = str(parse_date(str(data["dataassinatura"]))) if "dataassinatura" in data else None
    urn = _URN.search(unquote(str(data.get("urlDocumento"))))
    return Record(DETAIL if identity else LISTED, urn[0] if urn else data["id"], data, locator, day, ente="1")


def _metadata(item: dict[str, Any], locator: str) -> Record:
    if not (urn := _URN.match(str(item["legislationIdentifier"]))):
        raise ValueError(f"{item['legislationIdentifier']!r} is not a LexML URN")
    data = item | {name: _many(item[name]) for name in ("encoding", "alternateName", "sameAs") if name in item}
    day = str(date.fromisoformat(str(item["legislationDate"]))) if item.get("legislationDate") else None
    return Record(METADATA, urn[0], data, locator, day, ente="1")


def _type(item: Any, locator: str) -> Record:
    if not isinstance(data := _plain(item), dict) or "Codigo" not in data:
        raise ValueError("not a type of norm: it has no Codigo")
    return Record(TYPE, str(data["Codigo"]), data, locator)


def _item(item: Any, locator: str) -> Record:
    return (_metadata if isinstance(item, dict) and "legislationIdentifier" in item else _norm)(item, locator)


_REPLIES: dict[str, tuple[str, str, Callable[[Any, str], Record]]] = {
    "ListaDocumento": ("documentos", "documento", _norm),
    "DetalheDocumento": ("documentos", "documento", _norm),
    "ListaTiposDocumento": ("TiposDocumento", "TipoDocumento", _type),
}


def _xml(document: Document) -> dict[str, Any]:
    if document.is_html:
        raise BadFile("it is an HTML page, such as LexML's challenge page, not data")
    if b"<srw:" in document.head:
        raise BadFile("it is from LexML's SRU service, which is closed to robots: run `atlas collect lexml`")
    try:
        root = ElementTree.fromstring(document.read())
        return {root.tag: _element(root)}
    except (ElementTree.ParseError, RecursionError, LookupError, ValueError) as error:
        raise BadFile(f"it is neither JSON nor well-formed XML ({error})") from error


def parse(document: Document) -> Iterator[Parsed]:
    """The Senado's `Metadados` hold the time of the request, and are left out."""
    reply = document.json() if document.is_json else _xml(document)
    if isinstance(reply, list):
        return each_item(reply, _item)
    if "legislationIdentifier" in reply:
        return iter([attempt(_metadata, reply, "/")])
    for root, (outer, inner, make) in _REPLIES.items():
        if isinstance(body := reply.get(root), dict):
            items = body[outer].get(inner) if isinstance(body.get(outer), dict) else None
            return each_item(_many(items), make, f"/{root}/{outer}/{inner}")
    raise BadFile("it is not a reply of the Senado's legislation service or of normas.leg.br")
