import gzip
import io
import itertools
import tarfile
import unicodedata

import openpyxl
import pytest

from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.output import write_csv, write_table
from atlas_assets.files.sheet import read_sheet
from atlas_assets_tests.files.oversized import zipped

ROWS = [{"código": "1", "nome": "São João; Ltda"}, {"código": "2", "nome": "linha\num – dois"}]
CLEAN = 'código;nome\r\n1;"São João; Ltda"\r\n2;"linha\num – dois"\r\n'


def tarred(data):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as file:
        info = tarfile.TarInfo("folder/a.csv")
        info.size = len(data)
        file.addfile(info, io.BytesIO(data))
    return archive.getvalue()


def workbook(stray=None):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Capa"])
    sheet = book.create_sheet()
    for row in (["Lista"], [], ["Código", "Nome"], [1, ROWS[0]["nome"]]):
        sheet.append(row)
    sheet = book.create_sheet()
    for row in (["nome", "código", "notas"], [ROWS[1]["nome"], 2]):
        sheet.append(row)
    if stray:
        sheet[stray] = " "
    book.save(saved)
    return saved.getvalue()


def read(data):
    return [row.cells for row in read_sheet(Document.of("file", data).single(), ["código", "nome"]).rows]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(), CLEAN.encode("cp1252"), CLEAN.encode("utf-8-sig"), CLEAN.encode("utf-16"),
        CLEAN.replace("código;nome", " CODIGO ;Nome;").encode(),
        CLEAN.replace(';"', ',"').replace(";nome", ",nome").encode(),
        CLEAN.replace(';"', '\t"').replace(";nome", "\tnome").encode(),
        f"sep=;\nRelatório de 2025\n\n{CLEAN};\n\n".encode(),
        CLEAN.replace("\r\n2", "\r\ncódigo;nome\r\n\r\n2").rstrip().encode(),
        unicodedata.normalize("NFD", CLEAN).encode(), workbook("AB900"),
        gzip.compress(CLEAN.encode()), tarred(CLEAN.encode()), workbook(),
        zipped(**{"a.csv": CLEAN, "__MACOSX/._a.csv": "x"}),
    ],
    ids=itertools.count(),  # a workbook holds the time, and every worker must collect the same ids
)  # fmt: skip
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert read(data) == ROWS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n", "empty"),
        (CLEAN.encode()[:-8], "truncated"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated"),
        (zipped(a=CLEAN)[:-30], "truncated"),
        (b"<!DOCTYPE html><html>", "HTML page"),
        (b"%PDF-1.7\n", "a PDF"),
        (b'<?xml version="1.0"?><Workbook/>', "XML"),
        (zipped(a=CLEAN, b=CLEAN), "several files"),
        (zipped(**{"xl/workbook.xml": "<"}), "workbook cannot be read"),
        (b"t\n" * 50 + CLEAN.encode(), "first 50 rows"),
        (b"id;nome\n1;a\n", "missing column.*código"),
        (zipped(a=zipped(a=zipped(a=zipped(a=CLEAN)))), "levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(BadFile, match=cause):
        read(data)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(a=data)])
def test_an_archive_that_expands_without_end_is_refused(pack):
    with pytest.raises(BadFile, match="expands"):
        read(pack(b"1" * (65 << 20)))


def test_deep_json_is_refused():
    with pytest.raises(BadFile, match="nested"):
        Document.of("file", b"[" * 100_000).json()


def test_a_workbook_s_rows_keep_their_numbers_wherever_the_table_starts():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for place, value in {"C3": "doc", "D3": "nome", "C4": 1, "C7": 2.5, "D7": "b"}.items():
        book.active[place] = value
    book.save(saved)

    rows = read_sheet(Document.of("file", saved.getvalue()), ["doc"]).rows

    assert list(rows) == [(4, {"doc": "1"}, None), (7, {"doc": "2.5", "nome": "b"}, None)]


def test_a_repeated_header_keeps_both_columns():
    sheet = read_sheet(Document.of("file", b"doc,nome,doc\n1,a,2\n"), ["doc"])
    assert [row.cells for row in sheet.rows] == [{"doc": "1", "nome": "a", "doc#2": "2"}]


def test_source_text_stays_text_in_a_spreadsheet_and_a_terminal():
    write_csv(csv := io.StringIO(), ["a"], [["=cmd|x"], [" @SUM(1)"], ["-12,5"], [-3]])
    assert csv.getvalue().split("\r\n") == ["a", "'=cmd|x", "' @SUM(1)", '"-12,5"', "-3", ""]
    write_table(table := io.StringIO(), ["a"], [["\x1b[2Jx"]])
    assert "\x1b" not in table.getvalue()
