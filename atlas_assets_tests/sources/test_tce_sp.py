from datetime import date, datetime
from decimal import Decimal

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.downloads import zipped
from atlas_assets.demo.players import tce_sp as played
from atlas_assets.demo.world import COMPANIES, REQUEST, TOWNS
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.output import JSON
from atlas_assets.sources.model import Reject
from atlas_assets.sources.running import client_for, run_collector
from atlas_assets.sources.tce_sp import TCE_SP

TABLES = ("evidence", "domain")
PAYMENT = played.expense("000007-2025", "Valor Pago", 1500, date(2025, 1, 20), COMPANIES[0])


def parsed(content, name="file"):
    return list(TCE_SP.parse(Document.of(name, content if isinstance(content, bytes) else JSON.encode(content))))


def test_the_real_files_import_with_their_counts_and_are_placed_by_name(home, real):
    towns = {3505500: "Barretos", 3513009: "Cotia", 4399999: "Cotia"}
    listed = [{"municipio-id": code, "municipio-nome": name, "UF-id": code // 100_000} for code, name in towns.items()]
    assert not home.load("ibge", listed, only=())
    assert not home.load("tce-sp", *sorted((real / "tce-sp").glob("*.[jg]*")), only=TABLES)

    sql = "SELECT ente_codigo, count(*), count(*) FILTER (valor < 0), sum(valor) FROM atlas_receitas GROUP BY ALL"
    assert home.tuples(sql) == [("3513009", 1424, 79, Decimal("1546302356.03"))]
    sql = "SELECT ente_codigo, mes, count(*), count(fornecedor_raiz), count(DISTINCT evento) FROM atlas_despesas"
    assert home.tuples(f"{sql} GROUP BY ALL") == [("3505500", "2019-01", 14, 7, 4)]
    assert home.value("SELECT count(*) FROM atlas_despesas WHERE empenho IN ('30-2019', '91-2019')") == 3


def test_the_api_stands_in_until_the_bulk_file_appears_and_nothing_is_counted_twice(home, sources):
    rows = sources.world.part(played.files)
    bulk = rows.pop("despesas")
    totals = (
        "SELECT tipo, ente_codigo, count(*), sum(valor) FILTER (evento = 'pagamento') FROM atlas_despesas GROUP BY ALL"
    )

    assert not home.collect("tce-sp", only=TABLES)
    assert home.tuples(totals) == [("despesa_api", played.TOWN.code, 18, 147_100)]  # equal payments are all kept
    covered = "SELECT max(fim) FROM atlas_coverage WHERE tipo = ? AND estado = 'completa'"
    assert home.value(covered, ["despesa_api"]) == date(2025, 2, 28)  # an empty month is not published, not zero

    rows["despesas"] = bulk
    assert not home.collect("tce-sp", only=TABLES)
    assert home.tuples(totals) == [("despesa", played.TOWN.code, 18, 147_100)]
    assert home.value(covered, ["despesa"]) == date(2025, 2, 28)
    assert home.value("SELECT count(*) FROM atlas_receitas") == 2


def test_an_unchanged_file_is_not_fetched_again_and_a_changed_one_is_signalled(home, sources):
    def tokens():
        with client_for(home.lake, TCE_SP) as client:
            return {signal.key: signal.token for signal in TCE_SP.poll(client, REQUEST)}

    assert not run_collector(home.lake, TCE_SP, REQUEST)
    sources.calls.clear()
    assert not run_collector(home.lake, TCE_SP, REQUEST)
    assert [call.method for call in sources.calls if call.path.endswith(".zip")] == ["HEAD", "HEAD"]
    before = tokens()
    assert list(before) == [f"{played.TOWN.code} 2025"]
    sources.world.part(played.files)["despesas"].pop()
    assert tokens() != before


@pytest.mark.parametrize("code", [TOWNS[0].code, "3550308"])
def test_another_states_town_and_the_capital_ask_nothing_and_say_so(home, sources, caplog, code):
    assert not run_collector(home.lake, TCE_SP, Request((code,)))
    assert not sources.calls
    assert f"nothing to collect for {code}" in caplog.text


def test_an_unmatched_town_and_another_towns_file_are_failures(home, sources):
    [error] = run_collector(home.lake, TCE_SP, Request(("3500105",)))
    assert "no name in the court's list" in error

    wrong = zipped({"despesas.csv": played.bulk_csv(played.numbered([PAYMENT | {"ds_municipio": "Outra"}]))})
    sources.intercept = lambda call: wrong if "/despesas-" in call.path else None
    [_, error] = home.collect("tce-sp", only=("evidence",))
    assert "holds despesas of outra in 2025" in error
    assert not home.rows("FROM atlas_evidences WHERE tipo = 'despesa'")


def test_keys_of_api_rows_do_not_depend_on_their_order_or_the_files_name():
    rows = [played.api_row(row) for row in (PAYMENT, PAYMENT, PAYMENT | {"vl_despesa": "1.234,50"})]
    keys = {record.key for record in parsed(rows, "despesas-serra-ficticia-2025-1.json")}
    assert len(keys) == 3
    assert keys == {record.key for record in parsed(rows[::-1])}


def test_the_state_wide_file_is_read_by_column_name_whatever_bytes_it_holds():
    row = {"codigo_municipio_ibge": "3505500", **dict(reversed(played.numbered([PAYMENT])[0].items()))}
    [record] = parsed(played.bulk_csv([row]).replace(b"Despesa", b"\x81\xc3\xa7"))
    assert (record.ente, record.day, record.data["vl_despesa"]) == ("3505500", "2025-01-01", 1500)


def test_an_unknown_event_is_rejected_since_it_would_make_the_sums_wrong():
    [reject] = parsed(played.bulk_csv(played.numbered([PAYMENT | {"tp_despesa": "Estorno"}])))
    assert isinstance(reject, Reject)
    assert "Estorno" in reject.reason


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ([played.api_row(PAYMENT) | {"orgao": "SAAE"}], "1.json", "does not say whose it is"),
        ([played.api_row(PAYMENT)], "despesas-cotia-2025-1.json", "its name says cotia"),
        ([{"municipio": "cotia", "municipio_extenso": "Cotia"}], "x", "list of municipalities"),
        ([{"orgao": "x", "vl_arrecadacao": "1,00"}], "x", "the API's revenues"),
        (played.bulk_csv([PAYMENT]), "x", "needs the column.s. id_despesa_detalhe"),
    ],
)
def test_other_layouts_are_refused_by_name(content, name, message):
    with pytest.raises(BadFile, match=message):
        parsed(content, name)


def test_a_towns_new_file_changes_its_rows_and_no_other_towns(home):
    def load(town, key, amount, month):
        row = PAYMENT | {"ds_municipio": town, "id_despesa_detalhe": key, "vl_despesa": amount}
        assert not home.load("tce-sp", played.bulk_csv([row]), only=TABLES, collected_at=datetime(2026, month, 1))

    load("Cotia", "1", "10,00", 1)
    load("Barretos", "2", "20,00", 2)
    load("Cotia", "1", "11,00", 3)

    assert home.tuples("SELECT municipio, valor FROM atlas_despesas ORDER BY ALL") == [("barretos", 20), ("cotia", 11)]
