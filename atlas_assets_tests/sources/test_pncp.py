import json
import random
import re
from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.players import pncp
from atlas_assets.demo.server import Answer, json_answer
from atlas_assets.demo.world import TOWNS
from atlas_assets.files.document import Document
from atlas_assets_tests.builders import EVIDENCE, TABLES, a_contract

MARCH = Request(start=date(2025, 3, 1), end=date(2025, 3, 31))


def records_of(path):
    [member] = Document.of(path.name, path.read_bytes()).members()
    return page["data"] if isinstance(page := member.json(), dict) else page


def shuffled_pages(records, page_size):
    """As the real host under load: every page is cut from a different order, so rows repeat and others never come."""
    dice = random.Random(7)

    def answer(call):
        size = min(page_size, int(call.params["tamanhoPagina"]))
        capped = type(call)(call.source, call.path, {**call.params, "tamanhoPagina": str(size)})
        return pncp.listing(dice.sample(records, len(records)), capped)

    return answer


def test_a_window_that_loses_rows_is_split_until_it_is_whole(home, sources):
    sources.intercept = shuffled_pages([a_contract(n, signed=date(2025, 3, 1 + n % 25)) for n in range(100)], 10)

    assert not home.collect("pncp", request=MARCH, only=TABLES)
    assert home.value("SELECT count(*) FROM atlas_contratos") == 100
    assert home.tuples("SELECT ente_codigo, inicio, fim, estado FROM atlas_coverage") == [
        ("*", MARCH.start, MARCH.end, "completa")
    ]


def test_a_day_that_always_loses_rows_is_partial(home, sources):
    records = [a_contract(n) for n in range(30)]
    sources.intercept = lambda call: pncp.listing([*records[:25], *records[:5]], call)

    [problem] = home.collect("pncp", request=MARCH, only=EVIDENCE)
    assert "25 distinct records of 30" in problem
    assert home.tuples("SELECT DISTINCT estado FROM atlas_coverage") == [("parcial",)]
    assert home.value("SELECT status FROM atlas_collection_runs") == "partial"


def test_an_empty_page_inside_a_listing_is_a_failure_and_not_no_data(home, sources):
    home.values.update(http_attempts="2", http_backoff="0")
    sources.intercept = lambda call: json_answer({"data": [], "totalRegistros": 7, "totalPaginas": 1})

    [problem] = home.collect("pncp", request=MARCH, only=EVIDENCE)
    assert "empty page" in problem


def test_a_failed_collection_resumes_where_it_stopped(home, sources):
    request = Request(start=date(2025, 3, 1), end=date(2025, 5, 31))
    sources.intercept = lambda call: Answer(b"<html>") if call.params["dataInicial"] == "20250401" else None
    [problem] = home.collect("pncp", request=request, only=EVIDENCE)
    assert "blocked" in problem

    sources.intercept, sources.calls[:] = lambda call: None, []
    assert not home.collect("pncp", request=request, only=EVIDENCE)
    assert {call.params["dataInicial"] for call in sources.calls if call.path == "/v1/contratos"} == {"20250401"}
    assert home.value("SELECT count(*) FROM atlas_coverage WHERE estado = 'completa' AND tipo = 'contrato'") == 3
    assert home.value("SELECT count(*) FROM atlas_snapshots WHERE estado = 'kept'") >= 1


def test_a_unit_that_only_sits_in_a_town_is_not_its_spending(home):
    def of(number, sphere):
        return a_contract(number, orgaoEntidade={"cnpj": TOWNS[0].cnpj, "razaoSocial": "X", "esferaId": sphere})

    home.load("pncp", [of(1, "M"), of(2, "E"), of(3, "F"), of(4, "N")], only=TABLES)

    assert home.tuples("SELECT codigo_ibge, ente_codigo FROM atlas_contratos ORDER BY numero") == [
        (TOWNS[0].code, ente) for ente in (TOWNS[0].code, "43", "1", None)
    ]


def test_a_new_field_is_kept_and_reported(home):
    assert not home.load("pncp", [a_contract(campoNovo="x", outroNovo=None)], only=EVIDENCE)

    assert home.value("SELECT payload_canonico ->> 'campoNovo' FROM atlas_evidences") == "x"
    assert home.value("SELECT mensagem FROM atlas_collection_steps WHERE nome = 'leitura'").endswith("field campoNovo")


def test_the_real_contracts_add_up_to_the_last_decimal(home, real):
    origin = (real / "pncp/ORIGIN.md").read_text()
    listed = re.findall(r"^\| `((?:orgaos/)?contratos_\S+)` .*\| (?:\d+ / )?(\d+) \| ([\d.]+) \|", origin, re.MULTILINE)
    files = [real / "pncp" / name for name, _, _ in listed]
    assert not home.load("pncp", *files)

    by_file = home.tuples("""SELECT nome, count(*), sum(valor_global) FROM atlas_contratos
        JOIN atlas_evidences USING (evidence_uid) JOIN atlas_snapshots ON sha256 = snapshot_sha256 GROUP BY ALL""")
    assert set(by_file) == {(name.rpartition("/")[2], int(count), Decimal(total)) for name, count, total in listed}
    assert sum(count for _, count, _ in by_file) == 4124
    assert not home.load("pncp", *files)
    assert (home.release, home.value("SELECT count(*) FROM atlas_evidences")) == (1, 4124)

    people = {r["niFornecedor"] for file in files for r in records_of(file) if r["tipoPessoa"] == "PF"}
    people |= {n for file in files for r in records_of(file) for n in re.findall(r"FICTICIO (\d{11})", str(r))}
    published = json.dumps([home.rows(f"FROM {name}") for (name,) in home.tuples("SHOW TABLES")], default=str)
    assert len(people) > 50
    assert people.isdisjoint(re.findall(r"(?<!\d)\d{11}(?!\d)", published))


def test_the_real_rectifications_make_exactly_ten_second_versions(home, real):
    home.load("pncp-contratacoes", real / "pncp/contratacoes_rio_v1.json.gz", only=TABLES)
    before = home.tuples("SELECT evidence_uid, payload_canonico FROM atlas_evidences")
    home.load("pncp-contratacoes", real / "pncp/contratacoes_rio_v2.json.gz", only=TABLES)

    assert home.tuples("SELECT count(*), sum(valor_total_estimado) FROM atlas_contratacoes") == [
        (896, Decimal("8489667425.63"))
    ]
    assert home.value("SELECT count(*) FROM atlas_evidences WHERE versao = 2") == 10
    assert set(before) == set(
        home.tuples("SELECT evidence_uid, payload_canonico FROM atlas_evidences WHERE versao = 1")
    )


def test_the_real_overlapping_pages_are_never_taken_for_a_whole_year(home, sources, real):
    received = [r for r in records_of(real / "pncp/orgaos/contratos_STM.json.gz") if r["dataPublicacaoPncp"] < "2025"]
    sources.intercept = lambda call: pncp.listing(received, call)

    assert home.collect("pncp", request=Request(start=date(2024, 11, 1), end=date(2024, 12, 31)), only=EVIDENCE)
    assert ("parcial",) in home.tuples("SELECT estado FROM atlas_coverage")


@pytest.mark.parametrize("name", ["contratos_publicacao", "contratacoes_atualizacao"])
def test_a_real_saved_exchange_imports(home, real, name):
    source = "pncp" if name.startswith("contratos") else "pncp-contratacoes"
    assert not home.load(source, real / f"pncp/exchanges/{name}_2024-07.json", only=TABLES)
    assert home.value("SELECT count(*) FROM atlas_evidences") == 10
