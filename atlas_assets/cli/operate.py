"""`atlas up`, `worker`, `backfill` and `approve`."""

from datetime import date

import click

from atlas_assets.cli.common import day, finish, open_lake
from atlas_assets.cli.output import show_rows
from atlas_assets.errors import UsageError

_PORT = click.IntRange(1, 65535)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The portal's address.")
@click.option("--port", type=_PORT, default=8000, show_default=True, help="The portal's port.")
@click.option(
    "--dagster-host", default="127.0.0.1", show_default=True, help="Dagster's UI has no login: keep it private."
)
@click.option("--dagster-port", type=_PORT, default=3000, show_default=True)
def up(host: str, port: int, dagster_host: str, dagster_port: int) -> None:
    """Run Dagster's UI, its daemon and the portal. Keeps fresh what ATLAS_WATCH names."""
    from atlas_assets.defs import deployment
    from atlas_assets.settings import Settings
    from atlas_assets.sources import all_sources
    from atlas_assets.sources.watch import watch_of

    if port == dagster_port:
        raise UsageError("--port and --dagster-port must differ")
    settings = Settings.load()
    settings.check_sources(all_sources())

    def announce() -> None:
        click.echo(f"Dagster: http://{dagster_host}:{dagster_port}\nPortal:  http://{host}:{port}")
        watched = ", ".join(watch_of(settings).sources)
        click.echo(f"Watching {watched}." if watched else "ATLAS_WATCH is not set, so nothing is collected unasked.")

    deployment.up(settings, (host, port), (dagster_host, dagster_port), announce)


@click.command()
@click.option("--name", default="atlas@%h", show_default=True, help="Each worker needs its own.")
@click.option("--concurrency", type=click.IntRange(1), default=2, show_default=True, help="Steps at a time.")
def worker(name: str, concurrency: int) -> None:
    """Run steps from the Celery queue at ATLAS_BROKER_URL."""
    import os

    from atlas_assets.defs.deployment import environment
    from atlas_assets.defs.executor import broker_url, run_worker
    from atlas_assets.settings import Settings

    settings = Settings.load()
    if not (broker := broker_url(settings)):
        raise UsageError("set ATLAS_BROKER_URL, such as redis://localhost:6379/0")
    os.environ.update(environment(settings))
    run_worker(broker, name, concurrency)


@click.command()
@click.argument("source")
@click.option("--from", "start", type=day, metavar="DATE", help="Default: the start date in ATLAS_WATCH.")
@click.option("--to", "end", type=day, metavar="DATE", help="Default: today.")
@click.option("--place", multiple=True, help="An IBGE code, a state or `brasil`. Default: those in ATLAS_WATCH.")
@click.option("--again", is_flag=True, help="Also collect the partitions that are already there.")
def backfill(source: str, start: date | None, end: date | None, place: tuple[str, ...], again: bool) -> None:
    """Collect a source's partitions, resuming where the last attempt stopped, and list the state of each."""
    import msgspec

    from atlas_assets.brazil.dates import now
    from atlas_assets.settings import Settings
    from atlas_assets.sources import source_named, windows
    from atlas_assets.sources.watch import parse_watch, watch_of

    chosen, watch = source_named(source), watch_of(Settings.load())
    asked = parse_watch([chosen.slug, *" ".join(place).replace(",", " ").split()]) if place else watch
    if chosen.windows == "day":
        raise UsageError(f"{chosen.slug} keeps no archive: use `atlas collect`, or `atlas import` for saved files")
    if chosen.crawls and not asked.placed:
        raise UsageError("give --place, or set ATLAS_WATCH")
    request = msgspec.structs.replace(asked.request, start=start or watch.request.start, end=end)
    if not (planned := windows.plan(chosen, windows.touched(chosen, request), request)):
        raise UsageError(f"{chosen.slug} has nothing before {chosen.first_day}")
    lake, began = open_lake(create=True), now()
    from atlas_assets.defs.launch import refresh

    result = refresh(lake, [(chosen, windows.Backfill(request, not again))])
    rows = []
    for part, keys in planned:
        earlier = "already there" if not again and windows.collected(lake, chosen, part) else "failed"
        rows += [(key, "collected" if windows.collected(lake, chosen, part, began) else earlier) for key in keys]
    show_rows("table", ["partition", "status"], rows)
    finish(result)


@click.command()
@click.argument("name", metavar="TABLE_OR_DATASET")
@click.option("--by", metavar="NAME", help="Who approves. Default: your login name.")
def approve(name: str, by: str | None) -> None:
    """Approve a semi-automated table's new data, or a sudden shrink, and publish it."""
    import getpass

    from atlas_assets.publish.approval import approve

    lake, by = open_lake(), getpass.getuser() if by is None else by
    approved = approve(lake, name, by)
    for p in approved:
        click.echo(f"{p.dataset} {p.partition}: approved by {by} at {p.created_at:%Y-%m-%d %H:%M} UTC")
    from atlas_assets.defs.launch import refresh
    from atlas_assets.publish.pending import stages_of

    finish(refresh(lake, stages=stages_of({p.dataset for p in approved})))
