"""`atlas status`."""

import click

from atlas_assets.cli.common import open_lake
from atlas_assets.cli.output import format_option, show_rows
from atlas_assets.errors import UsageError

_WORDS = {"em_dia": "fresh", "fonte_parada": "source stopped", "nao_verificada": "not checked"}


@click.command()
@click.option("--municipio", metavar="CODE", help="Only what concerns one municipality. Default: each watched place.")
@format_option("table", "json")
@click.option("--check", is_flag=True, help="Exit with status 1 when something needs attention.")
def status(municipio: str | None, style: str, check: bool) -> None:
    """The latest release, how fresh each source is, and what is held back or unfinished."""
    from atlas_assets.brazil import ibge
    from atlas_assets.files.output import JSON
    from atlas_assets.publish.overview import overview

    if municipio is not None and not ibge.is_municipality(municipio):
        raise UsageError(f"{municipio!r} is not a municipality's IBGE code, which has 7 digits")
    found = overview(open_lake(), municipio)
    if style == "json":
        click.echo(JSON.encode(found))
    else:
        made = (
            f"release {found.release}, of {found.released_at:%Y-%m-%d %H:%M} UTC" if found.release else "no release yet"
        )
        click.echo(f"{made}\n")
        rows = [
            (
                row["fonte"],
                row["ente"] or "all",
                _WORDS.get(row["estado"], "not collected"),
                *(
                    f"{row[name]:%Y-%m-%d %H:%M}" if row[name] else "-"
                    for name in ("ultima_consulta", "ultima_atualizacao")
                ),
                f"{row['coberto_de']} to {row['coberto_ate']}" if row["coberto_de"] else "-",
            )
            for row in found.sources
        ]
        show_rows("table", ["source", "place", "state", "checked (UTC)", "changed (UTC)", "complete"], rows)
        for title, lines in (("Under way", found.under_way), ("Needs attention", found.problems)):
            if lines:
                click.echo(f"\n{title}:\n" + "\n".join(f"  {line}" for line in lines))
    if check and found.problems:
        raise click.exceptions.Exit(1)
