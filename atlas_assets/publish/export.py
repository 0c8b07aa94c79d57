"""A release as Parquet or CSV with a Frictionless data package, or as one DuckDB file. No row is left out."""

import hashlib
import os
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from atlas_assets.errors import NotFound, UsageError
from atlas_assets.files.output import write_csv
from atlas_assets.lake.lake import Connection
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Column, Table
from atlas_assets.progress import progress
from atlas_assets.publish.cite import cite
from atlas_assets.publish.reader import COMPARISON_HISTORY, COMPARISON_RUNS, Reader
from atlas_assets.publish.tables import table_named

_FIELD_TYPES = {
    r".*\[\]": "array", "BOOLEAN": "boolean", "DATE": "date", "TIMESTAMP": "datetime", r"\w*INT(EGER)?": "integer",
    r"DECIMAL.*|DOUBLE|FLOAT": "number", "STRUCT.*": "object", ".*": "string",
}  # fmt: skip
_ADDED = {
    "atual": "Whether this is the current version",
    "ausente_desde": "Since when a complete reading of the source has lacked the record",
    "desatualizada": "Whether its inputs moved on while it was held back",
}
_FORMATS = ("parquet", "csv", "duckdb")
_DICTIONARY = ("tabela", "coluna", "tipo", "descricao", "unidade", "campo_de_origem")
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


@contextmanager
def whole(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes `target` only when the writing ends well."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} already exists: give another path, or remove it")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=target.parent, prefix=".atlas-export-")
    except OSError as error:
        raise UsageError(f"{target} cannot be written: {target.parent} is not a writable folder") from error
    with scratch as folder:
        yield (draft := Path(folder) / "export")
        if draft.is_dir() and target.is_dir():  # it may be the shell's own folder, so it is filled, not replaced
            for file in draft.iterdir():
                file.rename(target / file.name)
        elif target.is_dir():
            raise UsageError(f"{target} is a folder: give the name of a file")
        else:
            os.replace(draft, target)


def _described(con: Connection, name: str) -> Table:
    """The view's real columns, each with what its declaration says."""
    table = table_named(COMPARISON_RUNS if name == COMPARISON_HISTORY else name)
    declared = {column.name: column for column in table.columns}
    columns = tuple(
        replace(declared[column], type=kind)
        if column in declared
        else Column(column, kind, _ADDED.get(column, "As the source names and fills it"))
        for column, kind, *_ in con.execute(f"DESCRIBE {name}").fetchall()
    )
    if name == COMPARISON_HISTORY:
        return replace(table, name=name, description="One comparison ever released", columns=columns, key=("uid",))
    return replace(table, columns=columns)


def _csv_value(column: Column) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, as in `files.output`."""
    name = f'"{column.name}"'
    if column.type.endswith("[]") or column.type.startswith("STRUCT"):
        return f"to_json({name}) AS {name}"
    if column.type == "VARCHAR":
        risky = f"regexp_matches({name}, '{_FORMULA}') AND NOT regexp_full_match({name}, '[-+]?[\\d.,]*')"
        return f"CASE WHEN {risky} THEN '''' || {name} ELSE {name} END AS {name}"
    return name


def _field_type(column: Column, style: str) -> str:
    """Frictionless reads Parquet through pandas, which turns integers with nulls into floats, and lists into arrays."""
    kind = next(kind for pattern, kind in _FIELD_TYPES.items() if re.fullmatch(pattern, column.type))
    through_pandas = {"array": "any", "datetime": "any", "integer": "integer" if column.required else "number"}
    return through_pandas.get(kind, kind) if style == "parquet" else kind


def _write(con: Connection, table: Table, path: Path) -> dict[str, Any]:
    """Writes one table, and returns its resource."""
    style = path.suffix[1:]
    values = ", ".join(map(_csv_value, table.columns)) if style == "csv" else "*"
    options = "HEADER, TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%S.%f'" if style == "csv" else "COMPRESSION zstd"
    copy = f"COPY (SELECT {values} FROM {table.name}) TO {literal(str(path))} (FORMAT {style}, {options})"
    [(rows,)] = con.execute(copy).fetchall()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    fields = [
        {"name": c.name, "type": _field_type(c, style), "sqlType": c.type, "description": c.description}
        for c in table.columns
    ]
    text = {"encoding": "utf-8", "dialect": {"delimiter": ","}, "hash": f"sha256:{digest}"}
    return {
        "name": table.name,
        "type": "table",
        "description": table.description,
        "path": path.name,
        "format": style,
        **(text if style == "csv" else {}),  # the validator cannot hash Parquet, and fails a `hash` on it
        "sha256": digest,
        "linhas": rows,
        "schema": {"fields": fields},
    }


def _dictionary(tables: Collection[Table]) -> list[tuple[str | None, ...]]:
    return [(t.name, c.name, c.type, c.description, c.unit, c.origin) for t in tables for c in t.columns]


def _as_package(con: Connection, reader: Reader, tables: Collection[Table], folder: Path, style: str) -> None:
    folder.mkdir()
    release, citation = reader.release, cite(reader)
    package = {
        "name": f"atlas-release-{release.number}",
        "title": citation.title,
        "id": f"sha256:{release.sha256}",
        "version": str(release.number),
        "created": f"{release.created_at:%Y-%m-%dT%H:%M:%SZ}",
        "sources": [{"title": publisher} for publisher in citation.publishers],
        "resources": [_write(con, table, folder / f"{table.name}.{style}") for table in progress(tables, "exporting")],
    }
    (folder / "datapackage.json").write_bytes(msgspec.json.format(msgspec.json.encode(package)))
    (folder / "citation.txt").write_text(citation.text(), "utf-8")
    with (folder / "dictionary.csv").open("w", encoding="utf-8", newline="") as file:
        write_csv(file, _DICTIONARY, _dictionary(tables))


def _as_database(con: Connection, reader: Reader, tables: Collection[Table], path: Path) -> None:
    con.execute(f"ATTACH {literal(str(path))} AS saida")
    for table in progress(tables, "exporting"):
        con.execute(f"CREATE TABLE saida.{table.name} AS FROM {table.name}")
        con.execute(f"COMMENT ON TABLE saida.{table.name} IS {literal(table.description)}")
    rows = [dict(zip(_DICTIONARY, row, strict=True)) for row in _dictionary(tables)]
    shape = msgspec.json.encode([dict.fromkeys(_DICTIONARY, "VARCHAR")]).decode()
    con.execute(
        f"CREATE TABLE saida.atlas_dictionary AS SELECT unnest(from_json(?, {literal(shape)}), recursive := true)",
        [msgspec.json.encode(rows).decode()],
    )
    con.execute(
        "CREATE TABLE saida.atlas_release AS SELECT ? AS numero, ? AS sha256, ? AS citacao",
        [reader.release.number, reader.release.sha256, cite(reader).text()],
    )
    con.execute("DETACH saida")


def format_of(target: Path, style: str | None) -> str:
    """The format asked for, else the one that the target ends in, else Parquet."""
    ending = target.suffix[1:].lower()
    style = (style or (ending if ending in _FORMATS else "parquet")).lower()
    if ending != style and ending in (*_FORMATS, "zip", "xlsx", "json"):
        raise UsageError(f"{target} ends in .{ending}, and the export is {style}: give another name")
    return style


def export(reader: Reader, target: Path, style: str = "parquet", tables: Collection[str] = ()) -> list[str]:
    """Writes the named tables, or all that have rows, and returns their names. `duckdb` is a file, the rest folders."""
    if style not in _FORMATS:
        raise UsageError(f"{style!r} is not a format: use parquet, csv or duckdb")
    number, tables = reader.release.number, [name.lower() for name in tables]
    if unknown := sorted(set(tables).difference(reader.tables)):
        raise NotFound(f"release {number} has no table {unknown[0]}: it has {', '.join(reader.tables)}")
    with whole(target) as draft, reader.lake.connect() as con:
        chosen = []
        for name in dict.fromkeys(tables or reader.tables):
            con.execute(f"CREATE VIEW {name} AS {reader.view(name)}")
            if tables or con.execute(f"FROM {name} LIMIT 1").fetchall():
                chosen.append(_described(con, name))
        if style == "duckdb":
            _as_database(con, reader, chosen, draft)
        else:
            _as_package(con, reader, chosen, draft, style)
    return [table.name for table in chosen]
