"""Takes one record out of every release, under a legal or privacy order, and leaves a marker at each of its ids."""

import shutil
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import sqlalchemy as sa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import now
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.lake import parquet, publications, releases, suppressions
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import File, Publication
from atlas_assets.lake.schema import publishing, research
from atlas_assets.progress import progress
from atlas_assets.publish.build import exclusively
from atlas_assets.rules.table import COMPARISONS

_CITING = ("urn", "evidence_uid", "evidence_uids")


class Plan(NamedTuple):
    """`versions` maps each evidence uid to its number. `rows` counts the stored rows that cite it, by table."""

    urn: str
    source: str
    versions: dict[str, int]
    comparisons: list[str]
    rows: dict[str, int]
    files: dict[File, set[str]]  # each with the evidence and comparison uids that it loses


def _stored(lake: Lake, every: Iterable[Publication]) -> dict[File, str]:
    """With each one's table. `atlas gc` has removed the files of publications that nothing refers to."""
    files = {file: p.table for p in every for file in p.of("rows", "seen", "people")}
    return {file: table for file, table in files.items() if file.rows and lake.store.exists(file.area, file.sha256)}


def _citing(lake: Lake, file: File, names: Sequence[str]) -> pa.Array:
    """Which rows cite the record. All of a bulk table's rows do, when the record is the file that they come from."""
    if file.origin in names:
        return pa.repeat(True, file.rows)
    source = pq.ParquetFile(lake.paths([file])[0])
    rows = source.read([name for name in _CITING if name in source.schema_arrow.names])
    found, wanted = pa.repeat(False, file.rows), pa.array(names)
    for column in (column.combine_chunks() for column in rows.columns):
        if pa.types.is_list(column.type):
            hits = pc.list_parent_indices(column).filter(pc.is_in(pc.list_flatten(column), wanted))
            found = pc.or_(found, pc.is_in(pa.arange(0, file.rows), hits))
        elif not pa.types.is_null(column.type):
            found = pc.or_(found, pc.is_in(column, wanted))
    return found


def plan(lake: Lake, identifier: str) -> Plan:
    """What suppressing the record that a URN or an evidence uid names would remove."""
    suppressions.refuse_suppressed(lake.catalog, identifier)
    stored = _stored(lake, publications.every(lake.catalog))
    evidence = [file for file, table in stored.items() if table == EVIDENCES.name and file.role == "rows"]
    found = []
    if evidence:
        with lake.connect() as con:
            sql = f"""WITH e AS (SELECT urn, fonte, evidence_uid, versao FROM {lake.scan(evidence)})
                FROM e WHERE urn = (SELECT min(urn) FROM e WHERE ? IN (urn, evidence_uid))"""
            found = con.execute(sql, [identifier]).fetchall()
    if not found:
        raise NotFound(f"there is no record {identifier}")
    result = Plan(found[0][0], found[0][1], {uid: version for *_, uid, version in found}, [], {}, {})
    for file, table in progress(stored.items(), "searching"):
        if (citing := _citing(lake, file, [result.urn, *result.versions])).true_count:
            result.files[file] = set()
            if file.role == "rows":
                result.rows[table] = result.rows.get(table, 0) + citing.true_count
                if key := {EVIDENCES.name: "evidence_uid", COMPARISONS.name: "uid"}.get(table):
                    result.files[file] = set(parquet.read(lake, [file], [key])[key].filter(citing).to_pylist())
    result.comparisons.extend(sorted(set().union(*result.files.values()) - result.versions.keys()))
    return result


def _markers(lake: Lake, found: Plan) -> list[dict[str, Any]]:
    first: dict[str, int] = {}
    lost = {file.sha256: uids for file, uids in found.files.items()}
    for release in releases.every(lake):
        for uid in (uid for p in release.publications for file in p.files for uid in lost.get(file.sha256, ())):
            first.setdefault(uid, release.number)
    return [
        {"uid": uid, "versao": found.versions.get(uid), "primeira_release": first.get(uid)}
        for uid in (*found.versions, *found.comparisons)
    ]


def suppress(lake: Lake, identifier: str, reason: str, by: str) -> Plan:
    """New files first, then one transaction, then the old files go. The raw snapshots stay, restricted."""
    if not (reason.strip() and by.strip()) or not (reason + by).isprintable():
        raise UsageError("a suppression needs the order that it obeys, and who applied it, each as one line of text")
    with exclusively(lake):
        found = plan(lake, identifier)
        swaps = {}
        for file in progress(found.files, "rewriting"):
            kept = pc.invert(_citing(lake, file, [found.urn, *found.versions]))
            swaps[file.sha256] = parquet.write(lake, parquet.read(lake, [file]).filter(kept), file.role)
        files = [
            {"antigo": old, "novo": new.sha256, "linhas": new.rows, "bytes": new.bytes} for old, new in swaps.items()
        ]
        markers, every = _markers(lake, found), publications.every(lake.catalog)
        entry = {
            "urn": found.urn,
            "fonte": found.source,
            "motivo": mask_text(reason),
            "por": mask_text(by),
            "em": now(),
        }
        with lake.catalog.transaction() as connection:
            number = connection.scalar(research.suppressions.insert().returning(research.suppressions.c.id), entry)
            for table, rows in ((research.markers, markers), (research.replacements, files)):
                connection.execute(table.insert().values(suppression_id=number), rows)
            replaced = {row.antigo: row for row in connection.execute(sa.select(research.replacements))}
            for p in every:
                if (changed := suppressions.honoured(p, replaced)) is not p:
                    update = publishing.publications.update().where(publishing.publications.c.id == p.id)
                    connection.execute(update.values(corpo=msgspec.json.encode(changed).decode()))
        for file in found.files:
            lake.store.remove(file.area, file.sha256)
        for copy in ("index", "precedents"):  # the portal's and the search's, which they build again
            shutil.rmtree(lake.settings.home / copy, ignore_errors=True)
    return found
