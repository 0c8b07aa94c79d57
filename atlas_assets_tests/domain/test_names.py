import unicodedata

import duckdb
import pytest

from atlas_assets.domain.names import mentions_sql


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("text", "found"),
    [("Revisão de VEÍCULOS", True), ("troca de PEÇAS", True), ("veiculo", True), ("veéculo", False), ("pesca", False)],
)
def test_a_word_is_found_whatever_its_case_and_accents(text, found, form):
    sql = f"SELECT {mentions_sql('$1', 'veicul|pecas')}"
    assert duckdb.connect().execute(sql, [unicodedata.normalize(form, text)]).fetchall() == [(found,)]
