"""Checks on a batch of a table's rows. Each returns what is wrong, or None."""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from atlas_assets.evidence import masking
from atlas_assets.lake import parquet
from atlas_assets.metadata.model import Table

HASHED = {"payload_canonico": "content_hash", "manifesto": "manifesto_hash"}


@cache
def schema_of(table: Table) -> Any:
    """The table's pandera schema."""
    import duckdb
    import pandas as pd
    import pandera.pandas as pandera

    with duckdb.cursor() as con:
        types = con.sql(table.empty()).to_arrow_table().schema
    columns = {}
    for column in table.columns:
        checks = [pandera.Check.isin(column.values)] if column.values else []
        if pattern := column.pattern:
            checks.append(pandera.Check(lambda values, p=pattern: values.str.fullmatch(p), name=f"matches {pattern}"))
        wanted = pd.ArrowDtype(types.field(column.name).type)
        checks.append(
            pandera.Check(lambda values, t=wanted: values.dtype == t, name=f"is {column.type}", ignore_na=False)
        )
        columns[column.name] = pandera.Column(checks=checks, nullable=not column.required)
    return pandera.DataFrameSchema(columns, name=table.name)


def schema(table: Table, rows: pa.Table) -> str | None:
    """The columns have their declared types, patterns and codes (pandera)."""
    import pandas as pd
    from pandera.errors import SchemaError

    try:
        schema_of(table).validate(rows.to_pandas(types_mapper=pd.ArrowDtype), inplace=True)
    except SchemaError as error:
        return " ".join(str(error).split())[:300]
    return None


def wrong_hashes(rows: pa.Table) -> list[int]:
    """The rows whose payload or manifest does not have the hash stored beside it."""
    text = next((name for name in HASHED if name in rows.column_names), None)
    parts = rows.select([text, HASHED[text]]).to_batches(5000) if text else []
    pairs = (pair for p in parts for pair in zip(p[0].cast(pa.binary()).to_pylist(), p[1].to_pylist(), strict=True))
    return [row for row, (content, digest) in enumerate(pairs) if hashlib.sha256(content or b"").hexdigest() != digest]


def hashes(table: Table, rows: pa.Table) -> str | None:
    """Each payload or manifest has the hash stored beside it."""
    wrong = wrong_hashes(rows)
    return f"{len(wrong)} row(s) do not have their stored hash, first {rows[0][wrong[0]]}" if wrong else None


def no_cpf(table: Table, rows: pa.Table) -> str | None:
    """No text holds a full CPF."""
    digests = {column.name for column in table.columns if column.digest}
    for name in rows.column_names:  # a bulk table's other columns are its files' own, and are not declared
        values = pc.list_flatten(rows[name]) if pa.types.is_list(rows[name].type) else rows[name]
        is_text = name not in digests and pa.types.is_string(values.type)
        if is_text and masking.replacements(pc.unique(values) if parquet.is_repetitive(values) else values):
            return f"a full CPF in {name}"
    return None


ROW_CHECKS: dict[str, Callable[[Table, pa.Table], str | None]] = {
    "schema": schema,
    "hashes": hashes,
    "no_cpf": no_cpf,
}
