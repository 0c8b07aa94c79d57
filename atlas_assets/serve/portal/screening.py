"""The supplier screening form."""

from typing import Any

from fastapi import APIRouter, Request, Response

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import today
from atlas_assets.errors import AtlasError, BadFile
from atlas_assets.publish.screening import Verdict
from atlas_assets.serve.api.screening import Text, Upload, download, screened
from atlas_assets.serve.dependencies import EditionDep
from atlas_assets.serve.guard import MAX_BODY_BYTES
from atlas_assets.serve.portal.render import html, page
from atlas_assets.serve.problems import explain

router = APIRouter(include_in_schema=False)
_LINES_SHOWN = 300
_UNREADABLE = (
    "A lista não pôde ser lida. Use um CNPJ por linha, ou uma planilha com uma só coluna `cnpj` e uma só coluna "
    "`data`, escrita como 31/12/2025."
)
_FORM: dict[str, Any] = {"limit": MAX_BODY_BYTES >> 20, "receipt": None, "error": None}


def _typed(buyer: str, pasted: str, day: str) -> dict[str, Any]:
    """The form as it was filled in."""
    typed = {"buyer": buyer, "pasted": pasted, "day": day}
    return _FORM | {name: mask_text(text) for name, text in typed.items()}


@router.get("/triagem")
def form(request: Request, edition: EditionDep, municipio: str = "", lista: str = "") -> Response:
    return page(request, "screening.html", edition, **_typed(municipio, lista, str(today())))


@router.post("/triagem")
def submit(
    request: Request,
    edition: EditionDep,
    arquivo: Upload = None,
    municipio: Text = "",
    lista: Text = "",
    data: Text = "",
    formato: Text = "",
) -> Response:
    shown, status = _typed(municipio, lista, data), 200
    try:
        receipt = screened(edition, municipio, lista, data, arquivo)
    except AtlasError as error:
        status, shown["error"] = explain(error)
        if isinstance(error, BadFile):
            shown["error"] = f"{_UNREADABLE} Detalhe técnico: {shown['error']}"
    else:
        if formato:
            return download(receipt, formato)
        lines = sorted(receipt.linhas, key=lambda line: list(Verdict).index(line.resultado))
        shown |= {"receipt": receipt, "lines": lines[:_LINES_SHOWN]}
    return Response(
        html(request, "screening.html", edition, **shown), status, {"Cache-Control": "no-store"}, "text/html"
    )
