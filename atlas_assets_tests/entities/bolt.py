"""A real Bolt server on loopback. ArcadeDB stands in for Neo4j: `.ci/install-bolt` installs it."""

import subprocess
import time
from contextlib import contextmanager

from atlas_assets_tests.defs.deployed import free_port
from atlas_assets_tests.home import ROOT

ARCADE = ROOT / ".tools" / "bolt" / "arcadedb"
_PASSWORD = "only-for-tests"


@contextmanager
def bolt_server(folder):
    """Yields the settings that point Atlas at it."""
    port, log = free_port(), folder / "server.log"
    options = {
        "server.rootPath": folder, "server.rootPassword": _PASSWORD, "server.defaultDatabases": "atlas[]",
        "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin", "bolt.host": "127.0.0.1", "bolt.port": port,
        "server.httpIncomingHost": "127.0.0.1", "server.httpIncomingPort": free_port(),
        "support.autoRegister": "false",
    }  # fmt: skip
    command = [ARCADE / "jre/bin/java", "-Xmx1g", "-cp", ARCADE / "jars/*"]
    command += [
        *(f"-Darcadedb.{name}={value}" for name, value in options.items()),
        "com.arcadedb.server.ArcadeDBServer",
    ]
    with log.open("wb") as output, subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 180
            while "Server started" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield {
                "neo4j_uri": f"bolt://127.0.0.1:{port}", "neo4j_user": "root", "neo4j_password": _PASSWORD,
                "neo4j_database": "atlas",
            }  # fmt: skip
        finally:
            server.kill()
