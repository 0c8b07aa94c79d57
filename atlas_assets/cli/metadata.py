"""`atlas metadata`."""

import sys

import click

from atlas_assets.cli.common import open_lake
from atlas_assets.errors import BadFile, NotFound, UsageError


@click.group()
def metadata() -> None:
    """Architecture sheets: one CSV for each table, one row for each column."""


@metadata.command("export")
@click.argument("table")
def export_sheet(table: str) -> None:
    """Write a table's sheet to standard output."""
    from atlas_assets.files.output import write_csv
    from atlas_assets.metadata.sheets import HEADER, TRANSLATIONS
    from atlas_assets.publish.status.metadata import columns_by_table

    if not (columns := columns_by_table(open_lake()).get(table.lower())):
        raise NotFound(f"no table {table!r}: atlas_metadata_tables lists them")
    translated = any(field in cells for cells in columns.values() for field in TRANSLATIONS)
    header = (*HEADER, *(TRANSLATIONS if translated else ()))
    write_csv(sys.stdout, header, ([cells.get(field) for field in header] for cells in columns.values()))


@metadata.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option("--table", metavar="NAME", help="One of Atlas's tables, or DATASET.TABLE. Default: the file's name.")
@click.option("--level", multiple=True, metavar="COLUMN=LEVEL", help="A column's observation level. May be repeated.")
def import_sheet(file: str, table: str | None, level: tuple[str, ...]) -> None:
    """Add a sheet (CSV or XLSX) to the catalog. Names whatever cannot be placed, and then exits with status 1."""
    import re
    from pathlib import Path

    from atlas_assets.files.document import Document
    from atlas_assets.metadata import sheets
    from atlas_assets.publish.status.metadata import DATASET, store_sheet, unresolved_links
    from atlas_assets.publish.tables import all_tables

    name = (table or Path(file).stem).lower().removeprefix(f"{DATASET}.")
    if name not in all_tables() and not re.fullmatch(r"[a-z0-9_]+\.[a-z0-9_]+", name):
        raise UsageError(f"{name!r} is not one of Atlas's tables: give --table, as DATASET.TABLE for another one")
    if not all(re.fullmatch(r"\w+=\w+", pair) for pair in level):
        raise UsageError("--level is written COLUMN=LEVEL")
    levels = {column.lower(): entity for column, _, entity in (pair.partition("=") for pair in level)}
    document = Document.typed(file)
    try:
        columns, unplaced, ignored = sheets.read(document, all_tables().get(name), levels)
    except BadFile as error:
        raise BadFile(f"{file}: {error}") from None
    lake = open_lake(create=True)
    store_sheet(lake, name, columns)
    click.echo(f"{name}: {len(columns)} column(s) imported")
    for header in ignored:
        click.echo(f"ignored: the header {header!r} is no part of a sheet", err=True)
    for link in unresolved_links(lake, columns):
        click.echo(f"kept, but not resolved: {link}", err=True)
    for line in unplaced:
        click.echo(f"atlas: {file}: not placed: {line}", err=True)
    if unplaced:
        raise click.exceptions.Exit(1)
