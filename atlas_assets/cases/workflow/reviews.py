"""A person's verdict on the extraction, on each phase and on the whole. A rejection ends the execution."""

from collections.abc import Iterable, Sequence
from typing import Any

from atlas_assets.cases.errors import WrongState
from atlas_assets.cases.phases.catalogue import phase_named
from atlas_assets.cases.workflow import states
from atlas_assets.cases.workflow.intake import typed
from atlas_assets.cases.workflow.states import IN_REVIEW, Execution, State
from atlas_assets.errors import UsageError
from atlas_assets.lake.lake import Lake

FINAL, EXTRACTION = "final", "extraction"


def target_of(phase: str | int | None) -> str:
    """No phase means the final review."""
    return FINAL if phase is None or str(phase).strip().lower() == FINAL else phase_named(phase).id


def verdicts(events: Iterable[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The latest review of each target."""
    return {event["target"]: event for event in events if event["event"] == "review"}


def pending(execution: Execution, events: Iterable[dict[str, Any]]) -> list[str]:
    """What is not approved yet: the observed phases, then the final review."""
    approved = {target for target, verdict in verdicts(events).items() if verdict["approved"]}
    return [target for target in (*(execution.phases or "").split(), FINAL) if target not in approved]


def _record(change: states.Change, target: str, approved: bool, who: str | None, notes: str | None) -> None:
    execution = change.execution
    if change.state not in IN_REVIEW:
        raise WrongState(f"workflow {execution.id} is {change.state}, and takes no review")
    if target == FINAL and approved and change.state != State.AWAITING_FINAL_REVIEW:
        waiting = ", ".join(pending(execution, change.events())[:-1])
        raise WrongState(f"workflow {execution.id} is {change.state}: review {waiting} before the final review")
    if target not in (FINAL, EXTRACTION, *execution.phases.split()):
        raise UsageError(f"{target} was not observed in this case; its phases are: {execution.phases or 'none'}")
    seen = execution.extraction if target == EXTRACTION else execution.analysis
    change.record("review", target=target, approved=approved, reviewer=who, notes=notes, reviewed_sha256=seen)
    if not approved:
        change.move(State.NEEDS_USER_ACTION, f"the review of {target} rejected it: reprocess the case")
    elif target == FINAL:
        change.move(State.COMPLETED)
    elif change.state == State.AWAITING_PHASE_REVIEWS and pending(execution, change.events()) == [FINAL]:
        change.move(State.AWAITING_FINAL_REVIEW)


def review(
    lake: Lake, workflow_id: str, target: str | Sequence[str], approved: bool, reviewer: str | None, notes: str | None
) -> None:
    """Of several targets, all are recorded or none is."""
    who, notes = typed(reviewer, "the reviewer's name"), typed(notes, "the note")
    with states.changing(lake, workflow_id) as change:
        for each in [target] if isinstance(target, str) else dict.fromkeys(target):
            _record(change, each, approved, who, notes)
