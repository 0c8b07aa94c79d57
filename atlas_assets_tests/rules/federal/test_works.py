from datetime import date

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.players import obrasgov
from atlas_assets.demo.players.gestao import load_day
from atlas_assets.demo.players.obrasgov import geometry, project
from atlas_assets.demo.server import local_sources
from atlas_assets.demo.world import TOWNS, fictional_cnpj
from atlas_assets.sources.obrasgov import GEOMETRIES, PROJECTS
from atlas_assets_tests.home import Home

RULE = "obra-paralisada-ou-atrasada"
LAYERS = ["evidence", "domain", "comparisons"]
TOWN, OTHER = TOWNS[:2]
FEDERAL = [{"organizacao_tomador": "Universidade Federal", "cnpj_tomador": fictional_cnpj("DEMOU001")}]
# The load is of 31 December 2025, which is 90 days after 2 October. Each case has a year, and so a summary, of its own.
CASES = {
    "stopped": ("REVISAO_HUMANA_NECESSARIA", "Paralisada", "2027-01-01", {}),
    "unfinished, with no dates": ("REVISAO_HUMANA_NECESSARIA", "Inacabada", None, {}),
    "91 days late": ("REVISAO_HUMANA_NECESSARIA", "Em execução", "2025-10-01", {}),
    "90 days late": ("DENTRO_DA_REFERENCIA", "Em execução", "2025-10-02", {}),
    "finished, with no actual end": ("NAO_APLICAVEL", "Concluída", "2025-03-01", {}),
    "cancelled": ("NAO_APLICAVEL", "Cancelada", "2025-03-01", {}),
    "only registered": ("EVIDENCIA_INSUFICIENTE", "Cadastrada", "2025-03-01", {}),
    "no planned end": ("EVIDENCIA_INSUFICIENTE", "Em execução", None, {}),
    "placeholder": ("EVIDENCIA_INSUFICIENTE", "Em execução", "1900-01-01", {"dt_inicial_prevista": None}),
    "far placeholder": ("EVIDENCIA_INSUFICIENTE", "Em execução", "9999-12-31", {}),
    "ends before it starts": ("EVIDENCIA_INSUFICIENTE", "Em execução", "2025-01-01", {}),
    "unknown status": ("EVIDENCIA_INSUFICIENTE", "Inativada", "2025-03-01", {}),
}
YEARS = {name: 2001 + place for place, name in enumerate(CASES)}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Release 1 reads both towns. Release 2 reads only the first, a day later, when no record has changed."""
    with local_sources() as sources:
        placed = [
            (TOWN, project(year, TOWN, status, end, dt_cadastro=f"{year}-01-01", **changes))
            for year, (_, status, end, changes) in zip(YEARS.values(), CASES.values(), strict=True)
        ]
        placed += [
            (TOWN, project(1, TOWN, "Paralisada", None, tomadores=FEDERAL)),
            (OTHER, project(2, OTHER, "Em execução", "2025-10-02")),
        ]
        tables = sources.world.part(obrasgov.tables)
        tables[PROJECTS.path][:] = [work for _, work in placed]
        tables[GEOMETRIES.path][:] = [geometry(work, town) for town, work in placed]
        home = Home(tmp_path_factory.mktemp("works") / "home", sources.settings)
        entes = [{"cod_ibge": int(town.code), "ente": town.name, "cnpj": town.cnpj} for town in TOWNS]
        home.load("siconfi", entes, only=[])
        assert home.collect("obrasgov", request=Request((TOWN.code, OTHER.code)), only=LAYERS) == []
        home.first = home.comparisons(RULE)
        sources.world.part(load_day)[0] = date(2026, 1, 1)
        assert home.collect("obrasgov", request=Request((TOWN.code,)), only=LAYERS) == []
    return home


@pytest.mark.parametrize("case", CASES)
def test_status_and_dates_decide_together(home, case):
    found = {c["nivel"]: c["estado"] for c in home.first if c["ano"] == YEARS[case]}
    state = CASES[case][0]
    assert found == {"resumo": state} | ({"achado": state} if state.startswith("REVISAO") else {})


def test_a_late_work_shows_its_deadline_and_never_the_day_it_was_read(home):
    [late] = [c for c in home.first if c["faixa"] == "atrasada"]
    assert [step["valor"] for step in late["manifesto"]["calculo"]] == ["Em execução", "2025-10-01", "2025-12-30"]
    assert all(parameter["criterio_do_atlas"] for parameter in late["manifesto"]["parametros"])
    assert late["uid"] in {c["uid"] for c in home.comparisons(RULE)}


def test_a_federal_work_in_a_town_is_not_the_towns(home):
    found = [c for c in home.first if c["ano"] == 2025 and c["estado"] == "REVISAO_HUMANA_NECESSARIA"]
    assert [c["codigo_ibge"] for c in found] == [None, None]


def test_a_deadline_passes_only_for_what_was_read_again(home):
    late = home.comparisons(RULE, "faixa = 'atrasada'")
    assert [c["ano"] for c in late] == [YEARS["91 days late"], YEARS["90 days late"]]
    assert [c["estado"] for c in home.comparisons(RULE, f"codigo_ibge = '{OTHER.code}'")] == ["DENTRO_DA_REFERENCIA"]


def test_a_partial_import_is_never_clean(tmp_path):
    home = Home(tmp_path / "home")
    assert home.load("obrasgov", [project(1, TOWN, "Em execução", "2090-01-01")], only=LAYERS) == []
    [summary] = home.comparisons(RULE)
    assert summary["estado"] == "EVIDENCIA_INSUFICIENTE"
    assert summary["comando"] == "atlas collect obrasgov --uf RS"
