"""Starts executions: one for an upload, and one more each time that a case is reprocessed."""

import secrets
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil.dates import now
from atlas_assets.cases.errors import WrongState
from atlas_assets.cases.extraction.pdf import apart, check
from atlas_assets.cases.extraction.text import excerpt, one_line, tidy
from atlas_assets.cases.workflow import states, vault
from atlas_assets.cases.workflow.options import Options, check_size, max_upload_bytes
from atlas_assets.cases.workflow.states import STOPPED, UNFINISHED, State
from atlas_assets.errors import UsageError
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.leases import lease
from atlas_assets.lake.schema.cases import cases, executions
from atlas_assets.settings import Settings

MAX_NOTE = 10_000


def typed(text: str | None, what: str) -> str | None:
    """What a person typed, fit to keep."""
    if text and len(text) > MAX_NOTE:
        raise UsageError(f"{what} has over {MAX_NOTE:,} characters")
    return one_line(tidy(text or "")) or None


def read_file(settings: Settings, path: Path) -> bytes:
    if not path.is_file():
        raise UsageError(f"{path} is not a file")
    check_size(settings, path.stat().st_size)
    with path.open("rb") as file:
        return file.read(max_upload_bytes(settings) + 1)


def _start(connection: sa.Connection, case_id: str, version: int, options: Options, reason: str | None) -> str:
    workflow_id, at, state = f"wf_{secrets.token_hex(16)}", now(), State.QUEUED_EXTRACTION
    connection.execute(
        executions.insert().values(
            id=workflow_id, case_id=case_id, version=version, state=state, reason=reason, retries=0,
            options=msgspec.json.encode(options).decode(), created_at=at, updated_at=at,
        )
    )  # fmt: skip
    states.record(connection, workflow_id, "transition", from_state=None, to_state=state, message=reason)
    return workflow_id


def options_of(execution: states.Execution) -> Options:
    return msgspec.json.decode(execution.options, type=Options)


def submit(
    lake: Lake, data: bytes, filename: str, reason: str | None = None, source_system: str = "projudi", **given: Any
) -> str:
    """Returns the workflow's id. The same PDF with the same options joins its latest execution, unless that stopped."""
    if source_system.strip().lower() != "projudi":
        raise UsageError(f"source_system {source_system[:40]!r} is not supported: only projudi is")
    options, reason = Options.default(lake.settings).changed(**given), typed(reason, "the reason")
    check_size(lake.settings, len(data))
    apart(check, data)
    digest = vault.put(lake, data)
    case_id = f"case_{digest[:32]}"
    with lease(lake.catalog, case_id):
        earlier = states.select(lake, executions.c.case_id == case_id)
        if earlier and earlier[-1].state not in STOPPED and options_of(earlier[-1]) == options:
            return str(earlier[-1].id)
        with lake.catalog.transaction() as connection:
            if not earlier:
                name = excerpt(tidy(filename.replace("\\", "/").rpartition("/")[2]), 200)
                row = {"id": case_id, "sha256": digest, "bytes": len(data), "filename": name, "created_at": now()}
                connection.execute(cases.insert().values(row))
            return _start(connection, case_id, len(earlier) + 1, options, reason)


def reprocess(lake: Lake, workflow_id: str, reason: str | None = None, **given: Any) -> str:
    """A new execution of the same PDF, with this one's options but for those given. Earlier ones stay as they are."""
    execution = states.load(lake, workflow_id)
    options, reason = options_of(execution).changed(**given), typed(reason, "the reason")
    with lease(lake.catalog, execution.case_id):
        earlier = states.select(lake, executions.c.case_id == execution.case_id)
        if running := next((other for other in earlier if other.state in UNFINISHED), None):
            raise WrongState(f"workflow {running.id} of this case is still {running.state}")
        with lake.catalog.transaction() as connection:
            return _start(connection, execution.case_id, len(earlier) + 1, options, reason)
