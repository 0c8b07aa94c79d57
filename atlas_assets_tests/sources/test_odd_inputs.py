"""Values and files that are rare, and must cost no more than their own record."""

import io
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from atlas_assets.brazil import cpf
from atlas_assets.brazil.dates import today
from atlas_assets.collect.request import Request
from atlas_assets.demo.players import pncp
from atlas_assets.demo.world import TOWNS
from atlas_assets.errors import BadFile, UsageError
from atlas_assets.files.document import Document
from atlas_assets.files.output import JSON
from atlas_assets.sources.model import Record
from atlas_assets.sources.pncp.records import parse_contracts
from atlas_assets_tests.builders import EVIDENCE, TABLES, a_contract

CPF = "012345678" + cpf.check_digits("012345678")


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("person", [True, False])
@pytest.mark.parametrize("written", [CPF, CPF[1:], f"0{CPF}", f"00{CPF}", f"000{CPF}", f"{CPF[1:]}.0"])
def test_a_cpf_is_found_in_a_document_field_whatever_its_zeros_and_type(written, person):
    assert cpf.of_document(written, person) == CPF


def test_a_cnpj_that_lost_its_zeros_is_no_cpf():
    assert cpf.of_document("191", False) is cpf.of_document("360305000104", False) is None


def test_pages_and_records_are_read_from_one_array_or_from_lines():
    records = [a_contract(n) for n in range(4)]
    pages = [{"data": records[:2], "totalRegistros": 4}, {"data": records[2:], "totalRegistros": 4}]
    for items in (records, pages, [records[:2], records[2:]]):
        for data in (JSON.encode(items), JSON.encode_lines(items), b"\xef\xbb\xbf" + JSON.encode_lines(items)):
            read = [r for r in parse_contracts(Document.of("file", data)) if isinstance(r, Record)]
            assert [r.key for r in read] == [r["numeroControlePNCP"] for r in records]
            assert len({r.locator for r in read}) == 4
    with pytest.raises(BadFile, match="truncated"):
        list(parse_contracts(Document.of("file", JSON.encode_lines(records)[:-9])))


def test_half_an_emoji_costs_one_character():
    data = rb'["a\ud83d", "\ude00b", "\ud83d\ude00", "\\ud83d"]'
    assert Document.of("file", data).json() == ["a\ufffd", "\ufffdb", "\U0001f600", "\\ud83d"]


def test_notes_and_hidden_copies_in_an_archive_are_left_out():
    names = ("README.md", "x/Leia-me.txt", "x/.ipynb_checkpoints/a.json", "__MACOSX/a.json", "./x/a.json")
    [member] = Document.of("file", zipped({name: name for name in names})).members()
    assert member.read() == b"./x/a.json"


def test_a_zip_that_cannot_be_unpacked_is_a_bad_file():
    data = bytearray(zipped({"a.json": "[]"}))
    data[data.index(b"PK\x01\x02") + 10] = 9  # Deflate64, which Windows uses for large files
    with pytest.raises(BadFile, match="unpack it first"):
        Document.of("file", bytes(data)).members()


def test_a_town_s_listing_does_not_remove_what_its_buyer_bought_in_another(home, sources):
    here, there = (pncp.purchase(TOWNS[0], n, Decimal(10), date(2025, 3, 3)) for n in (1, 2))
    other = pncp.purchase(TOWNS[1], 1, Decimal(10), date(2025, 3, 3))
    there["unidadeOrgao"] = other["unidadeOrgao"]
    codes = tuple(item["unidadeOrgao"]["codigoIbge"] for item in (here, there))
    sources.intercept = lambda call: pncp.listing([here, there], call)
    home.values["pncp_modalidades"] = str(here["modalidadeId"])

    request = Request(codes, start=date(2025, 3, 1), end=date(2025, 3, 31))
    assert not home.collect("pncp-contratacoes", request=request, only=TABLES)
    assert home.value("SELECT count(*) FROM atlas_contratacoes") == 2


def test_days_yet_to_come_are_never_covered(home):
    options = {"complete": True, "collected_at": datetime(2025, 4, 1), "only": EVIDENCE}
    assert not home.load("pncp", [a_contract(1)], end=today() + timedelta(90), **options)
    assert home.value("SELECT max(fim) FROM atlas_coverage") == today()
    with pytest.raises(UsageError, match="after its end"):
        home.load("pncp", [a_contract(1)], start=date(2025, 3, 2), end=date(2025, 3, 1), **options)


def test_an_odd_value_costs_at_most_its_own_record(home):
    kept = [
        {"valorGlobal": "null", "receita": "null", "dataAssinatura": "null"},
        {"valorGlobal": "12.5", "dataPublicacaoPncp": 1740830400},
        {"dataAssinatura": "0202-03-01", "dataVigenciaFim": "9999-12-31", "objetoContrato": "a\0b"},
        {"tipoPessoa": "PE", "niFornecedor": "1234/5678/9.09 abc"},  # with no punctuation it would spell a CPF
    ]
    rejected = [{"dataPublicacaoPncp": f"{year}-12-31T10:00:00"} for year in ("0202", "9999")]
    [problem] = home.load("pncp", [a_contract(n) | odd for n, odd in enumerate(kept + rejected)], only=TABLES)
    assert "2 record(s) rejected" in problem
    rows = home.tuples("SELECT valor_global, data_publicacao FROM atlas_contratos ORDER BY numero_controle_pncp")
    assert (len(rows), rows[0][0], rows[1]) == (4, None, (Decimal("12.5"), date(2025, 3, 1)))
