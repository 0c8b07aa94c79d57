"""Search, series, timelines, sources, rules, releases and health."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from atlas_assets.publish.status.freshness import freshness
from atlas_assets.serve.dependencies import EditionDep, EditionsDep
from atlas_assets.serve.queries import ente, entity, overview, search, series
from atlas_assets.serve.replies import as_json

router = APIRouter(tags=["consultas"])


@router.get("/api/public/busca")
def busca(request: Request, edition: EditionDep, q: str, limite: Annotated[int, Query(ge=1, le=50)] = 20) -> Response:
    """Municípios, estados, órgãos e empresas, por nome, CNPJ ou código IBGE."""
    return as_json(request, search.search(edition, q, limite))


@router.get("/api/public/series/{codigo}")
def series_do_ente(request: Request, edition: EditionDep, codigo: str) -> Response:
    """Os números de um ente ao longo do tempo, com os limites legais, a mediana dos pares e os maiores fornecedores."""
    who = ente.identity(edition, codigo)
    code = who["codigo_ibge"]
    found = {
        "regras": series.rule_series(edition, code),
        "indicadores": series.indicator_series(edition, code),
        "fornecedores": overview.top_suppliers(edition, code),
    }
    return as_json(request, {**edition.stamp, **who, **found})


@router.get("/api/public/linha-do-tempo/{entidade}")
def linha_do_tempo(
    request: Request,
    edition: EditionDep,
    entidade: str,
    tipo: entity.EventKind | None = None,
    cursor: Annotated[int, Query(ge=0, lt=2**31, description="O `proximo` anterior; fixe também a `release`")] = 0,
    limite: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Response:
    """Contratos, pagamentos, sanções, transferências e notícias de uma entidade, dos mais recentes aos mais antigos."""
    who = entity.resolve(edition, entidade)
    events = entity.timeline(edition, who, tipo, limite + 1, cursor)
    page = {"eventos": events[:limite], "proximo": cursor + limite if len(events) > limite else None}
    return as_json(request, {**entity.profile(edition, who), **page})


@router.get("/api/public/fontes")
def fontes(request: Request, edition: EditionDep, codigo: str = "") -> Response:
    """A situação de cada fonte, no todo ou para um código IBGE. Vem do catálogo, ao vivo."""
    code = ente.identity(edition, codigo)["codigo_ibge"] if codigo else None
    return as_json(request, {**edition.stamp, "fontes": list(map(ente.public_status, freshness(edition.lake, code)))})


@router.get("/api/public/regras")
def regras(request: Request, edition: EditionDep) -> Response:
    """Cada regra, com método, base legal, parâmetros e a contagem dos seus resultados."""
    return as_json(request, {**edition.stamp, "regras": overview.rules(edition)})


@router.get("/api/public/release")
def release(request: Request, edition: EditionDep) -> Response:
    """A release servida. As anteriores têm os números de 1 até o dela."""
    served = edition.release
    about = {"sha256": served.sha256, "sha256_anterior": served.previous_sha256, "criada_em": served.created_at}
    return as_json(request, {**edition.stamp, **about, "atlas_versao": served.atlas_version})


@router.get("/health")
def health(request: Request, editions: EditionsDep) -> Response:
    """Responde assim que o catálogo responde. `release` fica atrás de `ultima_release` enquanto esta é indexada."""
    newest, served = editions.look() or None, editions.served
    stamp = served.stamp if served else {"release": None}
    return as_json(request, {"status": "ok", **stamp, "ultima_release": newest}, "no-store")
