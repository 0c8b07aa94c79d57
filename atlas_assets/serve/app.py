"""The web application: every router declared in this package, over one lake."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI
from fastapi.staticfiles import StaticFiles
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.routing import BaseRoute

from atlas_assets import __version__
from atlas_assets.discovery import declared
from atlas_assets.lake.lake import Lake
from atlas_assets.serve import problems
from atlas_assets.serve.cases.access import mcp_body_limit
from atlas_assets.serve.guard import Guard
from atlas_assets.serve.index.editions import Editions
from atlas_assets.serve.mcp.server import create_server
from atlas_assets.serve.portal.render import STATIC


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.editions.look()
    async with app.state.mcp.session_manager.run():
        yield
    app.state.editions.close()


def _mcp_routes(server: MCPServer, lake: Lake) -> list[BaseRoute]:
    """Any host name is accepted, as on the public routes: the tools that write check the token themselves."""
    return server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=mcp_body_limit(lake),
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    ).routes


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
    app.state.mcp = create_server(app.state.editions)
    app.router.routes.extend(_mcp_routes(app.state.mcp, lake))
    app.mount("/static", StaticFiles(directory=STATIC))
    return app
