"""The layers between snapshots and the release: one asset for each stage, with its checks."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluation

from atlas_assets.defs import partitions
from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Publication, digest_of
from atlas_assets.publish.build import build
from atlas_assets.publish.checks import checks_for
from atlas_assets.publish.stages import Stage

ADMITTED = "partition_admitted"


def _summary(of: Sequence[Publication]) -> dict[str, Any]:
    retired = sum(file.rows for p in of for file in p.of("retired"))
    return {
        "dagster/row_count": sum(p.rows for p in of) - retired,
        "content_hash": digest_of([p.content for p in of]),
    }


def _report_partitions(
    context: dg.AssetExecutionContext, stage: Stage, keys: set[str], latest: Sequence[Publication]
) -> Iterator[Any]:
    """In a run over many partitions Dagster gives them all one result, so each is reported by hand."""
    for key in sorted(keys):
        here = [p for p in latest if p.partition == key]
        failures = {name: why for p in here for name, why in p.failures.items()}
        if not failures:
            summary = _summary(here)
            tags = {"dagster/data_version": summary["content_hash"]}
            context.log_event(dg.AssetMaterialization(stage.name, partition=key, metadata=summary, tags=tags))
        yield AssetCheckEvaluation(context.asset_key, ADMITTED, passed=not failures, metadata=failures, partition=key)


def _check_results(stage: Stage, latest: Sequence[Publication]) -> Iterator[dg.AssetCheckResult]:
    for name, check in checks_for(stage.table).items():
        failed = {
            f"{p.dataset} {p.partition}": verdict.message
            for p in latest
            if (verdict := p.verdicts.get(name)) and not verdict.passed
        }
        severity = dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN
        yield dg.AssetCheckResult(check_name=name, passed=not failed, severity=severity, metadata=failed)


def table_asset(stage: Stage) -> dg.AssetsDefinition:
    definition = partitions.of_grain(stage.grain)
    specs = [
        dg.AssetCheckSpec(name, asset=stage.name, description=check.description, blocking=check.blocking)
        for name, check in checks_for(stage.table).items()
    ]
    if definition:
        description = "Every blocking check passed for this partition."
        specs.append(dg.AssetCheckSpec(ADMITTED, asset=stage.name, description=description, partitions_def=definition))
    columns = [dg.TableColumn(c.name, c.type, c.description) for c in stage.table.columns]

    @dg.asset(
        name=stage.name,
        description=f"{stage.table.description} (`{stage.table.name}`).",
        group_name=stage.layer,
        kinds={"duckdb", "parquet"},
        deps=list(stage.deps),
        partitions_def=definition,
        backfill_policy=dg.BackfillPolicy.single_run() if definition else None,
        check_specs=specs,
        metadata={"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": stage.table.name},
        required_resource_keys={"lake"},
        output_required=False,
    )
    def _table(context: dg.AssetExecutionContext) -> Iterator[Any]:
        lake: Lake = context.resources.lake
        committed = build(lake, stage, context.run.run_id)
        latest = publications.latest(lake.catalog, stage.datasets)
        held = [p for p in latest if not p.passed]
        if not held:
            summary = _summary(latest)
            yield dg.Output(None, metadata=summary, data_version=dg.DataVersion(summary["content_hash"]))
        if definition:
            keys = {p.partition for p in committed}.intersection(definition.get_partition_keys())
            yield from _report_partitions(context, stage, keys.union(partitions.requested_keys(context)), latest)
            yield dg.AssetCheckResult(check_name=ADMITTED, passed=not held)
        yield from _check_results(stage, latest)

    return _table
