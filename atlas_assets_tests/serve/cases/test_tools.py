"""A real MCP client: over HTTP against `atlas up`, whose daemon does the work, and over stdio."""

import base64
import os
import signal
import socket
import sys
import time
from contextlib import ExitStack, suppress

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from atlas_assets.cases.workflow import artifacts
from atlas_assets_tests.cases import exports
from atlas_assets_tests.cases.test_extraction import needs_ocr
from atlas_assets_tests.cases.test_workflow import FILED, LAYERS
from atlas_assets_tests.serve.cases.test_api import TOKEN

pytestmark = pytest.mark.slow


def call(server, tool, headers=TOKEN, **arguments):
    """The tool's result, or the text of its error."""

    async def once():
        async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
            transport = streamable_http_client(server, http_client=http) if isinstance(server, str) else server
            async with Client(transport) as client:
                return await client.call_tool(tool, arguments)

    result = anyio.run(once)
    return result.content[0].text if result.is_error else result.structured_content


def until(ready):
    deadline = time.monotonic() + 240
    while time.monotonic() < deadline:
        with suppress(httpx2.ConnectError):
            if value := ready():
                return value
        time.sleep(1)
    pytest.fail("timed out")


@pytest.fixture
def portal(home):
    home.values["token"] = "segredo"
    assert not home.collect("stj", only=LAYERS)
    with ExitStack() as held:
        port, other = (held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in "ab")
    with home.spawn("up", "--port", port, "--dagster-port", other) as process:
        try:
            until(lambda: httpx2.get(f"http://127.0.0.1:{port}/processos", timeout=60))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.send_signal(signal.SIGINT)


@needs_ocr
def test_from_upload_through_rejection_and_approval_to_a_signed_download(home, portal):
    server = f"{portal}/mcp"
    data = exports.pdf(*exports.first_instance()) + b" " * (5 << 20)  # past the limit of any other request

    def in_review(workflow_id):
        def status():
            return call(server, "get_case_pdf_analysis_status", workflow_id=workflow_id)

        until(lambda: not status()["state"].startswith(("queued", "processing")))
        return status()["pending_reviews"]

    first = call(server, "submit_case_pdf_analysis", pdf_base64=base64.b64encode(data).decode())["workflow_id"]
    assert "Bearer" in call(server, "get_case_pdf_analysis_status", {}, workflow_id=first)
    assert "UPLOAD_DIR" in call(server, "submit_case_pdf_analysis", local_path=str(home.file(data)))
    assert len(in_review(first)) == 7
    result = call(server, "get_case_pdf_analysis_result", workflow_id=first)
    assert (result["current_phases"], len(result["documents"])) == (["instrucao_probatoria"], 20)
    rejected = call(server, "review_case_phase", workflow_id=first, phase_label="2", approved=False, reviewer="Ana")
    assert rejected["state"] == "needs_user_action"

    second = call(server, "reprocess_case_analysis", workflow_id=first, reason="Nova leitura")["workflow_id"]
    for phase in in_review(second)[:-1]:
        call(server, "review_case_phase", workflow_id=second, phase_label=phase, approved=True, reviewer="Ana")
    assert "held" in call(server, "get_case_artifact_signed_url", workflow_id=second, artifact_id="report")
    assert call(server, "review_case_final", workflow_id=second, approved=True)["state"] == "completed"
    until(lambda: not artifacts.unrecorded(home.lake))

    assert len(call(server, "get_case_workflow_artifacts", workflow_id=second)["artifacts"]) == 3
    link = call(server, "get_case_artifact_signed_url", workflow_id=second, artifact_id="report")
    assert httpx2.get(link["url"]).content.startswith(b"%PDF")


def test_over_stdio_the_tools_are_closed_until_a_token_is_set(home):
    file = str(home.file(exports.pdf(FILED)))

    def submit(**environment):
        command = {"command": sys.executable, "args": ["-m", "atlas_assets.cli", "mcp"]}
        server = StdioServerParameters(**command, env={**os.environ, **home.env, **environment})
        return call(server, "submit_case_pdf_analysis", local_path=file)

    assert "ATLAS_TOKEN" in submit()
    assert submit(ATLAS_TOKEN="segredo")["state"] == "queued_extraction"
