from datetime import date
from decimal import Decimal

import pytest

from atlas_assets.brazil.dates import date_in_name, month_first, parse_date
from atlas_assets.brazil.money import decimal_mark, parse_amount, spelled


@pytest.mark.parametrize(
    "text",
    [
        "03/02/2025", "3/2/2025", "03-02-25", "03.02.2025", "2025-02-03", "2025/02/03", "20250203",
        "2025-02-03T10:00:00", "03/02/2025 00:00", "3 de fevereiro de 2025", "03-fev-2025", "Feb 3, 2025", "45691",
    ],
)  # fmt: skip
def test_a_date_is_read_day_first(text):
    assert parse_date(text) == date(2025, 2, 3)


@pytest.mark.parametrize("text", ["31/02/2025", "12/31/2025", "ontem", "", "2025", "1/2/3"])
def test_what_is_no_date_is_named(text):
    with pytest.raises(ValueError, match="is not a date"):
        parse_date(text)


def test_an_amount_may_lack_the_zero_before_its_mark():
    assert [parse_amount(text) for text in (",5", "-,05", ".5")] == [Decimal("0.5"), Decimal("-0.05"), Decimal("0.5")]


def test_one_date_with_the_month_first_gives_the_column_away():
    assert month_first(["01/02/2025", "12/31/2025"]) == "12/31/2025"
    assert month_first(["01/02/2025", "31/12/2025", "2025-12-31"]) is None


@pytest.mark.parametrize(
    ("name", "day"),
    [("20260930_CEIS.zip", date(2026, 9, 30)), ("c_2025-03-12_p1.json", date(2025, 3, 12)), ("20261399.csv", None),
     ("cnpj_20250101000148.json", None)],
)  # fmt: skip
def test_a_file_name_may_declare_a_date(name, day):
    assert date_in_name(name) == day


@pytest.mark.parametrize("text", ["1234,5", "1.234,50", "R$ 1.234,50", "1234.5", "1,234.50", "1 234,50", "1,2345E+3"])
def test_an_amount_is_read_in_either_convention(text):
    assert parse_amount(text) == Decimal("1234.5")


def test_an_amount_with_two_readings_needs_its_column():
    with pytest.raises(ValueError, match="ambiguous"):
        parse_amount("1.234")
    assert parse_amount("1.234", decimal_mark(["1.234", "7", "2,50"])) == 1234
    assert parse_amount("1.234", decimal_mark(["2.50"])) == Decimal("1.234")


def test_an_amount_is_spelled_half_up():
    assert spelled(Decimal("-1234.565")) == "-1.234,57"
