"""The real command, under a memory cap that each of these files would break if it were read."""

import os
import re
import resource
import sys
from pathlib import Path
from subprocess import PIPE
from unittest import mock

import httpx
import pytest

from atlas_assets.demo.world import COMPANIES, TOWNS
from atlas_assets.publish.stages import with_work
from atlas_assets.publish.verify import Verification
from atlas_assets_tests.builders import a_contract, a_sanction, ceis, on
from atlas_assets_tests.files.oversized import (
    MIB,
    gzip_bomb,
    pdf_bomb,
    tar_of_many,
    workbook,
    zip_bomb,
    zip_of_many,
    zipped,
)
from atlas_assets_tests.home import Home

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")]
CAP = 1536 * MIB
LIST, ROW = b"cnpj;data\n", f"{COMPANIES[0].cnpj};30/09/2026\n".encode()
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
SCREEN, MATCH = ("screen", "--municipio", TOWNS[0].code), ("entities", "match")
# Each has a command, the file's content (or its size, for one of zeros) and the cause to be named.
CASES = {
    "file": (("import", "pncp"), 5 << 30, "larger than 4 GiB"),
    "gzip": (("import", "pncp"), lambda: gzip_bomb(b"[", 8192), "more than 200 times"),
    "zip": (("import", "ceis"), lambda: zip_bomb(3072), "more than 200 times"),
    "zip that lies": (("import", "pncp"), lambda: zip_bomb(3072, declared=100), "damaged"),
    "zip members": (("import", "pncp"), lambda: zip_of_many(2_000_000), "over 50,000 members"),
    "tar members": (("import", "pncp"), lambda: tar_of_many(60_000), "over 50,000 members"),
    "levels": (("import", "ceis"), lambda: zipped(a=zipped(a=zipped(a=zipped(a="1")))), "over 3 levels"),
    "deep JSON": (("import", "pncp"), lambda: b"[" * 10 * MIB, "nested too deeply"),
    "deep XML": (("import", "lexml"), lambda: b"<a>" * 500_000 + b"</a>" * 500_000, "XML"),
    "XML entities": (
        ("import", "lexml"),
        lambda: f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e10;</a>'.encode(),
        "XML",
    ),
    "streamed line": (("import", "tce-sp"), lambda: b"a" * 40 * MIB, "longer than 16 MiB"),
    "workbook import": (("import", "ceis"), lambda: workbook(["a"], (1_048_575, 16_383, "x")), "stray cell"),
    "diff": (("diff", "--source", "pncp", __file__), 5 << 30, "larger than 4 GiB"),
    "within the limits, past the memory": (("diff", "--source", "pncp", __file__), 3 << 30, "memory"),
    "JSON past the memory": (("import", "pncp"), lambda: b"[" + b"{}," * 25 * MIB + b"{}]", "memory"),
    "list": (SCREEN, 3 << 30, "larger than 64 MiB"),
    "packed list": (SCREEN, lambda: gzip_bomb(LIST, 4096), "more than 200 times"),
    "list rows": (SCREEN, lambda: LIST + ROW * 2_000_000, "over 200,000 rows"),
    "list of blank lines": (SCREEN, lambda: zipped(a=LIST + b"\n" * 60 * MIB), "over 2,097,152 lines"),
    "list columns": (SCREEN, lambda: b"cnpj;data" + b";a" * 2 * MIB, "over 16,384 columns"),
    "list line": (SCREEN, lambda: LIST + b";" * 60 * MIB, "line 2 is longer than 16 MiB"),
    "list field": (SCREEN, lambda: LIST + b'"' + ROW * 1_000_000, "a field is longer than 16 MiB"),
    "stray cell": (SCREEN, lambda: workbook(["cnpj", "data"], (1_048_575, 16_383, "x")), "stray cell"),
    "far cell": (SCREEN, lambda: workbook(["cnpj", "data"], (1_048_575, 90, "x")), "stray cell"),
    "shared text": (SCREEN, lambda: workbook(["cnpj"], *((n, 0, "1" * 32_000) for n in range(1, 40_000))), "1 GiB"),
    "pairs": (MATCH, 3 << 30, "larger than 64 MiB"),
    "sheet": (("metadata", "import", "--table", "a.b"), 3 << 30, "larger than 64 MiB"),
    "parameters": (("rules", "apply"), 3 << 30, "larger than 64 MiB"),
    "PDF": (("cases", "submit"), 3 << 30, "100 M"),
    "PDF of spaces": (("cases", "extract"), lambda: pdf_bomb(b" " * 16 * MIB, 200), "2 GiB"),
    "PDF of text": (("cases", "extract"), lambda: pdf_bomb(b"BT /F 9 Tf (a) Tj ET " * 500_000, 20), "2 GiB"),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("limits") / "home")
    assert not home.load("ceis", ceis(a_sanction()), **on("2026-09-30")) + home.load("pncp", [a_contract()])
    return home


def saved(home, content):
    with (path := home.file(b"" if isinstance(content, int) else content())).open("r+b") as file:
        file.truncate(content if isinstance(content, int) else path.stat().st_size)
    return path


def cap():
    """The cap also counts what is only reserved: a stack for each core, and a gibibyte by Arrow's own allocator."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


def started(home, *arguments, **options):
    with mock.patch.dict(os.environ, ARROW_DEFAULT_MEMORY_POOL="system"):
        return home.spawn(*arguments, stdout=PIPE, stderr=PIPE, text=True, preexec_fn=cap, **options)


def capped(home, *arguments, timeout=120, **options):
    process = started(home, *arguments, **options)
    out, errors = process.communicate(timeout=timeout)
    return process.returncode, out, errors


@pytest.mark.parametrize("case", CASES)
def test_a_file_past_a_limit_gets_one_line_and_costs_nothing(home, case):
    (command, content, cause), release = CASES[case], home.release

    status, out, errors = capped(home, *command, path := saved(home, content))

    path.unlink()
    assert (status, out, len(errors.splitlines())) == (1, "", 1), errors[-2000:]
    assert cause in errors
    assert home.release == release
    assert not with_work(home.lake)  # nothing is left waiting to fail the next run


def test_an_endless_pipe_is_refused(home):
    with Path("/dev/zero").open("rb") as endless:
        assert capped(home, *MATCH, "-", stdin=endless) == (1, "", "atlas: -: the file is larger than 64 MiB\n")


def test_the_portal_outlives_every_upload(home):
    with started(home, "serve", "--port", "0") as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0] + "api/public/triagem"

            def sent(content):
                return httpx.post(address, data={"municipio": TOWNS[0].code}, files={"arquivo": content}, timeout=60)

            for case in ("packed list", "list of blank lines", "list columns", "stray cell", "far cell", "shared text"):
                _, content, cause = CASES[case]
                reply = sent(content())
                assert (reply.is_client_error, cause in reply.text) == (True, True), case
            assert sent(b"1" * 6 * MIB).status_code == 413
            assert sent(LIST + ROW).json()["resumo"]["IMPEDIDO"] == 1
        finally:
            server.terminate()


def test_a_bundle_that_expands_is_refused(home):
    status, out, _ = capped(home, "verify", home.file(zip_bomb(3072)))

    assert status == 1
    assert "more than 200 times" in out


def test_the_largest_list_and_a_good_import_fit_under_the_same_cap(home, tmp_path):
    book = workbook(
        ["cnpj", "data"], *((n, c, v) for n in range(1, 200_001) for c, v in enumerate(ROW.decode().split(";")))
    )

    for name, timeout in {"recibo.csv": 120, "recibo.xlsx": 900, "recibo.json": 120}.items():
        said = capped(home, *SCREEN, home.file(book), "-o", tmp_path / name, timeout=timeout)[2]
        assert "200,000 IMPEDIDO" in said, name
    assert capped(home, "import", "pncp", home.file([a_contract(2)]))[0] == 0
    assert home.value("SELECT count(*) FROM atlas_contratos") == 2
    assert not list(Verification(home.lake).problems())
