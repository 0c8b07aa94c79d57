"""`/v1/ingest`: the workflow, and the `/processo` routes as views of it."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response, UploadFile
from pydantic import BaseModel, ConfigDict, StrictBool

from atlas_assets.cases.workflow import artifacts, intake, reviews, states, views
from atlas_assets.cases.workflow.options import check_size, setting
from atlas_assets.errors import NotFound
from atlas_assets.lake.lake import Lake
from atlas_assets.serve.cases.access import PRIVATE, Rerun, Upload, private
from atlas_assets.serve.dependencies import LakeDep, require_token
from atlas_assets.serve.replies import attachment

TAG = "Processos judiciais"
INGEST = APIRouter(prefix="/v1/ingest", tags=[TAG], dependencies=[Depends(require_token)])
SIGNED = APIRouter(prefix=artifacts.DOWNLOADS, tags=[TAG])
Endpoint = Callable[..., Response]
UploadForm = Annotated[Upload, Form(media_type="multipart/form-data")]


class Verdict(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt `phase_label` must not become a final review

    approved: StrictBool
    reviewer: str | None = None
    notes: str | None = None


class Review(Verdict):
    """Sem `phase_label` (número, id ou nome da fase), é a revisão final."""

    phase_label: str | int | None = None


class Expiry(BaseModel):
    expires_in: int | None = None


def _workflow(method: str, path: str, status: int = 200) -> Callable[[Endpoint], Endpoint]:
    """A route under `/workflow`, and under its alias `/processo/full-analysis`."""

    def add(endpoint: Endpoint) -> Endpoint:
        for base, listed in (("/workflow", True), ("/processo/full-analysis", False)):
            INGEST.add_api_route(base + path, endpoint, methods=[method], status_code=status, include_in_schema=listed)
        return endpoint

    return add


@_workflow("POST", "", 202)
@INGEST.post("/processo", status_code=202)
def submit_case(lake: LakeDep, upload: UploadForm) -> Response:
    """Guarda o PDF e o põe na fila."""
    return private(views.status(lake, upload.submit(lake)), 202)


@_workflow("GET", "/{workflow_id}")
def case_status(lake: LakeDep, workflow_id: str) -> Response:
    """Estado, progresso, erro e revisões pendentes."""
    return private(views.status(lake, workflow_id))


@_workflow("GET", "/{workflow_id}/result")
def case_result(lake: LakeDep, workflow_id: str) -> Response:
    """Documentos, fases e precedentes; 409 antes da análise. É rascunho enquanto `approved` for falso."""
    return private(views.result(lake, workflow_id))


@_workflow("POST", "/{workflow_id}/review")
def review_case(lake: LakeDep, workflow_id: str, review: Review) -> Response:
    """Aprova ou rejeita uma fase, ou o todo."""
    target = reviews.target_of(review.phase_label)
    reviews.review(lake, workflow_id, target, review.approved, review.reviewer, review.notes)
    return case_status(lake, workflow_id)


@_workflow("POST", "/{workflow_id}/reprocess", 202)
@INGEST.post("/processo/{workflow_id}/phase-analysis/reprocess", status_code=202)
def reprocess_case(lake: LakeDep, workflow_id: str, options: Rerun | None = None) -> Response:
    """Cria outra execução, e mantém as anteriores."""
    return private(views.status(lake, intake.reprocess(lake, workflow_id, **(options or Rerun()).model_dump())), 202)


@_workflow("GET", "/{workflow_id}/events")
def case_events(lake: LakeDep, workflow_id: str, format: Literal["json", "jsonl"] = "json") -> Response:
    """A trilha de auditoria."""
    events = states.history(lake, workflow_id)
    if format == "jsonl":
        return Response(artifacts.json_lines(events), headers=PRIVATE, media_type=artifacts.JSONL)
    return private({"workflow_id": workflow_id, "events": events})


@_workflow("GET", "/{workflow_id}/interactions")
def case_interactions(lake: LakeDep, workflow_id: str) -> Response:
    """As revisões, com revisor e notas."""
    return private({"workflow_id": workflow_id, "interactions": states.history(lake, workflow_id, "review")})


@_workflow("GET", "/{workflow_id}/artifacts")
def case_artifacts(lake: LakeDep, workflow_id: str) -> Response:
    """Manifesto, relatório e registros. Antes da aprovação a lista é vazia, e `held` diz por quê."""
    return private(artifacts.listing(lake, workflow_id))


@_workflow("POST", "/{workflow_id}/artifacts/{artifact_id}/signed-url")
def case_artifact_url(
    request: Request, lake: LakeDep, workflow_id: str, artifact_id: str, expiry: Expiry | None = None
) -> Response:
    """Um link que dispensa o token e expira, por padrão em 600 segundos."""
    seconds = expiry.expires_in if expiry else None
    return private(artifacts.signed_url(lake, workflow_id, artifact_id, seconds, str(request.base_url)))


@INGEST.post("/pdf-to-markdown")
def pdf_to_markdown(lake: LakeDep, file: UploadFile) -> Response:
    """Converte uma exportação do PROJUDI, sem guardar nada."""
    from atlas_assets.cases.extraction.documents import extract
    from atlas_assets.cases.extraction.markdown import markdown

    check_size(lake.settings, file.size or 0)
    found = extract(file.file.read(), setting(lake.settings, "job_timeout"))
    return private({"markdown": markdown(found), "pages": found.pages, "warnings": found.warnings})


@INGEST.get("/processo/{workflow_id}")
def case_extraction(lake: LakeDep, workflow_id: str) -> Response:
    """O estado e, quando pronta, a extração."""
    execution = states.load(lake, workflow_id)
    extraction = views.extraction(lake, execution) if execution.extraction else None
    return private(views.status(lake, workflow_id) | {"extraction": extraction})


@INGEST.post("/processo/{workflow_id}/validate")
def validate_extraction(lake: LakeDep, workflow_id: str, verdict: Verdict) -> Response:
    """Registra a revisão da extração. Rejeitá-la encerra a execução."""
    reviews.review(lake, workflow_id, reviews.EXTRACTION, verdict.approved, verdict.reviewer, verdict.notes)
    return case_status(lake, workflow_id)


@INGEST.post("/processo/{workflow_id}/phase-analysis", status_code=202)
def start_phase_analysis(lake: LakeDep, workflow_id: str) -> Response:
    """A análise segue a extração por si só: isto devolve o seu `analysis_id`, que é o da execução."""
    return private(views.status(lake, workflow_id) | {"analysis_id": workflow_id}, 202)


def _of_same_case(lake: Lake, workflow_id: str, analysis_id: str) -> str:
    if states.load(lake, workflow_id).case_id != states.load(lake, analysis_id).case_id:
        raise NotFound(f"{analysis_id} is not an analysis of this case")
    return analysis_id


@INGEST.get("/processo/{workflow_id}/phase-analysis/{analysis_id}")
def phase_analysis(lake: LakeDep, workflow_id: str, analysis_id: str) -> Response:
    """O resultado de uma execução do mesmo processo."""
    return case_result(lake, _of_same_case(lake, workflow_id, analysis_id))


@INGEST.post("/processo/{workflow_id}/phase-analysis/{analysis_id}/review")
def review_phase_analysis(lake: LakeDep, workflow_id: str, analysis_id: str, review: Review) -> Response:
    """Revisa uma execução do mesmo processo."""
    return review_case(lake, _of_same_case(lake, workflow_id, analysis_id), review)


@SIGNED.get("/{token}", response_class=Response)
def download_artifact(lake: LakeDep, token: str) -> Response:
    """O arquivo de um link assinado."""
    if not (found := artifacts.download(lake, token)):
        raise HTTPException(403, "O link expirou ou não é válido.")
    artifact, data = found
    return Response(data, headers=PRIVATE | attachment(artifact["filename"]), media_type=artifact["media_type"])
