"""The manifest of a publication: what it is, which of the government's files it came from, and who made it."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.errors import NotFound
from atlas_assets.lake import publications, releases
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import Publication
from atlas_assets.lake.relations import rows_sql
from atlas_assets.lake.schema import publishing
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.sources import all_sources
from atlas_assets.sources.scopes import shelves

_IDS_A_QUERY = 10_000


class SourceFile(msgspec.Struct, frozen=True):
    """`uri` is None for an imported file. `collected_at` is when the source served it, as far as Atlas was told."""

    source: str
    name: str
    uri: str | None
    sha256: str
    bytes: int
    server_time: str | None
    collected_at: datetime


class Manifest(msgspec.Struct, frozen=True):
    """`status` is `final` or `preliminar` where the source tells them apart. `rows` counts the current ones."""

    id: int
    dataset: str
    table: str
    scope: str
    status: str | None
    files: tuple[SourceFile, ...]
    parser_version: str
    atlas_version: str
    run_id: str
    created_at: datetime | None
    rows: int
    active: bool


class ReleaseSummary(msgspec.Struct, frozen=True):
    number: int
    created_at: datetime
    run_id: str
    sha256: str


def source_file(row: Any) -> SourceFile:
    """A collector's `visto_em` may be a date inside the file; an import's is the date that the operator gave."""
    collected = row.coletado_em if row.url else row.visto_em
    return SourceFile(row.fonte, row.nome, row.url, row.sha256, row.bytes, row.hora_servidor, collected)


def snapshot_rows(lake: Lake, column: sa.Column[Any], values: Collection[Any]) -> list[Any]:
    wanted = sorted(values)
    parts = (wanted[start : start + _IDS_A_QUERY] for start in range(0, len(wanted), _IDS_A_QUERY))
    rows = [row for part in parts for row in lake.catalog.read(sa.select(snapshots).where(column.in_(part)))]
    return sorted(rows, key=lambda row: row.id)


def with_inputs(lake: Lake, chosen: Iterable[Publication]) -> dict[int, Publication]:
    """These publications and all that they were made from, by id."""
    found = {p.id: p for p in chosen}
    while missing := sorted({number for p in found.values() for number in p.inputs} - found.keys()):
        found |= {p.id: p for p in publications.by_id(lake.catalog, missing[:_IDS_A_QUERY])}
    return found


def manifests(lake: Lake, chosen: Sequence[Publication]) -> list[Manifest]:
    lineage = with_inputs(lake, chosen)
    behind: dict[int, set[int]] = {}
    for number, p in sorted(lineage.items()):  # an input is always older than what was made from it
        own = {snapshot for file in p.files for snapshot in file.snapshots}
        behind[number] = own or set().union(*(behind[earlier] for earlier in p.inputs))
    needed = set().union(*(behind[p.id] for p in chosen))
    files = {row.id: source_file(row) for row in snapshot_rows(lake, snapshots.c.id, needed)}
    active = {p.id for p in publications.admitted(lake.catalog)}
    with lake.connect() as con:
        return [
            Manifest(
                p.id, p.dataset, p.table, p.partition, p.detail.get("situacao"),
                tuple(files[number] for number in sorted(behind[p.id])),
                p.version, p.atlas_version, p.run_id, p.created_at, _current_rows(lake, con, p), p.id in active,
            )
            for p in chosen
        ]  # fmt: skip


def _current_rows(lake: Lake, con: Connection, publication: Publication) -> int:
    """A projection shares its evidence's list of retired keys, which also names records of other kinds."""
    retired = publication.of("retired")
    if (
        retired
        and publication.rows
        and all(lake.store.exists(f.area, f.sha256) for f in publication.of("rows", "retired"))
    ):
        sql = f"SELECT count(*) FROM ({rows_sql(lake.scan, [publication])}) WHERE atual"
        return int(con.execute(sql).fetchall()[0][0])
    return max(0, publication.rows - sum(file.rows for file in retired))


def _published_as(dataset: str) -> str:
    """A misspelt name is an error, since an empty list would say that nothing was published."""
    from atlas_assets.publish.stages import all_stages
    from atlas_assets.publish.tables import all_tables

    if shelf := shelves().get(dataset):
        return shelf.published_as or dataset
    if not any(dataset in names for names in (all_sources(), all_tables(), all_stages())):
        raise NotFound(f"{dataset!r} is not a dataset, a table or a source")
    return dataset


def find(
    lake: Lake, dataset: str | None = None, run_id: str | None = None, release: int | None = None
) -> list[Manifest]:
    """Every publication that passed its checks, or those of one release. `dataset` may also be a table or a source."""
    found = publications.every(lake.catalog, run_id) if release is None else releases.load(lake, release).publications
    if dataset is not None:
        dataset = dataset.lower()
        names = {dataset, f"evidence_{dataset}".replace("-", "_"), _published_as(dataset)}
        found = [p for p in found if p.dataset in names or p.table == dataset]
    return manifests(lake, [p for p in found if p.passed and run_id in (None, p.run_id)])


def release_summaries(lake: Lake) -> list[ReleaseSummary]:
    c = publishing.releases.c
    query = sa.select(c.numero, c.criado_em, c.run_id, c.sha256).order_by(c.numero)
    return [ReleaseSummary(*row) for row in lake.catalog.read(query)]
