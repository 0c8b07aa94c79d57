import json
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.demo.players import pncp
from atlas_assets.demo.world import TOWNS
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.publish.preview import preview
from atlas_assets.rules import all_rules
from atlas_assets.rules.parameters import apply, read_parameters
from atlas_assets_tests.home import Home
from atlas_assets_tests.rules.fiscal.cases import LAYERS, personnel

RULE = "lrf-despesa-pessoal"
HEADER = "regra,parametro,valor,inicio,fim,base\n"
LOWER_LIMIT = f"{HEADER}{RULE},executivo_municipal,50.5,2025-01-01,,Lei nova\n"


def read(text, encoding="utf-8"):
    return read_parameters(Document.of("parameters.csv", text.encode(encoding)))


def reported(path):
    home = Home(path / "home")
    assert not home.load("siconfi", [*personnel(52), *personnel(30), *personnel(52, 2024)], only=LAYERS)
    (home.path / "parameters.csv").write_text(LOWER_LIMIT)
    return home


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("parameters"))


def test_a_file_as_people_type_it_gives_the_clean_files_parameters():
    typed = "Parâmetros\r\n\r\nRegra;Parâmetro;Valor;Início;Fim;Base legal\r\n"
    typed += "1;Executivo Municipal;50,50%;01/01/25;;Lei nova"

    added = read(typed, "cp1252")

    assert added == read(LOWER_LIMIT)
    assert [(p.value, p.start, p.end) for p in added[RULE]] == [(Decimal("50.5"), date(2025, 1, 1), None)]
    assert added["lrf-pessoal-reconducao"] == added[RULE]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("99,x,1,,,Lei", "line 2: there is no rule '99'"),
        ("1,executivo,50,2025-01-01,,Lei", "has no parameter 'executivo'; it has executivo_municipal"),
        ("1,executivo_municipal,50.500,2025-01-01,,Lei", "ambiguous"),
        ("1,executivo_municipal,50,5,2025-01-01,,Lei", "7 cells"),
        ("1,executivo_municipal,-1,2025-01-01,,Lei", "negative"),
        ("9,limite_inciso_ii,6800000,2027-01-01,2027-12-31,Decreto", "100 times"),
        ("1,executivo_municipal,50,2025-01-01,,", "base is empty"),
        ("1,executivo_municipal,50,,,Lei", "inicio is empty"),
        ("1,executivo_municipal,50,2025-01-01,2024-01-01,Lei", "before inicio"),
        ("1,executivo_municipal,50,01/02/2025,12/31/2025,Lei", "month first"),
        ("6,anistia_educacao,1,2025-01-01,,Lei", "fim is empty"),
        ("1,percentual_implausivel,90,2025-01-01,,Ajuste", "holds for all dates"),
        ("1,executivo_municipal,50,2025-01-01,,A\n2,executivo_municipal,51,2026-01-01,,B", "line 3: an earlier line"),
    ],
)
def test_a_doubtful_row_refuses_the_file_and_names_its_line(rows, message):
    with pytest.raises(BadFile, match=message):
        read(HEADER + rows)


def test_a_preview_lists_what_would_change_and_an_unapplied_file_changes_nothing(built):
    shown = built.cli("rules", "preview", "--rule", RULE, "--format", "json")

    [change] = json.loads(shown.stdout)
    assert (change["ano"], change["estado_antes"], change["estado_depois"]) == (2025, "ATENCAO", "FORA_DA_REFERENCIA")
    assert "2 comparison(s) would change: 1 estado, 1 manifesto" in shown.stderr
    assert not built.build(LAYERS) and built.release == 1
    assert preview(built.lake, all_rules().values(), {}) == []


def test_a_preview_shows_a_new_rule_version(built):
    rule = all_rules()[RULE]
    newer = replace(rule, version=2, evaluate=lambda facts: (c for c in rule.evaluate(facts) if c.year == 2025))

    assert [change.mudanca for change in preview(built.lake, [newer], {})] == ["removida", "manifesto", "manifesto"]


def uids(home):
    return {uid for (uid,) in home.tuples("SELECT uid FROM atlas_comparison_runs")}


def test_applying_publishes_what_the_preview_showed_and_can_be_undone(tmp_path):
    home = reported(tmp_path)
    before, changes = uids(home), preview(home.lake, all_rules().values(), read(LOWER_LIMIT))

    apply(home.lake, read(LOWER_LIMIT))
    home.build(LAYERS)

    assert uids(home) - before == {change.uid_depois for change in changes} != set()
    assert "Informado pelo operador: Lei nova" in home.cli("rules", "list", "1").stdout
    apply(home.lake, read(HEADER))
    home.build(LAYERS)
    assert uids(home) == before


def test_a_new_yearly_decree_settles_a_purchase_that_had_no_limit(home):
    bought = pncp.purchase(TOWNS[0], 1, Decimal(70_000), date(2027, 1, 2), **pncp.waiver("II"))
    assert not home.load("pncp-contratacoes", [bought], only=LAYERS)
    decree = "regra;parametro;valor;inicio;fim;base\n9;limite_inciso_ii;R$ 68.000,00;01/01/2027;31/12/2027;Decreto\n"

    changes = preview(home.lake, [all_rules()["dispensa-acima-do-limite"]], read(decree))

    assert sorted(read(decree)) == ["dispensa-acima-do-limite", "fracionamento-despesa"]
    assert {(change.estado_antes, change.estado_depois) for change in changes} == {
        (None, "FORA_DA_REFERENCIA"),
        ("EVIDENCIA_INSUFICIENTE", "FORA_DA_REFERENCIA"),
    }


@pytest.mark.slow
def test_the_command_applies_the_homes_file_through_to_a_release(tmp_path):
    home = reported(tmp_path)

    assert home.cli("rules", "apply").exit_code == 0
    assert len(home.comparisons(RULE, "estado = 'FORA_DA_REFERENCIA'")) == 1
    assert home.cli("verify").exit_code == 0
