"""An execution as the command line, the API and the MCP tools all show it."""

from contextlib import suppress
from typing import Any

import msgspec

from atlas_assets.cases.errors import WrongState
from atlas_assets.cases.extraction.model import shown
from atlas_assets.cases.precedents.model import PhasePrecedents
from atlas_assets.cases.workflow import reviews, states
from atlas_assets.cases.workflow.analysis import stored_analysis, stored_extraction
from atlas_assets.cases.workflow.states import IN_REVIEW, STOPPED, Execution, State
from atlas_assets.errors import NotFound
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.cases import executions

View = dict[str, Any]
_QUEUED = "`atlas up` takes it on by itself; with no daemon, run `atlas cases work`"
_NEXT = {
    State.QUEUED_EXTRACTION: _QUEUED,
    State.QUEUED_PHASE_ANALYSIS: _QUEUED,
    State.AWAITING_PHASE_REVIEWS: "review each pending phase",
    State.AWAITING_FINAL_REVIEW: "give the final review",
    **dict.fromkeys(STOPPED, "mend the cause, then reprocess or send another PDF"),
}


def summary(execution: Execution) -> View:
    return {
        "workflow_id": execution.id,
        "case_id": execution.case_id,
        "version": execution.version,
        "state": execution.state,
        "filename": execution.filename,
        "created_at": f"{execution.created_at.isoformat()}Z",
    }


def status(lake: Lake, workflow_id: str) -> View:
    execution = states.load(lake, workflow_id)
    events = states.history(lake, workflow_id)
    reached = [event["to_state"] for event in events if event["event"] == "transition"]
    place = max(list(State).index(state) for state in reached if state not in STOPPED)
    siblings = states.select(lake, executions.c.case_id == execution.case_id)
    return summary(execution) | {
        "progress": round(100 * place / list(State).index(State.COMPLETED)),
        "message": execution.message,
        "next_action": _NEXT.get(execution.state),
        "pending_reviews": reviews.pending(execution, events) if execution.state in IN_REVIEW else [],
        "retries": execution.retries,
        "reason": execution.reason,
        "options": msgspec.json.decode(execution.options),
        "pdf_sha256": execution.sha256,
        "updated_at": f"{execution.updated_at.isoformat()}Z",
        "executions": [{"workflow_id": e.id, "version": e.version, "state": e.state} for e in siblings],
    }


def extraction(lake: Lake, execution: Execution) -> View:
    stored = stored_extraction(lake, execution.extraction)
    return msgspec.structs.asdict(stored) | {"documents": list(map(shown, stored.documents))}


def _withdraw_lapsed(lake: Lake, phases: list[View]) -> None:
    """A precedent that was cancelled after the analysis keeps the text that the reviewer saw, and is not valid."""
    from atlas_assets.cases.precedents.index import open_index

    with suppress(NotFound):
        index, _ = open_index(lake)
        for precedent in (precedent for phase in phases for precedent in phase["precedents"]):
            if (row := index.rows.get(precedent["id"])) is not None and not index.valid[row]:
                precedent.update(valid=False, validity_now=index.precedent(row, 0, []).validity)


def result(lake: Lake, workflow_id: str) -> View:
    """Readable from the first review on. Until `approved`, it is a draft."""
    execution = states.load(lake, workflow_id)
    if not execution.analysis:
        why = f": {execution.message}" if execution.message else ""
        raise WrongState(f"the result is not ready: workflow {workflow_id} is {execution.state}{why}")
    analysis, extracted = stored_analysis(lake, execution.analysis), extraction(lake, execution)
    verdicts = reviews.verdicts(states.history(lake, workflow_id))
    found: View = msgspec.to_builtins(analysis.interpretation)
    for phase in found["phases"]:
        phase |= msgspec.to_builtins(analysis.precedents.get(phase["id"], PhasePrecedents()))
        phase["review"] = verdicts.get(phase["id"])
    if analysis.release:
        _withdraw_lapsed(lake, found["phases"])
    documents, warnings = extracted.pop("documents"), extracted.pop("warnings")
    return summary(execution) | {
        "approved": execution.state == State.COMPLETED,
        "final_review": verdicts.get(reviews.FINAL),
        "options": msgspec.json.decode(execution.options),
        "pdf_sha256": execution.sha256,
        "analysed_at": f"{analysis.analysed_at.isoformat()}Z",
        "precedents_release": analysis.release,
        "warnings": [*warnings, *analysis.warnings],
        "case": extracted,
        **found,
        "documents": documents,
    }
