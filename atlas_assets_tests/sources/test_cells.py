"""A table that went through a spreadsheet or a data frame gives the records of the publisher's own."""

from datetime import date

import pytest

from atlas_assets.demo.downloads import table
from atlas_assets.demo.players import tce_rs, tce_sp
from atlas_assets.demo.world import COMPANIES, PERSON_CPF, TOWNS, Company
from atlas_assets.files.document import Document
from atlas_assets.sources import cells, source_named
from atlas_assets.sources.model import Record
from atlas_assets_tests.builders import a_sanction, ceis

BANK, PERSON = Company("00360305000104", "BANCO"), Company(PERSON_CPF, "FULANO")
RETYPED = ("{}.0", "{:,}", "{:,}.00", "{},00", "'{}", '="{}"')
PAYMENT = tce_sp.numbered([tce_sp.expense("7-2025", "Anulação", 1500, date(2025, 1, 20), COMPANIES[0])])[0]


def parsed(source, data):
    found = list(
        source_named(source).parse(Document.of("file.csv", data if isinstance(data, bytes) else data.encode()))
    )
    assert {type(one) for one in found} == {Record}
    return [one._replace(locator="") for one in found]


@pytest.mark.parametrize("who", [BANK, PERSON])
@pytest.mark.parametrize("spelling", RETYPED)
def test_a_document_saved_as_a_number_names_the_same_supplier(who, spelling):
    written = spelling.format(int(who.cnpj))
    sanction, bidder = a_sanction(who=who), tce_rs.contract(tce_rs.tender("53100", 1), who, date(2025, 3, 1))

    assert parsed("ceis", ceis(sanction | {"CPF OU CNPJ DO SANCIONADO": written})) == parsed("ceis", ceis(sanction))
    assert parsed("tce-rs", table([bidder | {"NR_DOCUMENTO": written}])) == parsed("tce-rs", table([bidder]))


def floats(row, *names):
    return row | {name: f"{row[name]}.0" for name in names}


def test_codes_saved_with_a_zero_fraction_keep_their_keys_and_their_town():
    body, tender = tce_rs.body("53100", "PM DE EXEMPLO", TOWNS[0]), tce_rs.tender("53100", 2)
    for row, names in ((body, ["CD_ORGAO", "CD_MUNICIPIO_IBGE"]), (tender, ["NR_LICITACAO", "ANO_LICITACAO"])):
        assert parsed("tce-rs", table([floats(row, *names)])) == parsed("tce-rs", table([row]))
    row = PAYMENT | {"codigo_municipio_ibge": "3505500"}
    retyped = floats(row, "codigo_municipio_ibge", "id_despesa_detalhe", "mes_referencia")
    assert parsed("tce-sp", tce_sp.bulk_csv([retyped])) == parsed("tce-sp", tce_sp.bulk_csv([row]))


def test_ibges_sheets_take_zero_fractions_and_a_total_row():
    title = "Estimativas em 1º de julho de 2024\nCOD. UF;COD. MUNIC;POPULAÇÃO ESTIMADA\n"
    assert parsed("ibge", f"{title}11.0;15.0;22853.0\nTOTAL;;22853\n") == parsed("ibge", f"{title}11;00015;22853\n")
    head = "uf;year;pib_nominal_mil\n"
    assert parsed("ibge", f"{head}RS;2002.0;10\nTotal;;10\n") == parsed("ibge", f"{head}RS;2002;10\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_part_of_the_state_wide_file_may_be_saved_in_another_encoding(encoding):
    published = tce_sp.bulk_csv([PAYMENT | {"codigo_municipio_ibge": "3505500"}])
    assert parsed("tce-sp", published.decode("cp1252").encode(encoding)) == parsed("tce-sp", published)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
def test_a_large_table_is_streamed_whatever_its_columns(monkeypatch, encoding):
    published = tce_sp.bulk_csv([PAYMENT])
    expected = parsed("tce-sp", published)
    monkeypatch.setattr(cells, "STREAMED_PAST_BYTES", 0)
    monkeypatch.delattr(Document, "read")

    assert parsed("tce-sp", published.decode("cp1252").encode(encoding)) == expected
