"""The MCP tools, through the official client."""

import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from atlas_assets.demo.world import COMPANIES, PERSON_CPF, TOWNS
from atlas_assets_tests.serve.web import listening


async def walk(target):
    async with Client(target) as client:

        async def ask(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            assert (result.structured_content["release"], result.structured_content["ficticio"]) == (2, True)
            return result.structured_content

        code = (await ask("search", query="vila ficticia"))["resultados"][0]["codigo_ibge"]
        assert code == TOWNS[0].code
        town = await ask("municipality", codigo_ibge=code)
        found = await ask("comparison", uid=next(c["uid"] for c in town["comparacoes"] if c["nivel"] == "achado"))
        cited = found["entradas"][0]
        assert (await ask("evidence", uid_or_urn=cited["evidence_uid"]))["content_hash"] == cited["content_hash"]
        [line] = (await ask("screening", cnpjs=[COMPANIES[0].cnpj], municipio=code, date="2025-05-28"))["linhas"]
        assert line["resultado"] == "IMPEDIDO" and line["sancoes"][0]["evidence_uid"]
        assert all(edge["evidence_uid"] for edge in (await ask("network", entity_id=COMPANIES[0].cnpj))["edges"])
        for tool, arguments, said in (
            ("search", {"query": PERSON_CPF}, "pessoas físicas"),
            ("evidence", {"uid_or_urn": "../lake/restricted/secret.key"}, "Não há evidência"),
            ("submit_case_pdf_analysis", {"local_path": "lake/restricted/secret.key"}, "closed"),
        ):
            refused = await client.call_tool(tool, arguments)
            assert refused.is_error and said in refused.content[0].text


def test_the_tools_answer_with_uids_and_release(demo):
    asyncio.run(walk(demo.app.state.mcp))


@pytest.mark.slow
def test_over_stdio_and_http(demo_home):
    command = {"command": sys.executable, "args": ["-m", "atlas_assets.cli", "mcp"]}
    asyncio.run(walk(StdioServerParameters(**command, env={**os.environ, **demo_home.env})))
    with listening(demo_home) as address:
        asyncio.run(walk(f"{address}/mcp"))
