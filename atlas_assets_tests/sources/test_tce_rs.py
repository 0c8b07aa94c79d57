from datetime import date, datetime
from decimal import Decimal

import pytest

from atlas_assets.collect.request import Request
from atlas_assets.demo.downloads import table, zipped
from atlas_assets.demo.players import tce_rs as played
from atlas_assets.demo.server import Answer
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, REQUEST, TOWNS, Company
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.sources.running import client_for, run_collector
from atlas_assets.sources.tce_rs import TCE_RS

TABLES = ("evidence", "domain")
ONE_TOWN = Request((TOWNS[0].code,), (), REQUEST.start, REQUEST.end)


def parsed(text, name="file.csv"):
    return list(TCE_RS.parse(Document.of(name, text.encode())))


def test_the_real_files_import_with_their_counts_and_a_town_hall_is_placed_by_its_name(home, real):
    files = [real / "tce-rs" / f"{name}_excerpt.csv" for name in ("licitacao_53100", "contrato_53100")]
    assert not home.load("tce-rs", *files, real / "tce-rs/orgaos_auditados_rs_excerpt.csv", only=TABLES)

    assert home.tuples("SELECT count(*), count(valor_homologado), count(ente_codigo) FROM atlas_licitacoes") == [
        (6, 2, 0)
    ]
    assert home.tuples("SELECT fornecedor_documento, valor_global FROM atlas_contratos_rs ORDER BY 2") == [
        ("13229567000186", Decimal("3.02")),
        ("01706665000188", Decimal("3489.30")),
        ("***.345.678-**", Decimal("36414.29")),
    ]
    assert dict(home.tuples("SELECT orgao_codigo, ente_codigo FROM atlas_orgaos_rs")) == {
        "100": "43", "40100": "4300109", "40101": "4300109", "54900": "4314902", "54907": "4314902", "88434": None,
    }  # fmt: skip

    town = {"municipio-id": 4313102, "municipio-nome": "Nova Palma", "UF-id": 43, "UF-sigla": "RS"}
    assert not home.load("ibge", [town], only=TABLES)
    assert home.tuples("SELECT DISTINCT ente_codigo FROM atlas_licitacoes") == [("4313102",)]
    [problem] = home.load("tce-rs", real / "tce-rs/orgao_codes_2019_derived.csv", only=TABLES)
    assert "derived table" in problem


def test_a_town_has_its_council_but_not_the_state_body_or_the_consortium_that_sit_in_it(home):
    assert not home.collect("tce-rs", request=Request((), ("RS",), REQUEST.start, REQUEST.end), only=TABLES)

    assert home.tuples("SELECT DISTINCT orgao_codigo, ente_codigo, codigo_ibge FROM atlas_licitantes ORDER BY 1") == [
        (played.STATE_BODY, "43", TOWNS[0].code),
        (played.HALL, TOWNS[0].code, TOWNS[0].code),
        (played.COUNCIL, TOWNS[0].code, TOWNS[0].code),
        (played.SECOND_HALL, TOWNS[1].code, TOWNS[1].code),
        (played.CONSORTIUM, None, TOWNS[0].code),
    ]
    sql = "SELECT fornecedor_documento, fornecedor_nome FROM atlas_licitantes WHERE licitacao_id = '99100:2025:PCE:2'"
    assert home.tuples(sql) == [(COMPANIES[13].cnpj, COMPANIES[13].name)]  # the bidder, not its representative
    assert not home.rows("FROM atlas_evidences WHERE contains(payload_canonico || urn, ?)", [PERSON_CPF])


def test_unchanged_files_are_not_fetched_again_and_a_withdrawn_row_leaves_the_table(home, sources):
    def token():
        with client_for(home.lake, TCE_RS) as client:
            [signal] = TCE_RS.poll(client, ONE_TOWN)
        return signal.token

    assert not home.collect("tce-rs", request=ONE_TOWN, only=TABLES)
    before = token()
    sources.calls.clear()
    assert not run_collector(home.lake, TCE_RS, ONE_TOWN)
    assert [call.method for call in sources.calls if call.path.endswith(".zip")] == ["HEAD"] * 4
    assert token() == before
    del sources.world.part(played.files)["licitacao"][3]
    assert token() != before

    assert not home.collect("tce-rs", request=ONE_TOWN, only=TABLES)

    assert home.tuples("SELECT count(*), count(*) FILTER (modalidade = 'PRI') FROM atlas_licitacoes") == [(4, 0)]
    assert home.value("SELECT count(*) FROM atlas_contratos_rs") == 4


def test_a_town_of_another_state_asks_nothing_and_says_so(home, sources, caplog):
    assert not run_collector(home.lake, TCE_RS, Request((TOWNS[2].code,)))
    assert not sources.calls
    assert f"nothing to collect for {TOWNS[2].code}, which TCE-RS does not audit" in caplog.text


@pytest.mark.parametrize(
    ("path", "answer", "message"),
    [
        (".csv", Answer(status=403), "use `atlas import`"),
        (".zip", Answer(status=403), "blocked (HTTP 403)"),
        (".zip", Answer(b"<html>Access denied</html>", content_type="text/html"), "blocked"),
        (".zip", zipped({"comissao.csv": b"CD_ORGAO\n"}), "has no licitacao.csv or licitante.csv"),
    ],
)
def test_a_refusal_or_a_wrong_archive_is_a_failure_and_never_no_tenders(home, sources, path, answer, message):
    sources.intercept = lambda call: answer if call.path.endswith(path) else None
    [error] = run_collector(home.lake, TCE_RS, ONE_TOWN)
    assert message in error


def test_a_yearly_archive_supplied_by_hand_is_attributed_once_the_register_arrives(home, sources):
    rows = sources.world.part(played.files)
    members = {f"{name}.csv": table(rows[name]).encode("utf-8-sig") for name in ("licitacao", "licitante")}
    archive = zipped({"itemw.csv": b"CD_ORGAO,NR_ITEM\n1,1\n", **members}).body
    assert not home.load("tce-rs", archive, complete=True, collected_at=datetime(2026, 1, 5), only=TABLES)
    assert home.tuples("SELECT count(*), count(ente_codigo) FROM atlas_licitacoes") == [(8, 0)]

    assert not home.load("tce-rs", table(rows["orgaos"]).encode(), only=TABLES)
    assert home.tuples("SELECT count(*), count(ente_codigo) FROM atlas_licitacoes") == [(8, 7)]


def test_two_people_with_the_same_mask_are_two_bidders():
    tender = played.tender(played.HALL, 1)
    people = [Company(number, "") for number in ("11145678900", "22245678900", "11145678900")]
    keys = [record.key for record in parsed(table([played.bidder(tender, who) for who in people]))]
    assert keys == [f"99100:2025:PCE:1:F:456789:{number}" for number in (1, 2, 1)]


def test_a_file_saved_by_a_spreadsheet_gives_the_same_records():
    clean = played.contract(played.tender(played.HALL, 1), Company("01706665000188", ""), date(2025, 4, 22))
    saved = clean | {"NR_DOCUMENTO": "1706665000188", "DT_ASSINATURA": "22/04/2025", "VL_CONTRATO": "21.000,50"}
    [one], [other] = parsed(table([clean])), parsed("Contratos\n\n" + table([saved], separator=";"))
    assert (one.key, one.data) == (other.key, other.data)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"result": {}}', "it is JSON"),
        ("CD_ORGAO,NR_LOTE,NR_ITEM\n1,1,1", "lots or items"),
        (
            "CD_ORGAO,NR_LICITACAO,ANO_LICITACAO,CD_TIPO_MODALIDADE,DT_ABERTURA,VL_LICITACAO,VL_HOMOLOGADO\n",
            "DT_HOMOLOG",
        ),
        ("a,b\n1,2", "missing column"),
    ],
)
def test_other_layouts_are_refused_by_name(text, message):
    with pytest.raises(BadFile, match=message):
        parsed(text)
