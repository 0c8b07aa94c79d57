"""Errors as RFC 9457 problem details, or as a page of the portal."""

from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.cases.errors import TooLarge, WrongState
from atlas_assets.errors import AtlasError, BadFile, NotFound, UsageError
from atlas_assets.files.output import JSON
from atlas_assets.lake.suppressions import Suppressed
from atlas_assets.serve.index.edition import FICTIONAL
from atlas_assets.serve.portal.render import error_page

MEDIA_TYPE = "application/problem+json"
_FOR_PROGRAMS = ("/api/", "/v1/", "/graphql", "/health", "/mcp", "/feeds/")
HANDLED = (AtlasError, HTTPException, RequestValidationError, Exception)
_STATUSES = ((WrongState, 409), (TooLarge, 413), (Suppressed, 410), (NotFound, 404), (UsageError, 400), (BadFile, 422))


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str


DOCUMENTED = {"description": "RFC 9457", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}


def explain(error: Exception) -> tuple[int, str]:
    """The status and one line for the caller. An unforeseen error's text stays in the log."""
    if isinstance(error, HTTPException):
        return error.status_code, str(error.detail)
    if isinstance(error, RequestValidationError):
        return 422, "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5])
    if isinstance(error, AtlasError):
        return next((status for kind, status in _STATUSES if isinstance(error, kind)), 503), str(error)
    return 500, "Erro interno. O registro do servidor tem os detalhes."


async def respond(request: Request, error: Exception) -> Response:
    status, detail = explain(error)
    detail = mask_text(detail).encode(errors="replace").decode()
    if not request.scope["path"].startswith(_FOR_PROGRAMS):
        if isinstance(error, RequestValidationError):
            detail = f"O valor de `{error.errors()[0]['loc'][-1]}` falta ou não é válido."
        return error_page(request, error, status, detail)
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    fictional = {"ficticio": True, "aviso": FICTIONAL} if request.app.state.lake.settings.flag("demo") else {}
    return Response(JSON.encode(body | fictional), status, getattr(error, "headers", None), MEDIA_TYPE)
