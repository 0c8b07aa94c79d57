from datetime import date, timedelta
from decimal import Decimal

import pytest

from atlas_assets.brazil.dates import now, today
from atlas_assets.collect.http import FetchFailed
from atlas_assets.collect.request import Request
from atlas_assets.demo.players import pncp
from atlas_assets.demo.server import json_answer
from atlas_assets.demo.world import TOWNS, fictional_cnpj
from atlas_assets.lake.schema.operations import signals
from atlas_assets.lake.schema.publishing import polls
from atlas_assets.sources import source_named
from atlas_assets.sources.running import poll, run_collector
from atlas_assets_tests.builders import TABLES, a_contract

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


def test_a_body_found_late_makes_the_town_partial_until_its_earlier_contracts_are_read(home, sources):
    home.values |= {"http_attempts": 1, "pncp_termos": "nenhum", "pncp_modalidades": "6"}
    town, source, watch = TOWNS[0], source_named("pncp"), Request((TOWNS[0].code,), start=START)

    def refresh():
        for signal in poll(home.lake, source, watch):
            run_collector(home.lake, source, signal.request, None, [signal])
        home.build(TABLES)
        march = "ente_codigo = ? AND inicio = '2025-03-01' AND estado = 'completa'"
        return (
            home.value(f"SELECT count(*) FROM atlas_coverage WHERE fonte = 'pncp' AND {march}", [town.code]),
            home.value("SELECT count(*) FROM atlas_contratos WHERE orgao_cnpj = ?", [fund["cnpj"]]),
        )

    fund = {"cnpj": fictional_cnpj("DEMOS001"), "razaoSocial": "FUNDO MUNICIPAL", "esferaId": "M"}
    assert refresh() == (1, 0)
    old = a_contract(orgaoEntidade=fund, numeroControlePNCP=f"{fund['cnpj']}-2-000001/2025")
    sources.world.part(pncp.contracts).append(old)
    home.load("pncp-contratacoes", [pncp.purchase(town, 99, Decimal(1), today(), orgaoEntidade=fund)], only=TABLES)

    sources.intercept = lambda call: json_answer({}, 500) if call.path == "/v1/contratos" else None
    assert refresh() == (0, 0)
    sources.intercept = lambda call: None
    assert refresh() == (1, 1)
    assert poll(home.lake, source, watch) == []


def test_reading_some_modalities_is_partial_and_removes_none_of_the_others(home, sources):
    request = Request(start=date(2025, 3, 1), end=date(2025, 3, 31))
    direct = pncp.purchase(TOWNS[0], 99, Decimal(1), request.start, **pncp.waiver("II"))
    home.load("pncp-contratacoes", [direct], only=TABLES)
    home.values["pncp_modalidades"] = "6"

    assert not home.collect("pncp-contratacoes", request=request, only=TABLES)
    assert home.tuples("SELECT DISTINCT estado FROM atlas_coverage") == [("parcial",)]
    assert home.value("SELECT count(*) FROM atlas_contratacoes WHERE modalidade_id = 8") == 1
