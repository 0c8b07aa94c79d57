"""ZIP files that their publisher rebuilds in place, so that only HTTP validators tell of a change."""

from collections.abc import Callable, Mapping
from typing import Any

from atlas_assets.collect.collection import Client, Step
from atlas_assets.collect.http import Reply, Transient
from atlas_assets.files.document import Document

ABSENT = "404"


def version_of(client: Client, path: str) -> str:
    """The file's validators, `ABSENT`, or nothing when the server gives none. A length alone proves too little."""
    reply = client.fetch(path, method="HEAD", allow=(404, 405, 501))
    if reply.status != 200:
        return ABSENT if reply.status == 404 else ""
    validators = [reply.headers.get(name, "") for name in ("etag", "last-modified")]
    return " ".join([*validators, reply.headers.get("content-length", "")]).strip() if any(validators) else ""


def is_zip(reply: Reply) -> None:
    if not reply.body.startswith(b"PK"):
        raise Transient("the reply is not a ZIP")
    reply.document.members()


def refresh_zips(
    step: Step, claims: Mapping[str, Callable[[dict[str, Document]], None]], context: Mapping[str, Any]
) -> bool:
    """Downloads the files unless all were read in their present versions, and says whether any exists.

    Each path's claim gets the members by name, refuses a wrong archive, and adds what it covers to the step.
    A step's covers stand or fall together, so one changed file has them all read again.
    """
    versions = {path: version_of(step.collection, path) for path in claims}
    present = {path: {**context, "versao": version} for path, version in versions.items() if version != ABSENT}
    if present and all(versions[path] and step.collection.has(path, None, seen) for path, seen in present.items()):
        step.skipped = "unchanged"
        return True
    for path, seen in present.items():
        reply = step.get(path, records=False, context=seen, expect="bytes", allow=(404,), check=is_zip)
        if reply.status == 200:
            claims[path]({member.name.lower(): member for member in reply.document.members()})
            step.take(reply)
    step.count = len(step.snapshots)
    return bool(step.snapshots)
