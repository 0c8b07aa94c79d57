"""The pages of a comparison, an evidence and an entity."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from atlas_assets.errors import NotFound
from atlas_assets.publish import graph
from atlas_assets.serve import wording
from atlas_assets.serve.dependencies import EditionDep
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row
from atlas_assets.serve.portal.render import page
from atlas_assets.serve.queries import comparison, ente, entity, evidence, overview

router = APIRouter(include_in_schema=False)
PageNumber = Annotated[int, Query(ge=1, le=100_000)]
_PAGE, _NETWORK_NODES = 30, 21


def _described(edition: Edition, uids: Iterable[str]) -> list[Row]:
    """A suppressed record is left out; its own address says why."""
    rows = filter(None, map(edition.evidences.first, uids))
    return [{**row, "texto": wording.record(row)} for row in rows]


@router.get("/comparacao/{uid}")
def comparison_page(request: Request, edition: EditionDep, uid: str) -> Response:
    found = comparison.comparison(edition, uid)
    same = [found["regra"], comparison.stored(edition, uid)["escopo"]]
    successors = [] if found["atual"] else overview.comparisons_where(edition, "regra = ? AND escopo = ?", same, 1)
    return page(
        request,
        "comparison.html",
        edition,
        c=found,
        successors=successors,
        supplier=found["fornecedor_raiz"] and edition.company(found["fornecedor_raiz"]),
        inputs=_described(edition, found["evidence_uids"]),
        sets=[
            (cited, _described(edition, (one["evidence_uid"] for one in (cited["membros"] or ())[:5])))
            for cited in found["conjuntos"]
        ],
    )


@router.get("/comparacao/{uid}/conjuntos/{position}")
def members_page(request: Request, edition: EditionDep, uid: str, position: int, cursor: str = "") -> Response:
    found = comparison.members(edition, uid, position, cursor, _PAGE)
    return page(
        request,
        "records.html",
        edition,
        title=f"{wording.figure(found['registros'])} registros usados na comparação",
        back=(f"/comparacao/{found['uid']}", "Comparação"),
        records=_described(edition, (one["evidence_uid"] for one in found["membros"])),
        following=found["proximo"] and {"cursor": found["proximo"]},
    )


@router.get("/evidencia/{identifier:path}")
def evidence_page(request: Request, edition: EditionDep, identifier: str) -> Response:
    found = evidence.evidence(edition, identifier)
    citing = overview.comparisons_where(edition, "list_contains(evidence_uids, ?)", [found["evidence_uid"]], 10)
    return page(request, "evidence.html", edition, e=found, named=wording.record(found), citing=citing)


@router.get("/entidade/{identifier}")
def entity_page(
    request: Request,
    edition: EditionDep,
    identifier: str,
    tipo: entity.EventKind | None = None,
    pagina: PageNumber = 1,
    rede: bool = False,
) -> Response:
    who = entity.resolve(edition, identifier)
    events = entity.timeline(edition, who, tipo, _PAGE + 1, (pagina - 1) * _PAGE)
    return page(
        request,
        "entity.html",
        edition,
        who=entity.profile(edition, who),
        registers=[row for row in ente.coverage(edition, "1") if row["fonte"] in ("ceis", "cnep")],
        events=events[:_PAGE],
        more=len(events) > _PAGE,
        kind=tipo,
        number=pagina,
        related=edition.graph.related(who.entity_id),
        network=edition.graph.network(who.entity_id, 1, _NETWORK_NODES) if rede else None,
    )


@router.get("/relacao/{kind}/{src}/{dst}")
def relation_page(
    request: Request, edition: EditionDep, kind: str, src: str, dst: str, pagina: PageNumber = 1
) -> Response:
    ends = entity.resolve(edition, src), entity.resolve(edition, dst)
    if not (uids := graph.evidence(edition.reader, src, dst, kind, _PAGE + 1, (pagina - 1) * _PAGE)):
        raise NotFound("Não há registros desta relação.")
    return page(
        request,
        "records.html",
        edition,
        title=f"{wording.word(kind).capitalize()}: {ends[0].nome} e {ends[1].nome}",
        back=(f"/entidade/{ends[1].entity_id}", ends[1].nome),
        records=_described(edition, uids[:_PAGE]),
        following=len(uids) > _PAGE and {"pagina": pagina + 1},
    )
