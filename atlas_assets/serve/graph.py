"""The graph by REST."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from atlas_assets.entities.tables import KINDS
from atlas_assets.publish import graph
from atlas_assets.publish.graph import MAX_DEPTH, MAX_LIMIT
from atlas_assets.serve.dependencies import EditionDep
from atlas_assets.serve.queries import entity
from atlas_assets.serve.replies import as_json

router = APIRouter(prefix="/api/public/atlas/entidade", tags=["grafo"])
Kind = Literal[KINDS]  # type: ignore[valid-type]
Limit = Annotated[int, Query(description=f"No máximo {MAX_LIMIT}")]


def _reply(request: Request, edition: EditionDep, **fields: Any) -> Response:
    return as_json(request, edition.stamp | fields)


@router.get("/{id}")
def entidade(request: Request, edition: EditionDep, id: str) -> Response:
    """Uma entidade e os seus nomes. Um id antigo, um CNPJ ou um código IBGE levam ao id atual."""
    who = edition.graph.entity(id)
    return _reply(request, edition, **vars(who), aliases=entity.names(edition, [who.entity_id])[0])


@router.get("/{id}/relacionadas")
def relacionadas(
    request: Request, edition: EditionDep, id: str, limit: Limit = 12, kind: Kind | None = None
) -> Response:
    """As entidades vizinhas, da relação de maior peso para a de menor."""
    return _reply(request, edition, entity=edition.graph.entity(id), related=edition.graph.related(id, limit, kind))


@router.get("/{id}/rede")
def rede(
    request: Request,
    edition: EditionDep,
    id: str,
    depth: Annotated[int, Query(description=f"De 0 a {MAX_DEPTH}; um valor fora disso é ajustado")] = 1,
    limit: Limit = 50,
) -> Response:
    """Até `limit` entidades a até `depth` passos, e todas as relações entre elas."""
    return _reply(request, edition, **vars(edition.graph.network(id, depth, limit)))


@router.get("/{id}/caminho/{outra}")
def caminho(request: Request, edition: EditionDep, id: str, outra: str) -> Response:
    """Um caminho mais curto entre duas entidades; vazio quando não há nenhum."""
    return _reply(request, edition, **vars(edition.graph.path(id, outra)))


@router.get("/{id}/evidencias/{outra}")
def evidencias(
    request: Request, edition: EditionDep, id: str, outra: str, kind: Kind, limit: Limit = MAX_LIMIT, offset: int = 0
) -> Response:
    """Os registros que sustentam a relação de `id` para `outra`."""
    return _reply(request, edition, evidence_uids=graph.evidence(edition.reader, id, outra, kind, limit, offset))
