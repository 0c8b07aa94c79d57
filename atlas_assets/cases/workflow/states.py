"""The state machine. Every change of state goes through `move`, and is an audit event."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import pairwise
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil.dates import now
from atlas_assets.cases.errors import WrongState
from atlas_assets.errors import NotFound
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.cases import cases, events, executions

Execution = Any  # a row of `case_executions`, with the `sha256`, `bytes` and `filename` of its case


class State(StrEnum):
    QUEUED_EXTRACTION = "queued_extraction"
    PROCESSING_EXTRACTION = "processing_extraction"
    QUEUED_PHASE_ANALYSIS = "queued_phase_analysis"
    PROCESSING_PHASE_ANALYSIS = "processing_phase_analysis"
    AWAITING_PHASE_REVIEWS = "awaiting_phase_reviews"
    AWAITING_FINAL_REVIEW = "awaiting_final_review"
    COMPLETED = "completed"
    FAILED = "failed"
    NEEDS_USER_ACTION = "needs_user_action"


# A step that is tried again goes back to its queue.
QUEUE_OF = {
    State.PROCESSING_EXTRACTION: State.QUEUED_EXTRACTION,
    State.PROCESSING_PHASE_ANALYSIS: State.QUEUED_PHASE_ANALYSIS,
}
UNFINISHED = (*QUEUE_OF, *QUEUE_OF.values())
IN_REVIEW = (State.AWAITING_PHASE_REVIEWS, State.AWAITING_FINAL_REVIEW)
STOPPED = (State.FAILED, State.NEEDS_USER_ACTION)
_LINE = list(State)[: -len(STOPPED)]
TRANSITIONS = {
    *pairwise(_LINE),
    *QUEUE_OF.items(),
    *((state, end) for state in QUEUE_OF for end in STOPPED),
    *((state, State.NEEDS_USER_ACTION) for state in IN_REVIEW),
}
EXECUTIONS = sa.select(executions, cases.c.sha256, cases.c.bytes, cases.c.filename).join(cases)


def load(lake: Lake, workflow_id: str) -> Execution:
    if not (workflow_id.isidentifier() and (rows := select(lake, executions.c.id == workflow_id))):
        raise NotFound(f"there is no workflow {workflow_id[:40]!r}")
    return rows[0]


def select(lake: Lake, *conditions: Any) -> list[Execution]:
    """Oldest first."""
    return list(
        lake.catalog.read(EXECUTIONS.where(*conditions).order_by(executions.c.created_at, executions.c.version))
    )


def record(connection: sa.Connection, workflow_id: str, event: str, **detail: Any) -> None:
    body = msgspec.json.encode(detail).decode()
    connection.execute(events.insert().values(execution_id=workflow_id, at=now(), event=event, detail=body))


def events_query(workflow_id: str) -> sa.Select[Any]:
    return sa.select(events).where(events.c.execution_id == workflow_id).order_by(events.c.id)


def as_event(row: Any) -> dict[str, Any]:
    return {"at": f"{row.at.isoformat()}Z", "workflow_id": row.execution_id, "event": row.event} | msgspec.json.decode(
        row.detail, type=dict[str, Any]
    )


class Change:
    """One execution inside a transaction that no other writer of it shares."""

    def __init__(self, connection: sa.Connection, execution: Execution) -> None:
        self.connection, self.execution = connection, execution
        self.state = State(execution.state)

    def record(self, event: str, **detail: Any) -> None:
        record(self.connection, self.execution.id, event, **detail)

    def events(self) -> list[dict[str, Any]]:
        return list(map(as_event, self.connection.execute(events_query(self.execution.id))))

    def move(self, to: State, message: str | None = None, **columns: Any) -> None:
        if (self.state, to) not in TRANSITIONS:
            raise WrongState(f"workflow {self.execution.id} is {self.state}, and cannot become {to}")
        values = {"state": to, "message": message, "updated_at": now(), **columns}
        self.connection.execute(executions.update().where(executions.c.id == self.execution.id).values(values))
        self.record("transition", from_state=self.state, to_state=to, message=message)
        self.state = to


@contextmanager
def changing(lake: Lake, workflow_id: str) -> Iterator[Change]:
    query = EXECUTIONS.where(executions.c.id == load(lake, workflow_id).id).with_for_update(of=executions)
    with lake.catalog.transaction() as connection:
        yield Change(connection, connection.execute(query).one())


def history(lake: Lake, workflow_id: str, event: str | None = None) -> list[dict[str, Any]]:
    rows = lake.catalog.read(events_query(load(lake, workflow_id).id))
    return [as_event(row) for row in rows if event in (None, row.event)]
