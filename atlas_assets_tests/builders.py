"""Records with valid defaults, so that a test shows only the facts that matter."""

from datetime import date, datetime
from decimal import Decimal

from atlas_assets.demo.players import pncp, sanctions
from atlas_assets.demo.world import COMPANIES, TOWNS

EVIDENCE = ["evidence"]
TABLES = ["evidence", "domain"]


def a_contract(number=1, value=1000, supplier=COMPANIES[0], town=TOWNS[0], signed=date(2025, 3, 10), **changes):
    return pncp.contract(town, number, supplier, Decimal(value), signed, **changes)


def a_sanction(
    code=1, who=COMPANIES[0], kind=sanctions.UNFIT, by=TOWNS[1], start=date(2024, 1, 1), end=date(2027, 1, 1), **cells
):
    return sanctions.sanction(code, who, kind, by, start, end) | cells


def ceis(*rows):
    return sanctions.register_csv("CEIS", rows)


def on(day):
    """The options of a complete file of that day."""
    return {"complete": True, "collected_at": datetime.fromisoformat(day)}
