import json

import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_assets.brazil import cnpj, cpf

CPFS = st.from_regex(r"[0-9]{9}", fullmatch=True).map(lambda base: base + cpf.check_digits(base)).filter(cpf.is_valid)


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ("12.ABC.345/01DE-35", "12ABC34501DE35"),
        ("00.000.000/e08g-12", "00000000E08G12"),
        (" 00000000000191 ", "00000000000191"),
        ("12.ABC.345/01DE-36", None),
        ("00000000000000", None),
        ("191", None),
    ],
)
def test_a_cnpj_keeps_its_letters_and_needs_its_check_digits(written, number):
    assert cnpj.parse(written) == number


@given(
    CPFS,
    st.sampled_from(
        ["{}{}{}{}", "{}.{}.{}-{}", "{}{}{}-{}", "{} {} {} {}", "{}.{}.{}.{}", "{}.{}.{}/{}", "{}.{}.{} - {}"]
    ),
    st.sampled_from(["{}", "MARIA DA SILVA {}", "SILVA{}", "CPF:{}, residente", "CPF nº {}.", "({})", "{0},{0}"]),
)
def test_every_usual_spelling_of_a_cpf_is_masked(number, spelling, sentence):
    written = spelling.format(number[:3], number[3:6], number[6:9], number[9:])
    assert cpf.mask_text(sentence.format(written)) == sentence.format(cpf.mask(number))


def test_a_mistyped_cpf_is_masked_when_it_is_punctuated_as_one():
    assert cpf.mask_text("123.456.789-00") == "***.456.789-**"


@pytest.mark.parametrize(
    "text",
    [
        "processo 12345678900",
        "12345678909.50",
        "R$ 12345678909,50",
        "123456789.09",
        "R$ 123.456.789,09",
        "83102277000152-2-000018/2025",
        "ev_ab12345678909cdef0123456789abcdef0",
        "ABC" + "123456826" + cnpj.check_digits("ABC123456826"),
    ],
)
def test_other_numbers_stay(text):
    assert cpf.mask_text(text) == text


@pytest.mark.parametrize(
    ("written", "declared", "found"),
    [
        ("12345678900", True, "12345678900"),
        ("15202", True, "00000015202"),
        ("00012345678909", False, "12345678909"),
        ("00000000000191", False, None),
        ("1234567", False, None),
        ("***.456.789-**", True, None),
    ],
)
def test_a_document_field_is_a_cpf_however_it_was_padded(written, declared, found):
    assert cpf.of_document(written, declared) == found


@pytest.mark.parametrize(
    "label",
    [
        "CPF ",
        "cpf:",
        "C.P.F. nº ",
        "CPF/MF sob o n.º ",
        "CPF/CNPJ: ",
        "CPF do responsável: ",
        "CPF número\n",
        "SILVACPF",
    ],
)
@pytest.mark.parametrize(
    ("written", "masked"),
    [
        ("12345678900", "***.456.789-**"),
        ("123456789-00", "***.456.789-**"),
        ("1234567890", "***.345.678-**"),
        ("12.345.678-90", "***.345.678-**"),
        ("123456797", "***.234.567-**"),
        ("12345601", "***.123.456-**"),
        ("123456789099", "***.456.789-**"),
    ],
)
def test_a_number_called_a_cpf_is_masked_with_a_digit_lost_added_or_mistyped(label, written, masked):
    text = f"{label}{written}, residente"
    assert cpf.mask_text(text) == f"{label}{masked}, residente"
    assert pc.match_substring_regex(json.dumps(text, ensure_ascii=False), cpf.CANDIDATE).as_py()


@pytest.mark.parametrize(
    "text",
    [
        "CPF/CNPJ 00.000.000/0001-91",
        "CPF/CNPJ 360305000104",
        "CPF ***.456.789-** processo 1234567890",
        "CPF regular, processo 1234567890",
        "CPF: 12.03.2024",
        "SEM CPF/CNPJ - 300003612",
    ],
)
def test_other_numbers_near_the_word_stay(text):
    assert cpf.mask_text(text) == text


def test_a_field_whose_name_says_cpf_is_masked_whatever_its_type():
    hidden = {"cpfFiscal": 1234567890, "socios": [{"nr_cpf_2": "12345678900"}], "cpfs": [12345678909]}
    kept = {"cpfCnpj": 360305000104, "qtdCpf": 3, "valor": 12345678909, "cpf": None}

    assert cpf.mask_fields(hidden | kept) == kept | {
        "cpfFiscal": "***.345.678-**", "socios": [{"nr_cpf_2": "***.456.789-**"}], "cpfs": ["***.456.789-**"],
    }  # fmt: skip
    for name, value in hidden.items():
        assert pc.match_substring_regex(json.dumps({name: value}), cpf.CANDIDATE).as_py()
    assert not pc.match_substring_regex('{"CPF OU CNPJ DO SANCIONADO":"00000000000191"}', cpf.CANDIDATE).as_py()
