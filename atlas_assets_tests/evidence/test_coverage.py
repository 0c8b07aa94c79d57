"""What `--complete` vouches for."""

from datetime import date, datetime, timedelta

import pytest

from atlas_assets.brazil.dates import today
from atlas_assets.collect.imports import Import
from atlas_assets.collect.request import Request
from atlas_assets.demo.players import pncp
from atlas_assets.demo.world import COMPANIES, TOWNS, fictional_cnpj
from atlas_assets.errors import UsageError
from atlas_assets_tests.builders import TABLES, a_contract, on

HERE, ELSEWHERE = TOWNS[:2]


def of_body(name, sphere, number, town=HERE):
    body = {"cnpj": fictional_cnpj(name), "razaoSocial": name, "esferaId": sphere}
    key = f"{body['cnpj']}-2-{number:06}/2025"
    return a_contract(number, 100, COMPANIES[number], town, orgaoEntidade=body, numeroControlePNCP=key)


def in_town(town, number):
    return [of_body(f"DEMO{sphere}001", sphere, number, town) for sphere in "FEN"]


@pytest.mark.parametrize(("national", "complete", "left"), [(False, [HERE.code], 7), (True, ["1", "43", HERE.code], 4)])
def test_a_towns_file_speaks_for_no_other_government_that_sits_there(home, national, complete, left):
    home.load("pncp", [a_contract(2), *in_town(ELSEWHERE, 2)], only=TABLES, collected_at=datetime(2026, 1, 1))
    assert not home.load("pncp", [a_contract(1), *in_town(HERE, 1)], only=TABLES, national=national, **on("2026-02-01"))

    covered = "SELECT DISTINCT ente_codigo FROM atlas_coverage WHERE estado = 'completa' AND ente_codigo NOT NULL"
    assert sorted(ente for (ente,) in home.tuples(covered)) == complete
    assert home.value("SELECT count(*) FROM atlas_contratos") == left


def test_a_federal_bodys_own_file_speaks_for_it_and_not_for_the_union(home):
    home.load("pncp", [of_body("DEMOF002", "F", n) for n in range(10)], only=())
    assert not home.load("pncp", [of_body("DEMOF001", "F", n) for n in range(10)], **on("2026-02-01"))

    states = [row["estado"] for row in home.comparisons("concentracao-fornecedores")]
    assert states == ["DENTRO_DA_REFERENCIA", "EVIDENCIA_INSUFICIENTE"]


def test_a_file_cannot_vouch_for_a_day_that_has_not_come():
    assert Import((f"{today():%Y%m%d}_CEIS.zip",), complete=True)
    with pytest.raises(UsageError, match="is in the future"):
        Import((f"{today() + timedelta(2):%Y%m%d}_CEIS.zip",), complete=True)


def test_a_cpf_in_a_field_that_no_source_declares_is_not_published(home):
    contract = a_contract(signed=date(2025, 3, 1), cpfFiscal=1234567890, objetoContrato="Aluguel, CPF nº 12345678900")
    assert not home.load("pncp", [contract], only=TABLES)

    assert home.value("SELECT payload_canonico ->> 'cpfFiscal' FROM atlas_evidences") == "***.345.678-**"
    assert home.value("SELECT objeto FROM atlas_contratos") == "Aluguel, CPF nº ***.456.789-**"


def test_a_towns_file_removes_nothing_that_a_consortium_bought_in_another_town(home):
    bought = [of_body("DEMOC001", "M", n, town) for n, town in enumerate((HERE, HERE, ELSEWHERE))]
    home.load("pncp", bought, only=TABLES, collected_at=datetime(2026, 1, 1))
    assert not home.load("pncp", bought[:1], only=TABLES, **on("2026-02-01"))

    assert home.value("SELECT list(ente_codigo ORDER BY urn) FROM atlas_contratos") == [HERE.code, ELSEWHERE.code]


def test_a_consortiums_own_listing_removes_its_contracts_in_any_town(home, sources):
    listed = sources.world.part(pncp.contracts)
    listed += [of_body("DEMOC001", "M", n, town) for n, town in enumerate((HERE, HERE, ELSEWHERE))]
    home.load("pncp", listed[-3:], only=TABLES, collected_at=datetime(2026, 1, 1))
    del listed[-2:]
    assert not home.collect(
        "pncp", request=Request((HERE.code,), start=date(2025, 3, 1), end=date(2025, 3, 31)), only=TABLES
    )

    assert home.value("SELECT count(*) FROM atlas_contratos WHERE orgao_nome = 'DEMOC001'") == 1


def test_records_with_nearly_the_same_number_are_counted_apart(home):
    keys = ["10004955000121-2-1885321/2025", "10004955000191-2-1888321/2025"]  # DuckDB hashes their urns alike
    page = {"data": [a_contract(numeroControlePNCP=key) for key in keys], "totalRegistros": 2}
    assert not home.load("pncp", page, only=TABLES, **on("2026-02-01"))

    assert home.tuples("SELECT DISTINCT estado FROM atlas_coverage") == [("completa",)]
