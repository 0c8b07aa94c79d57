"""The layers between snapshots and the release: one asset for each stage."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC
from functools import partial
from typing import Any

import dagster as dg

from atlas_assets.defs import checks, partitions, reporting, whole_runs
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.lake import dates, parquet, publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Publication, digest_of
from atlas_assets.metadata.model import Column
from atlas_assets.publish.build import build
from atlas_assets.publish.pending import sources_of
from atlas_assets.publish.stages import Stage, all_stages


def _summary(of: Sequence[Publication]) -> tuple[str, dict[str, Any]]:
    retired = sum(file.rows for p in of for file in p.of("retired"))
    return digest_of([p.content for p in of]), {"dagster/row_count": sum(p.rows for p in of) - retired}


def _coverage(lake: Lake, of: Sequence[Publication]) -> str:
    """How many entes, or groups of them, are in each state."""
    files = [file for p in of for file in p.of("coverage")]
    counts: Counter[str] = Counter()
    if files:
        entes = parquet.read(lake, files, ["ente_codigo", "estado"]).drop_null().group_by("ente_codigo")
        counts.update(entes.aggregate([("estado", "min")])["estado_min"].to_pylist())
    return ", ".join(f"{state}: {count}" for state, count in sorted(counts.items())) or "nao_coletada"


def _unreported(context: dg.AssetExecutionContext, latest: Sequence[Publication]) -> list[Publication]:
    """What was committed outside this asset's runs: by an approval, or just before a crash."""
    last = context.instance.get_latest_materialization_event(context.asset_key)
    since = last.timestamp if last else 0
    return [p for p in latest if p.created_at and p.created_at.replace(tzinfo=UTC).timestamp() > since]


def _materialize(stage: Stage, context: dg.AssetExecutionContext) -> Iterator[Any]:
    lake: Lake = context.resources.lake
    read = sources_of(stage.name) if stage.table is EVIDENCES else []
    before = dates.last_updates(lake.catalog) if read else {}
    committed = build(lake, stage, context.run.run_id)
    for source in read:
        if (updated := dates.last_updates(lake.catalog).get(source.slug)) != before.get(source.slug):
            yield dg.AssetMaterialization(reporting.source_key(source), metadata={"changed_at": f"{updated} UTC"})
    latest = publications.latest(lake.catalog, stage.datasets)
    requested = partitions.requested_keys(context)
    changed = {stage.key_of(p.partition) for p in [*committed, *_unreported(context, latest)]}
    keys = sorted({*requested, *(key for key in changed if partitions.is_listed(stage.name, key))})
    for key in keys:
        here = [p for p in latest if stage.key_of(p.partition) == key]
        if all(p.passed for p in here):
            version, metadata = _summary(here)
            metadata |= {"coverage": _coverage(lake, here)} if read else {}
            yield reporting.partition_event(stage.name, key, version, metadata)
    if requested:
        yield whole_runs.silent_output()
    elif all(p.passed for p in latest):
        version, metadata = _summary(latest)
        yield dg.Output(None, metadata=metadata, data_version=dg.DataVersion(version))
    yield from checks.results(context, stage, latest, keys, bool(changed))


def _inputs(stage: Stage, column: Column) -> list[dg.TableColumnDep]:
    """A column with an `origin` is that field of the payload. Others carry on the column of the same name."""
    return [
        dg.TableColumnDep(dg.AssetKey(before.name), name)
        for before in (all_stages()[dep] for dep in stage.deps if dep in all_stages())
        if (name := "payload_canonico" if column.origin and before.table is EVIDENCES else column.name)
        in before.table.names
    ]


def _metadata(stage: Stage) -> dict[str, Any]:
    columns = [
        dg.TableColumn(
            c.name,
            c.type,
            c.description + (f" (`{c.origin}` na fonte)" if c.origin else ""),
            dg.TableColumnConstraints(nullable=not c.required, unique=stage.table.key == (c.name,)),
        )
        for c in stage.table.columns
    ]
    lineage = {column.name: inputs for column in stage.table.columns if (inputs := _inputs(stage, column))}
    return {
        "dagster/table_name": stage.table.name,
        "dagster/column_schema": dg.TableSchema(columns),
        **({"dagster/column_lineage": dg.TableColumnLineage(lineage)} if lineage else {}),
    }


def table_asset(stage: Stage, bare: bool = False) -> dg.AssetsDefinition:
    declare = partial(
        dg.asset,
        name=stage.name,
        description=f"{stage.table.description} (`{stage.table.name}`).",
        group_name=stage.layer,
        kinds={"duckdb", "parquet"},
        deps=list(stage.deps),
        required_resource_keys={"lake"},
        output_required=False,
    )
    if not bare:
        definition = partitions.of_asset(stage.name)
        declare = partial(
            declare,
            deps=[partitions.dependency(stage.name, on) for on in stage.deps],
            partitions_def=definition,
            backfill_policy=dg.BackfillPolicy.single_run() if definition else None,
            check_specs=checks.specs(stage),
            metadata=_metadata(stage),
            freshness_policy=reporting.freshness_policy(sources_of(stage.name)),
        )

    @declare()
    def _table(context: dg.AssetExecutionContext) -> Iterator[Any]:
        yield from _materialize(stage, context)

    return _table
