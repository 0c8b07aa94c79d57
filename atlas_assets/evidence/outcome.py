"""What parsing found, written back to the snapshots and the run log."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from atlas_assets.collect import runlog
from atlas_assets.evidence.extract import Extraction
from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.schema.collection import claims, snapshots
from atlas_assets.sources.model import Source

STEP = "leitura"


def refuse_import(catalog: Catalog, run_id: str, claimed: Sequence[int], bad: Extraction) -> None:
    """The files stay stored, and none of them becomes evidence."""
    with catalog.transaction() as connection:
        files = connection.execute(snapshots.update().where(snapshots.c.run_id == run_id).values(estado="refused"))
        connection.execute(claims.delete().where(claims.c.id.in_(claimed)))
        others = "; none of the files was imported" if files.rowcount > 1 else ""
        runlog.add_step(connection, run_id, STEP, "error", message=f"{bad.snapshot.name}: {bad.error}{others}")
        runlog.settle(connection, run_id, finished=False)


@dataclass
class Outcome:
    source: Source
    rows: Mapping[int, Any]
    extractions: Mapping[int, Extraction]
    new_versions: Mapping[int, int]
    claims: Sequence[int]
    short_of_total: Sequence[tuple[str, str]]

    def record(self, connection: sa.Connection) -> None:
        """Runs in the transaction that commits the publications."""
        marks = [
            {"number": number, "estado": "refused" if e.error else "read", "rejeitados": len(e.rejects)}
            for number, e in self.extractions.items()
        ]
        if marks:
            update = snapshots.update().where(snapshots.c.id == sa.bindparam("number"))
            connection.execute(update.values(parser_versao=self.source.parser_version), marks)
        connection.execute(claims.delete().where(claims.c.id.in_(self.claims)))
        by_run: dict[str, list[Extraction]] = defaultdict(list)
        for number, extraction in self.extractions.items():
            if self.rows[number].parser_versao is None:  # a replay leaves the first run's log alone
                by_run[self.rows[number].run_id].append(extraction)
        for run_id, why in self.short_of_total:
            runlog.add_step(connection, run_id, STEP, "error", message=f"not complete: {why}")
        for run_id, extractions in by_run.items():
            self._log(connection, run_id, extractions)
            runlog.settle(connection, run_id, finished=False)

    def _log(self, connection: sa.Connection, run_id: str, extractions: list[Extraction]) -> None:
        for e in extractions:
            name = self.rows[e.snapshot.id].url or e.snapshot.name
            if e.error:
                runlog.add_step(connection, run_id, STEP, "error", message=f"{name}: {e.error}")
            elif e.rejects:
                first = ": ".join(e.rejects[0])
                message = f"{name}: {len(e.rejects)} record(s) rejected (see atlas_rejects), first at {first}"
                runlog.add_step(connection, run_id, STEP, "error", len(e.rejects), message=message)
        records = sum(e.records for e in extractions if not e.error)
        versions = sum(self.new_versions.get(e.snapshot.id, 0) for e in extractions)
        message = f"{records:,} records read, {versions:,} new versions"
        if unknown := sorted({name for e in extractions for name in e.unknown}):
            message += f"; unknown to Atlas, and kept: {', '.join(unknown[:5])}"
        runlog.add_step(connection, run_id, STEP, "ok", records, message=message)
