import pytest

from atlas_assets.demo.players.stj import espelho, tema, temas, temas_csv
from atlas_assets.demo.server import json_answer
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.sources.model import Reject
from atlas_assets.sources.stj.records import parse

LAYERS = ("evidence", "domain")


def parsed(data):
    return list(parse(Document.of("file", data)))


def downloads(sources):
    return [call.path.rpartition("/")[2] for call in sources.calls if "/download/" in call.path]


def test_it_fetches_the_listed_files_once_and_sees_a_cancellation(home, sources):
    assert not home.collect("stj", only=LAYERS)
    assert not home.collect("stj", only=LAYERS)
    assert downloads(sources) == ["temas.csv", "20250430.json"]

    sources.world.revised = True
    sources.world.part(temas)[0]["situacao"] = "Cancelado"
    assert not home.collect("stj", only=LAYERS)

    query = "SELECT titulo, validade FROM atlas_precedentes WHERE precedente IN ? ORDER BY 1"
    wanted = [["tema-9001", "tema-9005", "espelho-099000001"]]
    assert home.tuples(query, wanted) == [
        ("REsp 99000001", "vigente"), ("Tema 9001/STJ", "cancelado"), ("Tema 9005/STJ", "pendente"),
    ]  # fmt: skip
    assert home.tuples(query, wanted, release=1)[1] == ("Tema 9001/STJ", "vigente")


def test_a_file_listed_outside_the_portal_is_not_fetched(home, sources):
    elsewhere = f"{sources.settings['ceis_base_url']}/temas.csv"
    listing = json_answer({"result": {"metadata_modified": "2025", "resources": [{"url": elsewhere}]}})
    sources.intercept = lambda call: listing if call.params.get("id") == "precedentes-qualificados" else None

    [problem] = home.collect("stj", only=LAYERS)

    assert "not on the portal" in problem
    assert {call.source for call in sources.calls} == {"stj"}


def test_a_status_that_is_not_known_is_not_in_force(home):
    statuses = ["Em reexame especial", "Revisado", "Sobrestado", "Afetado - Possível Revisão de Tese", "CANCELADA"]

    assert not home.load("stj", temas_csv(tema(n, s, "", "Tese.") for n, s in enumerate(statuses, 1)), only=LAYERS)

    assert home.value("SELECT list(validade ORDER BY precedente) FROM atlas_precedentes") == [
        "desconhecida", "revisado", "em_revisao", "em_revisao", "cancelado",
    ]  # fmt: skip


def test_rows_of_one_tema_merge_unless_they_disagree():
    row = tema(1, "Afetado", "", "")
    linked = [row | {"numeroRepercussaoGeralSTF": number} for number in ("9", "10")]

    [merged] = parsed(temas_csv(linked))
    [disagreeing] = parsed(temas_csv([row, row | {"situacao": "Cancelado"}]))

    assert merged.data["numeroRepercussaoGeralSTF"] == ["10", "9"]
    assert isinstance(disagreeing, Reject)


def test_sumulas_are_the_same_from_a_spreadsheet_and_from_json():
    [sheet] = parsed(
        "Súmulas\nNÚMERO;Enunciado;Situação;data\n7.0;Não\xa0há reexame.;Ativa;28/06/1990\n".encode("cp1252")
    )
    [listed] = parsed('{"numero": 7, "enunciado": "Não há reexame.", "status": "ativa", "data": "1990-06-28"}'.encode())

    assert (sheet.key, sheet.data) == (listed.key, listed.data)


def test_an_empty_month_is_no_error_but_a_cut_one_is():
    assert parsed(b'[ {"id": "", "ementa": ""}} ]') == []
    with pytest.raises(BadFile, match="truncated"):
        parsed(json_answer([espelho(1, "Ementa.")]).body[:-5])


def test_the_real_files(home, real):
    files = [real / "stj" / name for name in ("temas-ckan-2023.csv.gz", "espelhos-rebuilt.json.gz", "sumulas.jsonl.gz")]
    counts = "SELECT tipo, count(*), count_if(validade = 'cancelado') FROM atlas_precedentes {} GROUP BY 1 ORDER BY 1"

    assert not home.load("stj", *files, only=LAYERS)
    assert [row[:2] for row in home.tuples(counts.format(""))] == [("espelho", 203), ("sumula", 676), ("tema", 1797)]

    assert not home.load("stj", real / "stj/temas-repetitivos-2026.jsonl.gz", only=LAYERS)
    assert home.tuples(counts.format("WHERE regexp_matches(precedente, '^(sumula|tema)')")) == [
        ("sumula", 676, 29), ("tema", 1462, 192),
    ]  # fmt: skip
    assert home.tuples("SELECT precedente[:12] FROM atlas_precedentes WHERE validade = 'desconhecida'") == [
        ("controversia",)
    ]
