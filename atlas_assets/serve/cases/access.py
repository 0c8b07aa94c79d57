"""What the routes here share: who may send a PDF and how large, its fields, and private replies."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fastapi import Request, Response, UploadFile
from itsdangerous import BadData
from pydantic import BaseModel, Field

from atlas_assets.cases.workflow import artifacts, intake
from atlas_assets.cases.workflow.options import MAX_MATCHES, max_upload_bytes
from atlas_assets.files.output import JSON
from atlas_assets.lake.lake import Lake
from atlas_assets.serve.dependencies import is_token

PRIVATE = {"Cache-Control": "no-store", "X-Robots-Tag": "noindex"}
ROOT, COOKIE = "/processos", "atlas_processos"  # of the review pages
_ENVELOPE = 1 << 20


def has_session(request: Request, lake: Lake) -> bool:
    with suppress(BadData):
        return bool(artifacts.signer(lake, "session").loads(request.cookies.get(COOKIE, "")) > time.time())
    return False


def has_token(headers: Mapping[str, str], lake: Lake) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and is_token(lake, given)


def mcp_body_limit(lake: Lake) -> int:
    """There a PDF comes in base 64."""
    return max_upload_bytes(lake.settings) * 4 // 3 + _ENVELOPE


def upload_limit(request: Request) -> int:
    """The size of a body that may carry a PDF, and 0 for any other."""
    lake, path = request.app.state.lake, request.scope["path"]
    if path.startswith(("/mcp", "/v1/ingest/")):
        allowed = has_token(request.headers, lake)
    else:
        allowed = path == f"{ROOT}/enviar" and has_session(request, lake)
    if not allowed:
        return 0
    return mcp_body_limit(lake) if path.startswith("/mcp") else max_upload_bytes(lake.settings) + _ENVELOPE


def private(value: Any, status: int = 200) -> Response:
    return Response(JSON.encode(value), status, PRIVATE, "application/json")


class Rerun(BaseModel):
    """O que não for informado vem da configuração ou, ao reprocessar, da execução anterior."""

    reason: str | None = None
    rules_version: str | None = None
    min_precedent_score: float | None = Field(default=None, ge=0, le=100)
    max_matches_per_phase: int | None = Field(default=None, ge=1, le=MAX_MATCHES)
    strict_infra_required: bool | None = None


class Upload(Rerun):
    file: UploadFile
    source_system: str = "projudi"

    def submit(self, lake: Lake) -> str:
        options = self.model_dump(exclude={"file"})
        return intake.submit(lake, self.file.file.read(), self.file.filename or "", **options)
