"""`atlas sql`."""

import itertools

import click

from atlas_assets.cli.common import open_lake, release_option
from atlas_assets.cli.output import rows_option, show_rows


@click.command()
@click.argument("query")
@release_option
@rows_option
def sql(query: str, release: int | None, style: str) -> None:
    """Run read-only SQL on a release. `SHOW TABLES` lists its tables."""
    from atlas_assets.publish.reader import Reader

    with Reader(open_lake(), release).query(query) as cursor:
        rows = itertools.chain.from_iterable(iter(lambda: cursor.fetchmany(10_000), []))
        show_rows(style, [column[0] for column in cursor.description], rows)
