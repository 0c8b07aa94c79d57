from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.players import transferegov
from atlas_assets.demo.players.gestao import load_day
from atlas_assets.demo.players.transferegov import agreement, dump_csv, fund_plan, proposal
from atlas_assets.demo.world import TOWNS, Town
from atlas_assets.errors import BadFile, UsageError
from atlas_assets.files.document import Document
from atlas_assets.sources.running import client_for, run_collector
from atlas_assets.sources.transferegov import TRANSFEREGOV, plans

DOMAIN = ["evidence", "domain"]
TOWN = TOWNS[0]
ONE_TOWN = Request((TOWN.code,))


def test_the_recorded_files_import_with_their_counts(home, real):
    folder = real / "transferegov"
    home.load("siconfi", real / "siconfi" / "entes_2025.csv.gz", only=[])
    assert home.load("transferegov", *folder.glob("*.sample.csv"), *folder.glob("especiais*"), only=DOMAIN) == []
    assert dict(home.tuples("SELECT tipo, count(*) FROM atlas_evidences WHERE fonte = 'transferegov' GROUP BY 1")) == {
        "convenio": 5, "proposta": 4, "carga": 1,
        "plano-especial": 2, "empenho": 3, "documento-habil": 2, "executor": 2,
    }  # fmt: skip
    sql = "SELECT codigo, ente_codigo, valor_repasse, valor_liberado FROM atlas_transferencias ORDER BY codigo"
    assert home.tuples(sql) == [
        ("67457", "4313102", 200_000, None),
        ("704658", None, 300_000, 300_000),
        ("713312", None, Decimal("3458019.77"), Decimal("3458019.77")),
        ("835616", "4313102", 97_500, 97_500),
        ("901671", "4313102", 238_750, Decimal("213220.28")),
        ("910400", "4313102", 238_750, 238_750),
        ("91573", "3103900", 398_000, Decimal("205066.16")),
    ]
    assert (
        "retired in August 2026" in home.load("transferegov", folder / "legacy_programa_especial.csv", only=DOMAIN)[0]
    )


def test_a_town_gets_only_its_own_money(home, sources):
    state = {plans.FUND_NAME: "Estado do Rio Grande do Sul", plans.FUND_CNPJ: "87934675000196"}
    sources.world.part(transferegov.tables)[plans.FUND_PLANS.path].append(fund_plan(9, TOWN, **state))
    assert home.collect("transferegov", request=ONE_TOWN, only=DOMAIN) == []
    assert home.tuples("SELECT tipo, codigo, codigo_ibge, ente_codigo FROM atlas_transferencias ORDER BY ALL") == [
        ("convenio", "990001", TOWN.code, TOWN.code),
        ("convenio", "990002", TOWN.code, None),
        ("especial", "1", TOWN.code, TOWN.code),
        ("fundo-a-fundo", "1", TOWN.code, TOWN.code),
        ("fundo-a-fundo", "9", TOWN.code, "43"),
    ]
    assert home.value("SELECT valor_liberado FROM atlas_transferencias WHERE tipo = 'especial'") == 200_000
    assert home.tuples("SELECT DISTINCT ente_codigo, estado FROM atlas_coverage WHERE ente_codigo IS NOT NULL") == [
        (TOWN.code, "completa")
    ]


def test_special_transfers_are_partial_when_the_towns_cnpj_is_unknown(home):
    asked = Request(("4399999",), options={"partes": "especiais"})
    assert home.collect("transferegov", request=asked, only=["evidence"]) == []
    assert home.tuples("SELECT DISTINCT estado FROM atlas_coverage") == [("parcial",)]


@pytest.mark.parametrize(("asked", "agreements"), [(Request(ufs=("RS",)), 3), (Request(), 4)])
def test_a_state_or_the_country(home, asked, agreements):
    assert home.collect("transferegov", request=asked, only=["evidence"]) == []
    counts = dict(home.tuples("SELECT tipo, count(*) FROM atlas_evidences GROUP BY 1"))
    assert (counts["convenio"], counts["beneficiario"], counts["emenda"]) == (agreements, 4, 1)


def test_the_api_signals_each_load_and_siconv_each_week(home, sources):
    def tokens(day):
        sources.world.part(load_day)[0] = day
        with client_for(home.lake, TRANSFEREGOV) as client:
            return {(signal.request.options["partes"], signal.token) for signal in TRANSFEREGOV.poll(client, ONE_TOWN)}

    monday = tokens(date(2026, 9, 14))
    assert {part for part, _ in tokens(date(2026, 9, 15)) - monday} == {"especiais", "fundoafundo"}
    assert len(tokens(date(2026, 9, 21)) - monday) == 3
    home.values["transferegov_partes"] = "convenios"
    with pytest.raises(UsageError, match="not convenios"):
        run_collector(home.lake, TRANSFEREGOV, ONE_TOWN)


def parsed(data):
    return list(TRANSFEREGOV.parse(Document.of("table.csv", data)))


def test_a_table_saved_by_a_spreadsheet_gives_the_same_records():
    saved = (
        "Convênios\r\n\r\nnr_convenio,id_proposta,dia_assin_conv,ind_assinado,sit_convenio,vl_repasse_conv,"
        'vl_global_conv\r\n7001.0,7.001,2025-11-04,Sim,Em execução,"R$ 238.750,00",322967.2\r\n'
    )
    assert parsed(saved.encode("cp1252"))[0].data == parsed(dump_csv([agreement(7001, date(2025, 11, 4))]))[0].data
    with pytest.raises(BadFile, match="month first"):
        parsed(saved.replace("2025-11-04", "11/24/2025").encode())


@pytest.mark.parametrize(
    ("seat", "nature", "ente"),
    [
        ("4314902", "Administração Pública Estadual ou do Distrito Federal", "43"),
        ("5300108", "Administração Pública Municipal", "53"),
        ("4314902", "Consórcio Público", None),
    ],
)
def test_the_proponents_seat_is_not_its_government(seat, nature, ente):
    row = proposal(1, Town(seat, "Capital", 1), NATUREZA_JURIDICA=nature, IDENTIF_PROPONENTE="394494000136")
    [record] = parsed(dump_csv([row]))
    assert (record.ente, record.data["IDENTIF_PROPONENTE"]) == (ente, "00394494000136")
