from datetime import date, timedelta

import pytest

from atlas_assets.brazil.dates import now, today
from atlas_assets.collect.http import FetchFailed
from atlas_assets.collect.request import Request
from atlas_assets.demo.players import pncp
from atlas_assets.demo.server import json_answer
from atlas_assets.demo.world import TOWNS
from atlas_assets.lake.schema.operations import signals
from atlas_assets.lake.schema.publishing import polls
from atlas_assets.sources import source_named
from atlas_assets.sources.running import poll, run_collector

START = date(2025, 1, 1)


@pytest.mark.parametrize(
    ("slug", "records", "watch"),
    [
        ("pncp", pncp.contracts, Request((TOWNS[0].code,), start=START)),
        ("pncp", pncp.contracts, Request(start=START)),
        ("pncp-contratacoes", pncp.purchases, Request((), (TOWNS[0].uf,), START)),
    ],
)
def test_the_watermark_waits_for_a_clean_read_and_the_feed_removes_nothing(home, sources, slug, records, watch):
    home.values |= {"pncp_modalidades": "6", "http_attempts": 1}
    source = source_named(slug)

    def collect(found):
        return [error for signal in found for error in run_collector(home.lake, source, signal.request, None, [signal])]

    assert collect(poll(home.lake, source, watch)) == home.build(["evidence", "domain"]) == []
    assert poll(home.lake, source, watch) == []
    stored = home.value("SELECT count(*) FROM atlas_evidences WHERE atual")

    # A record changed twenty days ago, while Atlas had been off for thirty.
    home.lake.catalog.write(signals.update().values(em=now() - timedelta(30)))
    sources.world.part(records)[0]["dataAtualizacaoGlobal"] = f"{today() - timedelta(20)}T08:00:00"
    [signal] = poll(home.lake, source, watch)
    sources.intercept = lambda call: json_answer({}, 500) if call.path.endswith("/atualizacao") else None
    assert collect([signal])
    with pytest.raises(FetchFailed):
        poll(home.lake, source, watch)
    assert "HTTP 500" in home.lake.catalog.read(polls.select().order_by(polls.c.id))[-1].erro

    sources.intercept = lambda call: None
    assert poll(home.lake, source, watch) == [signal]
    assert collect([signal]) == []
    home.build(["evidence"])
    assert home.tuples("SELECT count(*) FILTER (atual), count(*) FILTER (versao = 2) FROM atlas_evidences") == [
        (stored, 1)
    ]
    assert poll(home.lake, source, watch) == []
