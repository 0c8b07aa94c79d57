from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.players import obrasgov, pncp
from atlas_assets.demo.players.gestao import load_day
from atlas_assets.demo.players.obrasgov import geometry, project
from atlas_assets.demo.server import Call, json_answer
from atlas_assets.demo.world import TOWNS, fictional_cnpj
from atlas_assets.files.document import Document
from atlas_assets.files.output import JSON
from atlas_assets.sources import gestao
from atlas_assets.sources.model import Reject
from atlas_assets.sources.obrasgov import COMMITMENTS, EXECUTIONS, GEOMETRIES, ID, OBRASGOV, PROJECTS
from atlas_assets.sources.running import client_for, run_collector

DOMAIN = ["evidence", "domain"]
TOWN, NEIGHBOUR = TOWNS[:2]
ONE_TOWN = Request((TOWN.code,))


def test_the_recorded_replies_import_with_their_counts(home, real):
    folder = real / "obrasgov"
    assert home.load("obrasgov", *sorted(folder.glob("*.json")), only=DOMAIN) == []
    assert home.tuples("SELECT count(*), count(DISTINCT situacao), sum(valor_previsto) FROM atlas_obras") == [
        (4, 4, Decimal("17976576.41"))
    ]
    assert home.value("SELECT list(codigo_ibge) FROM atlas_obras_locais") == ["5300108"] * 3
    assert home.tuples("SELECT percentual_executado, valor_empenhado FROM atlas_obras ORDER BY id_projeto") == [
        (None, Decimal("71371.23")),
        (None, None),
        (None, None),
        (Decimal("1.47"), None),
    ]
    assert home.value("SELECT count(valor_pago) FROM atlas_obras_execucoes") == 0
    assert home.value("SELECT data_carga FROM atlas_obras_cargas") == date(2026, 10, 23)
    assert home.value("SELECT count(valor) FROM atlas_observations") == 0
    [refusal] = home.load("obrasgov", folder / "legacy_projetos_DF.json.gz", only=DOMAIN)
    assert "retired in August 2026" in refusal


def test_a_work_belongs_to_the_government_behind_its_cnpj_and_counts_where_it_lies(home, sources):
    def taken_by(number, *cnpjs, **changes):
        takers = [{"organizacao_tomador": f"Município de {TOWN.name}", "cnpj_tomador": cnpj} for cnpj in cnpjs]
        return project(number, TOWN, "Em execução", "2026-12-31", tomadores=takers, **changes)

    fund, consortium = fictional_cnpj("DEMOF001"), fictional_cnpj("DEMOC001")
    by_town = [{"organizacao_executor": "Prefeitura", "cnpj_executor": TOWN.cnpj}]
    works = [
        taken_by(1, fictional_cnpj(TOWN.cnpj[:8], 2), situacao="Paralisada"),
        taken_by(2, fund),
        taken_by(3, executores=by_town),
        taken_by(4, NEIGHBOUR.cnpj),
        taken_by(5, None, investimentos_previstos=[{"vl_investimento_previsto": Decimal("0.01")}]),
        taken_by(6, "26356", executores=by_town, situacao="Cancelada"),
        taken_by(7, TOWN.cnpj, NEIGHBOUR.cnpj),
        taken_by(8, consortium),
    ]
    tables = sources.world.part(obrasgov.tables)
    tables[PROJECTS.path][:] = works
    tables[GEOMETRIES.path][:] = [*(geometry(work, TOWN) for work in works), geometry(works[6], NEIGHBOUR)]
    report = {ID: works[0][ID], "id_execucao_fisica": 9, "percentual_execucao_fisica": 10}
    tables[EXECUTIONS.path][:] = [
        report | {"id_execucao_fisica": 8, "percentual_execucao_fisica": 55, "dt_atualizacao_execucao": "2025-09-01"},
        *[report | {"dt_atualizacao_execucao": "2025-03-01"}] * 2,
    ]
    draft = {ID: works[0][ID], "nr_empenho": None, "id_minuta": "M1", "valor_empenho": 5}
    tables[COMMITMENTS.path][:] = [draft, draft | {"nr_empenho": "NE1", "valor_empenho": 70}]
    bought = [c for c in sources.world.part(pncp.contracts) if c["orgaoEntidade"]["cnpj"] == TOWN.cnpj][:2]
    for contract, cnpj, name in zip(bought, (fund, consortium), ("Fundo de Saúde", "Consórcio"), strict=True):
        contract["orgaoEntidade"] = contract["orgaoEntidade"] | {"cnpj": cnpj, "razaoSocial": name}
    home.load("pncp", bought, only=[])
    home.load("siconfi", [{"cod_ibge": int(t.code), "ente": t.name, "cnpj": t.cnpj} for t in TOWNS], only=[])
    assert home.collect("ibge", only=[]) == home.collect("obrasgov", request=ONE_TOWN, only=DOMAIN) == []

    rows = home.rows("FROM atlas_obras ORDER BY id_projeto")
    assert [row["ente_codigo"] for row in rows] == [*[TOWN.code] * 3, NEIGHBOUR.code, None, None, None, None]
    assert (rows[6]["codigo_ibge"], rows[6]["municipios"]) == (None, [TOWN.code, NEIGHBOUR.code])
    assert (rows[0]["percentual_executado"], rows[0]["valor_empenhado"]) == (55, 70)
    sql = "SELECT indicador, valor FROM atlas_observations WHERE indicador LIKE 'obras%' AND codigo_ibge = ?"
    assert dict(home.tuples(sql + " AND confianca = 'media' AND ano_base = 2025", [TOWN.code])) == {
        "obras_quantidade": 7,
        "obras_em_execucao": 6,
        "obras_paralisadas": 1,
        "obras_paralisadas_pct": Decimal("14.29"),
        "obras_valor_previsto": 5 * 1_250_000,
        "obras_valor_previsto_per_capita": round(Decimal(5 * 1_250_000) / TOWN.population, 2),
    }
    for not_read_whole in (NEIGHBOUR.code, "43"):
        assert {value for _, value in home.tuples(sql, [not_read_whole])} == {None}


@pytest.mark.parametrize(("asked", "found"), [(Request(ufs=("RS",)), 4), (Request(), 5)])
def test_a_state_or_the_country_is_read_whole_and_shows_removals(home, sources, monkeypatch, asked, found):
    monkeypatch.setattr(gestao, "MAX_LOOKUPS", 2)
    assert run_collector(home.lake, OBRASGOV, asked) == []
    assert not any(ID in call.params for call in sources.calls)
    sources.world.part(obrasgov.tables)[PROJECTS.path].pop(0)
    sources.world.part(load_day)[0] = date(2026, 1, 1)
    assert home.collect("obrasgov", request=asked, only=["evidence"]) == []
    assert home.tuples("SELECT count(*), count(ausente_desde) FROM atlas_evidences WHERE tipo = 'projeto'") == [
        (found, 1)
    ]


def test_an_ignored_filter_fails_the_collection(home, sources):
    def unfiltered(call):
        return sources.players["obrasgov"].answer(sources.world, Call(call.source, call.path, {}))

    sources.intercept = unfiltered
    assert "ignores the filter cod_ibge" in run_collector(home.lake, OBRASGOV, ONE_TOWN)[0]


def test_a_load_during_the_reading_fails_it_and_is_the_change_signal(home, sources):
    def reload(call):
        if call.path == PROJECTS.path:
            sources.world.part(load_day)[0] = date(2026, 1, 1)

    with client_for(home.lake, OBRASGOV) as client:
        [before] = OBRASGOV.poll(client, ONE_TOWN)
        sources.intercept = reload
        assert "loaded new data" in run_collector(home.lake, OBRASGOV, ONE_TOWN)[0]
        assert [signal.token for signal in OBRASGOV.poll(client, ONE_TOWN)] == ["2026-01-01T00:00:00"] != [before.token]


def test_projects_repeated_between_pages_fail_the_count(home, sources):
    page = {"data": [project(1, TOWN, "Cadastrada", None)] * 2, "total_pages": 1, "total_items": 2}
    sources.intercept = lambda call: json_answer(page) if call.path == PROJECTS.path else None
    assert "1 distinct rows of 2" in run_collector(home.lake, OBRASGOV, Request(ufs=("RS",)))[0]


def parsed(*rows):
    return list(OBRASGOV.parse(Document.of("rows.json", JSON.encode(rows))))


def test_lists_in_another_order_are_the_same_record():
    areas = [{"area_restricao": "A"}, {"area_restricao": "B"}]
    one, other = parsed(*(project(1, TOWN, "Cadastrada", None, areas_restricao=a) for a in (areas, areas[::-1])))
    assert one.data == other.data


@pytest.mark.parametrize(
    "change",
    [
        {ID: None},
        {"dt_final_prevista": "31/12/2025"},
        {"dt_cadastro": None, "ano_cadastro": None},
        {"tomadores": "x"},
        {"investimentos_previstos": [{"vl_investimento_previsto": "1.000,00"}]},
    ],
)
def test_an_unreadable_project_is_a_reject(change):
    [item] = parsed(project(1, TOWN, "Cadastrada", None) | change)
    assert isinstance(item, Reject)
