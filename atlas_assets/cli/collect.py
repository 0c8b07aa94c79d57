"""`atlas collect` and `atlas import`."""

from datetime import date, datetime
from typing import TYPE_CHECKING

import click

from atlas_assets.cli.common import day, finish, moment, open_lake
from atlas_assets.errors import UsageError

if TYPE_CHECKING:
    from atlas_assets.lake.lake import Lake


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--municipio", multiple=True, metavar="CODE", help="A 7-digit IBGE code. May be repeated.")
@click.option("--uf", multiple=True, metavar="UF", help="A state, such as SC. May be repeated.")
@click.option("--from", "start", type=day, metavar="DATE", help="Default: 1 January of last year.")
@click.option("--to", "end", type=day, metavar="DATE", help="Default: today.")
@click.option("--sweep", is_flag=True, help="Read everything again, even where the source reports no change.")
def collect(
    sources: tuple[str, ...],
    municipio: tuple[str, ...],
    uf: tuple[str, ...],
    start: date | None,
    end: date | None,
    sweep: bool,
) -> None:
    """Collect from the official hosts, through to a release."""
    from atlas_assets.collect.request import Request
    from atlas_assets.sources import all_sources, source_named

    codes = tuple(code for text in municipio for code in text.replace(",", " ").split())
    request = Request(
        codes,
        tuple(name for text in uf for name in text.upper().replace(",", " ").split()),
        start,
        end,
        sweep,
    )
    chosen = [source_named(slug) for slug in dict.fromkeys(sources)] or [
        s for s in all_sources().values() if s.by_default
    ]
    if request.national and not start and any(source.crawls for source in chosen):
        raise UsageError("give --municipio or --uf; or --from, to collect the whole country, which takes hours")
    lake = open_lake(create=True)
    from atlas_assets.defs.launch import refresh

    finish(refresh(lake, [(source, request) for source in chosen]))


@click.command("import")
@click.argument("source")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--complete",
    is_flag=True,
    help="The files hold a whole register, or every record of their entes and years.",
)
@click.option(
    "--national", is_flag=True, help="With --complete: the files are of the whole country, not of some places."
)
@click.option(
    "--collected-at",
    type=moment,
    metavar="TIME",
    help="When the source served them. Default: a date in the name.",
)
@click.option("--from", "start", type=day, metavar="DATE", help="With --complete: the first day that they cover.")
@click.option("--to", "end", type=day, metavar="DATE", help="With --complete: the last day that they cover.")
def import_(
    source: str,
    files: tuple[str, ...],
    complete: bool,
    national: bool,
    collected_at: datetime | None,
    start: date | None,
    end: date | None,
) -> None:
    """Import saved files, through to a release.

    A file is a reply, a bare array of its records, a CSV, or an archive of these. A folder stands for its files.
    """
    from pathlib import Path

    from atlas_assets.collect.imports import Import, all_known
    from atlas_assets.evidence.workers import head_start
    from atlas_assets.files.document import is_clutter
    from atlas_assets.sources import source_named

    def inside(folder: Path) -> list[Path]:
        return sorted(path for path in folder.rglob("*") if not is_clutter(path.relative_to(folder).as_posix()))

    paths = [inner for path in map(Path, files) for inner in (inside(path) if path.is_dir() else [path])]
    if not (names := tuple(str(path) for path in paths if not path.is_dir())):
        raise UsageError(f"{files[0]} holds no files")
    chosen = source_named(source)
    request = Import(names, complete, collected_at, start, end, chosen.named_files, national)
    lake = open_lake(create=True)
    if all_known(lake, chosen.slug, request) and (release := _settled_release(lake)):
        click.echo(f"{chosen.slug}: {len(names)} file(s) already imported", err=True)
        click.echo(f"nothing new: release {release} stands")
        return
    with head_start(lake, chosen, names):
        from atlas_assets.defs.launch import refresh

        result = refresh(lake, [(chosen, request)])
    finish(result)


def _settled_release(lake: "Lake") -> int | None:
    """The latest release, if no interrupted run left anything to build or to publish."""
    from atlas_assets.lake.releases import latest_number
    from atlas_assets.publish import gate
    from atlas_assets.publish.stages import with_work

    return None if with_work(lake) or gate.held_back(lake) or gate.candidate(lake, "") else latest_number(lake)
