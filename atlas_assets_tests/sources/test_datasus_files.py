import io
import json
import random
import struct
import zipfile
import zlib
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from atlas_assets.demo.players.datasus import dbc
from atlas_assets.domain import dbf
from atlas_assets.domain.tables.datasus import full_code
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.publish.verify import Verification
from atlas_assets.sources.datasus import dbc as format_
from atlas_assets.sources.datasus.datasets import identify
from atlas_assets.sources.datasus.records import parse

pytest.importorskip("datasus_dbc")
LAYERS = ("evidence", "domain")
CPF = "52998224725"


def table_of(data):
    parts = dbf.to_parquet(data, {"ano": pa.scalar(2022)}, ["CODMUNRES"])
    return pa.concat_tables(pq.read_table(io.BytesIO(part)) for part, _ in parts)


def deaths(*codes):
    return dbc([("CODMUNRES", "C", 7, 0)], [(code,) for code in codes])


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("DORR2022.dbc", ("sim_obitos", "2022|RR", "")),
        ("DORRR79.DBC", ("sim_obitos_cid9", "1979|RR", "")),
        ("DOREXT13.dbc", ("sim_obitos_exterior", "2013|BR", "")),
        ("DNRRR1995.dbc", ("sinasc_nascidos_1994", "1995|RR", "")),
        ("paap9412.dbc", ("sia_pa", "1994-12|AP", "")),
        ("PASP2401b.dbc", ("sia_pa", "2024-01|SP", "b")),
        ("BIMG2412_2.dbc", ("sia_bi", "2024-12|MG", "2")),
        ("AMPPA1501.dbc", ("sia_amp", "2015-01|PA", "")),
        ("AMPA1501.dbc", ("sia_am", "2015-01|PA", "")),
        ("SRCBR07 (1).dbc", ("sinan_src", "2007|BR", "")),
        ("EFufAAmm.dbc", ("cnes_ef", "modelo", "")),
    ],
)
def test_a_name_says_the_dataset_scope_and_part(file, said):
    name = identify(file)
    assert (name.dataset.name, name.scope, name.part) == said


@pytest.mark.parametrize(("file", "why"), [("DOBR2024.dbc", "double"), ("RDAC2213.dbc", "name"), ("x.dbc", "name")])
def test_a_national_copy_or_an_unknown_name_is_refused(file, why):
    with pytest.raises(BadFile, match=why):
        identify(file)


@pytest.fixture(params=format_.DECODERS)
def each_decoder(request, monkeypatch):
    pytest.importorskip(request.param)
    monkeypatch.setattr(format_, "decoder", lambda: request.param)


def test_values_are_typed_and_nothing_is_lost_or_made_up(monkeypatch, each_decoder):
    monkeypatch.setattr(dbf, "BATCH_BYTES", 100)
    fields = [("CODMUNRES", "C", 7, 0), ("ANO", "C", 4, 0), ("DT", "D", 8, 0), ("VAL", "N", 9, 2), ("N", "N", 3, 0)]
    rows = [
        ("1200401", "21", "20220228", "  1234.50", "  7", "São\0João"),
        ("", "", "20220230", "1.005", "", ""),
        ("012", "\0\0", "", "     -.5", "1.5", "\x90"),
    ]
    found = table_of(dbc([*fields, ("NOME", "C", 12, 0)], rows)).to_pydict()
    assert found == {
        "ano": [2022] * 3,
        "arquivo_linha": [1, 2, 3],
        "codigo_municipio": ["120040", None, "012"],
        "valores_ilegiveis": [None, "dt=20220230; val=1.005", "n=1.5"],
        "codmunres": ["1200401", None, "012"],
        "ano_origem": ["21", None, None],
        "dt": [date(2022, 2, 28), None, None],
        "val": [Decimal("1234.50"), None, Decimal("-0.50")],
        "n": [7, None, None],
        "nome": ["São João", None, "\x90"],
    }


@settings(max_examples=60)
@given(st.lists(st.text("0019.- \0é", max_size=10), max_size=12), st.integers(0, 3), st.integers(1, 10))
def test_any_cell_is_its_text_its_exact_number_or_noted(cells, places, width):
    cells = [cell[:width] for cell in cells]
    found = table_of(dbc([("T", "C", width, 0), ("N", "N", width, places)], [(c, c) for c in cells])).to_pylist()
    assert [row["t"] for row in found] == [cell.replace("\0", " ").strip(" ") or None for cell in cells]
    for row in found:
        if row["n"] is not None:
            assert (row["n"], row["valores_ilegiveis"]) == (Decimal(row["t"]), None)
        else:
            assert row["valores_ilegiveis"] == (row["t"] and f"n={row['t']}")


def test_a_deleted_record_is_left_out_and_keeps_its_number():
    data = bytearray(deaths("1", "2", "3"))
    length = struct.unpack_from("<H", data, 8)[0]
    stream = int.from_bytes(data[length + 6 :], "little") ^ (ord(" ") ^ ord("*")) << 9 * 8 + 1
    data[length + 6 :] = stream.to_bytes(len(data) - length - 6, "little")
    struct.pack_into("<I", data, length, zlib.crc32(data[:length] + b" 1      *2       3      \x1a"))
    assert table_of(bytes(data)).select(["arquivo_linha", "codmunres"]).to_pydict() == {
        "arquivo_linha": [1, 3],
        "codmunres": ["1", "3"],
    }


def test_no_cpf_or_personal_bank_account_reaches_the_parquet_bytes():
    fields = [("PF_PJ", "C", 1, 0), ("CPF_CNPJ", "C", 14, 0), ("GESTOR_CPF", "N", 15, 0), ("C_CORREN", "C", 8, 0)]
    rows = [
        ("1", f"000{CPF}", f"0000{CPF}", "13572468", f"autorizado por {CPF}"),
        ("3", "00360305000104", "000000000000000", "99887766", ""),
        ("1", "00012345678900", "", "", ""),  # wrong check digits, and still somebody's
    ]
    found = table_of(dbc([*fields, ("OBS", "C", 30, 0)], rows)).to_pydict()
    assert found["cpf_cnpj"] == ["***.982.247-**", "00360305000104", "***.456.789-**"]
    assert found["gestor_cpf"] == ["***.982.247-**", "000000000000000", None]
    assert (found["c_corren"], found["obs"][0]) == ([None, "99887766", None], "autorizado por ***.982.247-**")


def test_imports_replace_a_scope_join_layouts_and_count_by_municipality(home):
    def load(name, data, **options):
        return home.load("datasus", home.file(data, name), only=LAYERS, **options)

    assert not load("DOAC2022.dbc", deaths("120040", "120040", "1200203", "120000", ""))
    assert home.tuples("SELECT codigo_ibge, indicador, valor FROM atlas_observations ORDER BY ALL") == [
        ("12", "obitos", 5),
        ("1200203", "obitos", 1),
        ("1200401", "obitos", 2),
    ]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as out:
        out.writestr("DOAC2022.dbc", deaths("120040"))
        out.writestr("doac2023.DBC", dbc([("CODMUNRES", "C", 6, 0), ("NOVO", "C", 1, 0)], [("120040", "x")]))
    assert not load("obitos.zip", archive.getvalue())
    assert home.tuples("SELECT ano, novo FROM sim_obitos ORDER BY ano") == [(2022, None), (2023, "x")]
    assert home.value("SELECT count(*) FROM sim_obitos", release=1) == 5

    [problem] = load("DOAC2022.dbc", deaths("120040", "120020")[:-3])
    assert "DOAC2022.dbc: the file is truncated" in problem
    assert home.release == 2

    [problem] = load("PASP2401b.dbc", deaths("2"))
    assert "part a is missing" in problem and home.value("SELECT count(*) FROM sia_pa") == 0
    assert "the same file" in load("PASP2401a.dbc", deaths("2"), complete=True, collected_at=datetime(2026, 1, 1))[0]
    assert not load("PASP2401a.dbc", deaths("1"))
    assert not load("PASP2401.dbc", deaths("1", "2"))
    assert home.value("SELECT count(*) FROM sia_pa") == 2
    assert not list(Verification(home.lake).problems())


def test_a_field_whose_type_drifts_stays_readable(home):
    values = {"D": "20220301", "N": "7", "C": "x"}
    files = [
        home.file(dbc([("A", a, 8, 0), ("B", b, 8, 0)], [(values[a], values[b])]), f"ZIKABR{year}.dbc")
        for year, a, b in ((20, "D", "N"), (21, "N", "C"))
    ]
    assert not home.load("datasus", *files, only=LAYERS)
    assert home.tuples("SELECT a, b FROM sinan_zika ORDER BY ano") == [("2022-03-01", "7"), ("7", "x")]


@pytest.mark.slow
def test_every_real_file_gives_its_rows(home, real):
    expected = json.loads((real / "datasus/expected.json").read_text())
    assert not home.load("datasus", *(real / "datasus" / name for name in expected), only=LAYERS)
    for name, facts in expected.items():
        table, digest = home.tuples(
            "SELECT tabela, sha256 FROM atlas_datasus_arquivos WHERE sha256 = ?", [facts["sha256"]]
        )[0]
        if name != "EFufAAmm.dbc":
            query = f"SELECT count(*), coalesce(max(arquivo_linha), 0) FROM {table} WHERE arquivo_sha256 = ?"
            assert home.tuples(query, [digest]) == [(facts["rows"], facts["rows"])], name
    totals = "SELECT sum(valor) FROM atlas_observations WHERE indicador = 'nascidos_vivos' AND codigo_ibge = '16'"
    assert home.value(totals) == 15_356


@pytest.mark.slow
def test_real_cells_equal_a_plain_reading_of_their_bytes(real):
    readers = {"C": str, "N": Decimal, "D": date.fromisoformat}
    for path in (real / "datasus").glob("*.[dD][bB][cC]"):
        header, table = format_.header_of(data := path.read_bytes()), table_of(data)
        [records] = format_.batches(data, max(1, header.rows))
        assert table.num_rows == header.rows
        places = range(0, header.rows, 1 + header.rows // 200)
        for field in (f for f in header.fields if f.name not in ("CO_AGENC", "C_CORREN")):  # dropped for people
            starts = (place * header.row_length + field.offset for place in places)
            texts = (records[at : at + field.width].decode("latin-1").replace("\0", " ").strip(" ") for at in starts)
            column = table["ano_origem" if field.name.lower() == "ano" else field.name.lower()]
            expected = [readers[field.type](text) if text else None for text in texts]
            assert [column[place].as_py() for place in places] == expected, (path.name, field.name)


def test_flipped_bits_and_truncation_are_refused(real, each_decoder):
    data, dice = (real / "datasus/DORR1997.dbc").read_bytes(), random.Random(5)
    damaged = [data[: len(data) // 2], data[:100], data[:-1]]
    for _ in range(100):
        damaged.append(copy := bytearray(data))
        copy[dice.randrange(len(data))] ^= 1 << dice.randrange(8)
    for copy in damaged:
        with pytest.raises(BadFile):
            list(parse(Document.of("DORR1997.dbc", bytes(copy))))


def test_six_digits_give_the_code_of_every_real_municipality(real):
    listed = Document.of("list", (real / "ibge/municipios_nivelado.json.gz").read_bytes()).members()[0].json()
    codes = [str(place["municipio-id"]) for place in listed]
    assert len(codes) > 5500 and [full_code(code[:6]) for code in codes] == codes


@pytest.mark.parametrize(
    ("file", "renamed", "system"),
    [("DORR1997.dbc", "DNRR1997.dbc", "SIM"), ("DNEX2021.dbc", "DOAC2021.dbc", "SINASC"),
     ("RDRR9504.dbc", "PARR9504.dbc", "SIH"), ("LTBA2301.dbc", "RDBA2301.dbc", "CNES")],
)  # fmt: skip
def test_a_file_under_the_name_of_another_system_is_refused(real, file, renamed, system):
    with pytest.raises(BadFile, match=f"its fields are {system}'s"):
        list(parse(Document.of(renamed, (real / "datasus" / file).read_bytes())))
