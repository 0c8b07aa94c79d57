"""Architecture sheets, Base dos Dados's description of a table: one row for each column."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import Row, read_sheet
from atlas_assets.metadata.model import Column, Table

HEADER = (
    "name", "bigquery_type", "description", "temporal_coverage", "covered_by_dictionary", "directory_column",
    "measurement_unit", "has_sensitive_data", "observations", "original_name",
)  # fmt: skip
TRANSLATIONS = ("description_en", "description_es")
LEVEL = "observation_level"  # not a field of the sheet: it is given beside it
MAX_COLUMNS = 10_000  # BigQuery's own limit
Cells = dict[str, str]

_TYPES = {
    "VARCHAR": "STRING", "INTEGER": "INT64", "BIGINT": "INT64", "SMALLINT": "INT64", "TINYINT": "INT64",
    "DOUBLE": "FLOAT64", "DECIMAL": "NUMERIC", "BOOLEAN": "BOOLEAN", "DATE": "DATE", "TIMESTAMP": "DATETIME",
    "TIME": "TIME", "BLOB": "BYTES", "JSON": "JSON",
}  # fmt: skip
_BIGQUERY_TYPES = {*_TYPES.values(), "ARRAY", "STRUCT", "BIGNUMERIC", "BOOL", "GEOGRAPHY", "TIMESTAMP"}
_YES_NO = dict.fromkeys(("yes", "true", "1", "sim", "verdadeiro"), "yes") | dict.fromkeys(
    ("no", "false", "0", "nao", "falso"), "no"
)
_PERIOD = r"(\d{4}(-\d\d){0,2})?"
# Each field's check gives the cell in its standard spelling, or None; then what it should be.
_FIELDS: dict[str, tuple[Callable[[str], str | None], str]] = {
    "bigquery_type": (lambda text: text.upper() if text.upper() in _BIGQUERY_TYPES else None, "a BigQuery type"),
    "covered_by_dictionary": (lambda text: _YES_NO.get(fold(text)), "yes or no"),
    "has_sensitive_data": (lambda text: _YES_NO.get(fold(text)), "yes or no"),
    "temporal_coverage": (
        lambda text: text if re.fullmatch(rf"({_PERIOD}(\(\d+\){_PERIOD})?(, ?|$))+", text[:200]) else None,
        "written as 2004(1)2022",
    ),
    "directory_column": (lambda text: text if re.fullmatch(r"\w+\.\w+:\w+", text) else None, "dataset.table:column"),
}
# What only a declaration can change, since the checks and the stored files follow it.
_DECLARED = ("bigquery_type", "has_sensitive_data", LEVEL)


class Imported(NamedTuple):
    """`unplaced` says what was left out, and why. `ignored` are the headers that are no part of a sheet."""

    columns: dict[str, Cells]
    unplaced: list[str]
    ignored: list[str]


def _cells(column: Column) -> Cells:
    kind = "ARRAY" if column.type.endswith("]") else _TYPES.get(column.type.partition("(")[0], "STRUCT")
    return {
        "name": column.name,
        "bigquery_type": kind,
        "description": column.description,
        "covered_by_dictionary": "no",
        "directory_column": "br_bd_diretorios_data_tempo.ano:ano" if column.name == "ano" else "",
        "measurement_unit": column.unit or "",
        "has_sensitive_data": "yes" if column.sensitive else "no",
        "observations": f"One of {', '.join(column.values)}" if column.values else "",
        "original_name": column.origin or "",
        LEVEL: column.level or "",
    }


def described(table: Table | None, imported: Mapping[str, Cells]) -> dict[str, Cells]:
    """A declared table's columns with what a sheet added to them, or a sheet's alone."""
    if table is None:
        return dict(imported)
    return {column.name: _cells(column) | imported.get(column.name, {}) for column in table.columns}


def _refusal(row: Row, name: str, seen: Mapping[str, Cells], declared: Mapping[str, Cells]) -> str | None:
    if row.problem:
        return row.problem
    if not re.fullmatch(r"[a-z_][a-z0-9_]*", name):
        return f"{name!r} is not a snake_case name" if name else "it has no name"
    if name in seen:
        return f"{name} is repeated"
    return f"the table has no column {name}" if declared and name not in declared else None


def read(document: Document, table: Table | None, levels: Mapping[str, str]) -> Imported:
    """Reads by header name. For a declared table, keeps only what differs from the declaration."""
    sheet = read_sheet(document.single(), HEADER[:3], (*HEADER[3:], *TRANSLATIONS))
    fields = [name for name in sheet.columns if name in (*HEADER[1:], *TRANSLATIONS)]
    result = Imported({}, [], [name for name in sheet.columns if name not in ("", "name", *fields)])
    declared = described(table, {})
    for count, row in enumerate(sheet.rows):
        if count == MAX_COLUMNS:
            raise BadFile(f"a sheet describes at most {MAX_COLUMNS:,} columns")
        name = row.cells.get("name", "").lower()
        if refusal := _refusal(row, name, result.columns, declared):
            result.unplaced.append(f"line {row.line}: {refusal}")
            continue
        result.columns[name] = cells = {"name": name}
        given = {field: row.cells[field].replace("\xa0", " ") for field in fields if field in row.cells}
        for field, text in (given | ({LEVEL: levels[name]} if name in levels else {})).items():
            check, wanted = _FIELDS.get(field, (str, ""))
            fixed = declared.get(name, {}).get(field)
            if (value := check(text)) is None:
                result.unplaced.append(f"line {row.line}: {name}: {field} {text!r} is not {wanted}")
            elif value != fixed and declared and field in _DECLARED:
                result.unplaced.append(f"line {row.line}: {name}: {field} is declared as {fixed!r}, not {value!r}")
            elif value != fixed:
                cells[field] = value
    if not result.columns:
        raise BadFile(f"it describes no column{''.join(f' ({why})' for why in result.unplaced[:1])}")
    result.unplaced.extend(f"--level names no column: {name}" for name in levels if name not in result.columns)
    return result
