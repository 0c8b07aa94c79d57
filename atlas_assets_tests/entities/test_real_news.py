import pytest

from atlas_assets.entities.text.extractor import Extractor
from atlas_assets.entities.text.register import Entry
from atlas_assets.publish.graph import graph_of
from atlas_assets.publish.reader import Reader
from atlas_assets_tests.entities import lener
from atlas_assets_tests.entities.world import LAYERS, orphans
from atlas_assets_tests.home import Home

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def news(real, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("news") / "home")
    assert not home.load("ibge", real / "ibge" / "municipios_nivelado.json.gz", only=("evidence",))
    files = ("articles.jsonl.gz", "govbrnews_sample_1000.parquet", "agencies.csv", "siorg-bodies-2026.csv")
    assert not home.load("noticias", *(real / "news" / name for name in (*files, "policy-names.csv")), only=LAYERS)
    return home


def test_every_article_is_read_once_and_every_mention_has_its_entity(news):
    assert news.value("SELECT count(*) FROM atlas_noticias") == 2074
    assert news.value("SELECT count(*) FROM atlas_noticias WHERE data IS NULL") == 1
    assert orphans(news) == []


@pytest.mark.parametrize(
    ("name", "neighbour"),
    [
        ("Ministério da Saúde", "Sistema Único de Saúde"),
        ("Agência Espacial Brasileira", "Ministério da Ciência, Tecnologia e Inovação"),
        ("Agência Brasileira de Inteligência", "Sistema Brasileiro de Inteligência"),
        ("Controladoria-Geral da União", "Lei de Acesso à Informação"),
    ],
)
def test_top_neighbours(news, name, neighbour):
    entity_id = news.value("SELECT entity_id FROM atlas_entities WHERE nome = ? AND agencia IS NULL", [name])
    assert neighbour in [n.entity.nome for n in graph_of(Reader(news.lake)).related(entity_id, 6)]


def test_lener_br(news, real):
    extractor = Extractor(Entry(*row) for row in news.tuples("FROM atlas_entity_gazetteer"))
    path = real / "news" / "ner" / "lener-br-dev.conll.gz"
    exact, overlapping = (lener.scores(extractor, path, exact) for exact in (True, False))
    print({"exact": exact, "overlapping": overlapping})
    floors = {"ORG": (0.6, 0.4), "PER": (0.9, 0.8), "LOC": (0.35, 0.75), "LAW": (0.75, 0.7)}
    for kind, (precision, recall) in floors.items():
        assert overlapping[kind][0] >= precision
        assert overlapping[kind][1] >= recall
