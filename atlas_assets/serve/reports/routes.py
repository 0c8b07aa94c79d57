"""Anyone may read a working paper. Issuing one writes to the catalog, and needs the token."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response

from atlas_assets.serve.dependencies import EditionDep, require_token
from atlas_assets.serve.replies import reply
from atlas_assets.serve.reports.formats import FORMATS
from atlas_assets.serve.reports.issue import record
from atlas_assets.serve.reports.paper import Paper, paper

Style = Literal["pdf", "html"]
_FILES: dict[int | str, Any] = {200: {"content": {media_type: {} for _, media_type in FORMATS.values()}}}
router = APIRouter(tags=["relatórios"], default_response_class=Response, responses=_FILES)


def get_paper(edition: EditionDep, codigo: str, ano: Annotated[int | None, Query(ge=1900, le=2200)] = None) -> Paper:
    return paper(edition, codigo, ano)


PaperDep = Annotated[Paper, Depends(get_paper)]


@router.get("/api/public/relatorio/{codigo}.{formato}")
def relatorio(request: Request, made: PaperDep, formato: Style) -> Response:
    """O papel de trabalho de um ente: achados, o que foi conferido e o que não pôde ser decidido."""
    write, media_type = FORMATS[formato]
    response = reply(request, write(made), media_type, filename=f"{made.filename}.pdf" if formato == "pdf" else "")
    response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    return response


@router.post("/api/relatorio/{codigo}.{formato}", dependencies=[Depends(require_token)])
def emitir_relatorio(request: Request, edition: EditionDep, made: PaperDep, formato: Style) -> Response:
    """O mesmo arquivo, com o seu hash registrado em `atlas_reports`."""
    write, media_type = FORMATS[formato]
    record(edition.lake, made, formato, content := write(made))
    return reply(request, content, media_type, "no-store", f"{made.filename}.{formato}")
