"""`atlas mcp`."""

import click


@click.command()
def mcp() -> None:
    """Run the MCP server on standard input and output. `atlas serve` also answers it at /mcp."""
    from atlas_assets.lake.lake import Lake
    from atlas_assets.serve.index.editions import Editions
    from atlas_assets.serve.mcp.server import create_server

    create_server(Editions(Lake.open())).run("stdio")
