"""A source, declared once. Its assets, sensor, freshness, checks and docs all read this."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from atlas_assets.files.document import Document
from atlas_assets.metadata.model import Grain

if TYPE_CHECKING:  # parsing runs in worker processes, which should not pay for the transport's imports
    from atlas_assets.collect.collection import Client, Collection
    from atlas_assets.collect.request import Request


@dataclass(frozen=True)
class Kind:
    """One type of record. `fields` and `codes` list what is known, so that anything new is reported."""

    name: str
    description: str
    fields: frozenset[str]
    volatile: frozenset[str] = frozenset()  # change with no change of meaning, and stay out of the payload
    codes: Mapping[tuple[str, ...], frozenset[Any]] = field(default_factory=dict)  # by path in the record
    whole: bool = False  # one file lists every record, so a complete one shows which were removed
    directory: bool = False  # only lists who exists, so says nothing of whether an ente's own data was collected
    by_seat: bool = False  # listed by where a body sits, so a town's file holds some of other governments' too


class Record(NamedTuple):
    """`key` is the source's own identifier. `day` is an ISO date of its own that does not change."""

    kind: Kind
    key: str
    data: Any  # a dict, or a `Usual`
    locator: str  # where it is in the snapshot
    day: str | None = None
    updated: str | None = None  # its own update time, in a spelling that sorts
    ente: str | None = None
    scope: str | None = None  # see `Cover.scope`
    person: str | None = None  # the full CPF that `data` holds masked


class Reject(NamedTuple):
    locator: str
    reason: str


class Total(NamedTuple):
    """The publisher's count for the listing that this page belongs to."""

    records: int


class Signal(NamedTuple):
    """When `token` differs from the one last collected under `key`, `request` fetches what changed."""

    key: str
    token: str
    request: "Request"


Parsed = Record | Reject | Total


@dataclass(frozen=True)
class Source:
    """`parse` sees each member of an archive in turn, and raises `BadFile` for what is not this source's.

    `windows` partitions the snapshots by what is requested, `grain` the records by their `day`.
    Raise `parser_version` whenever the same bytes would give other records.
    """

    slug: str
    name: str
    publisher: str
    homepage: str
    base_url: str
    kinds: tuple[Kind, ...]
    parse: Callable[[Document], Iterable[Parsed]]
    collect: Callable[["Collection"], None]
    poll: Callable[["Client", "Request"], Iterable[Signal]]
    windows: Literal["day", "month", "year", "year_uf"]
    grain: Grain
    first_day: date
    stale_after: timedelta  # a source that has not changed for this long has stopped
    poll_every: timedelta = timedelta(hours=6)
    interval: float = 1.0  # seconds between requests
    reach: tuple[str, ...] = ("",)  # the entes that it can speak of, by the start of their codes
    shares_host_with: str | None = None
    parser_version: int = 1
    personal_data: bool = False  # its raw bytes may hold some, so they are never public
    named_files: bool = False  # a file's name says what it holds, so equal bytes under two names are two files
    by_default: bool = True  # collected when `atlas collect` names no source
    crawls: bool = True  # the whole country is many requests, so it is collected only when asked for

    @property
    def identifier(self) -> str:
        return self.slug.replace("-", "_")
