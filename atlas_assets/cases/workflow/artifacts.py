"""The files of an approved analysis, and the expiring links that download them."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from itsdangerous import BadData, URLSafeSerializer

from atlas_assets.cases.errors import WrongState
from atlas_assets.cases.workflow import reviews, states, vault, views
from atlas_assets.cases.workflow.options import setting
from atlas_assets.cases.workflow.states import Execution, State
from atlas_assets.cases.workflow.views import View
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.files.output import JSON
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.cases import artifacts, executions

JSONL = "application/x-ndjson"
FILES = {
    "manifest": ("manifest.jsonl", JSONL),
    "report": ("report.pdf", "application/pdf"),
    "logs": ("logs.jsonl", JSONL),
}
DOWNLOADS = "/v1/ingest/download"
MAX_URL_SECONDS = 7 * 24 * 3600


def json_lines(rows: Iterable[Any]) -> bytes:
    return b"".join(JSON.encode(row) + b"\n" for row in rows)


def held_because(lake: Lake, execution: Execution) -> str | None:
    """The check that holds the artifacts. It reads the reviews themselves, and not only the state."""
    waiting = reviews.pending(execution, states.history(lake, execution.id))
    if waiting or execution.state != State.COMPLETED:
        return f"workflow {execution.id} is {execution.state}, and its artifacts are held until a person approves it"
    return None


def _contents(lake: Lake, workflow_id: str) -> dict[str, bytes]:
    from atlas_assets.cases.workflow.report import report

    result, events = views.result(lake, workflow_id), states.history(lake, workflow_id)
    records = [
        {"record": "workflow"} | {name: value for name, value in result.items() if name not in ("documents", "phases")},
        *({"record": "document"} | document for document in result["documents"]),
        *({"record": "phase"} | phase for phase in result["phases"]),
        *({"record": "review"} | event for event in events if event["event"] == "review"),
    ]
    fictional = lake.settings.flag("demo")
    return {"manifest": json_lines(records), "report": report(result, fictional), "logs": json_lines(events)}


def publish(lake: Lake, workflow_id: str) -> list[View]:
    """Writes the artifacts, once, and lists them. Whoever asks first after the approval does the writing."""
    if why := held_because(lake, states.load(lake, workflow_id)):
        raise WrongState(why)
    query = sa.select(artifacts).where(artifacts.c.execution_id == workflow_id).order_by(artifacts.c.id)
    if not lake.catalog.read(query):
        rows = [
            {"execution_id": workflow_id, "id": name, "sha256": vault.put(lake, data), "bytes": len(data)}
            for name, data in _contents(lake, workflow_id).items()
        ]
        with states.changing(lake, workflow_id) as change:
            if not change.connection.execute(query).first():
                change.connection.execute(artifacts.insert(), rows)
                change.record("log", stage="artifacts", **{str(row["id"]): row["sha256"] for row in rows})
    return [
        dict(zip(("artifact_id", "sha256", "bytes", "filename", "media_type"), (*row[1:], *FILES[row.id]), strict=True))
        for row in lake.catalog.read(query)
    ]


def listing(lake: Lake, workflow_id: str) -> View:
    held = held_because(lake, states.load(lake, workflow_id))
    return {"workflow_id": workflow_id, "held": held, "artifacts": [] if held else publish(lake, workflow_id)}


def unrecorded(lake: Lake) -> list[Execution]:
    """The approved executions whose artifacts Dagster has not materialised."""
    return states.select(lake, executions.c.state == State.COMPLETED, executions.c.materialized_at.is_(None))


def named(lake: Lake, workflow_id: str, artifact_id: str) -> View:
    if artifact_id not in FILES:
        raise NotFound(f"there is no artifact {artifact_id[:40]!r}: use {', '.join(FILES)}")
    return next(artifact for artifact in publish(lake, workflow_id) if artifact["artifact_id"] == artifact_id)


def signer(lake: Lake, purpose: str) -> URLSafeSerializer:
    """Changing the token voids every link and session."""
    key = lake.secret + lake.settings.text("token").encode()
    return URLSafeSerializer(key, purpose, signer_kwargs={"key_derivation": "hmac", "digest_method": "sha256"})


def signed_url(lake: Lake, workflow_id: str, artifact_id: str, seconds: int | None, served_at: str = "") -> View:
    """`served_at` is the address that the request came to, which `ATLAS_PUBLIC_URL` overrides."""
    seconds = int(setting(lake.settings, "url_seconds")) if seconds is None else seconds
    if not 1 <= seconds <= MAX_URL_SECONDS:
        raise UsageError(f"a link lasts from 1 to {MAX_URL_SECONDS} seconds")
    artifact, expires = named(lake, workflow_id, artifact_id), time.time() + seconds
    token = signer(lake, "download").dumps([workflow_id, artifact_id, expires])
    base = lake.settings.text("public_url", served_at or "http://127.0.0.1:8000").rstrip("/")
    at = datetime.fromtimestamp(expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return artifact | {"url": f"{base}{DOWNLOADS}/{token}", "expires_in": seconds, "expires_at": at}


def download(lake: Lake, token: str) -> tuple[View, bytes] | None:
    """None for a link that has expired or that Atlas did not sign."""
    try:
        workflow_id, artifact_id, expires = signer(lake, "download").loads(token)
    except BadData:
        return None
    if time.time() > expires:
        return None
    artifact = named(lake, workflow_id, artifact_id)
    with states.changing(lake, workflow_id) as change:
        change.record("download", artifact_id=artifact_id)
    return artifact, vault.get(lake, artifact["sha256"])
