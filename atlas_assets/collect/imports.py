"""Saved files as snapshots. One import is one unit: if a file is unreadable, none of them is used."""

import os
import time
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import date_in_name, now, today
from atlas_assets.collect import runlog
from atlas_assets.collect.request import Claim
from atlas_assets.errors import UsageError
from atlas_assets.files.document import read_file
from atlas_assets.lake.dates import record_poll
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.collection import claims, runs, snapshots
from atlas_assets.lake.store import sha256
from atlas_assets.threads import in_threads

NOT_DECLARED_COMPLETE = "arquivo importado sem --complete"


class Import(msgspec.Struct, frozen=True, omit_defaults=True):
    """`complete`: the files hold every record of their entes and years, or of `start` to `end`."""

    files: tuple[str, ...]
    complete: bool = False
    collected_at: datetime | None = None
    start: date | None = None
    end: date | None = None
    by_name: bool = False  # see `Source.named_files`
    national: bool = False  # see `Claim.national`

    def __post_init__(self) -> None:
        if (self.start or self.end) and not self.complete:
            raise UsageError("--from and --to state the period that --complete covers, and need it")
        if self.national and not self.complete:
            raise UsageError("--national states the area that --complete covers, and needs it")
        if self.start and self.start > (self.end or today()):
            raise UsageError(f"the period starts on {self.start}, after its end on {self.end or today()}")
        for file in self.files:
            dated = self.date_of(file)
            if self.complete and not dated:
                raise UsageError(f"{file}: --complete needs a date, in the file's name or as --collected-at")
            if dated and dated > now() + timedelta(minutes=5):  # it would vouch for days not yet seen
                raise UsageError(f"{file}: its date, {dated:%Y-%m-%d}, is in the future; give --collected-at")

    def date_of(self, file: str) -> datetime | None:
        day = date_in_name(os.path.basename(file))
        return self.collected_at or (datetime(day.year, day.month, day.day) if day else None)


def _name(file: str) -> str:
    return mask_text(os.path.basename(file))


def _store(lake: Lake, file: str) -> tuple[str, int]:
    data = read_file(file)
    return lake.store.put_blob(data), len(data)


def _asked(request: Import) -> str:
    """The request as the run log keeps it: a few of the files' names, and no path."""
    names = tuple(os.path.basename(file) for file in request.files[:20])
    return mask_text(msgspec.json.encode(msgspec.structs.replace(request, files=names)).decode())


def _read_before(lake: Lake, source: str, request: Import) -> Sequence[Any]:
    """The snapshots of clean runs. Completeness is claimed by a whole import, so only the same one counts."""
    clean = sa.select(runs.c.id).where(runs.c.fonte == source, runs.c.status == "done")
    if request.complete:
        clean = clean.where(runs.c.pedido == _asked(request))
    query = sa.select(snapshots.c.sha256, snapshots.c.bytes, snapshots.c.visto_em, snapshots.c.nome)
    return lake.catalog.read(query.where(snapshots.c.estado == "read", snapshots.c.run_id.in_(clean)))


def _new(request: Import, digests: Sequence[str], before: Sequence[Any]) -> list[int]:
    """The places of the files to read. A known one has the same bytes, and the same date if it declares one."""
    known = {(s.sha256, at, request.by_name and s.nome) for s in before for at in (None, s.visto_em)}
    places = range(len(digests))
    keys = [(request.date_of(file), request.by_name and _name(file)) for file in request.files]
    fresh = [place for place in places if (digests[place], *keys[place]) not in known]
    return list(places) if fresh and request.complete else fresh


def all_known(lake: Lake, source: str, request: Import) -> bool:
    """Whether importing would add nothing. Sizes settle most cases, before anything is hashed."""
    before = _read_before(lake, source, request)
    sizes = {snapshot.bytes for snapshot in before}
    if not all(os.path.isfile(file) and os.path.getsize(file) in sizes for file in request.files):
        return False
    return not _new(request, in_threads(lambda file: sha256(read_file(file)), request.files, "hashing"), before)


def import_files(lake: Lake, source: str, request: Import, dagster_run_id: str | None = None) -> str:
    """Keeps the files and queues them for parsing. Returns the run's id."""
    started = time.monotonic()
    run_id = runlog.start(lake.catalog, source, "importacao", _asked(request), dagster_run_id)
    try:
        blobs = in_threads(partial(_store, lake), request.files, "storing", waits=True)
        at, rows = now(), []
        for place in _new(request, [digest for digest, _ in blobs], _read_before(lake, source, request)):
            file, collected = request.files[place], at + timedelta(microseconds=place)  # later arguments are later
            row = {"sha256": blobs[place][0], "bytes": blobs[place][1], "nome": _name(file)}
            rows.append(row | {"coletado_em": collected, "visto_em": request.date_of(file) or collected})
        _queue(lake, source, run_id, request, rows, time.monotonic() - started)
    except BaseException as error:
        runlog.fail(lake.catalog, run_id, "arquivos", str(error) or type(error).__name__)
        raise
    return run_id


def _queue(lake: Lake, source: str, run_id: str, request: Import, rows: list[dict[str, Any]], seconds: float) -> None:
    for row in rows:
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
                national=request.national,
                period=(request.start, request.end and min(request.end, today())),
            )
            connection.execute(claims.insert().values(fonte=source, corpo=msgspec.json.encode(claim).decode()))
        known = len(request.files) - len(rows)
        message = f"{known} file(s) already imported" if known else None
        runlog.add_step(connection, run_id, "arquivos", "ok" if rows else "skip", len(rows), seconds, message)
        runlog.settle(connection, run_id)
