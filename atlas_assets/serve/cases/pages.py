"""The review pages. A browser trades the token for a cookie, which opens these pages and nothing else."""

import hmac
import time
from functools import cache
from importlib import resources
from typing import Annotated, Any

import jinja2
from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.security import HTTPAuthorizationCredentials

from atlas_assets.cases.extraction.pictures import page_image
from atlas_assets.cases.workflow import artifacts, intake, reviews, states, vault, views, wording
from atlas_assets.errors import AtlasError
from atlas_assets.lake.lake import Lake
from atlas_assets.serve.cases.access import COOKIE, PRIVATE, ROOT, Upload, has_session
from atlas_assets.serve.dependencies import LakeDep, require_token
from atlas_assets.serve.problems import explain

_SESSION_SECONDS = 12 * 3600


def _form_key(request: Request, lake: Lake) -> str:
    """Sent with each form, because a cookie alone also comes with a form on another port of this host."""
    return hmac.new(lake.secret, request.cookies.get(COOKIE, "").encode(), "sha256").hexdigest()


async def _signed_in(request: Request, lake: LakeDep) -> None:
    if not has_session(request, lake):
        raise HTTPException(303, "Entre com o token.", {"Location": ROOT})
    if request.method == "POST":
        given = str((await request.form()).get("chave", ""))
        if not hmac.compare_digest(given.encode(errors="replace"), _form_key(request, lake).encode()):
            raise HTTPException(403, "O formulário expirou: recarregue a página.")


OPEN = APIRouter(prefix=ROOT, include_in_schema=False)
PAGES = APIRouter(prefix=ROOT, include_in_schema=False, dependencies=[Depends(_signed_in)])


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__)
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)


def _page(request: Request, lake: Lake, name: str, error: Exception | None = None, **values: Any) -> Response:
    code, message = explain(error) if error else (200, None)
    shared = {"root": ROOT, "wording": wording, "key": _form_key(request, lake), "demo": lake.settings.flag("demo")}
    return HTMLResponse(_templates().get_template(name).render(error=message, **shared, **values), code, PRIVATE)


def _listing(request: Request, lake: Lake, error: Exception | None = None) -> Response:
    return _page(request, lake, "cases.html", error, executions=list(map(views.summary, reversed(states.select(lake)))))


def _review_page(request: Request, lake: Lake, workflow_id: str, error: Exception | None = None) -> Response:
    result = views.result(lake, workflow_id) if states.load(lake, workflow_id).analysis else None
    status, files = views.status(lake, workflow_id), artifacts.listing(lake, workflow_id)["artifacts"]
    flags = {"running": status["state"] in states.UNFINISHED, "in_review": status["state"] in states.IN_REVIEW}
    return _page(request, lake, "review.html", error, status=status, result=result, artifacts=files, **flags)


@OPEN.get("/estilo.css")
def stylesheet() -> Response:
    return Response(resources.files(__package__).joinpath("templates/style.css").read_bytes(), media_type="text/css")


@OPEN.get("")
def front(request: Request, lake: LakeDep) -> Response:
    return _listing(request, lake) if has_session(request, lake) else _page(request, lake, "sign_in.html")


@OPEN.post("/entrar")
async def sign_in(request: Request, lake: LakeDep, token: Annotated[str, Form()]) -> Response:
    try:
        await require_token(lake, HTTPAuthorizationCredentials(scheme="Bearer", credentials=token.strip()))
    except HTTPException as error:
        wrong = HTTPException(401, "O token não confere.")
        return _page(request, lake, "sign_in.html", wrong if error.status_code == 401 else error)
    response = RedirectResponse(ROOT, 303, PRIVATE)
    session = artifacts.signer(lake, "session").dumps(time.time() + _SESSION_SECONDS)
    secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, session, path=ROOT, secure=secure, httponly=True, samesite="strict")
    return response


@PAGES.post("/sair")
def sign_out() -> Response:
    response = RedirectResponse(ROOT, 303)
    response.delete_cookie(COOKIE, ROOT)
    return response


@PAGES.post("/enviar")
def send(request: Request, lake: LakeDep, upload: Annotated[Upload, Form()]) -> Response:
    try:
        return RedirectResponse(f"{ROOT}/{upload.submit(lake)}", 303)
    except AtlasError as error:
        return _listing(request, lake, error)


@PAGES.get("/{workflow_id}")
def review_page(request: Request, lake: LakeDep, workflow_id: str) -> Response:
    return _review_page(request, lake, workflow_id)


@PAGES.get("/{workflow_id}/paginas/{number}.png")
def page_picture(lake: LakeDep, workflow_id: str, number: int) -> Response:
    picture = page_image(vault.get(lake, states.load(lake, workflow_id).sha256), number)
    return Response(picture, headers=PRIVATE, media_type="image/png")


@PAGES.get("/{workflow_id}/artefatos/{artifact_id}")
def artifact(request: Request, lake: LakeDep, workflow_id: str, artifact_id: str) -> Response:
    link = artifacts.signed_url(lake, workflow_id, artifact_id, None, str(request.base_url))
    return RedirectResponse(link["url"], 303, PRIVATE)


@PAGES.post("/{workflow_id}/revisar")
def give_verdict(
    request: Request,
    lake: LakeDep,
    workflow_id: str,
    phase: Annotated[str, Form()],
    approved: Annotated[bool, Form()],
    reviewer: Annotated[str, Form()],
    notes: Annotated[str, Form()] = "",
) -> Response:
    try:
        reviews.review(lake, workflow_id, reviews.target_of(phase), approved, reviewer, notes)
    except AtlasError as error:
        return _review_page(request, lake, workflow_id, error)
    following = views.status(lake, workflow_id)["pending_reviews"]
    return RedirectResponse(f"{ROOT}/{workflow_id}" + (f"#{following[0]}" if following else ""), 303)


@PAGES.post("/{workflow_id}/reprocessar")
def run_again(request: Request, lake: LakeDep, workflow_id: str, reason: Annotated[str, Form()] = "") -> Response:
    try:
        return RedirectResponse(f"{ROOT}/{intake.reprocess(lake, workflow_id, reason)}", 303)
    except AtlasError as error:
        return _review_page(request, lake, workflow_id, error)
