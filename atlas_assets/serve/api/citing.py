"""Citations, bundles, and the notes that people attach to a comparison."""

import io
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field

from atlas_assets.files.output import JSON
from atlas_assets.publish import reviews
from atlas_assets.serve.dependencies import EditionDep, EditionsDep, require_token
from atlas_assets.serve.queries import comparison, evidence
from atlas_assets.serve.replies import as_json, reply

router = APIRouter(tags=["citação e revisão"])
_MEDIA = {"text": "text/plain", "bibtex": "text/plain", "csl-json": "application/json"}


class Nota(BaseModel):
    autor: str = Field(min_length=1, max_length=reviews.MAX_AUTHOR)
    texto: str = Field(min_length=1, max_length=reviews.MAX_TEXT)
    tipo: Literal["revisao", "resposta"] = "revisao"


@router.get("/api/public/citacao/{uid}", responses={200: {"content": {"text/plain": {}}}})
def citacao(
    request: Request,
    edition: EditionDep,
    uid: str,
    formato: Annotated[Literal["text", "bibtex", "csl-json"], Query()] = "text",
) -> Response:
    """A citação de uma comparação ou de uma evidência, até os arquivos que o governo serviu."""
    from atlas_assets.publish.cite import FORMATS, cite

    is_comparison = uid.startswith("cmp_")
    known = comparison.stored(edition, uid)["uid"] if is_comparison else evidence.evidence(edition, uid)["evidence_uid"]
    return reply(request, FORMATS[formato](cite(edition.reader, known)).encode(), _MEDIA[formato])


@router.get(
    "/api/public/atlas/comparacao/{uid}/pacote",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
)
def pacote_de_evidencias(request: Request, edition: EditionDep, uid: str) -> Response:
    """Um ZIP (BagIt) com o manifesto e cada registro citado, que se confere sem o Atlas."""
    from atlas_assets.publish.bundle import write_bundle

    uid = comparison.stored(edition, uid)["uid"]
    write_bundle(edition.reader, uid, out := io.BytesIO())
    return reply(request, out.getvalue(), "application/zip", filename=f"{uid}.zip")


@router.get("/api/public/atlas/comparacao/{uid}/revisoes")
def revisoes(request: Request, edition: EditionDep, uid: str) -> Response:
    """As revisões e respostas desta comparação e das suas outras versões."""
    row = comparison.stored(edition, uid)
    return as_json(request, {**edition.stamp, "revisoes": edition.live.notes(row["regra"], row["escopo"])})


@router.post("/api/atlas/comparacao/{uid}/revisoes", status_code=201, dependencies=[Depends(require_token)])
def registrar_revisao(editions: EditionsDep, uid: str, nota: Nota) -> Response:
    """Publica uma revisão ou uma resposta. Ela nunca altera o resultado calculado."""
    edition = editions.get()
    note = reviews.add_note(edition.lake, comparison.stored(edition, uid)["uid"], nota.autor, nota.texto, nota.tipo)
    editions.look()
    return Response(JSON.encode({**edition.stamp, "revisao": note}), 201, media_type="application/json")
