"""Responses with their validators and cache lifetimes."""

import hashlib
import re
from typing import Any

from fastapi import Request, Response

from atlas_assets.files.output import JSON

REVALIDATE = "no-cache"
# What a uid names never changes. The history and reviews beside it do, so they are kept for minutes.
BY_UID = "public, max-age=300, immutable"
FOREVER = "public, max-age=31536000, immutable"


def reply(request: Request, body: bytes, media_type: str, cache: str = REVALIDATE, filename: str = "") -> Response:
    etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    headers = {"ETag": etag, "Cache-Control": cache, **attachment(filename)}
    if (known := request.headers.get("if-none-match")) and (etag in known or known == "*"):
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type=media_type)


def as_json(request: Request, value: Any, cache: str = REVALIDATE) -> Response:
    return reply(request, JSON.encode(value), "application/json", cache)


def attachment(filename: str) -> dict[str, str]:
    safe = re.sub(r"[^A-Za-z0-9._-]", "_", filename)
    return {"Content-Disposition": f'attachment; filename="{safe}"'} if filename else {}
