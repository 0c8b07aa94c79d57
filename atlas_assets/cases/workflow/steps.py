"""Runs the two steps of an execution, within their limits of time, retries and concurrency."""

import time
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from atlas_assets.brazil.dates import now
from atlas_assets.cases.errors import TimedOut
from atlas_assets.cases.extraction.documents import extract
from atlas_assets.cases.extraction.ocr import NO_OCR
from atlas_assets.cases.extraction.text import excerpt
from atlas_assets.cases.workflow import states, vault
from atlas_assets.cases.workflow.analysis import analyse, stored_extraction
from atlas_assets.cases.workflow.intake import options_of
from atlas_assets.cases.workflow.options import setting
from atlas_assets.cases.workflow.states import QUEUE_OF, Change, Execution, State
from atlas_assets.errors import BadFile, UsageError
from atlas_assets.lake import leases
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.cases import executions
from atlas_assets.settings import variable

Output = tuple[dict[str, Any], dict[str, Any]]  # the execution's new columns, and counts for its log
_FIRST_WAIT_SECONDS = 0.25
_DIED = "its process ended before the step did"


def _extract(lake: Lake, execution: Execution, seconds: float) -> Output:
    extraction = extract(vault.get(lake, execution.sha256), seconds)
    if extraction.unread_pages and options_of(execution).strict_infra_required:
        raise UsageError(f"{len(extraction.unread_pages)} scanned pages cannot be read: {NO_OCR}")
    counts = {
        "pages": extraction.pages,
        "movements": extraction.movements,
        "files": extraction.files,
        "ocr_pages": sum(len(document.ocr_pages) for document in extraction.documents),
        "need_review": sum(document.needs_review for document in extraction.documents),
    }
    return {"extraction": vault.put(lake, msgspec.json.encode(extraction))}, counts


def _analyse(lake: Lake, execution: Execution, seconds: float) -> Output:
    started = time.monotonic()
    analysis = analyse(lake, stored_extraction(lake, execution.extraction), options_of(execution))
    if time.monotonic() - started > seconds:
        raise TimedOut("time ran out in the phase analysis")
    counts = {
        "phases": len(analysis.observed),
        "precedents": sum(len(found.precedents) for found in analysis.precedents.values()),
        "release": analysis.release,
    }
    return {"analysis": vault.put(lake, msgspec.json.encode(analysis)), "phases": " ".join(analysis.observed)}, counts


class Step(NamedTuple):
    name: str
    running: State
    done: State
    work: Callable[[Lake, Execution, float], Output]


EXTRACTION = Step("extraction", State.PROCESSING_EXTRACTION, State.QUEUED_PHASE_ANALYSIS, _extract)
ANALYSIS = Step("phase_analysis", State.PROCESSING_PHASE_ANALYSIS, State.AWAITING_PHASE_REVIEWS, _analyse)


def _retry(lake: Lake, change: Change, why: str) -> None:
    retries = change.execution.retries
    if retries >= setting(lake.settings, "retries"):
        change.move(State.FAILED, f"{why}; gave up after {retries} retries")
    else:
        change.move(QUEUE_OF[change.state], why, retries=retries + 1)


def _attempt(lake: Lake, step: Step, workflow_id: str) -> None:
    with states.changing(lake, workflow_id) as change:
        if change.state != QUEUE_OF[step.running]:
            return
        execution, began = change.execution, change.execution.started_at or now()
        change.move(step.running, started_at=began)
    left = setting(lake.settings, "workflow_timeout") - (now() - began).total_seconds()
    seconds, limit = min((left, "workflow"), (setting(lake.settings, "job_timeout"), "job"))
    started = time.monotonic()
    try:
        columns, counts = step.work(lake, execution, seconds)
    except Exception as error:  # whatever it is, the execution must say so, and Dagster's log must not quote the case
        with states.changing(lake, workflow_id) as change:
            if isinstance(error, TimedOut):
                change.move(State.FAILED, f"{error}: raise {variable(f'cases_{limit}_timeout')}, then reprocess")
            elif isinstance(error, BadFile | UsageError):
                change.move(State.NEEDS_USER_ACTION, str(error))
            else:
                _retry(lake, change, excerpt(f"{type(error).__name__}: {error}"))
        return
    with states.changing(lake, workflow_id) as change:
        change.record("log", stage=step.name, seconds=round(time.monotonic() - started, 2), **counts)
        change.move(step.done, **columns)
        if columns.get("phases") == "":
            change.move(State.AWAITING_FINAL_REVIEW, "there is no phase to review")


def _slot(lake: Lake, workflow_id: str) -> str:
    slots = [f"case_slot_{number}" for number in range(max(1, int(setting(lake.settings, "concurrency"))))]
    taken = leases.held(lake.catalog)
    choice = [slot for slot in slots if slot not in taken] or slots
    return choice[zlib.crc32(workflow_id.encode()) % len(choice)]


def run(lake: Lake, step: Step, case_id: str) -> None:
    """Takes the case's execution through this step, or waits for the process that is doing so."""
    queued = QUEUE_OF[step.running]
    for due in states.select(lake, executions.c.case_id == case_id, executions.c.state.in_((queued, step.running))):
        with leases.lease(lake.catalog, due.id), leases.lease(lake.catalog, _slot(lake, due.id)):
            with states.changing(lake, due.id) as change:
                if change.state == step.running:
                    _retry(lake, change, _DIED)
            while (execution := states.load(lake, due.id)).state == queued:
                time.sleep(min(30, _FIRST_WAIT_SECONDS * (2**execution.retries - 1)))
                _attempt(lake, step, due.id)


def recover(lake: Lake) -> None:
    """A step holds its execution's lease. One that is running with no lease lost its process."""
    running = states.select(lake, executions.c.state.in_(QUEUE_OF))
    alive = leases.held(lake.catalog) if running else set()
    for execution in running:
        if execution.id not in alive:
            with states.changing(lake, execution.id) as change:
                if change.execution.updated_at == execution.updated_at:
                    _retry(lake, change, _DIED)


def queued_cases(lake: Lake) -> dict[str, Execution]:
    """By case, in the order of arrival."""
    recover(lake)
    return {
        execution.case_id: execution for execution in states.select(lake, executions.c.state.in_(QUEUE_OF.values()))
    }
