import csv
import io
import json
from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.brazil.money import spelled
from atlas_assets.collect.collection import Client, Endpoint
from atlas_assets.collect.request import Request
from atlas_assets.demo.players import siconfi
from atlas_assets.demo.world import TOWNS, YEAR
from atlas_assets.errors import BadFile
from atlas_assets.evidence.canonical import canonical
from atlas_assets.files.document import Document
from atlas_assets.files.output import JSON
from atlas_assets.sources.model import Reject
from atlas_assets.sources.running import poll, run_collector
from atlas_assets.sources.siconfi import SICONFI, collector
from atlas_assets.sources.siconfi.records import parse
from atlas_assets_tests.builders import EVIDENCE

CITY, VILLAGE = TOWNS[0], TOWNS[3]
REPORT = siconfi.debt(CITY, 2018, 3, Decimal("1234567.89"), Decimal(2_000_000))
FINBRA = f"""Exercício: 2018
Período: 3o. quadrimestre
Escopo: Municípios
Anexo 02 - Demonstrativo da Dívida Consolidada Líquida
Tabela: Dívida Consolidada Líquida
Instituição;Cod.IBGE;UF;PODER;População;Coluna;Conta;Valor
Prefeitura;{CITY.code};RS;Executivo;1;"Até o 3º Quadrimestre";"DÍVIDA CONSOLIDADA LÍQUIDA (DCL) (III) = (I - II)";1300,5
Prefeitura;{CITY.code};RS;Executivo;1;"Até o 3º Quadrimestre";"RECEITA CORRENTE LÍQUIDA - RCL";1000,00
"""


def only_year(town):
    return Request((town.code,), (), date(YEAR, 1, 1), date(YEAR, 12, 31))


def collect(home, town=CITY, only=EVIDENCE):
    return home.collect("siconfi", request=only_year(town), only=only)


def asked(sources, path, *names):
    return [tuple(call.params.get(name) for name in names) for call in sources.calls if call.path == path]


def coverage(home):
    return home.value("SELECT list(DISTINCT estado) FROM atlas_coverage WHERE tipo = 'rgf'")


def test_the_extrato_says_what_to_fetch_and_only_a_restatement_is_fetched_again(home, sources):
    sources.world.part(siconfi.reports).extend(
        siconfi.personnel(CITY, YEAR, 3, Decimal(3), Decimal(100), co_poder="L", instituicao="Câmara de Vereadores")
    )

    assert not collect(home)

    rgf = [("Q", "1", "E"), ("Q", "2", "E"), ("Q", "3", "E"), ("Q", "3", "L")]
    assert sorted(asked(sources, "/rgf", "in_periodicidade", "nr_periodo", "co_poder")) == rgf
    kinds = dict(home.tuples("SELECT tipo, count(*) FROM atlas_evidences GROUP BY ALL"))
    assert kinds == {"ente": 4, "entrega": 11, "rgf": 10, "rreo": 7, "dca": 1}
    assert coverage(home) == ["completa"]

    second = (int(CITY.code), "Q", 2)
    for part, changes in ((siconfi.deliveries, {"status_relatorio": "RE"}), (siconfi.reports, {"valor": 1})):
        next(
            i for i in sources.world.part(part) if (i["cod_ibge"], i.get("periodicidade"), i.get("periodo")) == second
        ).update(changes)
    sources.calls.clear()

    assert not collect(home)

    assert [call.path for call in sources.calls] == ["/entes", "/extrato_entregas", "/rgf"]
    changed = home.tuples("SELECT tipo, causa FROM atlas_evidences WHERE versao = 2 ORDER BY ALL")
    assert changed == [("entrega", "fonte"), ("rgf", "fonte")]


def test_a_semestral_filer_is_read_as_such_even_when_listed_as_standard(home, sources):
    for row in sources.world.part(siconfi.deliveries):
        if (row["periodicidade"], row["periodo"]) == ("S", 2):
            row.update(entregavel="Relatório de Gestão Fiscal", tipo_relatorio="P")

    assert not collect(home, VILLAGE)

    assert asked(sources, "/rgf", "in_periodicidade", "nr_periodo", "co_tipo_demonstrativo") == [
        ("S", "1", "RGF Simplificado"),
        ("S", "2", "RGF"),
        ("S", "2", "RGF Simplificado"),
    ]
    assert home.value("SELECT count(*) FROM atlas_evidences WHERE tipo = 'rgf'") == 6


def test_an_annex_is_never_cut_by_a_page(home, sources, monkeypatch):
    whole = siconfi.page
    monkeypatch.setattr(siconfi, "page", lambda items, call: whole(items, call, limit=4))

    assert not collect(home)

    payloads = home.tuples("SELECT payload_canonico FROM atlas_evidences WHERE tipo = 'rgf'")
    assert [len(json.loads(payload)["celulas"]) for (payload,) in payloads] == [3] * 9
    assert asked(sources, "/extrato_entregas", "offset") == [(None,), ("4",), ("8",)]


def test_a_report_that_is_listed_but_empty_fails_and_is_fetched_on_the_next_run(home, sources):
    sources.intercept = lambda call: siconfi.page([], call) if call.params.get("nr_periodo") == "3" else None

    [problem] = collect(home)

    assert "listed in the extrato but not served yet: RGF Q3 E, RREO B3" in problem
    assert coverage(home) == ["parcial"]
    sources.intercept = lambda call: None
    sources.calls.clear()
    assert not collect(home)
    assert asked(sources, "/rgf", "nr_periodo") == [("3",)]
    assert "completa" in coverage(home)


def test_a_town_that_filed_nothing_is_told_from_one_that_was_not_collected(home, sources):
    sources.world.part(siconfi.deliveries).clear()

    assert not collect(home, only=("evidence", "domain", "comparisons"))

    found = home.tuples("SELECT DISTINCT codigo_ibge, estado FROM atlas_comparison_runs")
    assert found == [(CITY.code, "FORA_DA_REFERENCIA")]


def test_the_signal_changes_when_a_deadline_may_have_passed_and_then_rests(home, monkeypatch):
    client, watch = Client(home.lake, "siconfi", Endpoint(home.values["siconfi_base_url"], 0)), only_year(CITY)

    def token(day):
        monkeypatch.setattr(collector, "today", lambda: day)
        [signal] = collector.poll(client, watch)
        return signal.token

    assert token(date(2026, 4, 1)) == token(date(2026, 4, 30)) != token(date(2026, 5, 1))
    assert token(date(2026, 6, 1)) == token(date(2026, 12, 1))


def parsed(data):
    return list(parse(Document.of("file", data)))


def payloads(data):
    return [(r.key, canonical({k: v for k, v in r.data.items() if k != "populacao"})) for r in parsed(data)]


def as_csv(items, separator=";", spell=lambda name, value: value, header=str):
    text = io.StringIO()
    rows = [[spell(name, value) for name, value in item.items()] for item in items]
    csv.writer(text, delimiter=separator).writerows([map(header, items[0]), *rows])
    return text.getvalue()


def brazilian(name, value):
    places = {"valor": 2, "cod_ibge": 0, "exercicio": 0}
    return spelled(value, places[name]) if name in places else value


@pytest.mark.parametrize(
    "saved",
    [
        as_csv(REPORT).encode(),
        as_csv(REPORT[::-1], ",", lambda name, value: float(value) if type(value) is int else value).encode(),
        ("Relatório\n\n" + as_csv(REPORT, "\t", brazilian, str.upper)).encode("cp1252"),
    ],
    ids=["plain", "through a data frame", "through a spreadsheet"],
)
def test_a_csv_gives_the_same_record_as_the_reply(saved):
    assert payloads(saved) == payloads(JSON.encode({"items": REPORT, "hasMore": False}))


def test_an_extrato_saved_by_a_spreadsheet_gives_the_same_record():
    rows = [siconfi.delivery(REPORT[0])]
    saved = as_csv(rows).replace("2019-01-27T14:00:00Z", "27/01/2019 14:00")

    assert "27/01" in saved and payloads(saved.encode()) == payloads(JSON.encode(rows))


def test_one_unreadable_cell_rejects_its_annex():
    [found] = parsed(as_csv(REPORT).replace("1234567.89", "n/d").encode())

    assert isinstance(found, Reject) and "'n/d'" in found.reason


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (JSON.encode({"items": REPORT, "hasMore": True}), "one page of a longer report"),
        (b'<?xml version="1.0"?><dataset/>', "it is XML"),
        (b"file,cod_ibge,uf\nx,43,RS\n", "not a table of SICONFI's items"),
        (FINBRA.partition("\n")[2].encode(), "title line `Exercício`"),
        (FINBRA.replace("3o. quadrimestre", "6o. bimestre").encode(), "Finbra export of the RREO"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(content, message):
    with pytest.raises(BadFile, match=message):
        parsed(content)


def test_a_finbra_export_counts_until_the_api_has_the_report_and_is_never_a_change_to_it(home):
    layers, debt = ("evidence", "domain", "comparisons"), "FROM atlas_comparison_runs WHERE regra LIKE '%divida%'"

    assert not home.load("siconfi", FINBRA.encode("latin-1"), only=layers)
    assert home.value(f"SELECT valor {debt}") == Decimal("130.05")

    assert not home.load("siconfi", REPORT, FINBRA.encode("utf-8-sig"), only=layers)
    assert home.value(f"SELECT valor {debt}") == Decimal("61.73")
    assert home.tuples("SELECT tipo, versao FROM atlas_evidences ORDER BY ALL") == [("finbra", 1), ("rgf", 1)]
    owed = home.value("SELECT valor FROM atlas_observations WHERE indicador = 'divida_consolidada_liquida'")
    assert owed == Decimal("1234567.89")


@pytest.mark.slow
def test_the_recorded_replies_import_with_their_counts(real, home):
    names = ("rgf_3515707*", "rreo_35*", "*entes_2025*", "extrato_33*")
    files = [path for name in names for path in sorted((real / "siconfi").glob(name))]

    assert not home.load("siconfi", *files, only=("evidence", "domain", "comparisons"))

    assert home.value("SELECT count(*) FROM atlas_entes") == 5598
    assert home.value("SELECT max(versao) FROM atlas_evidences") == 1
    assert home.value("SELECT count(*) FROM atlas_entregas") == 4
    assert home.value("SELECT count(*) FROM atlas_celulas_fiscais WHERE codigo_ibge = '3515707'") == 166 + 78
    assert home.tuples(
        "SELECT valor, estado FROM atlas_comparison_runs WHERE valor <> 0 AND regra NOT LIKE '%reconducao' ORDER BY 1"
    ) == [
        (Decimal("-11.13"), "DENTRO_DA_REFERENCIA"),
        (Decimal("11.49"), "NAO_APLICAVEL"),
        (Decimal("23.27"), "NAO_APLICAVEL"),
        (Decimal("42.77"), "DENTRO_DA_REFERENCIA"),
    ]
    for path in (*(real / "siconfi").glob("*.xml"), real / "siconfi/rgf_estados_expected.csv"):
        with pytest.raises(BadFile, match=r"it is XML|not a table of SICONFI's items"):
            parsed(path.read_bytes())


def test_a_watched_states_own_reports_are_polled_and_collected_without_its_towns(home, sources):
    watch = Request((), ("RS",), date(2025, 1, 1), date(2025, 12, 31))
    [signal] = poll(home.lake, SICONFI, watch)
    sources.calls.clear()

    assert not run_collector(home.lake, SICONFI, signal.request)
    assert {call.params["id_ente"] for call in sources.calls if "id_ente" in call.params} == {"43"}
