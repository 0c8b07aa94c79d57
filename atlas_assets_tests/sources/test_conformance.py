"""What every HTTP collector must do against the local server. A source joins by having a `Player`."""

import csv
import io
import json
import re
import threading
import zipfile
from dataclasses import replace
from functools import cache

import msgspec
import pyarrow.parquet as pq
import pytest

from atlas_assets.collect.request import Claim
from atlas_assets.demo.downloads import zipped
from atlas_assets.demo.server import Answer, Player, json_answer, local_sources
from atlas_assets.demo.world import REQUEST
from atlas_assets.discovery import declared
from atlas_assets.files.document import Document
from atlas_assets.lake.schema.collection import claims, runs, snapshots, steps
from atlas_assets.sources import all_sources
from atlas_assets.sources.model import Record
from atlas_assets.sources.running import run_collector
from atlas_assets_tests.home import Home

OVER_HTTP = {player.source for player in declared(Player, "atlas_assets.demo.players") if not player.elsewhere}
pytestmark = pytest.mark.parametrize("slug", [slug for slug in all_sources() if slug in OVER_HTTP])

SETTINGS = {"http_attempts": "2", "http_backoff": "0.001"}
TWO_TOWNS = msgspec.structs.replace(REQUEST, municipios=REQUEST.municipios[1:3])
BLOCK_PAGE = Answer(b"<html><head><title>Requisi&ccedil;&atilde;o rejeitada</title></head></html>", 200, "text/html")
SMALL_PAGES = {"tamanhoPagina": "10", "tamanho_da_pagina": "1", "quantidade": "1"}
FIRST_PAGE = {"pagina": "1", "paginaAtual": "1", "inicio": "0", "offset": "0"}
NEW_FIELD = "campoNovo"


class Visit:
    """One source collected into a fresh home, as far as its snapshots and claims."""

    def __init__(self, slug, server, folder):
        self.source, self.server = all_sources()[slug], server
        self.home = Home(folder / "home", server.settings | SETTINGS)

    def honest(self, call):
        return self.server.players[call.source].answer(self.server.world, call)

    def collect(self, intercept=lambda call: None):
        self.server.intercept, self.server.calls = intercept, []
        errors = run_collector(self.home.lake, self.source, TWO_TOWNS)
        self.calls = list(self.server.calls)
        return errors

    def table(self, table):
        return self.home.lake.catalog.read(table.select())

    @property
    def records(self):
        blob = self.home.lake.store.get_blob
        kept = [row for row in self.table(snapshots) if row.estado in ("pending", "read")]
        documents = [Document.of(row.nome, blob(row.sha256), json.loads(row.contexto)) for row in kept]
        items = [item for document in documents for part in document.members() for item in self.source.parse(part)]
        return {(item.kind.name, item.key) for item in items if isinstance(item, Record)}

    @property
    def complete_claims(self):
        stated = [msgspec.json.decode(row.corpo, type=Claim) for row in self.table(claims)]
        return [claim for claim in stated if not claim.shortfall]


@pytest.fixture(scope="module")
def server():
    with local_sources() as running:
        running.world.revised = True
        yield running


@pytest.fixture(scope="module")
def clean_visits(server, tmp_path_factory):
    @cache
    def of(slug):
        visit = Visit(slug, server, tmp_path_factory.mktemp(slug))
        assert visit.collect() == []
        assert visit.records
        return visit

    return of


@pytest.fixture
def clean(clean_visits, slug):
    return clean_visits(slug)


@pytest.fixture
def visit(slug, server, tmp_path):
    return Visit(slug, server, tmp_path)


def in_small_pages(visit, call):
    """A server that caps the page size. SICONFI's is not the client's to choose, so its listings are cut here."""
    if call.path in ("/entes", "/extrato_entregas"):
        start = int(call.params.get("offset", 0))
        items = json.loads(visit.honest(replace(call, params={**call.params, "offset": "0"})).body)["items"]
        return json_answer({"items": items[start : start + 3], "hasMore": start + 3 < len(items), "offset": start})
    return visit.honest(replace(call, params={name: SMALL_PAGES.get(name, v) for name, v in call.params.items()}))


def test_every_page_is_read(visit, clean):
    assert visit.collect(lambda call: in_small_pages(visit, call)) == []
    assert visit.records == clean.records


def test_a_server_stuck_on_its_first_page_fails_the_collection_if_anything_is_lost(visit, clean):
    def stuck(call):
        return in_small_pages(visit, replace(call, params={k: FIRST_PAGE.get(k, v) for k, v in call.params.items()}))

    assert visit.collect(stuck) or visit.records == clean.records


@pytest.mark.slow
def test_a_429_and_a_hang_are_outlasted(visit, clean):
    visit.home.values.update(http_timeout="0.5", http_attempts="4")
    over = threading.Event()
    faults = [lambda: over.wait(30) and Answer(), lambda: Answer(b"<html>", 429, "text/html", {"Retry-After": "0"})]
    try:
        assert visit.collect(lambda call: faults.pop()() if faults else None) == []
    finally:
        over.set()
    assert visit.calls[0] == visit.calls[1] == visit.calls[2]
    assert visit.records == clean.records


@pytest.mark.parametrize("body", [b"", b"{}"], ids=["no bytes", "no envelope"])
def test_an_empty_reply_is_never_a_complete_collection(visit, body):
    errors = visit.collect(lambda call: Answer(body))
    if visit.complete_claims or not errors:  # a file is judged when it is parsed
        assert visit.home.build(only=["evidence"])
        assert not visit.home.release or not visit.home.rows("FROM atlas_coverage WHERE estado = 'completa'")
    assert [run.status for run in visit.table(runs)] in (["failed"], ["partial"])


def test_a_block_page_is_reported_kept_and_not_fought(visit):
    errors = visit.collect(lambda call: BLOCK_PAGE)
    assert "blocked" in errors[0]
    assert [run.status for run in visit.table(runs)] == ["failed"]
    assert not visit.complete_claims
    assert not visit.records
    assert len({call.headers["user-agent"] for call in visit.calls}) == 1
    assert len(visit.calls) <= 10


def test_an_interrupted_collection_resumes(visit, clean):
    assert visit.collect(lambda call: Answer(status=503) if len(visit.server.calls) >= len(clean.calls) else None)
    done = {step.nome for step in visit.table(steps) if step.status == "ok"}
    assert visit.collect() == []
    assert visit.records == clean.records
    assert len(done) < 2 or len(visit.calls) < len(clean.calls)


def _json_with_field(value, in_list=False):
    if isinstance(value, list):
        return [_json_with_field(item, True) for item in value]
    if isinstance(value, dict) and in_list:
        return value | {NEW_FIELD: "novo"}
    return {name: _json_with_field(item) for name, item in value.items()} if isinstance(value, dict) else value


def with_new_field(body):
    """Adds a field to each record of a JSON, XML, Parquet or CSV reply, also inside a ZIP."""
    document = Document.of("reply", body)
    if body.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            return zipped({name: with_new_field(archive.read(name)) for name in archive.namelist()}).body
    if body.startswith(b"PAR1"):
        table, file = pq.read_table(io.BytesIO(body)), io.BytesIO()
        pq.write_table(table.append_column(NEW_FIELD, [["novo"] * len(table)]), file)
        return file.getvalue()
    if document.is_json:
        return json_answer(_json_with_field(document.json())).body
    if document.first_character in ("<", ""):
        return re.sub(rb"(?=</(documento|item)>)", f"<{NEW_FIELD}>novo</{NEW_FIELD}>".encode(), body)
    text, out = body.decode("latin-1"), io.StringIO()
    separator = max(";,|", key=text.partition("\n")[0].count)
    rows = enumerate(csv.reader(io.StringIO(text), delimiter=separator))
    csv.writer(out, delimiter=separator).writerows([*row, "novo" if line else NEW_FIELD] for line, row in rows)
    return out.getvalue().encode("latin-1")


@pytest.mark.slow
def test_an_unknown_field_is_kept_and_reported(visit, clean):
    def extended(call):
        answer = visit.honest(call)
        return replace(answer, body=with_new_field(answer.body))

    assert visit.collect(extended) == []
    assert visit.home.build(only=["evidence"]) == []
    assert visit.home.value("SELECT count(DISTINCT urn) FROM atlas_evidences") == len(clean.records)
    assert visit.home.rows("FROM atlas_evidences WHERE payload_canonico ILIKE ?", [f"%{NEW_FIELD}%"])
    assert any(NEW_FIELD.lower() in (step.mensagem or "").lower() for step in visit.table(steps))
