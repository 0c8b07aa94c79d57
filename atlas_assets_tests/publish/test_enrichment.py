import json
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import sqlalchemy as sa

from atlas_assets.brazil.dates import today
from atlas_assets.collect.http import Reply, Transient
from atlas_assets.demo.server import Answer, json_answer
from atlas_assets.entities import decisions
from atlas_assets.entities.enrichment.governor import DayOver, Governor, Tokens
from atlas_assets.entities.enrichment.wikidata import _is_answer
from atlas_assets.lake.schema.entities import ledger
from atlas_assets.publish.enrichment import backfill
from atlas_assets_tests.entities.world import LAYERS, article, orphans
from atlas_assets_tests.home import Home
from atlas_assets_tests.services import postgres

NAMED = [
    {"text": "Pronaval", "type": "POLICY", "canonical": "Programa Nacional Naval"},
    {"text": "Capitania", "type": "ORG", "canonical": "Capitania dos Portos"},
    {"text": "Inventado", "type": "ORG"},
]


class Provider:
    """Plays the Messages API. It bills the whole of `max_tokens`, and a token for every two bytes."""

    def __init__(self):
        self.billed, self.prompts, self.faults, self.delay = 0, [], [], 0
        self.answer = {"entities": NAMED}
        self.lock = threading.Lock()

    def __call__(self, call):
        asked = json.loads(call.body)
        prompt = asked["messages"][0]["content"]
        usage = {"input_tokens": len((asked["system"] + prompt).encode()) // 2, "output_tokens": asked["max_tokens"]}
        with self.lock:
            if self.faults and (fault := self.faults.pop(0)):
                return fault
            self.prompts.append(prompt)
            self.billed += sum(usage.values()) + 7
        time.sleep(self.delay)
        content = [{"type": "text", "text": f"```json\n{json.dumps(self.answer)}\n```"}]
        return json_answer({"content": content, "usage": usage | {"cache_read_input_tokens": 7}})


@pytest.fixture
def provider(home, sources):
    sources.intercept = played = Provider()
    url = sources.settings["noticias_base_url"].removesuffix("noticias")
    home.values |= {"llm_base_url": f"{url}llm", "wikidata_base_url": f"{url}wikidata", "http_backoff": 0.001}
    home.values |= {"llm_model": "model-a", "llm_api_key": "only-for-tests"}
    return played


def load(home, count, only=("evidence", "domain")):
    stories = [article(n, "Pronaval ajuda. Capitania apoia.", f"2025-03-{1 + n % 28:02}") for n in range(count)]
    assert not home.load("noticias", stories, only=only)


def recorded(home, columns=("entrada", "saida")):
    return sum(getattr(row, name) for row in home.lake.catalog.read(ledger.select()) for name in columns)


def test_replies_become_marked_mentions_and_are_paid_for_once(home, provider):
    load(home, 3, LAYERS)
    assert backfill(home.lake, "extract", limit=2, workers=1).done == 2
    assert [prompt.split("\n")[0] for prompt in provider.prompts] == ["notícia 2", "notícia 1"]
    assert (backfill(home.lake, "extract").done, backfill(home.lake, "extract").done) == (1, 0)
    assert not home.build(LAYERS)
    assert len(provider.prompts) == 3
    assert recorded(home) == provider.billed
    assert home.tuples("SELECT src, dst, weight, por_modelo FROM atlas_entity_edges") == [
        ("org:capitania-portos", "policy:nacional-naval", 3, True)
    ]
    assert home.tuples("SELECT DISTINCT por_modelo FROM atlas_entities") == [(True,)]
    assert orphans(home) == []


@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        ({"llm_daily_tokens": 50_000}, 40_000),
        ({"llm_daily_cost": 0.1, "llm_input_price": 2, "llm_output_price": 2, "llm_share_extract": 0.3}, 15_000),
    ],
)
def test_ten_workers_stop_at_their_share_and_live_work_does_not(home, provider, settings, allowed):
    home.values |= settings
    load(home, 40)
    outcome = backfill(home.lake, "extract", workers=10)
    assert (outcome.error, "tomorrow" in outcome.summary) == (None, True)
    assert allowed - 3000 < provider.billed <= allowed
    assert recorded(home, ("entrada_reservada", "saida_reservada")) == 0

    fresh = [article(n, "Hoje.", str(today())) for n in (98, 99)]
    assert not home.load("noticias", fresh, only=("evidence", "domain"))
    assert backfill(home.lake, "live").done == 2
    assert recorded(home) == provider.billed > allowed


def test_throttles_on_bedrock_and_an_unreadable_ledger(home, provider, sources):
    home.values |= {"llm_provider": "bedrock", "llm_region": "sa-east-1"}
    load(home, 4)
    minute = Answer(b'{"message": "Too many tokens, please wait"}', 429, headers={"Retry-After": "0"})
    provider.faults = [minute, minute, None, json_answer({"message": "Too many tokens per day"}, 429)]
    for done in (1, 0):
        outcome = backfill(home.lake, "extract", workers=1)
        assert (outcome.done, outcome.error, "daily limit" in outcome.summary) == (done, None, True)
    assert [call.path for call in sources.calls] == ["/model/model-a/invoke"] * 4

    home.lake.catalog.write(sa.text("DROP TABLE token_ledger"))
    assert "ledger cannot be read" in str(backfill(home.lake, "extract").error)
    assert len(sources.calls) == 4


@pytest.mark.slow
def test_the_cap_holds_across_a_kill_and_a_restart(home, provider):
    home.values["llm_daily_tokens"] = 100_000
    load(home, 80)
    provider.delay = 0.5
    command = ("entities", "backfill", "extract", "--workers", 10)
    with home.spawn(*command) as first:
        while len(provider.prompts) < 15 and first.poll() is None:
            time.sleep(0.01)
        first.kill()
    assert recorded(home, ("saida_reservada",)) > 0
    with home.spawn(*command, stdout=subprocess.PIPE) as second:
        assert b"run it again tomorrow" in second.stdout.read()
    assert second.returncode == 0
    assert (
        60_000
        < provider.billed
        <= recorded(home, ("entrada", "saida", "entrada_reservada", "saida_reservada"))
        <= 80_000
    )
    assert home.cli("verify").exit_code == 0


@pytest.mark.slow
def test_reservations_are_atomic_on_postgres(tmp_path):
    def spend(governor):
        with suppress(DayOver):
            while True:
                governor.settle(governor.reserve(Tokens(60, 40)), Tokens(60, 40))

    with postgres() as url, ThreadPoolExecutor(10) as pool:
        home = Home(tmp_path / "home", {"database_url": url, "llm_daily_tokens": 20_000})
        list(pool.map(spend, [Governor(home.lake, "model-a", job) for job in ("extract", "link") * 5]))
        assert recorded(home) == 16_000
        home.lake.catalog.engine.dispose()


def item(label, **claims):
    snaks = {name: [{"mainsnak": {"datavalue": {"value": {"id": value}}}}] for name, value in claims.items()}
    return {"labels": {"mul": {"value": label}}, "claims": snaks}


ITEMS = {
    "Q1": item("Instituto Naval", P31="Q9", P17="Q155"),
    "Q2": item("Instituto Naval", P31="Q9", P17="Q45"),
    "Q3": item("Instituto Naval", P31="Q8", P17="Q155"),
    "Q5": item("Centro Azul", P31="Q8", P17="Q155"),
    "Q6": item("Maria Pública", P31="Q5", P27="Q155"),
    "Q8": item("filme"),
    "Q9": item("instituto", P279="Q43229"),
}


def wikidata(call):
    if name := call.params.get("search"):
        return json_answer({"search": [{"id": q} for q, one in ITEMS.items() if one["labels"]["mul"]["value"] == name]})
    return json_answer({"entities": {qid: {"id": qid, **ITEMS.get(qid, {})} for qid in call.params["ids"].split("|")}})


def test_wikidata_links_need_type_and_country_and_an_outage_is_not_no_match(home, provider, sources):
    story = "O Instituto Naval, o Centro Azul, Maria Pública e Pedro Anônimo."
    assert not home.load("noticias", [article(1, story), article(2, story)], only=LAYERS)
    for outage in (json_answer({"error": {"code": "maxlag"}}), json_answer({"error": {"code": "internal"}})):
        home.values["http_attempts"] = 2
        sources.intercept = lambda call, outage=outage: outage
        assert backfill(home.lake, "link", workers=1).error
        assert decisions.log(home.lake) == decisions.waiting(home.lake) == []

    sources.intercept = lambda call: wikidata(call) if call.source == "wikidata" else provider(call)
    provider.answer = {"qid": "Q6", "confidence": 0.9}
    assert backfill(home.lake, "link").error is None
    assert len(home.build(LAYERS)) == 2  # the outages, in the run log
    linked = "SELECT entity_id, tipo, por_modelo FROM atlas_entities WHERE wikidata_id IS NOT NULL ORDER BY 1"
    assert home.tuples(linked) == [("Q1", "ORG", False), ("Q6", "PER", True)]
    assert {(row.origem, row.destino, row.motivo) for row in decisions.waiting(home.lake)} == {
        ("org:centro-azul", "Q5", "it is not of the type ORG"),
        ("per:pedro-anonimo", "", "a person with no Wikidata candidate"),
    }
    assert [json.loads(prompt)["name"] for prompt in provider.prompts] == ["Maria Pública"]

    sources.calls.clear()
    assert (backfill(home.lake, "link").done, sources.calls) == (0, [])


def test_wikidatas_recorded_replies(real):
    def reply(name):
        return Reply(name, 200, (real / "news" / "wikidata" / f"{name}.json").read_bytes())

    for name in ("wbsearchentities-empty", "wbgetentities-bogus", "wbgetentities-Q159344"):
        _is_answer(reply(name))
    with pytest.raises(Transient):
        _is_answer(reply("error-maxlag-full"))
