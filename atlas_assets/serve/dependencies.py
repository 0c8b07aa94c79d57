"""What routes ask FastAPI for: the lake, a release, and the operator's token."""

import hmac
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from atlas_assets.lake.lake import Lake
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.editions import Editions

_BEARER = HTTPBearer(auto_error=False, description="O valor de ATLAS_TOKEN")


async def get_lake(request: Request) -> Lake:
    lake: Lake = request.app.state.lake
    return lake


async def get_editions(request: Request) -> Editions:
    editions: Editions = request.app.state.editions
    return editions


async def get_edition(
    request: Request,
    release: Annotated[int | None, Query(ge=1, lt=2**31, description="Lê esta release, e não a mais recente")] = None,
) -> Edition:
    return await (await get_editions(request)).ready(release)


LakeDep = Annotated[Lake, Depends(get_lake)]
EditionsDep = Annotated[Editions, Depends(get_editions)]
EditionDep = Annotated[Edition, Depends(get_edition)]


def is_token(lake: Lake, given: str) -> bool:
    """With no token set, nothing is."""
    token = lake.settings.text("token")
    return bool(token) and hmac.compare_digest(given.encode(errors="replace"), token.encode())


async def require_token(lake: LakeDep, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> None:
    """Guards whatever writes."""
    if not lake.settings.text("token"):
        raise HTTPException(403, "Esta rota está fechada: o operador não definiu ATLAS_TOKEN.")
    if not (given and is_token(lake, given.credentials)):
        raise HTTPException(401, "Envie o token em `Authorization: Bearer`.", {"WWW-Authenticate": "Bearer"})
