"""`POST /v1/retrieve`."""

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, ConfigDict, Field

from atlas_assets.cases.phases.catalogue import phase_named
from atlas_assets.cases.workflow.options import Options
from atlas_assets.serve.cases.access import private
from atlas_assets.serve.cases.api import TAG
from atlas_assets.serve.dependencies import LakeDep, require_token

RETRIEVE = APIRouter(tags=[TAG], dependencies=[Depends(require_token)])


class PrecedentSearch(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not pass for no filter

    query: str = Field(min_length=1, max_length=4000)
    phase: str | int | None = Field(None, description="Número, id ou nome da fase")
    top_k: int | None = Field(None, ge=1, le=100, description="Padrão: 5")
    min_score: float | None = Field(None, ge=0, le=100, description="Padrão: 55")
    include_not_valid: bool = Field(False, description="Também os cancelados, revisados e pendentes, com `valid` falso")


@RETRIEVE.post("/v1/retrieve")
def retrieve_precedents(lake: LakeDep, search: PrecedentSearch) -> Response:
    """Precedentes do STJ na release mais recente. O filtro de fase vem antes da ordenação."""
    from atlas_assets.cases.precedents.index import open_index

    phase = None if search.phase is None else phase_named(search.phase)
    options = Options.default(lake.settings).changed(min_precedent_score=search.min_score)
    index, release = open_index(lake)
    allowed = index.allowed(phase, search.include_not_valid)
    found = index.search(
        search.query, allowed, options.min_precedent_score, search.top_k or options.max_matches_per_phase
    )
    fictional = lake.settings.flag("demo")
    return private({"release": release, "ficticio": fictional, "warning": index.warning, "results": found})
