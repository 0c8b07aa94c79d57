"""`atlas sql`."""

import itertools
import sys

import click

from atlas_assets.cli.common import open_lake, release_option


@click.command()
@click.argument("query")
@release_option
@click.option("--format", "style", type=click.Choice(["table", "csv", "json"], case_sensitive=False), default="table")
def sql(query: str, release: int | None, style: str) -> None:
    """Run read-only SQL on a release. `SHOW TABLES` lists its tables."""
    from atlas_assets.files.output import WRITERS
    from atlas_assets.publish.reader import Reader

    with Reader(open_lake(), release).query(query) as cursor:
        rows = itertools.chain.from_iterable(iter(lambda: cursor.fetchmany(10_000), []))
        WRITERS[style](sys.stdout, [column[0] for column in cursor.description], rows)
