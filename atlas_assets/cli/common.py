"""What commands share: options, the lake, and how a run's result is told."""

from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

import click

from atlas_assets.brazil.dates import parse_date
from atlas_assets.errors import NotFound, UsageError

if TYPE_CHECKING:
    from atlas_assets.defs.launch import Result
    from atlas_assets.lake.lake import Lake
    from atlas_assets.settings import Settings

FICTIONAL = "Demonstration: every town, company and person here is fictional."
release_option = click.option("--release", type=int, metavar="N", help="Read this release, not the latest.")
_MAX_LINES = 20


def day(text: str) -> date:
    return parse_date(text)


def moment(text: str) -> datetime:
    """An ISO time (UTC unless it has an offset), or a date in any usual spelling."""
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        return datetime.combine(parse_date(text), datetime.min.time())
    return parsed.astimezone(UTC).replace(tzinfo=None) if parsed.tzinfo else parsed


def has_data(settings: "Settings") -> bool:
    return bool(settings.text("database_url")) or (settings.home / "catalog.db").exists()


def open_lake(create: bool = False) -> "Lake":
    """Only a command that builds data creates the home."""
    from atlas_assets.lake.lake import Lake
    from atlas_assets.lake.releases import NO_RELEASE
    from atlas_assets.settings import Settings

    settings = Settings.load()
    if not (create or has_data(settings)):
        if (demo := settings.home / "demo").is_dir():
            raise NotFound(f"{settings.home} holds only the demo, which is read with ATLAS_HOME={demo}")
        if not settings.home.exists():
            raise NotFound(f"{settings.home}: {NO_RELEASE}")
    if settings.flag("demo"):
        if create:
            raise UsageError(f"{settings.home} is the demo's home, and real data would mix with its fictional sample")
        click.echo(FICTIONAL, err=True)
    return Lake(settings)


def finish(result: "Result") -> None:
    """Problems go to stderr, and make the exit status 1."""
    for line in [*result.notes, *(f"atlas: {problem}" for problem in result.problems[:_MAX_LINES])]:
        click.echo(line, err=True)
    if len(result.problems) > _MAX_LINES:
        click.echo(f"atlas: and {len(result.problems) - _MAX_LINES} more; see atlas_collection_steps", err=True)
    if result.is_new:
        click.echo(f"release {result.release} published" + (" with what could be read" if result.problems else ""))
    elif not result.problems:
        click.echo(f"nothing new: release {result.release} stands" if result.release else "nothing to release")
    if result.problems:
        raise click.exceptions.Exit(1)
