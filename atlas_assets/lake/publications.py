"""A publication is one partition of one dataset: its files, its inputs and the verdicts on them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import msgspec
import sqlalchemy as sa

from atlas_assets.errors import AtlasError
from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.schema.publishing import publications
from atlas_assets.lake.store import Area, sha256
from atlas_assets.metadata.model import UNDATED

# rows: append-only table rows. retired: keys of rows that are no longer current. coverage: what the
# rows are known to cover. rejects: records that could not be read. seen: later sightings of unchanged
# records. people: keyed hashes of CPFs. The last two stay out of releases' readers' reach.
Role = Literal["rows", "retired", "coverage", "rejects", "seen", "people"]
PRIVATE_ROLES = ("seen", "people")


def digest_of(value: Any) -> str:
    return sha256(msgspec.json.encode(value, order="deterministic"))


class File(msgspec.Struct, frozen=True, omit_defaults=True):
    sha256: str
    role: Role
    rows: int
    bytes: int
    origin: str = ""  # what the file was made from, so that unchanged input is not worked on again
    snapshots: tuple[int, ...] = ()
    years: tuple[int, ...] = ()  # the values of the column `ano`
    months: tuple[str, ...] = ()  # those of its records' own dates
    layout: str = ""  # a hash of its columns and their types, where that is known
    past: bool = False  # every row in it is retired

    @property
    def area(self) -> Area:
        return "restricted/tables" if self.role in PRIVATE_ROLES else "tables"


class Verdict(msgspec.Struct, frozen=True, omit_defaults=True):
    passed: bool
    blocking: bool = True
    message: str = ""


class Publication(msgspec.Struct, frozen=True, kw_only=True):
    dataset: str
    table: str
    partition: str
    files: tuple[File, ...]
    key: str = "evidence_uid"  # the column that `retired` files list
    sources: tuple[str, ...] = ()
    inputs: tuple[int, ...] = ()  # the publications it was made from
    signature: str = ""  # of inputs and code: while it holds, there is no work to do
    version: str = ""  # of the parser, projection or rule
    coverage: str = ""  # a hash of what is covered, blind to dates that only confirm it again
    detail: dict[str, Any] = {}
    id: int = 0
    parent: int = 0
    run_id: str = ""
    atlas_version: str = ""
    created_at: datetime | None = None
    verdicts: dict[str, Verdict] = {}
    checked: str = ""  # `files_digest` of the files that the verdicts are about

    def of(self, *roles: Role) -> list[File]:
        return [file for file in self.files if file.role in roles]

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.of("rows"))

    @property
    def years(self) -> set[int]:
        return {year for file in self.files for year in file.years}

    def is_of(self, *years: int | str) -> bool:
        """Whether its partition is in one of these years, or has no date. Its rows may be of others."""
        return self.partition.startswith((*(f"{int(year):04}" for year in years), UNDATED))

    @property
    def files_digest(self) -> str:
        return digest_of([file.sha256 for file in self.files])

    @property
    def input_digest(self) -> str:
        """Of all that later layers read."""
        return digest_of([file.sha256 for file in self.of("rows", "retired", "coverage", "people")])

    @property
    def content(self) -> str:
        """Equal for publications that say the same, so a quiet day makes no release."""
        return digest_of([[file.sha256 for file in self.of("rows", "retired", "rejects")], self.coverage])

    @property
    def failures(self) -> dict[str, str]:
        return {name: v.message for name, v in self.verdicts.items() if v.blocking and not v.passed}

    @property
    def passed(self) -> bool:
        return bool(self.verdicts) and self.checked == self.files_digest and not self.failures


@dataclass
class Drafts:
    """Publications not yet checked, and what else their transaction must do."""

    publications: list[Publication]
    on_commit: Callable[[sa.Connection], None] = lambda connection: None


_DECODER = msgspec.json.Decoder(Publication)


def _load(catalog: Catalog, condition: sa.ColumnElement[bool]) -> list[Publication]:
    query = sa.select(publications.c.id, publications.c.corpo).where(condition)
    rows = catalog.read(query.order_by(publications.c.dataset, publications.c.particao, publications.c.id))
    return [msgspec.structs.replace(_DECODER.decode(body), id=number) for number, body in rows]


def _heads(catalog: Catalog, datasets: Collection[str] | None, *where: Any) -> list[Publication]:
    newest = sa.select(sa.func.max(publications.c.id)).where(*where)
    if datasets is not None:
        newest = newest.where(publications.c.dataset.in_(datasets))
    return _load(catalog, publications.c.id.in_(newest.group_by("dataset", "particao")))


def latest(catalog: Catalog, datasets: Collection[str] | None = None) -> list[Publication]:
    """The newest publication of each partition, whatever its verdicts."""
    return _heads(catalog, datasets)


def admitted(catalog: Catalog, datasets: Collection[str] | None = None) -> list[Publication]:
    """The last good publication of each partition. Everything downstream reads only these."""
    return _heads(catalog, datasets, publications.c.passed)


def by_id(catalog: Catalog, ids: Collection[int]) -> list[Publication]:
    return _load(catalog, publications.c.id.in_(ids))


def every(catalog: Catalog, run_id: str | None = None) -> list[Publication]:
    return _load(catalog, sa.true() if run_id is None else publications.c.run_id == run_id)


def insert(connection: sa.Connection, checked: Iterable[Publication]) -> list[Publication]:
    stored = []
    for publication in checked:
        row = {
            "dataset": publication.dataset,
            "particao": publication.partition,
            "parent": publication.parent,
            "passed": publication.passed,
            "run_id": publication.run_id,
            "corpo": msgspec.json.encode(publication).decode(),
        }
        try:
            number = connection.execute(publications.insert().returning(publications.c.id), row).scalar_one()
        except sa.exc.IntegrityError:
            raise AtlasError(f"another writer changed {publication.dataset}; run it again") from None
        stored.append(msgspec.structs.replace(publication, id=number))
    return stored
