import csv
import io

import pytest

from atlas_assets.publish.tables import all_tables


def rows(text):
    return [{name: cell.strip() for name, cell in row.items()} for row in csv.DictReader(io.StringIO(text))]


def test_real_sheets_come_back_as_they_went_in(home, real):
    files = sorted((real / "metadata").glob("*.csv"))
    assert len(files) == 6
    for file in files:
        assert home.cli("metadata", "import", file).exit_code == 0
        assert rows(home.cli("metadata", "export", file.stem).stdout) == rows(file.read_text())


def test_every_table_exports_a_sheet_that_imports_cleanly(home):
    for name, table in all_tables().items():
        sheet = home.cli("metadata", "export", name).stdout
        assert [row["name"] for row in rows(sheet)] == table.names
        result = home.cli("metadata", "import", home.file(sheet.encode(), f"{name}.csv"))
        assert (result.exit_code, result.stderr) == (0, "")


def test_whatever_cannot_be_placed_is_named_and_the_rest_is_kept(home):
    sheet = """Arquitetura

Name;BigQuery Type;Description;has_sensitive_data;directory_column;temporal_coverage;notas
Ano;int64;Ano de referência;Não;br_bd_diretorios_data_tempo.ano:ano;2013(1);
valor;MONEY;Valor pago;talvez;outro.lugar:id;desde 2004;
ano;INT64;De novo;;;;
;STRING;Sem nome;;;;
"""
    file = home.file(sheet.encode("cp1252"), "br_teste.pagamentos.csv")
    result = home.cli("metadata", "import", file, "--level", "ano=year", "--level", "uf=state")
    assert result.exit_code == 1
    assert [line.partition("not placed: ")[2] or line for line in result.stderr.splitlines()] == [
        "ignored: the header 'notas' is no part of a sheet",
        "kept, but not resolved: valor: no directory outro.lugar:id is known here",
        "line 5: valor: bigquery_type 'MONEY' is not a BigQuery type",
        "line 5: valor: has_sensitive_data 'talvez' is not yes or no",
        "line 5: valor: temporal_coverage 'desde 2004' is not written as 2004(1)2022",
        "line 6: ano is repeated",
        "line 7: it has no name",
        "--level names no column: uf",
    ]
    where = "WHERE dataset = 'br_teste'"
    assert home.tuples(f"SELECT name, bigquery_type, has_sensitive_data FROM atlas_metadata_columns {where}") == [
        ("ano", "INT64", "no"),
        ("valor", None, None),
    ]
    assert home.tuples(f"SELECT nivel, colunas FROM atlas_metadata_levels {where}") == [("year", ["ano"])]
    assert home.tuples(f"SELECT status, regras_pendentes FROM atlas_metadata_tables {where}") == [
        ("under_review", ["table_has_last_update", "table_has_raw_source"])
    ]


def test_a_sheet_describes_a_declared_table_but_cannot_change_its_shape(home):
    sheet = b"name,bigquery_type,description\nvalor_global,FLOAT64,Valor total\nnova,STRING,Outra\n"
    result = home.cli("metadata", "import", home.file(sheet), "--table", "atlas_contratos")
    assert "is declared as 'NUMERIC', not 'FLOAT64'" in result.stderr and "has no column nova" in result.stderr
    exported = {row["name"]: row for row in rows(home.cli("metadata", "export", "atlas_contratos").stdout)}
    assert (exported["valor_global"]["description"], exported["valor_global"]["bigquery_type"]) == (
        "Valor total",
        "NUMERIC",
    )
    assert "nova" not in exported


@pytest.mark.parametrize(
    ("content", "cause"), [(b"a,b\n1,2\n", "missing column"), (b"name,bigquery_type,description\n", "no column")]
)
def test_a_file_that_is_no_sheet_is_refused(home, content, cause):
    result = home.cli("metadata", "import", home.file(content, "a.b.csv"))
    assert result.exit_code == 1 and cause in result.stderr
    assert home.tuples("SELECT dataset FROM atlas_metadata_datasets") == [("atlas",)]
