import json
from datetime import date

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.players import noticias as played
from atlas_assets.demo.server import json_answer
from atlas_assets.demo.world import PERSON_CPF, World
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.sources.model import Record
from atlas_assets.sources.noticias import NEWS, collector

TABLES = ("evidence", "domain")
MAY = Request(start=date(2025, 5, 1), end=date(2025, 5, 31))
ARTICLES = played.articles(World())


def parsed(data):
    return [item for member in Document.of("file", data).members() for item in NEWS.parse(member)]


def from_sites(home, *sites):
    home.values |= {"noticias_sites": " ".join(sites), "noticias_recent_days": 9000}
    return home.collect("noticias", request=MAY, only=TABLES)


def test_each_format_gives_the_same_articles():
    lines = "\ufeff" + "\r\n\r\n".join(map(json.dumps, ARTICLES))
    table = "\n".join(";".join(row) for row in [map(str.upper, ARTICLES[0]), *(a.values() for a in ARTICLES)])
    expected = [(a["unique_id"], {**a, "updated_datetime": None}) for a in ARTICLES]
    for data in (played.parquet(ARTICLES), lines.encode(), json.dumps(ARTICLES).encode(), table.encode("cp1252")):
        assert [(record.key, record.data) for record in parsed(data)] == expected


def test_the_day_is_brasilias_and_a_bad_row_is_a_reject():
    late, undated, bad = parsed(
        b'{"id": 1, "title": "a", "published_at": "2025-02-01T01:00:00Z"}\n{"id": 2, "title": "b"}\n{"id": 3}'
    )
    assert (late.day, undated.day, bad) == ("2025-01-31", None, ("line 3", "it has neither a title nor content"))


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (played.parquet(ARTICLES)[:-20], "Parquet file is truncated"),
        (b'{"id": 1, "title": "a"}\n{"id": 2, "tit', "line 2: the JSON is truncated"),
        (b'<?xml version="1.0"?><rss version="2.0"><channel><item><title>a', "not a whole RSS"),
        (b"<html><body><div id='content'>Login</div></body></html>", "holds no article"),
        (b"a;b\n1;2\n", "none of the news source's formats"),
    ],
    ids=["parquet", "lines", "feed", "page", "table"],
)
def test_a_bad_file_is_refused_with_its_cause(data, why):
    with pytest.raises(BadFile, match=why):
        parsed(data)


def test_history_comes_from_the_dataset_and_is_fetched_once(home, sources):
    sources.world.part(played.articles)[0]["content"] += f" **CPF** {PERSON_CPF} ![foto](a.png)"
    for _ in range(2):
        assert not home.collect("noticias", only=TABLES)
    assert home.value("SELECT count(*) FROM atlas_noticias") == len(ARTICLES)
    assert home.value("SELECT texto FROM atlas_noticias ORDER BY data DESC LIMIT 1").endswith(" CPF ***.000.123-** ")
    assert home.tuples("SELECT sigla, codigo_pai FROM atlas_orgaos WHERE sigla = 'AFS'") == [("AFS", "9900001")]
    assert sum(call.path.endswith(".parquet") for call in sources.calls) == 1


def test_the_api_the_listing_and_the_feed_give_whole_articles(home, monkeypatch):
    monkeypatch.setattr(collector, "PAGE_SIZE", 3)
    assert not from_sites(home, played.API_SITE, played.LISTING_SITE, played.FEED_SITE)
    expected = {(a["agency"], a["url"], a["published_at"][:10], f"{a['title']}\n{a['content']}") for a in ARTICLES}
    assert set(home.tuples("SELECT agencia, url, data::VARCHAR, texto FROM atlas_noticias")) == expected
    assert home.tuples("SELECT estado, motivo FROM atlas_coverage") == [
        ("parcial", f"{played.FEED_SITE} não mostra notícias até 01/05/2025")
    ]


def test_a_folder_that_answers_200_with_nothing_is_not_no_news(home, sources):
    def empty(call):
        if call.path.startswith("/mfc/"):
            return json_answer({"items": [], "items_total": 0}) if "++api++" in call.path else played.html("Bem-vindo")

    sources.intercept = empty
    [problem] = from_sites(home, played.API_SITE, played.LISTING_SITE)
    assert "the folder may have moved" in problem
    assert home.tuples("SELECT DISTINCT agencia FROM atlas_noticias") == [("afs",)]


def test_a_folder_left_behind_makes_the_coverage_partial(home, sources):
    for article in sources.world.part(played.articles):
        article["published_at"] = article["published_at"].replace("2025", "2024")
    assert not from_sites(home, played.API_SITE)
    assert "a pasta pode ter mudado" in home.value("SELECT motivo FROM atlas_coverage WHERE estado = 'parcial'")


def test_the_recorded_replies(real):
    def records(name):
        found = parsed((real / "news" / name).read_bytes())
        assert all(isinstance(item, Record) and item.data.keys() <= item.kind.fields for item in found)
        return [record.data for record in found]

    first, _ = records("plone/antaq-search.json")
    assert (first["agency"], first["published_at"]) == ("antaq", "2026-11-13T16:03:06-03:00")
    assert first["content"].index("Entre os aspectos") < first["content"].index("Como participar")
    listed = records("plone/mec-listing.html")
    assert [(a["agency"], a["published_at"]) for a in listed][:1] == [("mec", "2026-11-19T17:49:00-03:00")]
    assert listed[0]["title"] == "Parcela do Pé-de-Meia começa a ser paga segunda (23)"
    sizes = {"siorg-resumida-2016.json": 270, "siorg-bodies-2026.csv": 265, "agencies.csv": 166, "policy-names.csv": 45}
    assert {name: len(records(name)) for name in sizes} == sizes
