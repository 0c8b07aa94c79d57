"""The graph by GraphQL, with the field names that DestaquesGovBr's clients use."""

import asyncio
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

import strawberry
from graphql import GraphQLError
from strawberry.dataloader import DataLoader
from strawberry.extensions import MaxAliasesLimiter, MaxTokensLimiter, QueryDepthLimiter
from strawberry.fastapi import GraphQLRouter

from atlas_assets.errors import AtlasError
from atlas_assets.publish import graph
from atlas_assets.serve.dependencies import EditionDep
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.queries import entity

MAX_QUERY_DEPTH, MAX_ALIASES, MAX_TOKENS = 5, 10, 500
Info = strawberry.Info[dict[str, Any], None]


@strawberry.type
class EntityNode:
    entity_id: str
    canonical_name: str
    type: str
    wikidata_id: str | None
    wikidata_url: str | None
    agency_key: str | None
    model_derived: bool
    evidence_uid: str

    @strawberry.field
    async def aliases(self, info: Info) -> list[str]:
        names: list[str] = await info.context["aliases"].load(self.entity_id)
        return names


@strawberry.type
class EntityEdge:
    src: str
    dst: str
    kind: str
    weight: int
    value: Decimal | None
    first_seen: date | None
    last_seen: date | None
    model_derived: bool
    evidence_uid: str


@strawberry.type
class RelatedEntity:
    canonical_id: str
    canonical_name: str
    type: str
    weight: int
    edge: EntityEdge


@strawberry.type
class EntityNetwork:
    nodes: list[EntityNode]
    edges: list[EntityEdge]


@strawberry.type
class Release:
    number: int
    fictional: bool


def _node(e: graph.Entity) -> EntityNode:
    return EntityNode(
        entity_id=e.entity_id, canonical_name=e.nome, type=e.tipo, wikidata_id=e.wikidata_id,
        wikidata_url=e.wikidata_id and f"https://www.wikidata.org/wiki/{e.wikidata_id}", agency_key=e.agencia,
        model_derived=e.por_modelo, evidence_uid=e.evidence_uid,
    )  # fmt: skip


def _edge(e: graph.Edge) -> EntityEdge:
    return EntityEdge(
        src=e.src, dst=e.dst, kind=e.kind, weight=e.weight, value=e.valor, first_seen=e.first_seen,
        last_seen=e.last_seen, model_derived=e.por_modelo, evidence_uid=e.evidence_uid,
    )  # fmt: skip


def _network(found: graph.Network) -> EntityNetwork:
    return EntityNetwork(nodes=list(map(_node, found.nodes)), edges=list(map(_edge, found.edges)))


async def _graph(info: Info) -> graph.Graph:
    edition: Edition = info.context["edition"]
    return await asyncio.to_thread(lambda: edition.graph)


def _field(description: str) -> Callable[[Callable[..., Any]], Any]:
    return lambda resolver: strawberry.field(resolver, description=description)


@strawberry.type
class Query:
    @_field("The release that answers. `?release=N` pins one.")
    def release(self, info: Info) -> Release:
        release = info.context["edition"].release
        return Release(number=release.number, fictional=release.fictional)

    @_field("An old id, a CNPJ or an IBGE code leads to the current entity.")
    async def entity(self, info: Info, id: str) -> EntityNode:
        return _node((await _graph(info)).entity(id))

    @_field(f"Neighbours, heaviest first; at most {graph.MAX_LIMIT}.")
    async def related_entities(
        self, info: Info, id: str, limit: int = 12, kind: str | None = None
    ) -> list[RelatedEntity]:
        return [
            RelatedEntity(
                canonical_id=n.entity.entity_id, canonical_name=n.entity.nome, type=n.entity.tipo,
                weight=n.edge.weight, edge=_edge(n.edge),
            )
            for n in (await _graph(info)).related(id, limit, kind)
        ]  # fmt: skip

    @_field(f"At most `limit` nodes. `depth` is clamped to 0..{graph.MAX_DEPTH}.")
    async def entity_network(self, info: Info, id: str, depth: int = 1, limit: int = 50) -> EntityNetwork:
        return _network(await asyncio.to_thread((await _graph(info)).network, id, depth, limit))

    @_field(f"In walking order. Empty when there is none within {graph.MAX_HOPS} steps.")
    async def shortest_path(self, info: Info, src: str, dst: str) -> EntityNetwork:
        return _network(await asyncio.to_thread((await _graph(info)).path, src, dst))


class _Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: Any = None) -> None:
        """A caller's mistake is told to the caller, and only faults are logged."""
        faults = [e for e in errors if e.original_error and not isinstance(e.original_error, AtlasError | GraphQLError)]
        super().process_errors(faults, execution_context)


async def _context(edition: EditionDep) -> dict[str, Any]:
    async def aliases(wanted: list[str]) -> list[list[str]]:
        return await asyncio.to_thread(entity.names, edition, wanted)

    return {"edition": edition, "aliases": DataLoader(aliases)}


_LIMITS = [
    lambda: MaxTokensLimiter(MAX_TOKENS),
    lambda: QueryDepthLimiter(MAX_QUERY_DEPTH),
    lambda: MaxAliasesLimiter(MAX_ALIASES),
]
# The bundled IDE loads its scripts from another host.
router: GraphQLRouter[Any, None] = GraphQLRouter(
    _Schema(Query, extensions=_LIMITS),
    path="/graphql",
    graphql_ide=None,
    context_getter=_context,
    subscription_protocols=(),
    include_in_schema=False,
)
