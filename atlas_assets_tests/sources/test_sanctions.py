import re
from datetime import date, timedelta
from decimal import Decimal

import pytest

from atlas_assets.brazil.dates import today
from atlas_assets.demo.players import sanctions
from atlas_assets.demo.server import Answer
from atlas_assets.demo.world import Company
from atlas_assets.errors import BadFile
from atlas_assets.evidence.canonical import canonical
from atlas_assets.files.document import Document
from atlas_assets.sources.sanctions import CEIS, DOCUMENT
from atlas_assets_tests.builders import EVIDENCE, TABLES, a_sanction, ceis

CLEAN = ceis(a_sanction(who=Company("00000000000191", "Ação Ltda"), start=date(2024, 2, 1), end=date(2027, 1, 31)))


def parsed(data):
    return list(CEIS.parse(Document.of("file", data)))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace('";"', '","'),
        lambda text: "Cadastro de sanções\n\n" + text.replace("CÓDIGO DA SANÇÃO", "codigo da sancao") + "\n\n",
        lambda text: text.replace("00000000000191", "191"),
        lambda text: text.replace("00000000000191", "191.0").replace(';"1";', ';"1.0";'),
        lambda text: text.replace("00000000000191", "00.000.000/0001-91"),
        lambda text: re.sub(r"(\d\d)/(\d\d)/(\d{4})", r"\3-\2-\1", text),
        lambda text: text.replace("ABRAGÊNCIA DA SANÇÃO", "ABRAGÊNCIA DEFINIDA EM DECISÃO JUDICIAL"),
    ],
)
def test_a_file_saved_again_by_a_spreadsheet_gives_the_same_payload(resave):
    [again], [clean] = parsed(resave(CLEAN.decode("cp1252")).encode("utf-8-sig")), parsed(CLEAN)
    assert canonical(again.data) == canonical(clean.data)


def test_dates_with_the_month_first_refuse_the_file():
    with pytest.raises(BadFile, match="month first"):
        parsed(CLEAN.replace(b"31/01/2027", b"01/31/2027"))


def test_a_cnpj_that_a_spreadsheet_rounded_is_rejected():
    [reject] = parsed(CLEAN.replace(b"00000000000191", b"1,23457E+13"))
    assert reject.reason == f"{DOCUMENT} lost its digits in a spreadsheet"  # a CPF can keep them all


def test_a_fine_that_no_table_could_hold_is_rejected():
    header, row = CLEAN.splitlines()
    [reject] = parsed(header + b';"VALOR DA MULTA"\n' + row + b';"1E+25"')
    assert reject.reason == "VALOR DA MULTA is out of range"


def test_a_row_with_no_type_is_never_padded_into_a_cnpj():
    [record] = parsed(ceis(a_sanction(**{"TIPO DE PESSOA": "", DOCUMENT: "191"})))
    assert record.data[DOCUMENT] == "191"


def test_with_the_portal_blocked_the_newest_file_is_found_by_stepping_back(home, sources):
    sources.world.part(sanctions.file_day)[0] = day = today() - timedelta(2)
    sources.intercept = lambda call: Answer(status=405) if call.path.startswith("/download") else None

    assert not home.collect("ceis", only=EVIDENCE)
    assert home.tuples("SELECT estado, observado_em::DATE FROM atlas_coverage") == [("completa", day)]


def test_no_file_on_any_day_is_blocked_and_not_an_empty_register(home, sources):
    sources.intercept = lambda call: Answer(status=403)

    [problem] = home.collect("ceis", only=EVIDENCE)
    assert "blocked" in problem
    assert home.release is None


def test_the_real_files_are_read_or_refused_by_name(home, real):
    folder = real / "ceis-cnep"
    assert not home.load("ceis", folder / "20260930_CEIS.sample.csv", complete=True, only=TABLES)
    assert not home.load("cnep", folder / "20260930_CNEP.sample.csv", complete=True, only=TABLES)

    assert home.tuples("SELECT cadastro, count(*) FROM atlas_sancoes GROUP BY 1 ORDER BY 1") == [
        ("CEIS", 10),
        ("CNEP", 7),
    ]
    assert home.value("SELECT valor_multa FROM atlas_sancoes WHERE codigo_sancao = '84816'") == Decimal("18768.02")
    assert home.value("SELECT documento FROM atlas_sancoes WHERE tipo_pessoa = 'F'") == "***.000.152-**"
    assert "21-column layout of 2018" in home.load("ceis", folder / "20181128_CEIS.zip")[0]
    assert "website's table" in home.load("cnep", folder / "cnep_portal_listing_2023-09.json.gz")[0]
    assert "CADASTRO is 'CNEP'" in home.load("ceis", folder / "20260930_CNEP.sample.csv")[0]
