"""Saved files as snapshots. One import is one unit: if a file is unreadable, none of them is used."""

import os
import time
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import date_in_name, now
from atlas_assets.collect import runlog
from atlas_assets.collect.request import Claim
from atlas_assets.errors import BadFile, UsageError
from atlas_assets.files.document import MAX_BYTES
from atlas_assets.lake.dates import record_poll
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.collection import claims, runs, snapshots
from atlas_assets.threads import in_threads

NOT_DECLARED_COMPLETE = "arquivo importado sem --complete"


class Import(msgspec.Struct, frozen=True, omit_defaults=True):
    """`complete`: the files hold every record of their entes and years, or of `start` to `end`."""

    files: tuple[str, ...]
    complete: bool = False
    collected_at: datetime | None = None
    start: date | None = None
    end: date | None = None

    def __post_init__(self) -> None:
        if (self.start or self.end) and not self.complete:
            raise UsageError("--from and --to state the period that --complete covers, and need it")
        for file in self.files:
            dated = self.date_of(file)
            if self.complete and not dated:
                raise UsageError(f"{file}: --complete needs a date, in the file's name or as --collected-at")
            if dated and dated > now() + timedelta(days=366):
                raise UsageError(f"{file}: its date, {dated:%Y-%m-%d}, is in the future; give --collected-at")

    def date_of(self, file: str) -> datetime | None:
        day = date_in_name(os.path.basename(file))
        return self.collected_at or (datetime(day.year, day.month, day.day) if day else None)


def _store(lake: Lake, file: str) -> tuple[str, int]:
    try:
        if os.path.getsize(file) > MAX_BYTES:
            raise BadFile(f"{file}: the file is larger than {MAX_BYTES >> 30} GiB")
        data = Path(file).read_bytes()
    except OSError as error:
        raise BadFile(f"{file}: {error.strerror}") from error
    return lake.store.put_blob(data), len(data)


def _new(lake: Lake, source: str, request: Import, rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Drops what is known: the same bytes, and the same date where the file declares one."""
    stored = lake.catalog.read(
        sa.select(snapshots.c.sha256, snapshots.c.visto_em, snapshots.c.run_id).where(
            snapshots.c.fonte == source,
            snapshots.c.estado == "read",
            snapshots.c.rejeitados == 0,
            snapshots.c.run_id.in_(sa.select(runs.c.id).where(runs.c.status == "done")),
        )
    )
    known = {(s.sha256, at) for s in stored for at in (None, s.visto_em)}
    fresh = [row for row in rows if (row["sha256"], row["declared"]) not in known]
    # A claim of completeness is derived from all of its files' records, so they are all read again.
    return list(rows) if request.complete else fresh


def import_files(lake: Lake, source: str, request: Import, dagster_run_id: str | None = None) -> str:
    """Keeps the files and queues them for parsing. Returns the run's id."""
    names = [os.path.basename(file) for file in request.files]
    asked = msgspec.json.encode(msgspec.structs.replace(request, files=tuple(names[:20]))).decode()
    run_id, started = (
        runlog.start(lake.catalog, source, "importacao", asked, dagster_run_id),
        time.monotonic(),
    )
    try:
        blobs = in_threads(partial(_store, lake), request.files, "storing")
        at = now()
        rows = [
            {
                "sha256": digest,
                "bytes": size,
                "nome": mask_text(name),
                # Of two files with one date, the later argument is the later snapshot.
                "coletado_em": at + timedelta(microseconds=place),
                "declared": request.date_of(name),
            }
            for place, (name, (digest, size)) in enumerate(zip(names, blobs, strict=True))
        ]
        _queue(lake, source, run_id, request, _new(lake, source, request, rows), time.monotonic() - started)
    except BaseException as error:
        runlog.fail(lake.catalog, run_id, "arquivos", str(error) or type(error).__name__)
        raise
    return run_id


def _queue(lake: Lake, source: str, run_id: str, request: Import, rows: list[dict[str, Any]], seconds: float) -> None:
    for row in rows:
        row["visto_em"] = row.pop("declared") or row["coletado_em"]
        row.update(fonte=source, contexto="{}", run_id=run_id, estado="pending")
    record_poll(lake.catalog, source)
    with lake.catalog.transaction() as connection:
        if rows:
            insert = snapshots.insert().returning(snapshots.c.id, sort_by_parameter_order=True)
            ids = tuple(connection.scalars(insert, rows))
            claim = Claim(
                (),
                min(row["visto_em"] for row in rows),
                ids,
                run_id,
                None if request.complete else NOT_DECLARED_COMPLETE,
                imported=True,
                period=(request.start, request.end),
            )
            connection.execute(claims.insert().values(fonte=source, corpo=msgspec.json.encode(claim).decode()))
        known = len(request.files) - len(rows)
        message = f"{known} file(s) already imported" if known else None
        runlog.add_step(connection, run_id, "arquivos", "ok" if rows else "skip", len(rows), seconds, message)
        runlog.settle(connection, run_id)
