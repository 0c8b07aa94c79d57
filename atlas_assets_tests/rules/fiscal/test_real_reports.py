"""Real reports against the percentages that they print themselves."""

import csv
import io
import zipfile
from collections import Counter
from decimal import Decimal

import pytest

from atlas_assets.domain.accounts import CODE_OF_LABEL_SQL
from atlas_assets_tests.home import Home
from atlas_assets_tests.rules.fiscal.cases import LAYERS, steps

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def states(real, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("states") / "home")
    assert not home.load("siconfi", real / "siconfi/rgf_estados_2015_2026.tar.gz", only=LAYERS)
    return home


@pytest.fixture(scope="module")
def expected(real):
    with (real / "siconfi/rgf_estados_expected.csv").open() as file:
        return {(row["cod_ibge"], int(row["exercicio"]), int(row["periodo"])): row for row in csv.DictReader(file)}


def by_report(home, rule):
    return {(row["codigo_ibge"], row["ano"], row["periodo"]): row for row in home.comparisons(rule)}


@pytest.mark.parametrize(
    ("rule", "printed", "band"),
    [
        ("lrf-despesa-pessoal", "pessoal_pct_printed", "pessoal_band"),
        ("lrf-divida-consolidada", "dcl_pct_printed", "divida_band"),
    ],
)
def test_all_914_state_reports_give_their_printed_percentage_and_band(states, expected, rule, printed, band):
    found = {key: (row["valor"], row["faixa"]) for key, row in by_report(states, rule).items()}

    assert len(expected) == 914
    assert found == {
        key: (Decimal(row[printed]) if row[printed] else None, row[band] or None) for key, row in expected.items()
    }


def test_credit_agrees_wherever_the_report_prints_a_percentage(states, expected):
    found = by_report(states, "lrf-operacoes-credito")
    printed = {key: Decimal(row["opcred_pct_printed"]) for key, row in expected.items() if row["opcred_pct_printed"]}

    differing = {key: found[key]["estado"] for key, share in printed.items() if found[key]["valor"] != share}

    assert len(printed) == 727
    assert differing == {("14", 2015, 1): "EVIDENCIA_INSUFICIENTE"}  # prints 16% with no amount or RCL
    assert (found["22", 2025, 3]["valor"], found["22", 2025, 3]["estado"]) == (Decimal("15.36"), "ATENCAO")


def test_the_transition_ceiling_is_the_one_that_rio_grande_do_norte_prints(states):
    found = by_report(states, "lrf-pessoal-reconducao")

    assert [round(steps(found["24", year, 3])[-1], 2) for year in (2023, 2024, 2025)] == [54.01, 53.45, 52.9]
    assert found["24", 2025, 3]["estado"] == "REVISAO_HUMANA_NECESSARIA"
    assert "52,90%" in by_report(states, "lrf-despesa-pessoal")["24", 2025, 3]["motivo"]


def test_a_label_is_only_ever_given_the_code_that_the_api_gives_it(states):
    agreement = f"""SELECT DISTINCT {CODE_OF_LABEL_SQL} AS guess, cod_conta FROM atlas_celulas_fiscais
        WHERE guess IS NOT NULL AND guess <> cod_conta"""

    assert states.tuples(agreement) == []


@pytest.mark.parametrize(
    ("name", "column", "towns", "over", "alert"),
    [("q3", "Até o 3º Quadrimestre", 3332, 43, 9), ("s2", "Até o 2º Semestre", 2102, 1, 1)],
)
def test_the_2018_municipal_exports_import_as_they_are(real, home, name, column, towns, over, alert):
    path = real / f"siconfi/finbra_rgf02_municipios_2018_{name}.zip"
    with zipfile.ZipFile(path) as archive:
        rows = csv.reader(io.StringIO(archive.read(archive.namelist()[0]).decode("latin-1")), delimiter=";")
    cells = [row for row in rows if row[5:6] == [column]]
    printed = {row[1]: Decimal(row[7].replace(",", ".")) for row in cells if row[6].startswith("% da DCL")}
    filled = {row[1] for row in cells}

    assert not home.load("siconfi", path, only=LAYERS)

    found = {row["codigo_ibge"]: row for row in home.comparisons("lrf-divida-consolidada")}
    bands = Counter(row["faixa"] for row in found.values())
    assert {code: found[code]["valor"] for code in printed} == printed
    assert (len(filled & found.keys()), bands["maximo"], bands["alerta"]) == (towns, over, alert)
    assert {found[code]["estado"] for code in found.keys() - filled} == {"EVIDENCIA_INSUFICIENTE"}
