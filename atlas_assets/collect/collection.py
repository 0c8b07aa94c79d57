"""One collection from one source: steps that fetch replies, keep them as snapshots and claim coverage."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx
import msgspec
import sqlalchemy as sa
from tqdm import tqdm

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import now
from atlas_assets.collect import runlog
from atlas_assets.collect.http import FetchFailed, Http, Reply
from atlas_assets.collect.request import Claim, Cover, Request
from atlas_assets.errors import AtlasError, UsageError
from atlas_assets.lake.dates import record_polls
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.collection import claims, snapshots
from atlas_assets.settings import variable

MAX_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True)
class Endpoint:
    """`interval` is the seconds between requests that the host is known to accept."""

    base_url: str
    interval: float = 1.0
    shared_with: str | None = None  # another source on the same host, whose mirror serves this one too


class GaveUp(AtlasError):
    """The source keeps failing, so the remaining steps are left for the next attempt."""


class Client:
    """A source's address and transport. A poll uses it directly, and keeps nothing."""

    def __init__(self, lake: Lake, source: str, endpoint: Endpoint) -> None:
        self.lake, self.source = lake, source
        names = [f"{slug}_base_url" for slug in (source, endpoint.shared_with) if slug]
        self._mirror = next(filter(None, map(lake.settings.text, names)), "")
        if self._mirror and "://" not in self._mirror:
            raise UsageError(f"{variable(names[0])} must be a URL such as {endpoint.base_url}")
        self._official = endpoint.base_url.rstrip("/")
        self.base_url = (self._mirror or endpoint.base_url).rstrip("/")
        self.http = Http(lake, source, endpoint.interval)

    def url(self, path: str) -> str:
        """A path under the base. With a mirror set, a full URL on another official host goes there too."""
        if "://" not in path or path.startswith(f"{self._official}/"):
            return self.base_url + path.removeprefix(self._official)
        if not self._mirror:
            return path
        official_path = httpx.URL(self._official).path.rstrip("/")
        return self.base_url.removesuffix(official_path) + httpx.URL(path).raw_path.decode()

    def fetch(self, path: str, params: Mapping[str, Any] | None = None, **options: Any) -> Reply:
        return self.http.fetch(self.url(path), params, **options)


class Step:
    """What one step fetched and covers. Its work sets `count`, and `expected` to the publisher's total."""

    def __init__(self, collection: "Collection", covers: Sequence[Cover]) -> None:
        self.collection = collection
        self.covers = list(covers)
        self.observed_at = now()
        self.count: int | None = None
        self.expected: int | None = None
        self.skipped: str | None = None
        self.shortfall: str | None = None  # makes the coverage partial without failing the step
        self.snapshots: list[int] = []

    def get(
        self,
        path: str,
        params: Mapping[str, Any] | None = None,
        *,
        records: bool = True,
        context: Mapping[str, Any] | None = None,
        dated: datetime | None = None,
        **options: Any,
    ) -> Reply:
        """Fetches (see `Http.fetch`) and keeps a reply. With `records` it will be parsed into evidence."""
        try:
            reply = self.collection.fetch(path, params, **options)
        except FetchFailed as error:
            if error.reply:
                self.keep(error.reply, records=False)
            raise
        return self.keep(reply, records and reply.status == 200, context, dated)

    def keep(
        self,
        reply: Reply,
        records: bool = True,
        context: Mapping[str, Any] | None = None,
        dated: datetime | None = None,
    ) -> Reply:
        """Stores a reply, whatever transport brought it. `dated` is the date that a file declares."""
        lake, at = self.collection.lake, now()
        row = snapshots.insert().values(
            fonte=self.collection.source,
            sha256=lake.store.put_blob(reply.body),
            bytes=len(reply.body),
            nome=mask_text(httpx.URL(reply.url).path.rpartition("/")[2]),
            url=public_url(reply.url),
            http_status=reply.status,
            hora_servidor=reply.headers.get("last-modified"),
            coletado_em=at,
            visto_em=dated or at,
            contexto=_context(context),
            run_id=self.collection.run_id,
            estado="kept",
        )
        with lake.catalog.transaction() as connection:
            reply.snapshot = connection.execute(row.returning(snapshots.c.id)).scalar_one()
        self.collection.bar.update()
        if dated:
            self.observed_at = min(self.observed_at, dated)
        if records:
            self.take(reply)
        return reply

    def take(self, reply: Reply) -> None:
        """Marks a reply that was kept with `records=False` as holding records after all."""
        self.snapshots.append(reply.snapshot)


def public_url(url: str | httpx.URL) -> str:
    return mask_text(str(httpx.URL(url).copy_with(userinfo=b"")))


def _context(context: Mapping[str, Any] | None) -> str:
    return msgspec.json.encode(context or {}, order="sorted").decode()


class Collection(Client):
    def __init__(
        self, lake: Lake, source: str, endpoint: Endpoint, request: Request, dagster_run_id: str | None
    ) -> None:
        super().__init__(lake, source, endpoint)
        self.request = request
        self.errors: list[str] = []
        self.bar = tqdm(desc=source, unit=" replies", delay=1, disable=None, leave=False)
        self._failures_in_a_row = 0
        asked = msgspec.json.encode(request).decode()
        self._finished = runlog.finished_steps(lake.catalog, source, asked)
        self.run_id = runlog.start(lake.catalog, source, "coleta", asked, dagster_run_id)

    def has(self, path: str, params: Mapping[str, Any] | None, context: Mapping[str, Any]) -> bool:
        """Whether this address was last read whole with the same context, which holds its change token."""
        url = httpx.URL(self.url(path)).copy_merge_params(params) if params else self.url(path)
        query = sa.select(snapshots).where(
            snapshots.c.url == public_url(url), snapshots.c.estado.in_(("pending", "read"))
        )
        last = self.lake.catalog.read(query.order_by(snapshots.c.id.desc()).limit(1))
        return not self.request.sweep and any(s.contexto == _context(context) and not s.rejeitados for s in last)

    def step(self, name: str, work: Callable[[Step], object], *covers: Cover, resumable: bool = True) -> bool:
        """Runs one unit of work, and says whether it succeeded. A failure makes its covers partial.

        A resumable step that an interrupted attempt at the same request finished is not run again.
        """
        step, started, error = Step(self, covers), time.monotonic(), None
        self.bar.set_postfix_str(name, refresh=False)
        if resumable and name in self._finished:
            step.covers, step.skipped = [], "finished by an earlier attempt"
        else:
            try:
                work(step)
            except UsageError:
                raise
            except AtlasError as failure:
                error = str(failure)
        self._commit(name, step, error, time.monotonic() - started)
        self._failures_in_a_row = self._failures_in_a_row + 1 if error else 0
        if error:
            self.errors.append(f"{name}: {error}")
        if self._failures_in_a_row == MAX_FAILURES_IN_A_ROW:
            raise GaveUp(f"stopped after {MAX_FAILURES_IN_A_ROW} failed steps in a row; run it again to resume")
        return error is None

    def _commit(self, name: str, step: Step, error: str | None, seconds: float) -> None:
        """The step's row, its snapshots and its claim appear together."""
        shortfall = "a coleta falhou" if error else step.shortfall
        with self.lake.catalog.transaction() as connection:
            connection.execute(snapshots.update().where(snapshots.c.id.in_(step.snapshots)).values(estado="pending"))
            if step.covers and (step.snapshots or not error):
                claim = Claim(
                    tuple(step.covers),
                    step.observed_at,
                    tuple(step.snapshots),
                    self.run_id,
                    shortfall,
                    step.expected,
                )
                connection.execute(claims.insert().values(fonte=self.source, corpo=msgspec.json.encode(claim).decode()))
            status: runlog.StepStatus = "error" if error else "skip" if step.skipped else "ok"
            runlog.add_step(
                connection, self.run_id, name, status, step.count, seconds, error or step.skipped or shortfall
            )


@contextmanager
def collecting(
    lake: Lake, source: str, endpoint: Endpoint, request: Request, dagster_run_id: str | None = None
) -> Iterator[Collection]:
    """Opens a run, and closes it truthfully however the collector ends."""
    collection = Collection(lake, source, endpoint, request, dagster_run_id)
    try:
        yield collection
    except BaseException as error:
        collection.errors.append(message := str(error) or type(error).__name__)
        runlog.fail(lake.catalog, collection.run_id, "coleta", message)
        if not isinstance(error, GaveUp):
            raise
    finally:
        collection.bar.close()
        collection.http.close()
        with lake.catalog.transaction() as connection:
            runlog.settle(connection, collection.run_id)
        record_polls(lake.catalog, source, request.municipios, request.ufs, next(iter(collection.errors), None))
