"""Supplier screening. Nothing that is sent is stored, so it is a public route."""

from typing import Annotated

from fastapi import APIRouter, File, Form, Response, UploadFile

from atlas_assets.brazil.dates import parse_date
from atlas_assets.errors import UsageError
from atlas_assets.files.document import Document
from atlas_assets.publish.screening import FORMATS, Layout, Receipt, screen
from atlas_assets.serve.dependencies import EditionDep
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.queries.search import municipality
from atlas_assets.serve.replies import attachment

router = APIRouter(tags=["triagem"])
Text = Annotated[str, Form()]
Upload = Annotated[UploadFile | None, File(description="CSV ou XLSX")]


def screened(edition: Edition, buyer: str, pasted: str, day: str = "", upload: UploadFile | None = None) -> Receipt:
    """An upload or pasted text, never both: one of them would be ignored."""
    sent = upload.file.read() if upload else b""
    if bool(sent) == bool(pasted.strip()):
        raise UsageError("Envie um arquivo ou cole uma lista de CNPJs: um dos dois.")
    try:
        layout = Layout(on=parse_date(day) if day.strip() else None)
    except ValueError:
        raise UsageError("A data não pôde ser lida. Escreva-a como 31/12/2025.") from None
    document = Document.of("arquivo", sent) if sent else Document.of("lista", pasted.encode(errors="replace"))
    return screen(edition.lake, document, municipality(edition, buyer), edition.release.number, layout)


def download(receipt: Receipt, style: str) -> Response:
    if not (chosen := FORMATS.get(style)):
        raise UsageError(f"O formato deve ser {', '.join(FORMATS)}.")
    headers = {"Cache-Control": "no-store", **attachment(f"triagem-{receipt.municipio}.{style}")}
    return Response(chosen.write(receipt), headers=headers, media_type=chosen.media_type)


@router.post("/api/public/triagem", responses={200: {"content": {one.media_type: {} for one in FORMATS.values()}}})
def triagem(
    edition: EditionDep,
    municipio: Text,
    arquivo: Upload = None,
    lista: Text = "",
    data: Text = "",
    formato: Text = "json",
) -> Response:
    """Confere CNPJs nos cadastros de sanções, para um município comprador. `data` vale para as linhas sem data."""
    return download(screened(edition, municipio, lista, data, arquivo), formato)
