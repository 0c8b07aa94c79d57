"""The three public routes. They answer from the index alone."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from atlas_assets.serve.api import schemas
from atlas_assets.serve.dependencies import EditionDep
from atlas_assets.serve.queries import comparison, ente, evidence
from atlas_assets.serve.replies import BY_UID, FOREVER, REVALIDATE, as_json, reply

router = APIRouter(prefix="/api/public/atlas", tags=["atlas"])


@router.get("/{codigoIbge}", response_model=schemas.Ente)
async def municipio(request: Request, edition: EditionDep, code: Annotated[str, Path(alias="codigoIbge")]) -> Response:
    """Cobertura, indicadores e comparações de um município (7 dígitos) ou de um estado (2 dígitos)."""
    return as_json(request, await edition.answer(ente.ente, code))


@router.get("/evidencia/{uid}/payload")
async def payload(request: Request, edition: EditionDep, uid: str) -> Response:
    """Os bytes exatos cujo SHA-256 é o `content_hash`."""
    found = await edition.answer(evidence.evidence, uid)
    cache = FOREVER if uid == found["evidence_uid"] else REVALIDATE
    return reply(request, found["payload_canonico"].encode(), "application/json", cache)


@router.get("/evidencia/{uid:path}", response_model=schemas.Evidencia)
async def evidencia(request: Request, edition: EditionDep, uid: str) -> Response:
    """Uma versão de um registro oficial, pelo seu uid, ou a versão atual, pela sua URN."""
    found = await edition.answer(evidence.evidence, uid)
    return as_json(request, found, BY_UID if uid == found["evidence_uid"] else REVALIDATE)


@router.get("/comparacao/{uid}", response_model=schemas.Comparacao)
async def comparacao(request: Request, edition: EditionDep, uid: str) -> Response:
    """Uma comparação, atual ou substituída: manifesto, evidências citadas e revisões."""
    found = await edition.answer(comparison.from_index, uid)
    return as_json(request, found or await asyncio.to_thread(comparison.comparison, edition, uid), BY_UID)


@router.get("/comparacao/{uid}/manifesto")
async def manifesto(request: Request, edition: EditionDep, uid: str) -> Response:
    """Os bytes exatos cujo SHA-256 é o `manifesto_hash`."""
    row = await edition.answer(comparison.stored, uid)
    return reply(request, row["manifesto"].encode(), "application/json", FOREVER)


@router.get("/comparacao/{uid}/conjuntos/{posicao}", response_model=schemas.Conjunto)
def conjunto(
    request: Request,
    edition: EditionDep,
    uid: str,
    posicao: int,
    cursor: str = "",
    limite: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Response:
    """Os registros que uma comparação cita em bloco, como estavam quando ela foi feita."""
    return as_json(request, comparison.members(edition, uid, posicao, cursor, limite), BY_UID)
