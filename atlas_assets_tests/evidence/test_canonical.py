import json
import re
from decimal import Decimal

import pyarrow as pa
import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from atlas_assets.brazil import cpf
from atlas_assets.evidence.canonical import canonical, urn
from atlas_assets.evidence.masking import replacements
from atlas_assets.files.document import Document

SAFE = 2**53 - 1
TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from('\ufb33\U0001f600\uffff"\\\x7f\x1f'), max_size=5)
JSON = st.recursive(
    st.booleans() | TEXT | st.integers(-SAFE, SAFE) | st.floats(-SAFE, SAFE),
    lambda inner: st.lists(inner | st.none(), max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
)


def of_wire(text):
    return canonical(Document.of("reply", text.encode()).json())


@given(JSON)
def test_it_agrees_with_the_rfc8785_package(value):
    assert canonical([value]) == of_wire(json.dumps([value])) == rfc8785.dumps([value])


@given(st.decimals(-(10**11), 10**11, places=4) | st.decimals(-1, 1, places=12))
def test_an_amount_is_written_as_the_rfc_says_and_loses_nothing(amount):
    assert canonical(amount) == rfc8785.dumps(float(amount))
    assert Decimal(canonical(amount).decode()) == amount


def test_key_order_nulls_and_trailing_zeros_do_not_count():
    assert (
        of_wire('{"b": 216.0000, "a": {"x": null}, "novo": null}') == of_wire('{"a":{},"b":216}') == b'{"a":{},"b":216}'
    )


@pytest.mark.parametrize(
    ("wire", "kept"),
    [("12345678901234567.8900", "12345678901234567.89"), ("9007199254740993", "9007199254740993"),
     ("9007199254740993.0", "9007199254740993"), ("0.1234567890123456789", "0.1234567890123456789")],
)  # fmt: skip
def test_a_number_that_a_double_cannot_carry_is_kept_as_a_string(wire, kept):
    assert json.loads(of_wire(f"[{wire}]")) == [kept]


def test_masking_rewrites_strings_and_leaves_amounts():
    payload = canonical(
        {"valor": 12345678909, "texto": "CPF\n12345678909", "lista": [{"x": "123.456.789-09"}]}
    ).decode()
    masked = json.loads(replacements(pa.array([payload]))[0])
    assert masked == {"valor": 12345678909, "texto": "CPF\n***.456.789-**", "lista": [{"x": "***.456.789-**"}]}


@given(st.characters(codec="utf-8", exclude_categories=["Nd"]))
def test_no_character_before_a_cpf_hides_it_from_the_prefilter(before):
    payload = canonical({"texto": f"{before}12345678909"}).decode()
    assert json.loads(replacements(pa.array([payload]))[0]) == {"texto": before + cpf.mask("12345678909")}


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_a_urn_holds_only_what_rfc_8141_allows_in_a_route(key):
    assert re.fullmatch(r"urn:atlas:br:f:t:([\w.~:,=-]|%[0-9A-F]{2})+", urn("f", "t", key), re.ASCII)
