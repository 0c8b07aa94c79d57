"""`atlas replay`, `gc` and `suppress`: the commands that act on what is already stored."""

import getpass
import uuid

import click

from atlas_assets.cli.common import finish, open_lake
from atlas_assets.cli.output import tell_changes


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--apply", "applied", is_flag=True, help="Publish the result. Without it, the effect is only shown.")
def replay(sources: tuple[str, ...], applied: bool) -> None:
    """Read the stored snapshots again after a parser changed, with no network."""
    from atlas_assets.publish import replay
    from atlas_assets.sources import all_sources, source_named

    asked, lake = [*map(source_named, sources)] or all_sources().values(), open_lake()
    if not (due := {source.slug: len(rows) for source in asked if (rows := replay.due(lake, source))}):
        click.echo("nothing to replay: the current parsers read every snapshot")
        return
    for source, count in due.items():
        click.echo(f"{source}: {count} snapshots read again by parser {source_named(source).parser_version}")
    chosen = [*map(source_named, due)]
    if not applied:
        result = replay.preview(lake, *chosen)
        tell_changes(result.changes(), result.comparisons())
        click.echo("This is a preview. Add --apply to publish it.", err=True)
        return
    from atlas_assets.defs.launch import refresh
    from atlas_assets.evidence.ingest import dataset_of

    tell_changes(replay.apply(lake, chosen, uuid.uuid4().hex).changes())
    finish(refresh(lake, stages=[*map(dataset_of, chosen)]))


@click.command()
@click.option("--dry-run", is_flag=True, help="List what would be removed, and remove nothing.")
@click.option(
    "--older-than", "hours", type=click.FloatRange(0), default=24, show_default=True, metavar="HOURS",
    help="Keep what was written more recently.",
)  # fmt: skip
def gc(dry_run: bool, hours: float) -> None:
    """Remove the stored files that no release, publication in use, snapshot or running job refers to."""
    from atlas_assets.publish.gc import collect_garbage

    found = collect_garbage(open_lake(), hours, dry_run)
    for garbage in found if dry_run else ():
        click.echo(garbage.name)
    size = sum(garbage.bytes for garbage in found)
    click.echo(f"{'would remove' if dry_run else 'removed'} {len(found):,} unreferenced files, {size:,} bytes")


@click.command()
@click.argument("record")
@click.option("--reason", required=True, help="The order that it obeys. The marker shows this text to everyone.")
@click.option("--by", help="Who applies it. Default: the user's login.")
@click.option("--apply", "applied", is_flag=True, help="Do it, for good. Without it, the effect is only shown.")
def suppress(record: str, reason: str, by: str | None, applied: bool) -> None:
    """Take a record (a URN or ev_…) out of every release, under a legal or privacy order."""
    from atlas_assets.publish import suppress

    lake = open_lake()
    found = suppress.suppress(lake, record, reason, by or getpass.getuser()) if applied else suppress.plan(lake, record)
    click.echo(
        f"{'suppressed' if applied else 'would suppress'} {found.urn}: {len(found.versions)} version(s) and "
        f"{len(found.comparisons)} comparison(s), in {', '.join(sorted(found.rows))}"
    )
    if applied:
        from atlas_assets.defs.launch import refresh

        finish(refresh(lake))
    else:
        click.echo("This is a preview. Add --apply to do it: it cannot be undone.", err=True)
