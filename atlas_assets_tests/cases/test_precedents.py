import json

import pytest

from atlas_assets.cases.phases.catalogue import ENFORCEMENT, EVIDENCE, INITIAL
from atlas_assets.cases.precedents.citations import cited
from atlas_assets.cases.precedents.index import open_index
from atlas_assets.demo.players.stj import espelho, tema, temas_csv
from atlas_assets_tests.cases.juristcu import JurisTcu
from atlas_assets_tests.home import Home

LAYERS = ("evidence", "domain")
PROCEDURE, SETTLED = "DIREITO PROCESSUAL CIVIL", "Trânsito em Julgado"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("stj") / "home")
    temas = [
        *(tema(n, SETTLED, PROCEDURE, f"A penhora do veículo número {n} é válida.") for n in range(1, 130)),
        tema(200, SETTLED, PROCEDURE, "Cabe perícia no veículo sempre que houver dúvida sobre o defeito alegado."),
        tema(201, "Cancelado", PROCEDURE, "O seguro de vida cobre o suicídio."),
        tema(202, SETTLED, "DIREITO PENAL", "O furto de energia elétrica é crime."),
        tema(203, SETTLED, "DIREITO CIVIL", "Responde quem prestou garantia pessoal ao inquilino."),
    ]
    headnote = "CIVIL. LOCAÇÃO. O fiador responde até a entrega das chaves. Tema 203/STJ."
    espelhos = [espelho(1, headnote), espelho(2, headnote), espelho(3, "CIVIL. SUICÍDIO. SEGURO DE VIDA.", tema="201")]
    assert not home.load("stj", temas_csv(temas), espelhos, only=LAYERS)
    return home


def search(home, query, phase=None, minimum=0, invalid_too=False):
    index, _ = open_index(home.lake)
    return index.search(query, index.allowed(phase, invalid_too), minimum, 5)


def test_the_phase_filter_comes_before_the_ranking(library):
    """Over a hundred precedents of another phase match this query better."""
    assert [found.id for found in search(library, "penhora do veículo válida", EVIDENCE)] == ["tema-200"]
    assert len(search(library, "penhora do veículo válida", ENFORCEMENT)) == 5


def test_a_cancelled_tema_and_the_judgment_that_decided_it_are_never_valid(library):
    assert search(library, "seguro de vida suicídio") == search(library, "Tema 201", minimum=55) == []
    found = search(library, "seguro de vida suicídio", invalid_too=True)
    assert {(p.id, p.valid, p.validity) for p in found} == {
        ("tema-201", False, "cancelado"),
        ("espelho-000000003", False, "cancelado"),
    }


def test_criminal_law_bears_on_no_civil_phase(library):
    assert [found.id for found in search(library, "furto de energia")] == ["tema-202"]
    assert search(library, "furto de energia", INITIAL) == []


def test_companion_cases_are_one_result_and_lift_what_they_cite(library):
    first, second = search(library, "FIADORES na locacao")

    assert (first.id, first.companions, first.score > 55) == ("espelho-000000001", 1, True)
    assert (second.id, second.matched_by) == ("tema-203", ["citation_link"])


def test_a_score_does_not_rise_because_nothing_better_was_found(library):
    assert search(library, "usucapião de terreno com garagem para veículo", minimum=55) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Súmulas 5 e 7 do STJ; súmula nº 385/STJ", ["sumula-5", "sumula-7", "sumula-385"]),
        ("Tema Repetitivo n. 1.076 e Tema 42, do c. Superior Tribunal de Justiça", ["tema-1076", "tema-42"]),
        ("Temas 1076 e 1.002/STJ", ["tema-1076", "tema-1002"]),
        ("Súmula 7 do STF, Tema 810 da repercussão geral e Súmula 12", []),
        ("Tema Repetitivo 9 do TST, no sistema 2 do STJ", []),
    ],
)
def test_only_what_is_cited_as_the_stjs_is_a_citation(text, expected):
    assert list(cited(text)) == expected


def test_ranking_beats_plain_bm25_on_the_queries_that_were_held_out(real):
    juristcu = JurisTcu(real / "stj/juristcu")
    plain = juristcu.plain_bm25()

    assert round(juristcu.ndcg(plain, juristcu.queries), 3) == 0.531
    assert juristcu.ndcg(juristcu.atlas(), juristcu.held_out) > max(0.60, juristcu.ndcg(plain, juristcu.held_out))


def test_real_sumulas_are_found_and_the_cancelled_ones_are_not(home, real):
    assert not home.load("stj", real / "stj/sumulas.jsonl.gz", only=LAYERS)
    queries = map(json.loads, (real / "stj/stj-queries.jsonl").read_text().splitlines())
    index, _ = open_index(home.lake)

    for query in (query for query in queries if query["grupo"] == "sumulas_stj"):
        found = {p.id.replace("sumula-", "STJ:") for p in index.search(query["consulta"], index.valid, 0, 10)}
        assert found & set(query["obrigatorios"]), query["consulta"]
    assert "sumula-61" not in [p.id for p in search(home, "O seguro de vida cobre o suicídio não premeditado")]


@pytest.mark.slow
def test_embeddings_find_what_shares_no_word(library, monkeypatch):
    """With a small English model, so the query is English too."""
    pytest.importorskip("onnxruntime")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    from huggingface_hub import errors, hf_hub_download

    try:
        hf_hub_download(model := "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except errors.LocalEntryNotFoundError:
        pytest.skip("the model cannot be downloaded")
    home = Home(library.path, {"cases_embedding_model": model})
    assert open_index(home.lake)[0].warning is None

    first = search(home, "electricity theft")[0]

    assert (first.id, first.matched_by) == ("tema-202", ["embeddings"])


def test_a_model_that_cannot_be_loaded_leaves_the_words_and_a_warning(library, tmp_path):
    home = Home(library.path, {"cases_embedding_model": str(tmp_path)})

    assert "embedding" in open_index(home.lake)[0].warning
    assert search(home, "furto")[0].matched_by == ["bm25"]
