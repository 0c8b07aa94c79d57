"""Turns a source's waiting snapshots into new publications of its evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from atlas_assets.collect.request import Claim
from atlas_assets.evidence import coverage, outcome, versions
from atlas_assets.evidence.extract import Extraction, Snapshot
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.evidence.workers import extract_all
from atlas_assets.lake import parquet, publications, suppressions
from atlas_assets.lake.dates import record_update
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import Drafts, File, Publication, Role
from atlas_assets.lake.schema.collection import claims, snapshots
from atlas_assets.metadata.model import UNDATED
from atlas_assets.progress import progress
from atlas_assets.sources.model import Source
from atlas_assets.threads import in_threads

WAVE_BYTES = 96 << 20  # of records held in memory at once
_NOT_FOR_VERSIONS = ["payload_canonico", "localizador", "pessoa", "snapshot_sha256", "fonte_url", "metodo_coleta"]


def dataset_of(source: Source) -> str:
    return f"evidence_{source.identifier}"


def is_waiting(lake: Lake, source: Source) -> bool:
    pending = sa.select(snapshots.c.id).where(snapshots.c.fonte == source.slug, snapshots.c.estado == "pending")
    claimed = sa.select(claims.c.id).where(claims.c.fonte == source.slug)
    return any(lake.catalog.read(query.limit(1)) for query in (pending, claimed))


def snapshot_of(row: Any) -> tuple[Snapshot, int]:
    return Snapshot(row.id, row.sha256, row.nome, row.contexto, row.url is None, row.estado == "read"), row.bytes


class _ImportRefused(Exception):
    """One file of an import is unreadable, so the work restarts without that import."""


def ingest(lake: Lake, source: Source) -> Drafts:
    """The caller holds the source's lease."""
    while True:
        pending = sa.select(snapshots).where(snapshots.c.fonte == source.slug, snapshots.c.estado == "pending")
        rows = {row.id: row for row in lake.catalog.read(pending.order_by(snapshots.c.visto_em, snapshots.c.id))}
        stated = lake.catalog.read(sa.select(claims).where(claims.c.fonte == source.slug).order_by(claims.c.id))
        waiting = {row.id: msgspec.json.decode(row.corpo, type=Claim) for row in stated}
        ready = {number: claim for number, claim in waiting.items() if rows.keys() >= set(claim.snapshots)}
        if not rows and not ready:
            return Drafts([])
        try:
            with lake.connect() as con:
                return _Ingestion(lake, con, source, rows, ready).run()
        except _ImportRefused:
            continue


def reread(lake: Lake, source: Source, stored: Sequence[Any]) -> Drafts:
    """A replay of these rows of `snapshots`, all read before. Nothing is committed until the drafts are."""
    with lake.connect() as con:
        return _Ingestion(lake, con, source, {row.id: row for row in stored}, {}, replay=True).run()


class _Ingestion:
    def __init__(
        self,
        lake: Lake,
        con: Connection,
        source: Source,
        rows: dict[int, Any],
        ready: dict[int, Claim],
        replay: bool = False,
    ) -> None:
        self.lake, self.con, self.source, self.rows, self.claims = lake, con, source, rows, ready
        self.base = {p.partition: p for p in publications.latest(lake.catalog, [dataset_of(source)])}
        self.files: dict[str, list[File]] = defaultdict(list, {key: list(p.files) for key, p in self.base.items()})
        self.replay = replay
        if replay:  # what an older parser rejected, or gave to a publication that failed its checks, is left behind
            good = {p.partition: p for p in publications.admitted(lake.catalog, [dataset_of(source)])}
            for key, p in self.base.items():
                self.files[key] = [*(good[key].of("rows", "seen", "people") if key in good else ()), *p.of("coverage")]
        self.suppressed = pa.array(suppressions.urns(lake.catalog, source.slug), pa.string())
        self.ledger = coverage.Ledger(con, source)
        self.holdings = versions.Holdings(lake, con)
        self.extractions: dict[int, Extraction] = {}
        self.covered: dict[str, str] = {}
        self.new_versions: Counter[int] = Counter()

    def run(self) -> Drafts:
        self._describe_snapshots()
        with self.lake.scratch() as folder:
            todo = [snapshot_of(row) for row in self.rows.values()]
            extracted = extract_all(self.lake, self.source, folder, todo)
            for wave in self._waves(progress(extracted, f"{self.source.slug}: reading", len(todo))):
                self._add(wave)
        self._add_rejects()
        short = [(c.run_id, why) for c in self.claims.values() if (why := self.ledger.settle(c, self.extractions))]
        in_threads(self._cover, list(parquet.split(self.ledger.rows(), "particao").items()), "covering")
        detail = {
            "desconhecidos": sorted({name for e in self.extractions.values() for name in e.unknown})[:50],
            "rejeitados": sum(len(e.rejects) for e in self.extractions.values() if not e.error),
            "abaixo_do_total": [why for _, why in short],
        }
        touched = [k for k, files in self.files.items() if k not in self.base or tuple(files) != self.base[k].files]
        draft = partial(self._draft, detail, self._oldest_parser())
        drafts = in_threads(draft, sorted(self.files if self.replay else touched), "closing")
        if any(d.partition not in self.base or _records(d) != _records(self.base[d.partition]) for d in drafts):
            changed = [self.rows[number] for number in self.new_versions] or self.rows.values()
            seen = [row.visto_em for row in changed if row.parser_versao is None]
            if seen or not self.rows:
                record_update(self.lake.catalog, self.source.slug, max(seen, default=None))
        result = outcome.Outcome(self.source, self.rows, self.extractions, self.new_versions, list(self.claims), short)
        return Drafts(drafts, result.record)

    def _oldest_parser(self) -> int:
        """Of all that read the source's snapshots, once this work is committed."""
        read = sa.select(sa.func.min(snapshots.c.parser_versao)).where(
            snapshots.c.fonte == self.source.slug, snapshots.c.estado == "read"
        )
        return (0 if self.replay else self.lake.catalog.read(read)[0][0]) or self.source.parser_version

    def _describe_snapshots(self) -> None:
        rows = self.rows.values()
        described = {
            "snapshot_id": pa.array([row.id for row in rows], pa.int64()),
            "snapshot_sha256": pa.array([row.sha256 for row in rows], pa.string()),
            "fonte_url": pa.array([row.url or self.source.homepage for row in rows], pa.string()),
            "metodo_coleta": pa.array(["api" if row.url else "importacao" for row in rows], pa.string()),
            "coletado_em": pa.array([row.coletado_em for row in rows], pa.timestamp("us")),
            "visto_em": pa.array([row.visto_em for row in rows], pa.timestamp("us")),
            "replay": pa.array([row.parser_versao is not None for row in rows], pa.bool_()),
            "fonte": pa.array([self.source.slug] * len(rows), pa.string()),
            "parser_versao": pa.array([self.source.parser_version] * len(rows), pa.int32()),
        }
        self.described = pa.table(described)

    def _waves(self, extracted: Iterable[Extraction]) -> Iterator[pa.Table]:
        batches: list[pa.RecordBatch] = []
        size = 0
        for extraction in extracted:
            self.extractions[extraction.snapshot.id] = extraction
            if extraction.error and extraction.snapshot.imported and not self.replay:
                run_id = self.rows[extraction.snapshot.id].run_id
                claimed = [number for number, claim in self.claims.items() if claim.run_id == run_id]
                outcome.refuse_import(self.lake.catalog, run_id, claimed, extraction)
                raise _ImportRefused
            for batch in () if extraction.error else extraction.batches():
                batches.append(batch)
                if (size := size + batch.nbytes) >= WAVE_BYTES:
                    yield pa.Table.from_batches(batches)
                    batches, size = [], 0
        if batches:
            yield pa.Table.from_batches(batches)

    def _add(self, wave: pa.Table) -> None:
        origin = self.described.take(pc.index_in(wave["snapshot_id"], self.described["snapshot_id"]))
        columns = {name: part[name] for part in (wave, origin) for name in part.column_names}
        columns |= {"dia": wave["dia"].cast(pa.date32()), "linha": pa.arange(0, wave.num_rows)}
        self.con.register("incoming", pa.table(columns).drop_columns(_NOT_FOR_VERSIONS).combine_chunks())
        self.ledger.note_incoming()
        decided = versions.assign(self.lake, self.con, self.holdings, self.files, self.source.grain)
        rows = pa.table(columns | {name: decided[name] for name in decided.column_names})
        if len(self.suppressed):  # they count towards the publisher's total, and are never stored
            rows = rows.filter(pc.invert(pc.is_in(rows["urn"], self.suppressed)))
        counts = pc.value_counts(rows["snapshot_id"].filter(rows["nova"])).to_pylist()
        self.new_versions.update({count["values"]: count["counts"] for count in counts})
        partitions = pc.unique(rows["particao"]).to_pylist()
        written = in_threads(partial(self._write, rows), partitions, "writing")
        for partition, files in zip(partitions, written, strict=True):
            self.files[partition] += files

    def _write(self, rows: pa.Table, partition: str) -> list[File]:
        here = pc.equal(rows["particao"], partition)
        new = parquet.where(rows, pc.and_(here, rows["nova"]))
        parts: dict[Role, pa.Table] = {
            "rows": new.select(EVIDENCES.names),
            "people": new.select(["evidence_uid", "pessoa"]).drop_null(),
            "seen": rows.select(versions.SIGHTING.split(", ")).filter(pc.and_not(here, rows["nova"])),
        }
        origins = pc.unique(new["snapshot_id"]).to_pylist()
        return [
            parquet.write(self.lake, part, role, snapshots=origins if role == "rows" else ())
            for role, part in parts.items()
            if part.num_rows
        ]

    def _cover(self, read: tuple[str, pa.Table]) -> None:
        """Writes a file for each state, so that a partial reading leaves the complete ones' file as it is."""
        partition, new = read
        stored = self._of(partition, "coverage")
        whole, self.covered[partition] = coverage.merged(self.lake, self.con.cursor(), stored, new)
        by_state = parquet.split(whole.append_column("parte", whole["estado"]), "parte").values()
        self._set(partition, "coverage", [parquet.write(self.lake, part, "coverage") for part in by_state])

    def _add_rejects(self) -> None:
        rows = [
            {
                "fonte": self.source.slug,
                "snapshot_sha256": e.snapshot.sha256,
                "localizador": where,
                "motivo": why,
            }
            for e in self.extractions.values()
            if not e.error
            for where, why in e.rejects
        ]
        if rows:
            stored = self._of(UNDATED, "rejects")
            self.con.register("rejeitos", pa.Table.from_pylist(rows))
            earlier = f" UNION FROM {self.lake.scan(stored)}" if stored else ""
            self._replace(
                UNDATED,
                "rejects",
                self.con.sql(f"SELECT DISTINCT * FROM rejeitos{earlier} ORDER BY ALL").to_arrow_table(),
            )

    def _of(self, partition: str, role: Role) -> list[File]:
        return [file for file in self.files[partition] if file.role == role]

    def _set(self, partition: str, role: Role, files: Sequence[File]) -> None:
        self.files[partition] = [*(file for file in self.files[partition] if file.role != role), *files]

    def _replace(self, partition: str, role: Role, rows: pa.Table) -> None:
        self._set(partition, role, [parquet.write(self.lake, rows, role)] if rows.num_rows else [])

    def _draft(self, detail: dict[str, Any], oldest_parser: int, partition: str) -> Publication:
        base, con = self.base.get(partition), self.con.cursor()
        if len(seen := self._of(partition, "seen")) > 2:
            self._replace(partition, "seen", versions.latest_sightings(self.lake, con, seen))
        for role in ("rows", "people"):
            self._set(partition, role, parquet.compact(self.lake, self._of(partition, role)))
        absent = 0
        if self._of(partition, "rows"):
            retired = versions.retired(self.lake, con, self.files[partition], oldest_parser)
            self._set(partition, "retired", parquet.retire(self.lake, self._of(partition, "retired"), retired))
            absent = retired.num_rows - retired["ausente_desde"].null_count
        return Publication(
            dataset=dataset_of(self.source),
            table=EVIDENCES.name,
            partition=partition,
            files=tuple(sorted(self.files[partition], key=lambda file: file.role)),
            sources=(self.source.slug,),
            version=str(self.source.parser_version),
            coverage=self.covered.get(partition, base.coverage if base else ""),
            detail={**detail, "ausentes": absent},
            parent=base.id if base else 0,
        )


def _records(publication: Publication) -> list[File]:
    return publication.of("rows", "retired")
