"""The pages about the data itself: sources, rules, tables and the API."""

from fastapi import APIRouter, Request, Response

from atlas_assets.publish.status.freshness import freshness
from atlas_assets.serve.api.tables import ListingDep
from atlas_assets.serve.dependencies import EditionDep
from atlas_assets.serve.index import peers
from atlas_assets.serve.portal.listings import LISTINGS, listing_of
from atlas_assets.serve.portal.render import page
from atlas_assets.serve.queries import overview, tables

router = APIRouter(include_in_schema=False)
_PAGE = 50


@router.get("/fontes")
def sources(request: Request, edition: EditionDep) -> Response:
    return page(request, "sources.html", edition, sources=freshness(edition.lake))


@router.get("/regras")
def rules(request: Request, edition: EditionDep) -> Response:
    return page(request, "rules.html", edition, listed=overview.rules(edition), peers=peers)


@router.get("/dados")
def dictionary(request: Request, edition: EditionDep) -> Response:
    return page(request, "dictionary.html", edition, tables=tables.dictionary(edition), titles=LISTINGS)


@router.get("/dados/{tabela}")
def rows(request: Request, listing: ListingDep) -> Response:
    edition, asked, cursor = listing
    shown = listing_of(asked.table)
    selection = tables.Selection(asked.table, asked.filters, asked.order or shown.order)
    found = tables.page(edition, selection, _PAGE, cursor)
    count = tables.count(edition, selection)
    return page(request, "table.html", edition, selection=selection, listing=shown, found=found, count=count)


@router.get("/docs")
def api(request: Request, edition: EditionDep) -> Response:
    return page(request, "api.html", edition, paths=request.app.openapi()["paths"])
