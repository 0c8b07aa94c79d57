"""Lists, compares and loads the datasets that come in whole scopes, with one outcome a scope."""

import itertools
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil.ibge import STATE_CODES
from atlas_assets.collect.collection import Client
from atlas_assets.collect.http import FetchFailed
from atlas_assets.collect.request import Request
from atlas_assets.errors import UsageError
from atlas_assets.lake import dates, publications, releases
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Publication
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.lake.store import sha256
from atlas_assets.publish import run_ids
from atlas_assets.sources import all_sources, source_named
from atlas_assets.sources.model import Source
from atlas_assets.sources.running import changed_signals, client_for
from atlas_assets.sources.scopes import Held, Offer, Outdated, Shelf, changes, parts_of, scope_of, shelf_of, shelves
from atlas_assets.sources.watch import watch_of

Policy = Literal["replace", "skip_same"]
Reason = Literal[
    "unchanged", "not_listed", "fetch_failed", "invalid_file", "check_failed", "source_changed", "parser_changed"
]


class Outcome(msgspec.Struct, frozen=True):
    """`publication` is the id of the one in use afterwards. A failure leaves the earlier one in use."""

    dataset: str
    scope: str
    status: Literal["ok", "skipped", "failed"]
    reason: Reason | None = None
    message: str | None = None
    publication: int | None = None


class Loaded(msgspec.Struct, frozen=True):
    """`problems` are the run's own, which may also be about tables built from the scopes."""

    run_id: str
    release: int | None
    outcomes: list[Outcome]
    problems: list[str]

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]


def _many(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | int) else list(values)


def _numbers(what: str, values: Any, allowed: range) -> tuple[int, ...]:
    given = _many(values)
    if wrong := [value for value in given if not (str(value).isdecimal() and int(value) in allowed)]:
        raise UsageError(f"{wrong[0]!r} is not a {what} from {allowed[0]} to {allowed[-1]}")
    return tuple(sorted(set(map(int, given))))


class Selection(NamedTuple):
    """An empty part means all."""

    years: tuple[int, ...] = ()
    ufs: tuple[str, ...] = ()
    months: tuple[int, ...] = ()

    @classmethod
    def of(cls, years: Iterable[int | str], ufs: Iterable[str], months: Iterable[int | str]) -> "Selection":
        states = tuple(sorted({uf.strip().upper() for uf in _many(ufs)}))
        if wrong := [uf for uf in states if uf not in STATE_CODES]:
            raise UsageError(f"{wrong[0]!r} is not a state: use one of {', '.join(sorted(STATE_CODES))}")
        return cls(_numbers("year", years, range(1970, 2100)), states, _numbers("month", months, range(1, 13)))

    def scopes(self, shelf: Shelf, dataset: str, years: Iterable[int]) -> list[str]:
        """Every scope asked for, listed or not."""
        months, ufs = shelf.divisions(dataset)
        for option, asked, possible in (("month", self.months, months), ("state", self.ufs, ufs)):
            if not set(asked) <= set(possible):
                raise UsageError(f"{dataset} is not published by {option}: ask for the whole of it")
        parts = itertools.product(self.years or sorted(set(years)), self.months or months, self.ufs or ufs)
        return list(itertools.starmap(scope_of, parts))


def available(lake: Lake, dataset: str, selection: Selection) -> list[Offer]:
    shelf = shelf_of(dataset)
    with client_for(lake, source_named(shelf.source)) as client:
        offers = shelf.offers(client, dataset)
    wanted = set(selection.scopes(shelf, dataset, (parts_of(offer.scope)[0] for offer in offers)))
    return [offer for offer in offers if offer.scope in wanted]


def _signalled(lake: Lake, source: Source, watch: Request) -> Iterator[Outdated]:
    """What the source's sensor would collect now. Unlike the sensor's poll, this one is not recorded."""
    collected = dates.tokens(lake.catalog, source.slug)
    for signal in changed_signals(lake, source, watch):
        yield Outdated(source.slug, signal.key, "changed" if signal.key in collected else "new", None)


def outdated(lake: Lake, datasets: Sequence[str] = ()) -> list[Outdated]:
    """A source's name stands for all of its datasets, or for its change signal when it has none."""
    shelved = {shelf.source for shelf in shelves().values()}
    signalled = [slug for slug in all_sources() if slug not in shelved]
    watch = watch_of(lake.settings)
    comparable = [slug for slug in signalled if slug in watch.sources and dates.tokens(lake.catalog, slug)]
    wanted: set[str] = set()
    for name in datasets or [*shelved, *comparable]:
        if name in shelved:
            wanted |= {dataset for dataset, shelf in shelves().items() if shelf.source == name}
        elif name in signalled and name not in comparable:
            raise UsageError(f"{name} has no change signal to compare with: `atlas up` keeps one for ATLAS_WATCH")
        elif name in comparable or shelf_of(name):
            wanted.add(name)
    found: list[Outdated] = []
    for shelf in dict.fromkeys(shelves().values()):
        for dataset, held in sorted(shelf.held(lake).items()):
            if dataset in wanted:
                found += changes(dataset, held, available(lake, dataset, Selection()))
    for slug in filter(wanted.__contains__, comparable):
        found += _signalled(lake, source_named(slug), watch.request)
    return found


def _settled(shelf: Shelf, client: Client, offer: Offer, mine: Held | None, policy: Policy) -> Outcome | None:
    """The outcome of a scope that is not to be collected."""
    if mine is None:
        return None
    where = offer.dataset, offer.scope
    parser = source_named(shelf.source).parser_version
    if (mine.token, mine.parser_version) == (offer.token, parser):
        return Outcome(*where, "skipped", "unchanged")
    if policy == "replace":
        return None
    try:
        same = mine.token == offer.token or mine.sha256s == {sha256(shelf.download(client, f)) for f in offer.files}
    except FetchFailed as error:
        return Outcome(*where, "failed", "fetch_failed", str(error))
    other_parser = f"the parser changed from version {mine.parser_version} to {parser}"
    if not same:
        also = f", and {other_parser}" if mine.parser_version != parser else ""
        return Outcome(*where, "failed", "source_changed", f"the source changed on {offer.server_time}{also}")
    if mine.parser_version != parser:
        return Outcome(*where, "failed", "parser_changed", f"the source is the same, and {other_parser}")
    return Outcome(*where, "skipped", "unchanged")


def _collected(offer: Offer, mine: Held | None, refused: Sequence[str], problems: Sequence[str]) -> Outcome:
    if mine and mine.token == offer.token:
        return Outcome(offer.dataset, offer.scope, "ok")
    names = [file.path.partition("?")[0] for file in offer.files]
    about = [problem for problem in problems if any(name in problem for name in names)]
    reason: Reason = "invalid_file" if any(name in url for url in refused for name in names) else "fetch_failed"
    return Outcome(offer.dataset, offer.scope, "failed", reason, next(iter(about or problems), None))


def _published(
    outcome: Outcome, before: Publication | None, after: Publication | None, last: Publication | None
) -> Outcome:
    """Adds what the checks said. A download that gave the same rows was no change."""
    outcome = msgspec.structs.replace(outcome, publication=after and after.id)
    if outcome.status != "failed" and outcome.reason != "not_listed" and not (last and last.passed):
        why = "; ".join(f"{name}: {text}" for name, text in last.failures.items()) if last else "nothing was published"
        return msgspec.structs.replace(outcome, status="failed", reason="check_failed", message=why)
    if outcome.status == "ok" and before and after and before.content == after.content:
        return msgspec.structs.replace(outcome, status="skipped", reason="unchanged")
    return outcome


def load(
    lake: Lake, dataset: str, selection: Selection, policy: Policy = "replace", run_id: str | None = None
) -> Loaded:
    """Both policies leave one publication in use for a scope, so neither can duplicate its rows."""
    from atlas_assets.publish import gate
    from atlas_assets.publish.stages import with_work

    shelf = shelf_of(dataset)
    if policy not in get_args(Policy):
        raise UsageError(f"{policy!r} is not a policy: use replace or skip_same")
    if not selection.years:
        raise UsageError("give the years to load")
    if lake.settings.flag("demo"):
        raise UsageError(f"{lake.settings.home} is the demo's home, and real data would mix with its fictional sample")
    scopes, source = selection.scopes(shelf, dataset, ()), source_named(shelf.source)
    lake = run_ids.reserve(lake, run_id := uuid.uuid4().hex if run_id is None else run_id)
    name = [shelf.published_as or dataset]
    before = {p.partition: p for p in publications.admitted(lake.catalog, name)}
    [(last_snapshot,)] = lake.catalog.read(sa.select(sa.func.coalesce(sa.func.max(snapshots.c.id), 0)))

    outcomes = {scope: Outcome(dataset, scope, "skipped", "not_listed") for scope in scopes}
    wanted, held = [], shelf.held(lake).get(dataset, {})
    with client_for(lake, source) as client:
        try:
            offers = [offer for offer in shelf.offers(client, dataset) if offer.scope in outcomes]
        except FetchFailed as error:
            offers, outcomes = [], {s: Outcome(dataset, s, "failed", "fetch_failed", str(error)) for s in scopes}
        for offer in offers:
            if settled := _settled(shelf, client, offer, held.get(offer.scope), policy):
                outcomes[offer.scope] = settled
            else:
                wanted.append(offer)

    problems: list[str] = []
    if wanted or with_work(lake) or gate.candidate(lake, run_id):
        from atlas_assets.defs.launch import refresh

        problems = refresh(lake, [(source, request) for request in shelf.requests(wanted)]).problems
        bad = sa.select(snapshots.c.url).where(snapshots.c.id > last_snapshot, snapshots.c.estado == "refused")
        refused, held = [url or "" for (url,) in lake.catalog.read(bad)], shelf.held(lake).get(dataset, {})
        outcomes |= {offer.scope: _collected(offer, held.get(offer.scope), refused, problems) for offer in wanted}
    after, last = (
        {p.partition: p for p in of(lake.catalog, name)} for of in (publications.admitted, publications.latest)
    )
    told = [_published(outcomes[scope], before.get(scope), after.get(scope), last.get(scope)) for scope in scopes]
    return Loaded(run_id, releases.latest_number(lake), told, problems)
