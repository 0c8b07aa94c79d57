"""`atlas review`."""

import click

from atlas_assets.cli.common import open_lake
from atlas_assets.cli.output import rows_option, show_rows


@click.group()
def review() -> None:
    """Public notes on comparisons: reviews and replies. They never alter a result."""


@review.command()
@click.argument("uid")
@click.argument("text")
@click.option("--author", required=True, metavar="NAME", help="Who speaks, as it will be shown.")
@click.option("--reply", is_flag=True, help="It is the reply of whoever the comparison is about.")
def add(uid: str, text: str, author: str, reply: bool) -> None:
    """Add a note, which cannot be edited or removed. With `-` as TEXT, it is read from standard input."""
    from atlas_assets.files.document import read_file
    from atlas_assets.files.text import decode
    from atlas_assets.publish.reviews import add_note

    text = decode(read_file("-", 1 << 20)) if text == "-" else text
    note = add_note(open_lake(), uid, author, text, "resposta" if reply else "revisao")
    click.echo(f"note {note.id} added to {note.regra} {note.escopo}")


@review.command("list")
@click.argument("uid", required=False)
@rows_option
def list_(uid: str | None, style: str) -> None:
    """List the notes on one comparison, or all of them."""
    from msgspec.structs import astuple

    from atlas_assets.publish.reviews import Note, list_notes, notes_on

    notes = notes_on(open_lake(), uid) if uid else list_notes(open_lake())
    show_rows(style, Note.__struct_fields__, map(astuple, notes))
