"""`atlas up`: the code server, Dagster's UI and daemon, and the portal, started and stopped together."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from atlas_assets.defs.executor import broker_url
from atlas_assets.defs.instance import dagster_home, open_instance
from atlas_assets.errors import AtlasError
from atlas_assets.lake.lake import Lake
from atlas_assets.settings import Settings
from atlas_assets.sources.watch import watch_of

_POLL_TIMEOUT_SECONDS = 86_400  # a state's fiscal reports are polled town by town, at the host's pace
_STOP_SECONDS = 20


def environment(settings: Settings) -> dict[str, str]:
    return {
        "DAGSTER_SENSOR_GRPC_TIMEOUT_SECONDS": str(_POLL_TIMEOUT_SECONDS),
        **os.environ,
        "ATLAS_HOME": str(settings.home),
        "DAGSTER_HOME": str(dagster_home(settings)),
        "DAGSTER_DISABLE_TELEMETRY": "1",
    }


def _must_be_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise AtlasError(f"cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}") from None


class _Children:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._started: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, *arguments: object) -> None:
        command = [sys.executable, "-m", "atlas_assets.tethered", *map(str, arguments)]
        self._started[name] = subprocess.Popen(
            command, env=self._env, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True
        )

    def wait_until(self, ready: Callable[[], bool]) -> None:
        while not ready():
            for name, child in self._started.items():
                if child.poll() is not None:
                    raise AtlasError(f"the {name} stopped with status {child.returncode}; its log is above")
            time.sleep(0.2)

    def stop(self) -> None:
        """A run under way is interrupted, and closes its log. What it had collected is kept."""
        everyone = psutil.Process().children(recursive=True)
        for process in everyone:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        for process in psutil.wait_procs(everyone, _STOP_SECONDS)[1]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _listens(family: socket.AddressFamily, address: str | tuple[str, int]) -> bool:
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


def _serve(children: _Children, folder: Path, portal: tuple[str, int], ui: tuple[str, int]) -> None:
    """One code server for the UI and the daemon, on a socket that only this user can open."""
    code, workspace = folder / "code", folder / "workspace.yaml"
    workspace.write_text(json.dumps({"load_from": [{"grpc_server": {"socket": str(code), "location_name": "atlas"}}]}))
    children.start(
        "code server", "dagster", "api", "grpc", "--socket", code, "--module-name", "atlas_assets.definitions",
        "--max-workers", 40, "--location-name", "atlas", "--empty-working-directory", "--log-level", "warning",
    )  # fmt: skip
    children.start("portal", "atlas_assets.cli", "serve", "--host", portal[0], "--port", portal[1])
    children.wait_until(lambda: _listens(socket.AF_UNIX, str(code)))
    children.start("daemon", "dagster._daemon", "run", "--workspace", workspace, "--log-level", "warning")
    children.start("UI", "dagster_webserver", "--workspace", workspace, "--host", ui[0], "--port", ui[1])
    for host, port in (portal, ui):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        children.wait_until(lambda: _listens(family, (host, port)))  # noqa: B023 (called at once)


def up(settings: Settings, portal: tuple[str, int], ui: tuple[str, int], on_ready: Callable[[], None]) -> None:
    """Returns after Ctrl-C or SIGTERM. If one part stops, so do the others, for a supervisor to restart."""
    watch_of(settings), broker_url(settings)  # a wrong setting is told here, in one line
    for address in (portal, ui):
        _must_be_free(*address)
    Lake(settings).catalog.engine.dispose()
    open_instance(settings).dispose()
    children = _Children(environment(settings))
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        with FileLock(settings.home / "up.lock", blocking=False), tempfile.TemporaryDirectory() as folder:
            try:
                _serve(children, Path(folder), portal, ui)
                on_ready()
                children.wait_until(lambda: False)
            finally:
                for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                    signal.signal(stop, signal.SIG_IGN)
                children.stop()
    except Timeout:
        raise AtlasError(f"`atlas up` is already running for {settings.home}") from None
    except KeyboardInterrupt:
        return
