"""`atlas serve`."""

import click

from atlas_assets.cli.common import FICTIONAL


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 opens it to the network.")
def serve(port: int, host: str) -> None:
    """Serve the portal and the API. New releases are picked up without a restart."""
    from atlas_assets.serve.run import run
    from atlas_assets.settings import Settings

    settings = Settings.load()
    if settings.flag("demo"):
        click.echo(FICTIONAL, err=True)
    run(settings, host, port)
