import io

import openpyxl
import pytest

from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.sources.ibge import parse


def values(data):
    [member] = Document.of("file", data).members()
    return {record.key: record.data for record in parse(member)}


def figures(data):
    return {key: data["valor"] for key, data in values(data).items()}


def workbook(title):
    book, out = openpyxl.Workbook(), io.BytesIO()
    header = ["UF", "COD. UF", "COD. MUNIC", "NOME DO MUNICÍPIO", "POPULAÇÃO ESTIMADA"]
    for row in ([title], header, ["RO", 11, 15, "A", 22853], ["RO", 11, "00205", "B", "548.952(1)"], [], ["Fonte"]):
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def test_the_estimates_take_their_year_from_the_title_and_leave_footnotes_out():
    found = figures(workbook("ESTIMATIVAS COM DATA DE REFERÊNCIA EM 1º DE JULHO DE 2021"))

    assert found == {"9324:2021:N6:1100015": "22853", "9324:2021:N6:1100205": "548952"}


def test_state_gdp_is_read_in_thousands_however_it_is_spelled():
    assert figures(b"UF;Ano;pib_nominal_mil\nac;2002;2.971.301\n") == {"37:2002:N3:12": "2971301"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook("Estimativas"), "the year"),
        (b"uf,year,pib_nominal_mil\nXX,2002,1\n", "line 2: 'XX' is not a state"),
        (b"a,b\n1,2\n", "workbook of population estimates"),
    ],
    ids=["no year", "no state", "another table"],
)
def test_a_table_that_cannot_be_placed_is_refused(content, message):
    with pytest.raises(BadFile, match=message):
        values(content)


def test_the_real_workbook_gives_the_apis_records_and_its_own_total(real):
    found = values((real / "ibge/estimativa_dou_2024.xls.gz").read_bytes())

    towns = {key: data for key, data in found.items() if data["nivel"] == "N6"}
    assert towns == values((real / "ibge/rebuilt_6579_2024_N6.json.gz").read_bytes())
    assert sum(int(data["valor"]) for data in towns.values()) == int(found["9324:2024:N1:1"]["valor"]) == 212_583_750
    assert len(found) == 5570 + 27 + 1
    assert len(values((real / "ibge/pib_estados_5938.csv").read_bytes())) == 27 * 22
