"""`atlas candidates`."""

import click

from atlas_assets.cli.common import open_lake
from atlas_assets.cli.output import rows_option, show_rows


@click.group()
def candidates() -> None:
    """The backlog of sources: qualified, blocked and integrated."""


@candidates.command()
@click.argument("name")
@click.argument("note")
@click.option("--url", metavar="URL", help="The source's public address. A new entry needs it.")
@click.option("--blocked", is_flag=True, help="It cannot be collected now, and NOTE says why.")
def add(name: str, note: str, url: str | None, blocked: bool) -> None:
    """Add a source to the backlog, or replace its entry. The note is public."""
    from atlas_assets.publish.status.candidates import BLOCKED, QUALIFIED, add_candidate

    entry = add_candidate(open_lake(create=True), name, BLOCKED if blocked else QUALIFIED, url, note)
    click.echo(f"{entry.fonte} is {entry.estado}")


@candidates.command("list")
@rows_option
def list_(style: str) -> None:
    """List the backlog."""
    from atlas_assets.publish.status import candidates as backlog

    show_rows(style, backlog.Candidate._fields, backlog.candidates(open_lake()))
