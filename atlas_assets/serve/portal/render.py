"""Templates, and what every page is given."""

from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from fastapi import Request, Response

from atlas_assets.lake.suppressions import Suppressed
from atlas_assets.rules import all_rules
from atlas_assets.serve import wording
from atlas_assets.serve.index.edition import FICTIONAL, Edition
from atlas_assets.serve.index.editions import NoRelease
from atlas_assets.serve.index.shelf import decode
from atlas_assets.serve.portal import drawings
from atlas_assets.serve.queries.ente import name_of
from atlas_assets.serve.queries.entity import supplier_name
from atlas_assets.serve.replies import reply

STATIC = Path(__file__).with_name("static")
_SPELLINGS = ("about", "brief", "cell", "day", "document", "figure", "moment", "period", "source", "subject", "word")
_TITLES = {404: "Não encontrado", 405: "Método não aceito", 410: "Conteúdo suprimido", 413: "Arquivo grande demais"}
_DETAILS = {"Not Found": "Não há página neste endereço.", "Method Not Allowed": "Esta página só pode ser lida."}


def _entity_path(entity_id: str) -> str:
    prefix, _, code = entity_id.partition(":")
    return f"/municipio/{code}" if prefix == "ibge" else f"/entidade/{quote(entity_id, safe=':')}"


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {name: getattr(wording, name) for name in _SPELLINGS}
    environment.filters |= {"decode": decode, "entity_path": _entity_path}
    environment.globals |= {"wording": wording, "drawings": drawings, "rules": all_rules(), "FICTIONAL": FICTIONAL}
    return environment


def html(request: Request, template: str, edition: Edition | None, **context: Any) -> bytes:
    pinned = {"release": edition.release.number} if edition and "release" in request.query_params else {}

    def url(path: str, **parameters: Any) -> str:
        """A reader who pinned a release stays in it."""
        query = urlencode({**pinned, **{name: value for name, value in parameters.items() if value}})
        return f"{path}?{query}" if query else path

    common = {
        "url": url,
        "path": request.scope["path"],
        "pinned": bool(pinned),
        "release": edition and edition.release,
        "fictional": edition.release.fictional if edition else request.app.state.lake.settings.flag("demo"),
        "supplier_name": lambda root: edition and supplier_name(edition, root),
        "place": lambda code: wording.place(name_of(edition, code) if edition else None, code),
    }
    return templates().get_template(template).render(common | context).encode(errors="replace")


def page(request: Request, template: str, edition: Edition, **context: Any) -> Response:
    return reply(request, html(request, template, edition, **context), "text/html")


def error_page(request: Request, error: Exception, status: int, detail: str) -> Response:
    if isinstance(error, NoRelease):
        body, status = html(request, "empty.html", None), 200 if request.scope["path"] == "/" else status
    else:
        if isinstance(error, Suppressed):
            detail = f"Suprimido em {wording.day(error.marker.at)}. Motivo: {error.marker.reason}"
        title = _TITLES.get(status, "Não foi possível atender")
        body = html(request, "error.html", None, title=title, detail=_DETAILS.get(detail, detail))
    return Response(body, status, getattr(error, "headers", None), "text/html")
