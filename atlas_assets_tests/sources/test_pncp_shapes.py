"""A record gives the same evidence whether it is read by its usual shape or as plain JSON."""

import json
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_assets.demo.players import pncp
from atlas_assets.demo.world import PERSON_CPF, TOWNS
from atlas_assets.evidence.canonical import canonical, canonical_usual
from atlas_assets.files.document import Document
from atlas_assets.files.output import JSON
from atlas_assets.sources import usual as shapes
from atlas_assets.sources.model import Record
from atlas_assets.sources.pncp.records import CONTRACT, PURCHASE, parse_contracts, parse_purchases
from atlas_assets_tests.builders import a_contract

VALUES = st.one_of(
    st.sampled_from([None, True, "", "PF", "null", "12.50", PERSON_CPF, "2025-02-30", "2025-02-03", [], {"a": None}]),
    st.sampled_from([2**31, 2**53, Decimal("1e19"), Decimal("216.0000"), Decimal("0.1234567890123456789")]),
    st.integers(-3, 30),
    st.decimals(-(10**12), 10**12, places=4),
    st.text(st.characters(codec="utf-8"), max_size=4),
    st.lists(st.fixed_dictionaries({"\U0001f600": st.none() | st.decimals(0, 9, places=2), "\uffff": st.just(1)})),
)
SAMPLES = {
    CONTRACT.name: (CONTRACT, parse_contracts, a_contract()),
    PURCHASE.name: (PURCHASE, parse_purchases, pncp.purchase(TOWNS[0], 1, Decimal("10.50"), date(2025, 3, 1))),
}


def read(parse, page):
    """The items, and how many of them came in their usual shape."""
    items = list(parse(Document.of("pagina.json", page)))
    usual = [isinstance(item, Record) and isinstance(item.data, shapes.Usual) for item in items]
    return [
        item._replace(data=(canonical_usual if fits else canonical)(item.data)) if isinstance(item, Record) else item
        for item, fits in zip(items, usual, strict=True)
    ], sum(usual)


def as_plain_json(parse, page):
    """A byte order mark keeps a page from being read by its shape."""
    items, usual = read(parse, b"\xef\xbb\xbf" + page)
    assert usual == 0
    return items


@pytest.mark.parametrize("name", SAMPLES)
@given(st.data())
def test_any_value_in_any_field_reads_the_same(name, data):
    kind, parse, sample = SAMPLES[name]
    assert read(parse, JSON.encode([sample]))[1] == 1
    changes = data.draw(st.dictionaries(st.sampled_from([*sorted(kind.fields), "novo"]), VALUES, max_size=2))
    page = JSON.encode({"data": [sample | changes], "totalRegistros": 1})
    assert read(parse, page)[0] == as_plain_json(parse, page)


@pytest.mark.parametrize("saved", ["array", "page", "pages", "lines", "lines of pages"])
def test_a_large_file_is_read_a_record_at_a_time_to_the_same_result(monkeypatch, saved):
    records = [a_contract(1), a_contract(2, novo=None), 5, a_contract(3, processo=7), a_contract(4)]
    pages = [{"data": part, "totalRegistros": 5} for part in (records[:2], records[2:])]
    values = {"array": [records], "page": [{"data": records}], "pages": [pages], "lines": records}.get(saved, pages)
    file = b"\n".join(map(JSON.encode, values))
    expected = as_plain_json(parse_contracts, file)
    monkeypatch.setattr(shapes, "LARGE_BYTES", 100)
    assert read(parse_contracts, file) == (expected, 2)
    assert sum(isinstance(item, Record) for item in expected) == 4


@pytest.mark.parametrize(
    ("pattern", "parse"), [("contratos_*.json.gz", parse_contracts), ("contratacoes_sc_*.json", parse_purchases)]
)
def test_real_pages_have_the_usual_shape(real, pattern, parse):
    pages = [Document.of(path.name, path.read_bytes()).members()[0].read() for path in (real / "pncp").glob(pattern)]
    assert pages
    for page in pages:
        items, usual = read(parse, page)
        assert items == as_plain_json(parse, page)
        assert usual >= 0.8 * len(json.loads(page)["data"])
