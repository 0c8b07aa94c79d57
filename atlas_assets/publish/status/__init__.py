"""The live status tables. They come from the catalog, not from a release, so a quiet day makes no release."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import sqlalchemy as sa

from atlas_assets.discovery import declared
from atlas_assets.lake.lake import Lake


@dataclass(frozen=True)
class LiveTable:
    """`columns` maps each name to its DuckDB type. Declare one in any module of this package."""

    name: str
    description: str
    columns: dict[str, str]
    rows: Callable[[Lake], Sequence[Sequence[Any]]]


def from_catalog(name: str, description: str, table: sa.Table, *hidden: str) -> LiveTable:
    types = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE", bool: "BOOLEAN"}
    columns = [column for column in table.c if column.name not in hidden]
    return LiveTable(
        name,
        description,
        {column.name: types.get(column.type.python_type, "TIMESTAMP") for column in columns},
        lambda lake: lake.catalog.read(sa.select(*columns).order_by(*table.primary_key)),
    )


@cache
def live_tables() -> dict[str, LiveTable]:
    return {table.name: table for table in declared(LiveTable, __name__)}
