"""Court cases, one partition each. Dagster sees ids, states and counts, and no word of a case."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dagster as dg

from atlas_assets.brazil.dates import now
from atlas_assets.cases.workflow import artifacts, states, steps
from atlas_assets.cases.workflow.options import setting
from atlas_assets.cases.workflow.states import STOPPED, State
from atlas_assets.defs.instance import NO_RETRIES, QUIET, open_instance
from atlas_assets.defs.resources import resources_for
from atlas_assets.errors import AtlasError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.cases import executions

CASES = dg.DynamicPartitionsDefinition(name="cases")
_ACTIVE = [status for status in dg.DagsterRunStatus if status.value not in ("SUCCESS", "FAILURE", "CANCELED")]
_RELAUNCH_SECONDS = 600  # for a run that ended before it took its execution from the queue
_GRACE_SECONDS = 60

case_pdf = dg.AssetSpec(
    "case_pdf", description="An uploaded export, kept by its hash in the restricted store.", group_name="cases",
    kinds={"pdf"},
)  # fmt: skip


def _asset(after: Any, *kinds: str, checks: Sequence[dg.AssetCheckSpec] = ()) -> Callable[..., dg.AssetsDefinition]:
    return dg.asset(
        deps=[after], kinds=set(kinds), check_specs=checks, group_name="cases", partitions_def=CASES,
        required_resource_keys={"lake"},
    )  # fmt: skip


def _run(context: dg.AssetExecutionContext, step: steps.Step) -> dg.MaterializeResult[Any]:
    lake: Lake = context.resources.lake
    steps.run(lake, step, context.partition_key)
    latest = states.select(lake, executions.c.case_id == context.partition_key)[-1]
    if not (digest := latest.extraction if step is steps.EXTRACTION else latest.analysis):
        raise dg.Failure(f"{latest.id} is {latest.state}: see `atlas cases status {latest.id}`", allow_retries=False)
    metadata = {"workflow_id": latest.id, "version": latest.version, "state": latest.state}
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(digest))


@_asset(case_pdf, "pdf")
def case_documents(context: dg.AssetExecutionContext) -> dg.MaterializeResult[Any]:
    """The movements and typed documents of a case, with scanned pages read by OCR."""
    return _run(context, steps.EXTRACTION)


@_asset(case_documents, "python")
def case_phases(context: dg.AssetExecutionContext) -> dg.MaterializeResult[Any]:
    """The procedural phases of a case and the STJ precedents of each, ready for review."""
    return _run(context, steps.ANALYSIS)


def _approved(lake: Lake, case_id: str) -> list[states.Execution]:
    return states.select(lake, executions.c.case_id == case_id, executions.c.state == State.COMPLETED)


_APPROVED = dg.AssetCheckSpec(
    "approved", asset="case_review", blocking=True, partitions_def=CASES,
    description="A person approved every observed phase, and then the whole.",
)  # fmt: skip


@_asset(case_phases, "python", checks=[_APPROVED])
def case_review(context: dg.AssetExecutionContext) -> dg.MaterializeResult:  # type: ignore[type-arg]
    """The verdicts on a case. Its check holds the artifacts back."""
    lake: Lake = context.resources.lake
    approved = _approved(lake, context.partition_key)
    passed = bool(approved) and not any(artifacts.held_because(lake, execution) for execution in approved)
    return dg.MaterializeResult(
        metadata={"approved": [execution.id for execution in approved]},
        check_results=[dg.AssetCheckResult(passed=passed)],
    )


@_asset(case_review, "pdf", "json")
def case_artifacts(context: dg.AssetExecutionContext) -> dg.MaterializeResult[Any]:
    """The manifest, report and logs of each approved execution."""
    lake: Lake = context.resources.lake
    if not (approved := _approved(lake, context.partition_key)):
        raise dg.Failure("no execution of this case is approved", allow_retries=False)
    for execution in approved:
        written = artifacts.publish(lake, execution.id)
        lake.catalog.write(executions.update().where(executions.c.id == execution.id).values(materialized_at=now()))
    return dg.MaterializeResult(metadata={file["artifact_id"]: file["sha256"] for file in written})


ANALYSIS = dg.define_asset_job("case_analysis", [case_documents, case_phases], description="Up to the review.")
PUBLICATION = dg.define_asset_job("case_publication", [case_review, case_artifacts], description="After the approval.")


def _requests(lake: Lake, instance: dg.DagsterInstance) -> Iterator[dg.RunRequest]:
    active = instance.get_runs(dg.RunsFilter(job_name=ANALYSIS.name, statuses=_ACTIVE))
    running = {run.tags.get("dagster/partition") for run in active}
    waiting = [execution for case, execution in steps.queued_cases(lake).items() if case not in running]
    free = max(0, max(1, int(setting(lake.settings, "concurrency"))) - len(active))
    # The steps keep their own time. This limit ends a process that hangs inside one page.
    tags = {"dagster/max_runtime": str(int(setting(lake.settings, "workflow_timeout")) + _GRACE_SECONDS)}
    period = time.time() // _RELAUNCH_SECONDS
    for e in waiting[:free]:
        key = f"{e.id}:{e.state}:{e.retries}:{period}"
        yield dg.RunRequest(key, job_name=ANALYSIS.name, partition_key=e.case_id, tags=tags)
    for e in artifacts.unrecorded(lake):
        yield dg.RunRequest(f"{e.id}:artifacts", job_name=PUBLICATION.name, partition_key=e.case_id)


@dg.sensor(
    jobs=[ANALYSIS, PUBLICATION],
    minimum_interval_seconds=5,
    default_status=dg.DefaultSensorStatus.RUNNING,
    required_resource_keys={"lake"},
)
def case_uploads(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Takes on new uploads, executions whose process died, and approvals."""
    requests = list(_requests(context.resources.lake, context.instance))
    added = CASES.build_add_request(sorted({str(request.partition_key) for request in requests}))
    return dg.SensorResult(requests, dynamic_partitions_requests=[added] if requests else [])


DEFINITIONS = dg.Definitions(
    assets=[case_pdf, case_documents, case_phases, case_review, case_artifacts],
    jobs=[ANALYSIS, PUBLICATION],
    sensors=[case_uploads],
)


def work(lake: Lake, case_id: str | None = None) -> None:
    """What the sensor would launch, for one case or for all, run in this process."""
    todo = [
        *((ANALYSIS.name, case) for case in steps.queued_cases(lake)),
        *dict.fromkeys((PUBLICATION.name, execution.case_id) for execution in artifacts.unrecorded(lake)),
    ]
    definitions = dg.Definitions.merge(DEFINITIONS, dg.Definitions(resources=resources_for(lake.settings)))
    with open_instance(lake.settings) as instance:
        for name, case in (item for item in todo if case_id in (None, item[1])):
            instance.add_dynamic_partitions(str(CASES.name), [case])
            job = definitions.resolve_job_def(name)
            run = job.execute_in_process(QUIET, instance, case, raise_on_error=False, tags=NO_RETRIES)
            if not run.success and states.select(lake, executions.c.case_id == case)[-1].state not in STOPPED:
                raise AtlasError(f"run {run.run_id} of {name} failed: the Dagster UI of `atlas up` has its log")
