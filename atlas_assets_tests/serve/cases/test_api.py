import json
import re
import time

import pypdfium2
import pytest
from fastapi.testclient import TestClient

from atlas_assets.demo.server import local_sources
from atlas_assets.demo.world import PERSON_CPF
from atlas_assets.serve.app import create_app
from atlas_assets.serve.cases.api import INGEST
from atlas_assets_tests.cases import exports
from atlas_assets_tests.cases.exports import CPF, File
from atlas_assets_tests.cases.test_extraction import needs_ocr
from atlas_assets_tests.cases.test_workflow import FILED, LAYERS, process
from atlas_assets_tests.home import Home

TOKEN = {"Authorization": "Bearer segredo"}
WORKFLOW = "/v1/ingest/workflow"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    with local_sources() as sources:
        settings = {**sources.settings, "token": "segredo", "cases_max_upload_mb": 7}
        home = Home(tmp_path_factory.mktemp("cases") / "home", settings)
        assert not home.collect("stj", only=LAYERS)
    return home.lake


@pytest.fixture(scope="module")
def app(lake):
    return create_app(lake)


@pytest.fixture
def api(app):
    return TestClient(app, headers=TOKEN)


@pytest.fixture
def stranger(app):
    return TestClient(app)


def upload(api, data, path=WORKFLOW, **fields):
    return api.post(path, files={"file": ("processo.pdf", data)}, data=fields)


@needs_ocr
def test_from_upload_through_rejection_and_approval_to_a_signed_download(lake, api, stranger):
    sent = upload(api, exports.pdf(*exports.first_instance()), max_matches_per_phase="3")
    first = f"{WORKFLOW}/{sent.json()['workflow_id']}"
    assert (sent.status_code, sent.json()["state"]) == (202, "queued_extraction")
    assert api.get(f"{first}/result").status_code == 409
    process(lake)

    result = api.get(f"{first}/result").json()
    initial, answer = result["phases"][:2]
    assert (result["approved"], result["current_phases"]) == (False, ["instrucao_probatoria"])
    assert [precedent["id"] for precedent in initial["precedents"]] == ["tema-9001"]
    assert (answer["precedents"], [p["id"] for p in answer["cited_not_valid"]]) == ([], ["tema-9002"])
    assert api.post(f"{first}/review", json={"approved": True}).status_code == 409
    rejection = {"approved": False, "phase_label": "Resposta do Réu", "reviewer": "Ana", "notes": "Conferir o OCR"}
    assert api.post(f"{first}/review", json=rejection).json()["state"] == "needs_user_action"

    again = api.post(f"{first}/reprocess", json={"reason": "Nova leitura"}).json()
    second = f"{WORKFLOW}/{again['workflow_id']}"
    assert (again["version"], again["options"]["max_matches_per_phase"]) == (2, 3)
    process(lake)
    for target in api.get(second).json()["pending_reviews"]:
        assert api.get(f"{second}/artifacts").json()["artifacts"] == []
        verdict = {"approved": True, "phase_label": target, "reviewer": "Ana <b>", "notes": f"CPF {CPF}"}
        state = api.post(f"{second}/review", json=verdict).json()["state"]
    assert state == "completed"

    files = {}
    for artifact in api.get(f"{second}/artifacts").json()["artifacts"]:
        link = api.post(f"{second}/artifacts/{artifact['artifact_id']}/signed-url").json()
        files[artifact["artifact_id"]] = stranger.get(link["url"]).content
    report = "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(files.pop("report")))
    assert all(words in report for words in ("Fase atual: Instrução Probatória", "Anulada no mov. 9.1", "Ana <b>"))
    assert [json.loads(line)["record"] for line in files["manifest"].splitlines()].count("document") == 20
    assert not re.search(f"{CPF}|{PERSON_CPF}|Exportadora", report + b"".join(files.values()).decode())
    assert [review["notes"] for review in api.get(f"{first}/interactions").json()["interactions"]] == ["Conferir o OCR"]

    brief = api.post(f"{second}/artifacts/logs/signed-url", json={"expires_in": 1}).json()["url"]
    assert link["expires_in"] == 600
    assert stranger.get(link["url"][:-3] + "AAA").status_code == 403
    time.sleep(1.05)
    assert stranger.get(brief).status_code == 403


def test_every_route_needs_the_token(stranger):
    routes = [(*route.methods, re.sub("{.*?}", "x", route.path)) for route in INGEST.routes]

    assert len(routes) == 17 + 9  # with the aliases
    assert {stranger.request(*route).status_code for route in [*routes, ("POST", "/v1/retrieve")]} == {401}


def test_the_processo_routes_are_views_of_the_same_workflow(lake, api):
    data = exports.pdf(FILED, ("DISTRIBUÍDO POR SORTEIO",))
    workflow_id = upload(api, data, "/v1/ingest/processo").json()["workflow_id"]
    old = f"/v1/ingest/processo/{workflow_id}"
    process(lake)

    analysis = f"{old}/phase-analysis/{api.post(f'{old}/phase-analysis').json()['analysis_id']}"
    api.post(f"{old}/validate", json={"approved": True})
    api.post(f"{analysis}/review", json={"approved": True, "phase_label": 1})

    assert api.get(old).json()["extraction"]["movements"] == 2
    assert api.get(analysis).json() == api.get(f"/v1/ingest/processo/full-analysis/{workflow_id}/result").json()
    assert api.get(f"{WORKFLOW}/{workflow_id}").json()["state"] == "awaiting_final_review"
    assert api.post(f"{WORKFLOW}/{workflow_id}/review", json={"approved": True, "phase": 1}).status_code == 422
    assert api.post(f"{old}/phase-analysis/reprocess").json()["version"] == 2
    assert "### Página 3" in upload(api, data, "/v1/ingest/pdf-to-markdown").json()["markdown"]


def test_an_upload_may_pass_the_limit_of_other_bodies_but_not_its_own(api):
    data = exports.pdf(FILED)

    statuses = [upload(api, data + b" " * int(megabytes * 2**20)).status_code for megabytes in (6, 7.5, 9)]

    assert statuses == [202, 413, 413]
    assert upload(api, b"texto").json()["detail"] == "the file is not a PDF"
    assert upload(api, data, source_system="pje").status_code == 400


def test_retrieve(api):
    def found(**search):
        return [(p["id"], p["valid"]) for p in api.post("/v1/retrieve", json=search).json()["results"]]

    query = "inscrição indevida em cadastro de inadimplentes"
    assert found(query=query) == found(query=query, phase=1) == [("tema-9001", True)]
    assert found(query=query, phase="Cumprimento/Execução") == []
    assert ("tema-9002", False) in found(query=query, include_not_valid=True)


def test_the_review_page_is_opened_by_the_token_and_shows_each_phase_beside_its_pages(lake, api, stranger):
    workflow_id = upload(api, exports.pdf((*FILED, File("<script>x</script>")))).json()["workflow_id"]
    here = f"/processos/{workflow_id}"
    process(lake)
    assert {stranger.get(path, follow_redirects=False).status_code for path in (here, f"{here}/paginas/3.png")} == {303}
    assert stranger.post("/processos/entrar", data={"token": "errado"}).status_code == 401

    assert workflow_id in stranger.post("/processos/entrar", data={"token": "segredo"}).text
    page = stranger.get(here).text
    verdict = {"phase": "1", "approved": "true", "reviewer": "Ana"}

    assert re.findall(r'<img src=".*/(\d+)\.png', page) == ["3", "4"]
    assert "<script>" not in page
    assert stranger.get(f"{here}/paginas/3.png").content.startswith(b"\x89PNG")
    assert stranger.get(f"{WORKFLOW}/{workflow_id}").status_code == 401
    assert stranger.post(f"{here}/revisar", data=verdict).status_code == 403
    key = re.search(r'name="chave" value="(\w+)"', page)[1]
    assert "Aprovada por Ana" in stranger.post(f"{here}/revisar", data=verdict | {"chave": key}).text
