"""Datasets that their source publishes as whole scopes, such as a state's year, and replaces in place."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec

from atlas_assets.discovery import declared
from atlas_assets.errors import UsageError
from atlas_assets.lake.publications import digest_of

if TYPE_CHECKING:
    from atlas_assets.collect.collection import Client
    from atlas_assets.collect.request import Request
    from atlas_assets.lake.lake import Lake


class ListedFile(msgspec.Struct, frozen=True):
    """`path` is under the source's base URL, so a mirror lists the same."""

    path: str
    bytes: int | None
    server_time: str


class Offer(msgspec.Struct, frozen=True):
    """One scope as the source lists it now. `scope` is like `2024`, `2022|AC` or `2022-03|AC`."""

    dataset: str
    scope: str
    status: str  # final or preliminar
    files: tuple[ListedFile, ...]

    @property
    def token(self) -> str:
        return digest_of(self.files)

    @property
    def bytes(self) -> int | None:
        return sum(file.bytes or 0 for file in self.files) or None

    @property
    def server_time(self) -> str:
        return max(file.server_time for file in self.files)


class Held(NamedTuple):
    """One scope as the lake has it. An imported one was never listed, and has no `token`."""

    token: str | None
    status: str | None
    sha256s: frozenset[str]
    bytes: int
    parser_version: int


class Outdated(msgspec.Struct, frozen=True):
    """`new` is a period after the last one held for its state. `now_final` was preliminary."""

    dataset: str
    scope: str
    change: Literal["changed", "now_final", "new", "withdrawn"]
    server_time: str | None


@dataclass(frozen=True)
class Shelf:
    """How one source lists, holds and fetches its scoped datasets.

    `divisions` gives the months and the states that a dataset's year is cut into.
    """

    source: str
    datasets: tuple[str, ...]
    offers: Callable[["Client", str], list[Offer]]
    held: Callable[["Lake"], dict[str, dict[str, Held]]]  # by dataset and scope
    requests: Callable[[Sequence[Offer]], list["Request"]]  # that collect exactly these
    download: Callable[["Client", ListedFile], bytes]  # keeping nothing
    divisions: Callable[[str], tuple[Sequence[int | None], Sequence[str | None]]] = lambda dataset: ([None], [None])
    published_as: str | None = None  # the dataset of its publications, when that has another name


@cache
def shelves() -> dict[str, Shelf]:
    """By dataset."""
    return {dataset: shelf for shelf in declared(Shelf, "atlas_assets.sources") for dataset in shelf.datasets}


def shelf_of(dataset: str) -> Shelf:
    if dataset not in shelves():
        raise UsageError(f"{dataset!r} is not a dataset of DATASUS or IBGE's population: `atlas available` lists them")
    return shelves()[dataset]


def scope_of(year: int, month: int | None, uf: str | None) -> str:
    return f"{year}{f'-{month:02}' if month else ''}{f'|{uf}' if uf else ''}"


def parts_of(scope: str) -> tuple[int, int | None, str | None]:
    period, _, uf = scope.partition("|")
    return int(period[:4]), int(period[5:] or 0) or None, uf or None


def changes(dataset: str, held: Mapping[str, Held], offers: Iterable[Offer]) -> Iterator[Outdated]:
    """Of an imported scope, only the size can be compared with the listing."""
    listed = {offer.scope: offer for offer in offers}
    last = {parts_of(scope)[2]: scope for scope in sorted(held)}
    for scope in sorted(held.keys() | listed.keys()):
        mine, offer = held.get(scope), listed.get(scope)
        if mine and offer:
            if mine.token != offer.token if mine.token else mine.bytes != offer.bytes:
                now_final = (mine.status, offer.status) == ("preliminar", "final")
                yield Outdated(dataset, scope, "now_final" if now_final else "changed", offer.server_time)
        elif offer and scope > last.get(parts_of(scope)[2], scope):
            yield Outdated(dataset, scope, "new", offer.server_time)
        elif mine and mine.token:
            yield Outdated(dataset, scope, "withdrawn", None)
