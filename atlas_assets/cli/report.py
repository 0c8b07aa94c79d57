"""`atlas report`."""

from pathlib import Path

import click

from atlas_assets.cli.common import open_lake, release_option
from atlas_assets.errors import UsageError


@click.command()
@click.argument("municipio")
@click.option("--year", type=click.IntRange(1900, 2200), help="Only this year's comparisons.")
@click.option("--output", "-o", type=click.Path(path_type=Path), default=".", help="A folder, or a .pdf or .html file.")
@click.option("--all", "whole", is_flag=True, help="List every result, however many a rule has.")
@release_option
def report(municipio: str, year: int | None, output: Path, whole: bool, release: int | None) -> None:
    """Write the working paper of a municipality or state, by IBGE code, as PDF and HTML. atlas_reports records it."""
    from atlas_assets.serve.index.edition import Edition
    from atlas_assets.serve.reports.formats import FORMATS
    from atlas_assets.serve.reports.issue import record
    from atlas_assets.serve.reports.paper import ITEMS_A_RULE, paper

    lake = open_lake()
    made = paper(Edition.open(lake, release), municipio, year, None if whole else ITEMS_A_RULE)
    named = output.suffix.lower().removeprefix(".")
    targets = {named: output} if named in FORMATS else {style: output / f"{made.filename}.{style}" for style in FORMATS}
    contents = {style: FORMATS[style][0](made) for style in targets}
    for style, path in targets.items():
        if path.exists() and path.read_bytes() != contents[style]:
            raise UsageError(f"{path} already exists with other content: give another path, or remove it")
    for style, path in targets.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents[style])
        record(lake, made, style, contents[style])
        click.echo(path)
