from atlas_assets.demo.server import json_answer
from atlas_assets.demo.world import TOWNS
from atlas_assets_tests.builders import EVIDENCE, TABLES


def reply(values, variable="37", period="2023"):
    series = [
        {"localidade": {"id": code, "nivel": {"id": "N6"}}, "serie": {period: value}} for code, value in values.items()
    ]
    return [{"id": variable, "variavel": "x", "unidade": "x", "resultados": [{"classificacoes": [], "series": series}]}]


def test_a_symbol_is_a_zero_or_a_reason_and_anything_else_is_rejected(home):
    values = {"4300001": "12.5", "4300002": "-", "4300003": "X", "4300004": "...", "4300005": "n/d", "4300006": "-3"}
    [problem] = home.load("ibge", reply(values), only=TABLES)

    assert "'n/d' is neither a number" in problem
    rows = home.rows("FROM atlas_observations WHERE indicador = 'pib' ORDER BY codigo_ibge")
    assert [row["valor"] for row in rows] == [12500, 0, None, None, -3000]
    assert rows[2]["nota_metodologica"].endswith("omitido por sigilo.")
    assert {row["hash_raw"] for row in rows} == {home.value("SELECT sha256 FROM atlas_snapshots")}


def test_a_period_is_fetched_again_only_when_its_date_moves(home, sources):
    assert not home.collect("ibge", only=TABLES)
    assert (
        home.value(f"""SELECT valor FROM atlas_observations
        WHERE codigo_ibge = '{TOWNS[0].code}' AND indicador = 'populacao_estimada' AND ano_base = 2025""")
        == TOWNS[0].population
    )

    sources.calls.clear()
    moved = json_answer([{"id": "2022", "modificacao": "01/01/2027"}])
    sources.intercept = lambda call: moved if call.path.endswith("4714/periodos") else None
    assert not home.collect("ibge", only=TABLES)
    assert {call.path for call in sources.calls if "variaveis" in call.path} == {
        "/api/v3/agregados/4714/periodos/2022/variaveis/93"
    }


def test_a_reply_to_another_question_fails_the_step(home, sources):
    other = json_answer(reply({"4300001": "1"}, period="1999"))
    sources.intercept = lambda call: other if "5938/periodos/" in call.path else None

    [problem] = home.collect("ibge", only=EVIDENCE)
    assert "not the variable, period and level" in problem


def test_the_real_lists_agree_in_both_shapes_and_the_census_is_restated(home, real):
    def load(*names):
        assert not home.load("ibge", *(real / "ibge" / name for name in names), only=TABLES)

    load("municipios_nivelado.json.gz", "rebuilt_6579_2024_N6.json.gz", "rebuilt_4714_2022_first_results_N6.json.gz")
    load(
        "rebuilt_municipios_5571.json.gz", "4714_2022_excerpt.json", "1612_special_values.json", "rebuilt_estados.json"
    )

    assert home.tuples("SELECT count(*), max(versao) FROM atlas_evidences WHERE tipo = 'municipio'") == [(5571, 1)]
    assert home.value("SELECT sum(valor) FROM atlas_observations WHERE indicador = 'populacao_estimada'") == 212_583_750
    assert (
        home.value(
            "SELECT valor FROM atlas_observations WHERE (indicador, codigo_ibge) = ('populacao_censo', '1100015')"
        )
        == 21494
    )
