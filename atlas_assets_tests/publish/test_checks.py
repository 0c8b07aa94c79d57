"""Each data check, shown to fail on the fault that it is for."""

import msgspec
import pyarrow as pa
import pytest

from atlas_assets.lake import parquet, publications
from atlas_assets.publish.checks import checked
from atlas_assets.publish.tables import all_tables
from atlas_assets_tests.builders import TABLES, a_contract
from atlas_assets_tests.home import Home


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("checks") / "home")
    assert not home.load("pncp", [a_contract(1), a_contract(2)], only=TABLES)
    return home


@pytest.mark.parametrize(
    ("dataset", "column", "values", "failed"),
    [
        ("domain_contratos", "objeto", ["a", "b"], []),
        ("domain_contratos", "numero_controle_pncp", ["same", "same"], ["unique_key"]),
        ("domain_contratos", "orgao_cnpj", ["1", None], ["schema"]),
        ("domain_contratos", "ente_codigo", ["43", "Canoas"], ["schema"]),
        ("domain_contratos", "objeto", ["a", "CPF 12345678909"], ["no_cpf"]),
        ("domain_contratos", "evidence_uid", ["ev_" + "0" * 32, "ev_" + "1" * 32], ["references_resolve"]),
        ("evidence_pncp", "payload_canonico", ["{}", "{}"], ["hashes"]),
        ("evidence_pncp", "urn", ["same", "same"], ["unique_key"]),
    ],
)
def test_a_fault_fails_its_own_check_and_no_other(built, dataset, column, values, failed):
    admitted = publications.admitted(built.lake.catalog)
    [good] = [p for p in admitted if p.dataset == dataset and p.rows]
    rows = parquet.read(built.lake, good.of("rows"))
    altered = parquet.write(built.lake, rows.set_column(rows.column_names.index(column), column, pa.array(values)))

    [result] = checked(
        built.lake, all_tables()[good.table], [msgspec.structs.replace(good, files=(altered,))], admitted
    )
    assert list(result.failures) == failed
