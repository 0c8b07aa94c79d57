import pyarrow as pa
import pyarrow.parquet as pq

from atlas_assets.lake import parquet
from atlas_assets_tests.home import Home


def scanned(lake, *tables):
    files = [parquet.write(lake, pa.table(table)) for table in tables]
    with lake.connect() as con:
        return con.execute(f"FROM {lake.scan(files)} ORDER BY ALL").fetchall()


def test_files_with_other_columns_are_united_by_name(home):
    assert scanned(home.lake, {"a": [1], "b": [2]}, {"b": [4], "c": [5], "a": [3]}) == [(1, 2, None), (3, 4, 5)]


def test_a_folder_named_like_a_column_changes_no_value(tmp_path):
    assert scanned(Home(tmp_path / "ano=1999").lake, {"ano": [2025]}) == [(2025,)]


def test_every_column_but_the_evidence_uid_is_compressed(home):
    texts = [f"texto {number}" for number in range(2000)]
    rows = pa.table({"evidence_uid": texts, "nome": texts, "uf": ["SP"] * 2000, "evidence_uids": [[t] for t in texts]})
    [path] = home.lake.paths([parquet.write(home.lake, rows)])
    group = pq.read_metadata(path).row_group(0)
    assert [group.column(place).compression for place in range(4)] == ["UNCOMPRESSED", "ZSTD", "ZSTD", "ZSTD"]
    assert pq.read_table(path).to_pydict() == rows.to_pydict()


def test_a_large_table_file_keeps_each_year_apart_and_in_order_of_ente(home, monkeypatch):
    monkeypatch.setattr(parquet, "_CLUSTER_BYTES", 50)
    rows = pa.table({"ano": [2025, 2024, 2025, None, 2025, 2025], "ente_codigo": list("dzcyba")})
    [path] = home.lake.paths([parquet.write(home.lake, rows, clustered=True)])
    file = pq.ParquetFile(path)
    groups = [file.read_row_group(number).to_pydict() for number in range(file.num_row_groups)]
    assert [(set(group["ano"]), "".join(group["ente_codigo"])) for group in groups] == [
        ({2024}, "z"), ({2025}, "abc"), ({2025}, "d"), ({None}, "y")
    ]  # fmt: skip
