import json
import socket
import subprocess
import sys
from datetime import date

import pytest
from click.testing import CliRunner

from atlas_assets.cli import command_line
from atlas_assets.demo.players import pncp
from atlas_assets.demo.server import Answer
from atlas_assets.demo.world import TOWNS
from atlas_assets.files.output import JSON
from atlas_assets_tests.builders import a_contract, a_sanction, ceis
from atlas_assets_tests.home import Home


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("cli") / "home")
    result = home.cli("import", "pncp", home.file([a_contract(value="1234.5678", objetoContrato="=1+1")], "a.json"))
    assert (result.exit_code, result.stdout) == (0, "release 1 published\n")
    return home


def test_importing_again_makes_no_release(imported):
    result = imported.cli("import", "pncp", imported.path.with_name("home-files") / "a.json")

    assert (result.exit_code, result.stdout) == (0, "nothing new: release 1 stands\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (JSON.encode([a_contract(2)])[:-40], "truncated"),
        (ceis(a_sanction()), "not JSON"),
        ([pncp.purchase(TOWNS[0], 1, 1, date(2025, 1, 1))], "import it as pncp-contratacoes"),
    ],
    ids=["empty", "truncated", "csv", "purchases"],
)
def test_a_bad_file_gets_one_line_and_leaves_the_release(imported, content, cause):
    result = imported.cli("import", "pncp", imported.file(content, "bad.json"))

    [line] = result.stderr.splitlines()
    assert (result.exit_code, result.stdout, imported.release) == (1, "", 1)
    assert "bad.json" in line
    assert cause in line


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["import", "pncp", "absent.json"], 1, "absent.json: No such file"),
        (["import", "nope", __file__], 2, "unknown source 'nope'"),
        (["import", "ceis", __file__, "--complete"], 2, "--complete needs a date"),
        (["collect", "pncp"], 2, "give --municipio"),
        (["collect", "--municipio", "123"], 2, "7 digits"),
        (["collect", "--uf", "SC", "--from", "31/02/2025"], 2, "is not a date"),
        (["sql", "SELECT 1", "--release", "9"], 1, "release 9 does not exist"),
        (["sql", "FROM nothing"], 2, "does not exist"),
    ],
)
def test_wrong_usage_is_named(imported, arguments, status, cause):
    result = imported.cli(*arguments)

    assert result.exit_code == status
    assert cause in result.stderr


def test_sql_keeps_every_decimal_in_each_format(imported):
    def run(style):
        return imported.cli("sql", "SELECT valor_global AS v, objeto FROM atlas_contratos", "--format", style).stdout

    assert json.loads(run("json"), parse_float=str) == [{"v": "1234.5678", "objeto": "=1+1"}]
    assert run("csv").split() == ["v,objeto", "1234.5678,'=1+1"]
    assert run("table").split()[-2:] == ["1234.5678", "=1+1"]


@pytest.mark.parametrize(
    "query",
    [
        "FROM read_blob('{home}/lake/restricted/secret.key')",
        "FROM glob('{home}/lake/restricted/**')",
        "FROM read_text('{home}/catalog.db'), atlas_contratos",
        "COPY (SELECT 1) TO '{home}/written.csv'",
        "SELECT 1; SET enable_external_access = true",
        "ATTACH '{home}/other.db'",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{home}/written.csv'",
    ],
)
def test_sql_cannot_write_or_leave_the_release(imported, query):
    result = imported.cli("sql", query.format(home=imported.path))

    assert (result.exit_code, result.stdout) == (2, "")
    assert not (imported.path / "written.csv").exists()


def test_a_partial_collection_exits_1_and_publishes_what_it_got_as_partial(home, sources):
    sources.intercept = lambda call: Answer(b"<html>") if call.params.get("dataInicial") == "20250401" else None
    result = home.cli("collect", "pncp", "--from", "2025-03-01", "--to", "30/04/2025")

    assert result.exit_code == 1
    assert "blocked" in result.stderr
    assert home.tuples("SELECT fim::VARCHAR FROM atlas_coverage WHERE tipo = 'contrato'") == [("2025-03-31",)]


def test_a_large_import_uses_what_was_parsed_while_dagster_loaded(home, monkeypatch):
    monkeypatch.setattr("atlas_assets.evidence.workers._WORTH_PROCESSES_BYTES", 0)
    monkeypatch.setattr("atlas_assets.evidence.workers._HEAD_START_BYTES", 5000)
    files = [home.file([a_contract(number, value=number)]) for number in range(1, 6)]
    home.load("pncp", files[1], only=["evidence"])

    assert home.cli("import", "pncp", *files).exit_code == 0
    origins = """SELECT nome, valor_global FROM atlas_contratos JOIN atlas_evidences USING (evidence_uid)
        JOIN atlas_snapshots ON sha256 = snapshot_sha256 ORDER BY 2"""
    assert home.tuples(origins) == [(f.name, n) for n, f in enumerate(files, 1)]


def test_a_busy_port_stops_the_demo_before_it_clears_its_home(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = Home(tmp_path).cli("demo", "--port", busy.getsockname()[1])

    assert (result.exit_code, "is in use" in result.stderr) == (1, True)
    assert not (tmp_path / "demo").exists()


def test_a_home_with_only_the_demo_in_it_points_to_the_demo(tmp_path):
    (tmp_path / "demo").mkdir()

    result = CliRunner().invoke(command_line(), ["verify"], env={"ATLAS_HOME": str(tmp_path)})

    assert result.exit_code == 1
    assert f"ATLAS_HOME={tmp_path / 'demo'}" in result.stderr


def test_help_cuts_no_sentence_short(imported):
    assert "...\n" not in imported.cli("--help").stdout.partition("Commands:")[2]


def test_help_loads_no_engine():
    loaded = "import sys; from atlas_assets.cli import command_line; command_line(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", loaded], capture_output=True, text=True, check=True).stdout.split()

    assert {"dagster", "duckdb", "pandas", "pyarrow", "sqlalchemy", "fastapi"}.isdisjoint(modules)
