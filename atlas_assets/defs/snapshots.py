"""The first layer: one asset for each source, which keeps what the source served."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import msgspec

from atlas_assets.collect.imports import Import, import_files
from atlas_assets.collect.request import Request
from atlas_assets.defs import partitions
from atlas_assets.errors import AtlasError
from atlas_assets.lake.lake import Lake
from atlas_assets.publish.stages import snapshot_asset
from atlas_assets.sources.model import Source
from atlas_assets.sources.running import run_collector

_CONFIG = {
    "request": dg.Field(dict, is_required=False, description="What to collect: municipios, ufs, start, end"),
    "files": dg.Field(dict, is_required=False, description="Saved files to import in place of a collection"),
}


def run_config(source: Source, work: Request | Import) -> dict[str, Any]:
    config = {"files" if isinstance(work, Import) else "request": msgspec.json.decode(msgspec.json.encode(work))}
    return {"ops": {snapshot_asset(source): {"config": config}}}


def _requests(context: dg.AssetExecutionContext, source: Source) -> list[Request]:
    asked = msgspec.convert(context.op_execution_context.op_config.get("request", {}), Request)
    requests = []
    for key in partitions.requested_keys(context):
        start, end, uf = partitions.window(key)
        requests.append(msgspec.structs.replace(asked, start=start, end=end, ufs=(uf,) if uf else asked.ufs))
    return requests or [asked]


def external_asset(source: Source) -> dg.AssetSpec:
    return dg.AssetSpec(
        ["fonte", source.identifier],
        description=f"{source.name}, published by {source.publisher}.",
        group_name="fontes",
        metadata={"homepage": dg.MetadataValue.url(source.homepage)},
    )


def snapshot(source: Source) -> dg.AssetsDefinition:
    @dg.asset(
        name=snapshot_asset(source),
        description=f"One reply or file from {source.name}, kept byte for byte.",
        group_name="snapshots",
        kinds={"python"},
        deps=[external_asset(source)],
        partitions_def=partitions.of_windows(source),
        backfill_policy=dg.BackfillPolicy.single_run(),
        config_schema=_CONFIG,
        required_resource_keys={"lake"},
        output_required=False,
    )
    def _snapshot(context: dg.AssetExecutionContext) -> Iterator[Any]:
        lake: Lake = context.resources.lake
        if files := context.op_execution_context.op_config.get("files"):
            import_files(lake, source.slug, msgspec.convert(files, Import), context.run.run_id)
        elif errors := [
            e for r in _requests(context, source) for e in run_collector(lake, source, r, context.run.run_id)
        ]:
            raise AtlasError(f"{source.slug}: the collection is partial: {errors[0]}")
        yield dg.Output(None)

    return _snapshot
