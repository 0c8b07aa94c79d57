"""Reads the suppression ledger: which records are gone, and which files took the place of theirs."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from atlas_assets.errors import NotFound
from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.publications import File, Publication
from atlas_assets.lake.schema.research import markers, replacements, suppressions


class Marker(NamedTuple):
    """What stays at the id of a suppressed version or comparison. `version` is None for a comparison."""

    uid: str
    urn: str
    source: str
    version: int | None
    first_release: int | None
    reason: str
    at: datetime

    @property
    def text(self) -> str:
        """JSON that stands in for the payload or the manifest."""
        return msgspec.json.encode({"em": self.at.date(), "motivo": self.reason, "suprimido": True}).decode()


class Suppressed(NotFound):
    def __init__(self, identifier: str, marker: Marker) -> None:
        super().__init__(f"{identifier} was suppressed on {marker.at:%Y-%m-%d}: {marker.reason}")
        self.marker = marker


def count(catalog: Catalog) -> int:
    """Grows with each suppression. Whatever keeps a copy of a release must drop it when this changes."""
    return int(catalog.read(sa.select(sa.func.count()).select_from(suppressions))[0][0])


def urns(catalog: Catalog, source: str) -> list[str]:
    return [urn for (urn,) in catalog.read(sa.select(suppressions.c.urn).where(suppressions.c.fonte == source))]


def markers_where(catalog: Catalog, *conditions: sa.ColumnElement[bool]) -> list[Marker]:
    m, s = markers.c, suppressions.c
    query = sa.select(m.uid, s.urn, s.fonte, m.versao, m.primeira_release, s.motivo, s.em).join_from(
        markers, suppressions
    )
    return [Marker(*row) for row in catalog.read(query.where(*conditions).order_by(m.uid))]


def refuse_suppressed(catalog: Catalog, identifier: str) -> None:
    """Raises `Suppressed` for the URN, evidence uid or comparison uid of what was suppressed."""
    if "\0" not in identifier:
        for marker in markers_where(catalog, (markers.c.uid == identifier) | (suppressions.c.urn == identifier)):
            raise Suppressed(identifier, marker)


def replaced_files(catalog: Catalog) -> dict[str, Any]:
    """For each file that a suppression rewrote, the ledger's row of the file that now stands for it."""
    final: dict[str, Any] = {}
    for row in catalog.read(sa.select(replacements).order_by(replacements.c.id.desc())):
        final[row.antigo] = final.get(row.novo, row)
    return final


def honoured(publication: Publication, replaced: Mapping[str, Any]) -> Publication:
    """The publication with its replacement files. They only lack rows, so its verdicts still hold."""
    if not any(file.sha256 in replaced for file in publication.files):
        return publication

    def swap(file: File) -> File:
        new = replaced.get(file.sha256)
        return msgspec.structs.replace(file, sha256=new.novo, rows=new.linhas, bytes=new.bytes) if new else file

    swapped = msgspec.structs.replace(publication, files=tuple(map(swap, publication.files)))
    intact = publication.checked == publication.files_digest
    return msgspec.structs.replace(swapped, checked=swapped.files_digest) if intact else swapped
