"""The first layer: one asset for each source, which keeps what the source served."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import dagster as dg
import msgspec
import sqlalchemy as sa

from atlas_assets.brazil.dates import today
from atlas_assets.collect.imports import Import, import_files
from atlas_assets.collect.request import Request
from atlas_assets.defs import partitions, reporting, whole_runs
from atlas_assets.errors import AtlasError, UsageError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import digest_of
from atlas_assets.lake.schema.collection import runs, snapshots
from atlas_assets.publish.stages import snapshot_asset
from atlas_assets.sources import windows
from atlas_assets.sources.model import Signal, Source
from atlas_assets.sources.running import run_collector
from atlas_assets.sources.watch import watch_of
from atlas_assets.sources.windows import Backfill

Work = Request | Backfill | list[Signal]
_CONFIG = {
    "request": dg.Field(dict, is_required=False, description="In place of ATLAS_WATCH: municipios, ufs, start, end"),
    "backfill": dg.Field(dict, is_required=False, description="Set by `atlas backfill`"),
    "signals": dg.Field(list, is_required=False, description="Set by the source's sensor"),
}
_FIELDS = {Request: "request", Backfill: "backfill", list: "signals"}


def run_config(source: Source, work: Work) -> dict[str, Any]:
    config = {_FIELDS[type(work)]: msgspec.json.decode(msgspec.json.encode(work))}
    return {"ops": {snapshot_asset(source): {"config": config}}}


def host_of(source: Source) -> str:
    return urlsplit(source.base_url).netloc or source.slug


def _kept(lake: Lake, run_id: str, after: int = 0) -> list[Any]:
    query = sa.select(snapshots.c.id, snapshots.c.sha256, snapshots.c.bytes).join(runs)
    return list(lake.catalog.read(query.where(runs.c.dagster_run_id == run_id, snapshots.c.id > after).order_by("id")))


def _summary(kept: Sequence[Any]) -> tuple[str, dict[str, Any]]:
    return digest_of(sorted({row.sha256 for row in kept})), {"replies": len(kept), "bytes": sum(r.bytes for r in kept)}


class _Collector:
    """One step's collections. A window is reported as soon as it is read, and only if it was read whole."""

    def __init__(self, context: dg.AssetExecutionContext, source: Source) -> None:
        self.context, self.source, self.lake = context, source, context.resources.lake
        self.errors: list[str] = []
        self._last_snapshot = 0

    def _first_attempt(self) -> datetime | None:
        """When a run that repeats another began for the first time."""
        root = self.context.run.root_run_id
        record = self.context.instance.get_run_record_by_id(root) if root else None
        return record.create_timestamp.astimezone(UTC).replace(tzinfo=None) if record else None

    def report(self, request: Request, keys: Sequence[str]) -> None:
        kept = _kept(self.lake, self.context.run.run_id, self._last_snapshot)
        version, metadata = _summary(kept)
        metadata["places"] = " ".join([*request.ufs, *request.municipios]) or "Brasil"
        for key in keys:
            self.context.log_event(reporting.partition_event(snapshot_asset(self.source), key, version, metadata))

    def collect(
        self, request: Request, keys: Sequence[str], signals: Sequence[Signal] = (), resume: bool = False
    ) -> Iterator[Any]:
        since = self._first_attempt()
        errors = []
        if not ((resume or since) and windows.collected(self.lake, self.source, request, since)):
            errors = run_collector(self.lake, self.source, request, self.context.run.run_id, signals)
        self.errors += errors
        if not errors:
            self.report(request, keys)
        self._last_snapshot = max((row.id for row in _kept(self.lake, self.context.run.run_id)), default=0)
        yield from self.context.op_execution_context.consume_events()

    def fill(self, keys: Sequence[str], places: Request, resume: bool = False) -> Iterator[Any]:
        planned = windows.plan(self.source, keys, places)
        for request, group in planned:
            if self.source.windows != "day" or group[0] == str(today()):
                yield from self.collect(request, group, resume=resume)
            elif windows.collected_on(self.lake, self.source, date.fromisoformat(group[0])):
                self.report(request, group)
            else:
                self.errors.append(f"{group[0]}: the source keeps no archive, so a past day cannot be collected")
        if skipped := sorted(set(keys).difference(*(group for _, group in planned))):
            self.errors.append(f"{', '.join(skipped)}: no place that is watched lies there")


def _places(lake: Lake, source: Source, config: dict[str, Any]) -> Request:
    if "request" in config:
        return msgspec.convert(config["request"], Request)
    watch = watch_of(lake.settings)
    if source.crawls and not watch.placed:
        raise UsageError(f"{source.slug}: set ATLAS_WATCH to the places to collect (`brasil` for the whole country)")
    return watch.request


def _materialize(source: Source, context: dg.AssetExecutionContext, files: Import | None) -> Iterator[Any]:
    lake: Lake = context.resources.lake
    config, collector = context.op_execution_context.op_config, _Collector(context, source)
    if keys := partitions.requested_keys(context):
        yield from collector.fill(keys, _places(lake, source, config))
    elif files:
        import_files(lake, source.slug, files, context.run.run_id)
    elif "backfill" in config:
        backfill = msgspec.convert(config["backfill"], Backfill)
        yield from collector.fill(windows.touched(source, backfill.request), backfill.request, backfill.resume)
    elif "signals" in config:
        signals = [Signal(key, token, msgspec.convert(request, Request)) for key, token, request in config["signals"]]
        for request in {msgspec.json.encode(signal.request): signal.request for signal in signals}.values():
            asking = [signal for signal in signals if signal.request == request]
            yield from collector.collect(request, windows.filled(source, request), asking)
    else:
        request = _places(lake, source, config)
        yield from collector.collect(request, windows.filled(source, request))
    if collector.errors:
        raise AtlasError(f"{source.slug}: the collection is partial: {collector.errors[0]}")
    version, metadata = _summary(_kept(lake, context.run.run_id))
    yield (
        whole_runs.silent_output() if keys else dg.Output(None, metadata=metadata, data_version=dg.DataVersion(version))
    )


def external_asset(source: Source) -> dg.AssetSpec:
    return dg.AssetSpec(
        reporting.source_key(source),
        description=f"{source.name}, published by {source.publisher}.",
        group_name="sources",
        kinds={"source"},
        metadata={"homepage": dg.MetadataValue.url(source.homepage)},
        freshness_policy=reporting.freshness_policy([source]),
    )


def snapshot(source: Source, bare: bool = False, files: Import | None = None) -> dg.AssetsDefinition:
    """With `files`, it imports them in place of a collection."""
    name = snapshot_asset(source)
    declare = partial(
        dg.asset,
        name=name,
        description=f"One reply or file from {source.name}, kept byte for byte.",
        group_name="snapshots",
        kinds={"python"},
        deps=[reporting.source_key(source)],
        config_schema=_CONFIG,
        required_resource_keys={"lake"},
        output_required=False,
    )
    if not bare:
        declare = partial(
            declare,
            partitions_def=partitions.of_asset(name),
            backfill_policy=dg.BackfillPolicy.single_run(),
            freshness_policy=reporting.freshness_policy([source]),
            pool=re.sub(r"\W", "_", host_of(source)),  # one collection a host
        )

    @declare()
    def _snapshot(context: dg.AssetExecutionContext) -> Iterator[Any]:
        yield from _materialize(source, context, files)

    return _snapshot
