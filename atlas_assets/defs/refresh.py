"""The sensor that takes whatever was collected, by any route, through to a release.

Dagster's `eager()` looks only at the newest partition, and starts an asset whose input failed a check.
"""

import time
from collections.abc import Mapping
from typing import NamedTuple

import dagster as dg
import msgspec
import sqlalchemy as sa

from atlas_assets import __version__
from atlas_assets.defs import orphans
from atlas_assets.defs.instance import NO_RETRIES
from atlas_assets.defs.launch import REFRESH
from atlas_assets.defs.release import RELEASE
from atlas_assets.evidence.ingest import dataset_of
from atlas_assets.lake import publications, releases
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import digest_of
from atlas_assets.lake.schema.collection import runs, snapshots
from atlas_assets.publish import gate
from atlas_assets.publish.pending import ancestors, pending, sources_of
from atlas_assets.publish.stages import all_stages, downstream
from atlas_assets.settings import Settings
from atlas_assets.sources import all_sources

_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]


class _Tried(NamedTuple):
    """A stage that is still out of date after a run for these very inputs has failed."""

    inputs: str
    times: int
    at: float


def is_running(instance: dg.DagsterInstance, tags: Mapping[str, str | list[str]]) -> bool:
    return bool(instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED, tags=tags), limit=1))


def _inputs(lake: Lake, name: str) -> str:
    if name == RELEASE:
        return digest_of([releases.latest_number(lake), [p.id for p in publications.admitted(lake.catalog)]])
    near = [all_stages()[other] for other in (name, *all_stages()[name].deps) if other in all_stages()]
    stored = publications.latest(lake.catalog, [dataset for stage in near for dataset in stage.datasets])
    slugs = [source.slug for source in sources_of(name) if name == dataset_of(source)]
    [(newest,)] = lake.catalog.read(sa.select(sa.func.max(snapshots.c.id)).where(snapshots.c.fonte.in_(slugs)))
    return digest_of([__version__, newest, [p.id for p in stored]])


def _waiting(lake: Lake) -> dict[str, str]:
    """What is out of date, with a digest of its inputs. Evidence waits for its collection to end."""
    busy = {slug for (slug,) in lake.catalog.read(sa.select(runs.c.fonte).where(runs.c.status == "running"))}
    collecting = {dataset_of(source) for source in all_sources().values() if source.slug in busy}
    names = [name for name in pending(lake) if name not in collecting]
    return {name: _inputs(lake, name) for name in [*names, *([RELEASE] if gate.candidate(lake, "") else [])]}


def _choose(lake: Lake, tried: dict[str, _Tried]) -> list[str]:
    """The assets to run now. Counts the attempt in `tried`, and forgets what has since been built."""
    waiting = _waiting(lake)
    for name in [name for name, attempt in tried.items() if waiting.get(name) != attempt.inputs]:
        del tried[name]
    due = [
        name
        for name, (_, times, at) in tried.items()
        if times <= orphans.MAX_RETRIES and time.time() >= at + orphans.backoff(lake.settings, times)
    ]
    # A retry runs by itself, so that a stage which kills its process cannot use up the others' attempts.
    chosen = [name for name in waiting if name not in tried] or due[:1]
    for name in chosen:
        if (len(chosen) == 1) if name == RELEASE else ancestors(name).isdisjoint(chosen):
            tried[name] = _Tried(waiting[name], tried[name].times + 1 if name in tried else 1, time.time())
    stages = [name for name in downstream(*chosen) if name != RELEASE and (name in chosen or name not in tried)]
    return [*stages, RELEASE] if chosen else []


def refresh_sensor(settings: Settings) -> dg.SensorDefinition:
    @dg.sensor(
        name="refresh",
        description="Builds whatever is out of date, in any partition, and releases what passes its checks.",
        asset_selection=[*all_stages(), RELEASE],
        minimum_interval_seconds=orphans.tick_seconds(settings),
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={"lake"},
    )
    def _refresh(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if is_running(context.instance, {REFRESH: ["cli", "sensor"]}):
            return dg.SkipReason("A build is under way.")
        tried = msgspec.json.decode(context.cursor or "{}", type=dict[str, _Tried])
        names = _choose(context.resources.lake, tried)
        context.update_cursor(msgspec.json.encode(tried).decode())
        if not names:
            return dg.SkipReason(f"Failed on their present inputs: {', '.join(tried)}." if tried else "Up to date.")
        return dg.RunRequest(asset_selection=list(map(dg.AssetKey, names)), tags={REFRESH: "sensor", **NO_RETRIES})

    return _refresh
