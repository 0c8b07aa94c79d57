"""`atlas screen`."""

import codecs
import sys
from datetime import date
from pathlib import Path

import click

from atlas_assets.cli.common import day, open_lake, release_option
from atlas_assets.errors import UsageError

_MAX_LINES = 20


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--municipio", required=True, metavar="CODE", help="The buyer's 7-digit IBGE code.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["csv", "xlsx", "json"], case_sensitive=False),
    help="Default: the output's extension, else csv.",
)
@release_option
@click.option("--on", type=day, metavar="DATE", help="The date of the rows that have none.")
@click.option("--cnpj-column", metavar="NAME", help="The header of the CNPJs, when it is unusual.")
@click.option("--date-column", metavar="NAME", help="The header of the dates, when there are several.")
def screen(
    file: Path,
    municipio: str,
    output: Path | None,
    style: str | None,
    release: int | None,
    on: date | None,
    cnpj_column: str | None,
    date_column: str | None,
) -> None:
    """Check a CSV or XLSX of supplier CNPJs and dates against the sanction registers.

    Each row is IMPEDIDO (barred), SEM_IMPEDIMENTO (clear), REQUER_REVISAO (needs review) or INDETERMINADO
    (cannot tell). The exit status is 1 when a row could not be read, whatever the results.
    """
    from atlas_assets.files.document import Document
    from atlas_assets.publish import screening

    style = style or (output and output.suffix[1:].lower()) or "csv"
    if style not in screening.FORMATS:
        raise UsageError(f"{output}: a receipt is .csv, .xlsx or .json")
    if output and output.exists() and file.exists() and output.samefile(file):
        raise UsageError(f"{output} is the list itself: give the receipt another name")
    if style == "xlsx" and not output and sys.stdout.isatty():
        raise UsageError("an XLSX receipt needs --output")
    document, layout = Document.typed(file), screening.Layout(cnpj_column, date_column, on)
    receipt = screening.screen(open_lake(), document, municipio.strip(), release, layout)
    data = screening.FORMATS[style].write(receipt)
    if output:
        output.write_bytes(data)
    else:
        click.echo(data.removeprefix(codecs.BOM_UTF8), nl=False)  # a pipe's reader is no spreadsheet
    unread = [line.erro for line in receipt.linhas if line.erro]
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in receipt.counts.items())
    said = [f"receipt {receipt.recibo}, release {receipt.release}: {counts}", *receipt.avisos]
    said += [f"atlas: {problem}" for problem in unread[:_MAX_LINES]]
    click.echo("\n".join(said), err=True)
    if unread:
        click.echo(f"atlas: {len(unread):,} row(s) could not be read, and were not screened", err=True)
        raise click.exceptions.Exit(1)
