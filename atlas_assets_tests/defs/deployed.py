"""`atlas up` as real processes on loopback, and the GraphQL calls that its UI makes."""

import socket
import subprocess
import time
from contextlib import contextmanager

import httpx
import psutil


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.5)
    return found


class Deployment:
    def __init__(self, home):
        ui, portal = free_port(), free_port()
        self.url, self.portal = f"http://127.0.0.1:{ui}", f"http://127.0.0.1:{portal}"
        self.log = home.path / "up.log"
        with self.log.open("a") as log:
            self.process = home.spawn("up", "--port", portal, "--dagster-port", ui, stdout=subprocess.PIPE, stderr=log)

    def everyone(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def graphql(self, query, **variables):
        reply = httpx.post(f"{self.url}/graphql", json={"query": query, "variables": variables}, timeout=120).json()
        assert "errors" not in reply, reply
        [result] = reply["data"].values()
        return result

    def backfill(self, assets, partitions):
        launched = self.graphql(
            """mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) {
                ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } } }""",
            p={"assetSelection": [{"path": [name]} for name in assets], "partitionNames": partitions},
        )
        assert "backfillId" in launched, launched
        return launched["backfillId"]

    def outcome(self, backfill):
        """None while it runs."""
        query = (
            "query($id: String!) { partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } } }"
        )
        status = self.graphql(query, id=backfill)["status"]
        return None if status == "REQUESTED" else status


@contextmanager
def deployed(home):
    deployment = Deployment(home)
    try:
        assert deployment.process.stdout.readline().startswith(b"Dagster: "), deployment.log.read_text()
        yield deployment
    finally:
        deployment.process.terminate()
        deployment.process.communicate(timeout=60)
