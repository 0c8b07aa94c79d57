from datetime import date, datetime, timedelta

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.players import tcu
from atlas_assets.demo.players.tcu import barred_bidder, decision, piped
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, YEAR
from atlas_assets.rules.sanctions.kinds import UNFIT_TCU, kind_of
from atlas_assets.sources.running import client_for, run_collector
from atlas_assets.sources.tcu import TCU, collector

DOMAIN = ["evidence", "domain"]
HISTORY = Request(start=date(YEAR, 1, 1), end=date(YEAR, 12, 31))


def test_the_recorded_files_import_with_their_counts(home, real):
    folder = real / "tcu"
    assert home.load("tcu", *folder.glob("acordaos*"), *folder.glob("*.csv"), only=DOMAIN) == []
    assert dict(home.tuples("SELECT tipo, count(*) FROM atlas_evidences GROUP BY 1")) == {
        "acordao": 4, "sancao": 16, "arquivo": 4,
    }  # fmt: skip
    assert home.value("SELECT count(*) FROM atlas_acordaos WHERE numero = '4318' AND sumario IS NULL") == 2
    sql = "SELECT cadastro, documento, data_inicio, data_fim FROM atlas_sancoes WHERE nome LIKE ?"
    assert home.tuples(sql, ["ALIANÇA%"]) == [("TCU", "10841500000100", date(2023, 7, 13), date(2028, 7, 13))]
    assert home.tuples(sql, ["CTU%"]) == [("TCU", None, date(2026, 3, 6), date(2031, 3, 6))]
    assert kind_of(*home.tuples("SELECT DISTINCT categoria, fundamentacao FROM atlas_sancoes")[0]) is UNFIT_TCU

    page = folder / "inidoneos_pagina1.json"
    [short] = home.load("tcu", page, complete=True, collected_at=datetime(2026, 9, 30), only=["evidence"])
    assert "10 distinct records of the 129" in short
    # Nine of the page's rows are in the export too, and give the same payload.
    assert home.tuples("SELECT count(*), count(ausente_desde) FROM atlas_evidences WHERE tipo = 'sancao'") == [(17, 0)]
    assert "firewall" in home.load("tcu", folder / "waf_requisicao_rejeitada.html", only=DOMAIN)[0]


def test_the_api_and_the_yearly_file_make_one_row_and_an_unchanged_file_is_not_fetched_again(home, sources):
    assert home.collect("tcu", request=HISTORY, only=DOMAIN) == []
    assert home.tuples("SELECT count(*), count(processo), min(len(evidence_uids)) FROM atlas_acordaos") == [(3, 3, 2)]
    assert home.value("SELECT max(versao) FROM atlas_evidences") == 1

    def signals():
        with client_for(home.lake, TCU) as client:
            return {(signal.key, signal.token) for signal in TCU.poll(client, Request())}

    before = signals()
    assert run_collector(home.lake, TCU, HISTORY) == []
    assert sum(call.path.endswith(f"-{YEAR}.csv") for call in sources.calls) == 1
    sources.world.part(tcu.decisions)[0]["sumario"] = "CHEGOU DEPOIS."
    assert {key for key, _ in signals() - before} == {"recentes", str(YEAR)}


def test_the_api_is_read_only_back_to_the_overlap(home, sources, monkeypatch):
    monkeypatch.setattr(collector, "PAGE_SIZE", 2)
    newest = date(YEAR, 12, 3)
    sources.world.part(tcu.decisions)[:] = [decision(100 - week, newest - timedelta(weeks=week)) for week in range(30)]
    assert home.collect("tcu", only=["evidence"]) == []
    assert home.tuples("SELECT inicio, fim FROM atlas_coverage WHERE tipo = 'acordao'") == [
        (newest - timedelta(weeks=7, days=-1), newest)
    ]
    assert not any(call.path.endswith(".csv") for call in sources.calls)


def test_the_barred_list_is_paged_masks_people_and_shows_who_left(home, sources):
    listed = sources.world.part(tcu.barred)
    listed += [barred_bidder(case, COMPANIES[0], date(YEAR, 1, 1), date(YEAR + 1, 1, 1)) for case in range(2, 60)]
    listed.append(listed[0] | {"nome": "Fulana Fictícia", "tipoRegistro": "CPF", "numeroRegistro": PERSON_CPF})
    run_collector(home.lake, TCU, Request())
    listed.pop(0)
    assert home.collect("tcu", only=DOMAIN) == []
    assert home.tuples("SELECT count(*), count(ausente_desde) FROM atlas_sancoes") == [(60, 1)]
    assert home.value("SELECT documento FROM atlas_sancoes WHERE tipo_pessoa = 'F'") == "***.000.123-**"
    listed.clear()
    home.values["http_attempts"] = "1"
    assert "is empty" in run_collector(home.lake, TCU, Request())[0]


@pytest.mark.parametrize(("chamber", "problems"), [("Segunda Câmara", 0), ("Plenário", 1)])
def test_a_file_with_no_key_names_decisions_by_number_and_chamber_and_reports_a_collision(home, chamber, problems):
    header = ["TIPO", "NUMACORDAO", "ANOACORDAO", "COLEGIADO", "DATASESSAO", "VOTO"]
    rows = [
        ["ACÓRDÃO", "7", "2010", body, "03/02/2010", vote]
        for body, vote in (("Plenário", "x" * 200_000), (chamber, "y"))
    ]
    assert len(home.load("tcu", piped([header, *rows]), only=["evidence"])) == problems
    assert (
        home.value("SELECT min(urn) FROM atlas_evidences")
        == "urn:atlas:br:tcu:acordao-completo:acordao-7-2010-plenario"
    )
