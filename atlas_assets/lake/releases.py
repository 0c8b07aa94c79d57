"""A release is a numbered, immutable set of publications, chained to the one before by hash."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

import msgspec
import sqlalchemy as sa

from atlas_assets.errors import AtlasError, NotFound
from atlas_assets.lake import suppressions
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Publication, digest_of
from atlas_assets.lake.schema.publishing import releases
from atlas_assets.lake.store import sha256

NO_RELEASE = "there is no release yet: run `atlas collect --municipio CODE`, `atlas import` or `atlas demo`"


class Shape(msgspec.Struct, frozen=True):
    """A table as it was declared when the release was made: each column's type, and which rows it shows."""

    columns: dict[str, str]
    shows: Literal["current", "absent", "history"]


class Release(msgspec.Struct, frozen=True, kw_only=True):
    """`outdated` lists the publications that were held back while their inputs moved on."""

    number: int
    previous_sha256: str | None
    created_at: datetime
    run_id: str
    atlas_version: str
    format_version: int
    fictional: bool
    publications: tuple[Publication, ...]
    outdated: tuple[int, ...] = ()
    tables: dict[str, Shape] = {}
    sha256: str = ""  # of the stored manifest, so empty inside it

    @property
    def content(self) -> str:
        return digest_of([(p.dataset, p.partition, p.content, p.id in self.outdated) for p in self.publications])


def latest_number(lake: Lake) -> int | None:
    number: int | None = lake.catalog.read(sa.select(sa.func.max(releases.c.numero)))[0][0]
    return number


def load(lake: Lake, number: int | None = None) -> Release:
    """A pinned release, or the latest, with the files that suppressions put in place of its own."""
    newest = latest_number(lake)
    if newest is None:
        raise NotFound(NO_RELEASE)
    if number is not None and not 1 <= number <= newest:
        raise NotFound(f"release {number} does not exist: releases run from 1 to {newest}")
    [(digest,)] = lake.catalog.read(sa.select(releases.c.sha256).where(releases.c.numero == (number or newest)))
    manifest = lake.store.get("manifests", digest)
    if sha256(manifest) != digest:
        raise AtlasError(f"the manifest of release {number or newest} was altered")
    release, replaced = msgspec.json.decode(manifest, type=Release), suppressions.replaced_files(lake.catalog)
    publications = tuple(suppressions.honoured(p, replaced) for p in release.publications)
    return msgspec.structs.replace(release, publications=publications, sha256=digest)


def every(lake: Lake) -> Iterator[Release]:
    """Oldest first."""
    return (load(lake, number) for number in range(1, (latest_number(lake) or 0) + 1))


def commit(lake: Lake, release: Release) -> Release | None:
    """Compare-and-swap on the parent: None when another writer took this number first."""
    manifest = msgspec.json.encode(release)
    digest = sha256(manifest)
    lake.store.put("manifests", digest, manifest)
    row = releases.insert().values(
        numero=release.number,
        sha256=digest,
        conteudo=release.content,
        criado_em=release.created_at,
        run_id=release.run_id,
    )
    try:
        lake.catalog.write(row)
    except sa.exc.IntegrityError:
        return None
    return msgspec.structs.replace(release, sha256=digest)
