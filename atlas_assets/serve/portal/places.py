"""The home page, search, and the page of a municipality or state."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from atlas_assets.brazil import ibge
from atlas_assets.publish.status.freshness import freshness
from atlas_assets.serve import wording
from atlas_assets.serve.dependencies import EditionDep
from atlas_assets.serve.index.contents import ente_column
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row
from atlas_assets.serve.portal.listings import LISTINGS
from atlas_assets.serve.portal.render import page
from atlas_assets.serve.queries import comparison, ente, evidence, overview, search, series, tables

router = APIRouter(include_in_schema=False)
_TOWNS_AT_HOME, _PREVIEW_ROWS, _FINDINGS_SHOWN = 12, 5, 6
_HEADLINES = ("populacao_estimada", "pib_per_capita", "receita_realizada_per_capita", "despesa_paga_per_capita")


@router.get("/")
def home(request: Request, edition: EditionDep) -> Response:
    compared = overview.compared_entes(edition)
    towns = [row for row in compared if ibge.is_municipality(row["codigo_ibge"])]
    return page(
        request,
        "home.html",
        edition,
        towns=towns if len(towns) <= _TOWNS_AT_HOME else [],
        town_count=len(towns),
        states=sorted(ibge.STATES.items(), key=lambda state: state[1][0]),
        with_data={row["codigo_ibge"][:2] for row in compared},
        counts=tables.row_counts(edition),
    )


@router.get("/busca")
def results(request: Request, edition: EditionDep, q: str = "") -> Response:
    pin = f"?release={edition.release.number}" if "release" in request.query_params else ""
    if (text := q.strip()).startswith(("ev_", "urn:")):
        return RedirectResponse(f"/evidencia/{evidence.evidence(edition, text)['evidence_uid']}{pin}", 303)
    if text.startswith("cmp_"):
        return RedirectResponse(f"/comparacao/{comparison.stored(edition, text)['uid']}{pin}", 303)
    return page(request, "search.html", edition, q=text, results=search.search(edition, text, 30)["resultados"])


def _previews(edition: Edition, found: Row) -> list[Row]:
    """The first rows of each main listing, with what is known of its source's coverage."""
    covered = {row["fonte"]: row for row in found["cobertura"]}
    previews = []
    for name, listing in LISTINGS.items():
        if listing.source:
            table, count = tables.table_named(name), found["registros"].get(name, 0)
            filters = {ente_column(table) or "": found["codigo_ibge"]}
            selection = tables.Selection(table, filters, listing.order)
            rows = tables.page(edition, selection, _PREVIEW_ROWS)["linhas"] if count else []
            about = {"table": table, "listing": listing, "filters": filters, "coverage": covered[listing.source]}
            previews.append({**about, "count": count, "rows": rows})
    return previews


@router.get("/municipio/{code}")
@router.get("/estado/{code}")
def place(request: Request, edition: EditionDep, code: str) -> Response:
    found = ente.ente(edition, code)
    code = found["codigo_ibge"]
    shown = {"atlas_comparison_runs", *(name for name, listing in LISTINGS.items() if listing.source)}
    return page(
        request,
        "place.html",
        edition,
        ente=found,
        freshness={row.fonte: row for row in freshness(edition.lake, code)},
        counts={state: sum(rule["contagem"].get(state, 0) for rule in found["regras"]) for state in wording.STATES},
        findings=overview.findings(edition, code, wording.FINDINGS, _FINDINGS_SHOWN),
        charts=series.rule_series(edition, code),
        indicators=sorted(series.indicator_series(edition, code), key=lambda one: one["indicador"] not in _HEADLINES),
        suppliers=overview.top_suppliers(edition, code) if found["contratos"] else [],
        previews=_previews(edition, found),
        others=[
            (name, LISTINGS[name].title, count, {ente_column(tables.table_named(name)): code})
            for name, count in found["registros"].items()
            if name in LISTINGS and name not in shown
        ],
        towns=[
            row
            for row in (overview.compared_entes(edition) if code in ibge.STATES else ())
            if row["codigo_ibge"].startswith(code) and row["codigo_ibge"] != code
        ],
    )
