"""Checks a home from the bytes up, and names whatever was altered.

It rehashes manifests, files, snapshots and payloads, parses the snapshots again, projects the
evidence again, and computes the comparisons again whole, with all else that is built a slice at a time.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import duckdb
import pyarrow as pa
import sqlalchemy as sa

from atlas_assets.domain import compute, project, staleness
from atlas_assets.errors import AtlasError
from atlas_assets.evidence.canonical import UID_SQL
from atlas_assets.evidence.ingest import dataset_of, snapshot_of
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.evidence.workers import extract_all
from atlas_assets.lake import parquet, publications, releases, suppressions
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Publication, digest_of
from atlas_assets.lake.relations import row_bytes, table_sql
from atlas_assets.lake.releases import Release
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.metadata.model import Derivation, Projection, Table
from atlas_assets.progress import progress
from atlas_assets.publish.row_checks import wrong_hashes
from atlas_assets.publish.tables import all_tables, derivations, projections
from atlas_assets.rules.table import COMPARISONS
from atlas_assets.sources import all_sources
from atlas_assets.sources.model import Source
from atlas_assets.threads import in_threads

T = TypeVar("T")
_NAMED = 10  # of each kind of problem in one place


def _each(check: Callable[[T], Iterable[str]], items: Sequence[T], what: str) -> Iterator[str]:
    return (problem for found in in_threads(partial(_caught, check), items, what) for problem in found)


def _caught(check: Callable[[T], Iterable[str]], item: T) -> list[str]:
    try:
        return list(check(item))
    except AtlasError as error:
        return [str(error)]
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        return [f"a stored file cannot be read: {str(error).splitlines()[0]}"]


class Verification:
    """`counts` says what was checked. Every release's files are rehashed, and one release is replayed."""

    def __init__(self, lake: Lake, number: int | None = None) -> None:
        self.lake, self.number = lake, number
        self.counts: Counter[str] = Counter()
        self._files: dict[File, Publication] = {}
        self._release: Release | None = None

    def problems(self) -> Iterator[str]:
        if self.number is not None:
            releases.load(self.lake, self.number)
        yield from self._chain()
        stored = publications.latest(self.lake.catalog)
        self._files |= {file: p for p in stored for file in p.files}
        yield from _each(self._file, list(self._files), "files")
        blobs = sa.select(snapshots.c.sha256, sa.func.min(snapshots.c.nome)).group_by(snapshots.c.sha256)
        yield from _each(self._blob, rows := self.lake.catalog.read(blobs), "snapshots")
        self.counts.update(files=len(self._files), snapshots=len(rows))
        for source in all_sources().values():
            yield from _caught(partial(self._evidence, stored=stored), source)
        if release := self._release:
            for projection in projections():
                yield from _caught(partial(self._projection, release), projection)
            shared: dict[object, object] = {}
            for derivation in derivations():
                if derivation.table is COMPARISONS or derivation.slicing:
                    yield from _caught(partial(self._derived, release, shared), derivation)

    def _chain(self) -> Iterator[str]:
        newest, previous = releases.latest_number(self.lake) or 0, None
        for number in range(1, newest + 1):
            try:
                release = releases.load(self.lake, number)
            except AtlasError as error:
                yield f"release {number}: {error}"
                previous = None
                continue
            if release.number != number or (previous and release.previous_sha256 != previous.sha256):
                yield f"release {number} does not follow release {number - 1}: the chain of manifests was altered"
            self._files |= {file: p for p in release.publications for file in p.files}
            self._release = release if number == (self.number or newest) else self._release
            self.counts["releases"] += 1
            previous = release

    def _file(self, file: File) -> Iterator[str]:
        owner, name = self._files[file], self.lake.store.name(file.area, file.sha256)
        if hashlib.sha256(self.lake.store.get(file.area, file.sha256)).hexdigest() != file.sha256:
            yield f"file {name} ({owner.dataset} {owner.partition}) was altered"
        if file.role == "rows" and owner.table in (EVIDENCES.name, COMPARISONS.name):
            try:
                rows = parquet.read(self.lake, [file])
            except (pa.ArrowException, OSError):
                yield f"file {name} is not readable as Parquet"
                return
            for row in wrong_hashes(rows)[:_NAMED]:
                yield f"{rows[owner.key][row]} was altered: its content does not have the hash stored beside it"

    def _blob(self, snapshot: sa.Row[str, str]) -> Iterator[str]:
        digest, name = snapshot
        if hashlib.sha256(self.lake.store.get_blob(digest)).hexdigest() != digest:
            yield f"snapshot {digest} ({name}) was altered"

    def _evidence(self, source: Source, stored: Sequence[Publication]) -> Iterator[str]:
        """Every version is in the snapshot that it names, and every record of every snapshot is stored."""
        if not (kept := self.lake.scan_role((p for p in stored if p.dataset == dataset_of(source)), "rows")):
            return
        read = (snapshots.c.fonte == source.slug, snapshots.c.estado == "read")
        rows = self.lake.catalog.read(sa.select(snapshots).where(*read).order_by(snapshots.c.id))
        todo = {(row.sha256, row.nome, row.contexto): snapshot_of(row) for row in rows}
        current = {row.sha256 for row in rows if row.parser_versao == source.parser_version}
        with self.lake.connect() as con, self.lake.scratch() as folder:
            con.execute("CREATE TABLE lidos (snapshot_sha256 VARCHAR, urn VARCHAR, content_hash VARCHAR, exigido BOOL)")
            found: list[pa.Table] = []
            extracted = extract_all(self.lake, source, folder, list(todo.values()))
            for place, one in enumerate(progress(extracted, f"{source.slug}: parsing again", len(todo)), 1):
                for batch in () if one.error else one.batches():
                    digest = one.snapshot.sha256
                    columns = [pa.repeat(digest, len(batch)), batch["urn"], batch["content_hash"]]
                    found.append(pa.table([*columns, pa.repeat(digest in current, len(batch))], list("abcd")))
                if found and (place == len(todo) or sum(map(len, found)) > 100_000):
                    con.from_arrow(pa.concat_tables(found)).insert_into("lidos")
                    found = []
            suppressed = suppressions.urns(self.lake.catalog, source.slug)
            con.execute("DELETE FROM lidos WHERE urn IN (SELECT unnest(?::VARCHAR[]))", [suppressed])
            same_parser = f"parser_versao = {source.parser_version}"
            for uid, urn, digest in con.execute(f"""
                SELECT evidence_uid, urn, snapshot_sha256 FROM {kept}
                ANTI JOIN lidos USING (snapshot_sha256, urn, content_hash) WHERE {same_parser}
                UNION SELECT evidence_uid, urn, snapshot_sha256 FROM {kept} WHERE evidence_uid <> {UID_SQL}
                LIMIT {_NAMED}""").fetchall():
                yield f"evidence {uid} ({urn}) does not follow from snapshot {digest}"
            for urn, digest in con.execute(f"""
                SELECT urn, snapshot_sha256 FROM lidos ANTI JOIN {kept} USING (urn, content_hash) WHERE exigido
                LIMIT {_NAMED}""").fetchall():
                yield f"{urn} is in snapshot {digest}, and missing from the evidence"
            [(derived, total)] = con.execute(f"SELECT count(*) FILTER ({same_parser}), count(*) FROM {kept}").fetchall()
        self.counts["evidence versions"] += derived
        self.counts["versions of an older parser (rehashed only)"] += total - derived

    def _projection(self, release: Release, projection: Projection) -> Iterator[str]:
        made = [p for p in release.publications if p.dataset == projection.name]
        made = [p for p in made if p.version == project.version_of(projection) and p.of("rows")]
        if not made:
            return
        inputs = publications.by_id(self.lake.catalog, [number for p in made for number in p.inputs])
        with self.lake.connect() as con:
            again = project.query(self.lake, con, projection, [file for p in inputs for file in p.of("rows")])
            kept = f"(SELECT {projection.table.typed()} FROM {self.lake.scan_role(made, 'rows')})"
            yield from _differences(con, projection.table, kept, f"({again})")

    def _derived(self, release: Release, shared: dict[object, object], derivation: Derivation) -> Iterator[str]:
        """What is up to date is replayed from the release, and what was held back from its own inputs."""
        alike: dict[str, dict[str, Publication]] = {}
        for p in release.publications:
            if p.dataset == derivation.name and p.version == derivation.version:
                alone = p.id in release.outdated and p.id
                alike.setdefault(digest_of([alone, p.detail.get("settings")]), {})[p.partition] = p
        for made in alike.values():
            first = next(iter(made.values()))
            settings, held = first.detail.get("settings"), first.id in release.outdated
            stored = publications.by_id(self.lake.catalog, first.inputs) if held else release.publications
            signatures = staleness.signatures(derivation, [*stored, first], settings)
            if suppressions.count(self.lake.catalog) and any(signatures.get(k) != p.signature for k, p in made.items()):
                self.counts["derived partitions whose inputs were suppressed (rehashed only)"] += len(made)
                continue
            inputs = staleness.inputs_by_partition(derivation, [*stored, first])
            for group, some in compute.passes(derivation, made, inputs):
                read = staleness.inputs_of(inputs, group)
                replay = compute.computed(self.lake, derivation, all_tables(), read, group, settings, shared, some)
                with replay as (con, rows):
                    con.register("replayed", pa.concat_tables(rows.values()))
                    kept = f"({table_sql(self.lake.scan, derivation.table, [made[key] for key in group])})"
                    if some and derivation.slicing:
                        kept = some.of(kept, derivation.slicing.result)
                    yield from _differences(con, derivation.table, kept, "replayed")
                    noun = "comparisons" if derivation.table is COMPARISONS else "other derived rows"
                    self.counts[noun] += sum(map(len, rows.values()))


def _differences(con: Connection, table: Table, kept: str, again: str) -> Iterator[str]:
    """Between the rows that are stored and those computed again."""
    if table is COMPARISONS:  # an evidence uid is local to a home, and a record that went A, B, A has two
        names, label = [name for name in table.names if name != "evidence_uids"], "'comparison ' || uid"
    else:
        names, label = table.names, f"concat_ws(' ', '{table.name}', {', '.join(table.key)})"
    row = f"md5_number({row_bytes(names)})"
    found = con.execute(f"""
        SELECT min(nome), sum(lado) FROM (
            SELECT {label} AS nome, {row} AS linha, 1 AS lado FROM {kept}
            UNION ALL SELECT {label}, {row}, -1 FROM {again})
        GROUP BY linha HAVING sum(lado) <> 0 ORDER BY ALL LIMIT {2 * _NAMED}""").fetchall()
    for name, surplus in found:
        yield name + (" does not follow from its inputs" if surplus > 0 else " follows from its inputs, and is missing")
