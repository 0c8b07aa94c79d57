from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.players import pncp as played
from atlas_assets.demo.server import Answer
from atlas_assets.demo.world import REQUEST, TOWNS
from atlas_assets.sources.pncp import CONTRACTS
from atlas_assets.sources.running import run_collector

TABLES = ("evidence", "domain")
ONE_TOWN = Request((TOWNS[0].code,), (), REQUEST.start, REQUEST.end)


def asked(sources):
    return [call.path.split("/contratos/")[1] for call in sources.calls if call.path.endswith("/termos")]


def test_the_real_amendments_import_with_their_counts(home, real):
    assert not home.load("pncp", real / "pncp/orgaos/termos_STF.json.gz", only=TABLES)
    assert home.tuples("SELECT tipo_nome, ente_codigo, count(*) FROM atlas_aditivos GROUP BY ALL ORDER BY 3") == [
        ("Termo de Apostilamento", "1", 10),
        ("Termo de Rescisão", "1", 21),
        ("Termo Aditivo", "1", 179),
    ]
    sql = "SELECT valor_acrescido FROM atlas_aditivos WHERE numero_controle_pncp LIKE '%-000003/2023' ORDER BY urn"
    assert home.tuples(sql) == [(184_200,), (-64_800,)]


def test_a_bare_array_is_refused_because_it_does_not_name_its_contract(home):
    [problem] = home.load("pncp", [played.amendment(1, Decimal(5), date(2025, 5, 1))], only=TABLES)
    assert "amendments but not their contract" in problem


def test_their_service_fails_alone_and_the_next_collection_asks_only_for_what_is_missing(home, sources):
    sources.world.revised = True
    home.values["http_attempts"] = "1"
    sources.intercept = lambda call: Answer(status=503) if call.path.endswith("/termos") else None
    [problem] = home.collect("pncp", request=ONE_TOWN, only=TABLES)
    assert "HTTP 503" in problem
    assert home.tuples("SELECT DISTINCT estado FROM atlas_coverage WHERE tipo = 'contrato'") == [("completa",)]

    sources.intercept = lambda call: None
    sources.calls.clear()
    assert not home.collect("pncp", request=ONE_TOWN, only=TABLES)
    assert home.tuples("SELECT ente_codigo, count(*) FROM atlas_aditivos GROUP BY ALL") == [(TOWNS[0].code, 2)]
    assert not run_collector(home.lake, CONTRACTS, ONE_TOWN)
    assert asked(sources) == ["2025/6/termos"]


@pytest.mark.parametrize(
    ("choice", "request_", "count"),
    [
        ("todos", ONE_TOWN, 16),
        ("nenhum", ONE_TOWN, 0),
        ("", ONE_TOWN, 2),
        ("", Request((), ("RS",), date(2025, 3, 1), date(2025, 5, 31)), 1),
    ],
)
def test_which_contracts_are_asked_about(home, sources, choice, request_, count):
    sources.world.revised = True
    sources.world.part(played.contracts)[0]["valorGlobal"] *= 2
    home.values["pncp_termos"] = choice
    assert not run_collector(home.lake, CONTRACTS, request_)
    assert len(asked(sources)) == count
