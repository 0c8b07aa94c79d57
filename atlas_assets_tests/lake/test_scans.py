import pyarrow as pa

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
