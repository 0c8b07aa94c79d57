"""`atlas demo`."""

import socket
from typing import TYPE_CHECKING

import click

from atlas_assets.cli.common import FICTIONAL, finish
from atlas_assets.errors import AtlasError

if TYPE_CHECKING:
    from atlas_assets.publish.reader import Reader


def _tour(reader: "Reader", address: str) -> None:
    from atlas_assets.demo.world import TOWNS

    click.echo(
        f"\nA fictional town:\n  {address}/\n  {address}/api/public/atlas/{TOWNS[0].code}\nEach state of a rule:"
    )
    for row in reader.rows(
        """SELECT estado, uid, regra FROM atlas_comparison_runs
        QUALIFY row_number() OVER (PARTITION BY estado ORDER BY nivel, uid) = 1 ORDER BY estado"""
    ):
        click.echo(f"  {row['estado']:26} {address}/api/public/atlas/comparacao/{row['uid']}  {row['regra']}")
    for row in reader.rows(
        "SELECT evidence_uid FROM atlas_evidences WHERE versao = 2 ORDER BY tipo <> 'contrato', urn LIMIT 1"
    ):
        click.echo(f"A rectified record:\n  {address}/api/public/atlas/evidencia/{row['evidence_uid']}")


@click.command()
@click.option("--serve/--no-serve", default=True, help="Serve the sample once it is built.")
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option("--database-url", metavar="URL", help="An empty Postgres database for the sample.")
@click.option("--storage-url", metavar="URL", help="An empty bucket or folder for the sample.")
def demo(serve: bool, port: int, database_url: str | None, storage_url: str | None) -> None:
    """Build a fictional sample offline, through the real collectors, and serve it."""
    try:
        if serve:  # first, since it may be another demo that is serving this very home
            socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        raise AtlasError(f"port {port} is in use: stop what is there, or run `atlas demo --port N`") from None
    from atlas_assets.demo.build import build, fresh_home
    from atlas_assets.lake.lake import Lake
    from atlas_assets.publish.reader import Reader
    from atlas_assets.settings import Settings

    click.echo(FICTIONAL)
    storage = {name: url for name, url in (("database_url", database_url), ("storage_url", storage_url)) if url}
    own = Settings.load()
    settings = fresh_home(own.home if own.flag("demo") else own.home / "demo", storage)
    result = build(settings)
    result.notes = []
    finish(result)
    _tour(Reader(Lake(settings)), f"http://127.0.0.1:{port}")
    click.echo(f"\nTo use it from other commands: ATLAS_HOME={settings.home} atlas {'sql QUERY' if serve else 'serve'}")
    if serve:
        from atlas_assets.serve.run import run

        run(settings, "127.0.0.1", port)
