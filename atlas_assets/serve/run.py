"""Runs the portal and the API until interrupted."""

import gc
import socket
import sys

from atlas_assets.errors import AtlasError
from atlas_assets.lake.lake import Lake
from atlas_assets.settings import Settings


def run(settings: Settings, host: str, port: int) -> None:
    """There is no access log, because a search or an address may hold a CPF."""
    import uvicorn

    from atlas_assets.serve.app import create_app

    server = uvicorn.Server(uvicorn.Config(create_app(Lake(settings)), access_log=False, log_level="warning"))
    ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ipv6 else socket.AF_INET, backlog=2048)
    except OSError as error:
        raise AtlasError(f"cannot listen on {host} port {port}: {error.strerror}; try --port or --host") from None
    address = f"[{host}]" if ipv6 else host
    print(f"Atlas is at http://{address}:{listener.getsockname()[1]}/ (Ctrl-C stops it)", file=sys.stderr, flush=True)
    gc.freeze()  # else each full collection walks every imported module, and stalls the requests behind it
    try:
        server.run([listener])
    except KeyboardInterrupt:
        return
