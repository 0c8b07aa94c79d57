"""The stored verdicts, as Dagster's checks. They show what the gate will do, and the gate does not rely on them.

In a run over a range Dagster records one result for no partition, so evaluations are reported by hand.
"""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluation,
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable

from atlas_assets.defs import partitions
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.lake.publications import Publication
from atlas_assets.publish.checks import checks_for
from atlas_assets.publish.pending import sources_of
from atlas_assets.publish.stages import Stage
from atlas_assets.publish.status.freshness import Gaps
from atlas_assets.sources.watch import watch_of

ADMITTED, FRESH = "partition_admitted", "fresh"


def specs(stage: Stage) -> list[dg.AssetCheckSpec]:
    definition = partitions.of_asset(stage.name)
    by_partition = {
        **({ADMITTED: "Every blocking check passed for this partition."} if definition else {}),
        **({FRESH: "It was read whole, and its source is checked and changing."} if stage.table is EVIDENCES else {}),
    }
    return [
        *(
            dg.AssetCheckSpec(name, asset=stage.name, description=check.description, blocking=check.blocking)
            for name, check in checks_for(stage.table).items()
        ),
        *(
            dg.AssetCheckSpec(name, asset=stage.name, description=description, partitions_def=definition)
            for name, description in by_partition.items()
        ),
    ]


def evaluation(
    asset: str, check: str, problems: Sequence[str], key: str | None = None, error: bool = False, target: Any = None
) -> AssetCheckEvaluation:
    severity = dg.AssetCheckSeverity.ERROR if error else dg.AssetCheckSeverity.WARN
    described = "\n\n".join(problems[:20]) or None
    return AssetCheckEvaluation(dg.AssetKey(asset), check, not problems, {}, target, severity, described, error, key)


def forget_runless(instance: dg.DagsterInstance, asset: str, check: str, key: str | None) -> None:
    """Dagster's index holds one result a partition from outside a run, and refuses the next. Its log keeps both."""
    row, storage = AssetCheckExecutionsTable.c, cast(SqlEventLogStorage, instance.event_log_storage)
    same = row.asset_key == dg.AssetKey(asset).to_string(), row.check_name == check, row.partition == key
    with storage.index_connection() as connection:
        connection.execute(AssetCheckExecutionsTable.delete().where(*same, row.run_id == ""))


def _target(context: dg.AssetExecutionContext) -> AssetCheckEvaluationTargetMaterializationData | None:
    """The materialisation beside which the UI shows the results."""
    for record in context.instance.fetch_materializations(context.asset_key, limit=1).records:
        return AssetCheckEvaluationTargetMaterializationData(
            storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
        )
    return None


def _failures(check: str, of: Sequence[Publication]) -> dict[Any, str]:
    return {
        (p.dataset, p.partition): f"{p.dataset} {p.partition}: {verdict.message}"
        for p in of
        if (verdict := p.verdicts.get(check)) and not verdict.passed
    }


def results(
    context: dg.AssetExecutionContext, stage: Stage, latest: Sequence[Publication], keys: Sequence[str], changed: bool
) -> Iterator[Any]:
    """A failure outside the requested partitions stays in sight as a warning, and does not stop the run."""
    declared, requested = context.assets_def.check_specs_by_output_name, partitions.requested_keys(context)
    if not (declared or changed or any(p.failures for p in latest)):
        return
    target = _target(context)
    for name, check in checks_for(stage.table).items():
        failed = _failures(name, latest)
        elsewhere = bool(failed and requested) and not any(stage.key_of(key) in requested for _, key in failed)
        yield evaluation(stage.name, name, list(failed.values()), None, check.blocking and not elsewhere, target)
    whole = [None] if declared and not requested else []
    if any(spec.name == ADMITTED for spec in declared.values()) or not declared:
        for key in (*keys, *whole):
            here = [p for p in latest if key in (None, stage.key_of(p.partition))]
            held = [f"{name}: {why}" for p in here for name, why in p.failures.items()]
            yield evaluation(
                stage.name, ADMITTED, held, key, bool(held) and (not requested or key in requested), target
            )
    if declared and stage.table is EVIDENCES:
        lake = context.resources.lake
        gaps = Gaps(lake, sources_of(stage.name)[0], watch_of(lake.settings).request)
        yield from (evaluation(stage.name, FRESH, gaps.of(key), key, target=target) for key in (*keys, *whole))
    yield from (dg.Output(None, output_name) for output_name in declared)
