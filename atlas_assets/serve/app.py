"""The web application: every router declared in this package, over one lake."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI
from fastapi.staticfiles import StaticFiles

from atlas_assets import __version__
from atlas_assets.discovery import declared
from atlas_assets.lake.lake import Lake
from atlas_assets.serve import problems
from atlas_assets.serve.guard import Guard
from atlas_assets.serve.index.editions import Editions
from atlas_assets.serve.portal.render import STATIC


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.editions.look()
    yield
    app.state.editions.close()


def create_app(lake: Lake) -> FastAPI:
    app = FastAPI(
        title="Atlas",
        summary="Dados públicos oficiais do Brasil como evidência que qualquer pessoa pode conferir.",
        version=__version__,
        lifespan=_lifespan,
        docs_url=None,  # both load scripts from other hosts
        redoc_url=None,
        responses={"4XX": problems.DOCUMENTED},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.lake, app.state.editions = lake, Editions(lake)
    app.add_middleware(Guard)
    for kind in problems.HANDLED:
        app.add_exception_handler(kind, problems.respond)
    for router in declared(APIRouter, __package__):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app
