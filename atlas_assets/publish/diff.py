"""What changed between two payloads, two releases, or the versions of one record."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

import msgspec

from atlas_assets.errors import NotFound
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.files.document import read_file
from atlas_assets.lake import releases, suppressions
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Publication
from atlas_assets.lake.relations import table_sql
from atlas_assets.metadata.model import Table
from atlas_assets.publish.reader import Reader
from atlas_assets.rules.table import COMPARISONS
from atlas_assets.sources.model import Source

_JSON = msgspec.json.Decoder(float_hook=Decimal)


class FieldChange(msgspec.Struct, frozen=True):
    """`path` is dotted, with a list's positions as numbers. A payload has no nulls, so None means absent."""

    path: str
    before: Any
    after: Any


class RecordChange(msgspec.Struct, frozen=True):
    """`cause` is `fonte` when the government changed it, and `reprocessamento` when Atlas read it differently."""

    urn: str
    change: Literal["added", "changed", "withdrawn"]
    cause: str
    before: str | None  # evidence uids
    after: str | None
    fields: tuple[FieldChange, ...] = ()


class ComparisonChange(msgspec.Struct, frozen=True):
    """A state is None in the release that has no such comparison."""

    rule: str
    scope: str
    state_before: str | None
    state_after: str | None
    before: str | None  # comparison uids
    after: str | None


class Diff(msgspec.Struct, frozen=True):
    records: list[RecordChange]
    comparisons: list[ComparisonChange]


class Version(msgspec.Struct, frozen=True):
    """One version of a record. `fields` are its differences from the version before it in time."""

    evidence_uid: str
    urn: str
    version: int
    content_hash: str
    cause: str
    collected_at: datetime
    current: bool
    absent_since: datetime | None
    snapshot_sha256: str
    payload: dict[str, Any]
    fields: tuple[FieldChange, ...]


def _changes(before: Any, after: Any, path: tuple[str, ...]) -> Iterator[FieldChange]:
    if isinstance(before, list) and isinstance(after, list):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if isinstance(before, dict) and isinstance(after, dict):
        for name in sorted(before.keys() | after.keys()):
            yield from _changes(before.get(name), after.get(name), (*path, str(name)))
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield FieldChange(".".join(path), before, after)


def field_changes(before: str, after: str) -> tuple[FieldChange, ...]:
    """The differences between two payloads or manifests, given as JSON."""
    return tuple(_changes(_JSON.decode(before), _JSON.decode(after), ()))


def _joined(
    lake: Lake, table: Table, before: Sequence[Publication], after: Sequence[Publication], sql: str
) -> Iterator[tuple[Any, ...]]:
    """Runs `sql` over `a` and `b`: the rows, on each side, of the partitions that differ."""
    sides = [
        {(p.dataset, p.partition, p.content): p for p in side if p.table == table.name} for side in (before, after)
    ]
    a, b = (
        table_sql(lake.scan, table, [p for key, p in side.items() if key not in other], shows="history")
        for side, other in (sides, sides[::-1])
    )
    with lake.connect() as con:
        cursor = con.execute(f"WITH a AS NOT MATERIALIZED ({a}), b AS NOT MATERIALIZED ({b}) {sql}")
        while rows := cursor.fetchmany(2000):
            yield from rows


def record_changes(lake: Lake, before: Sequence[Publication], after: Sequence[Publication]) -> Iterator[RecordChange]:
    """By URN. A record is withdrawn only when a complete reading of its scope lacked it."""
    sql = """, mudados AS (
            SELECT urn, x.evidence_uid AS antes, y.evidence_uid AS depois, y.causa
            FROM (SELECT urn, evidence_uid, content_hash FROM a WHERE atual) x
            FULL JOIN (SELECT urn, evidence_uid, content_hash, causa FROM b WHERE atual) y USING (urn)
            WHERE x.content_hash IS DISTINCT FROM y.content_hash
        ), pares AS (FROM mudados WHERE antes IS NOT NULL AND depois IS NOT NULL)
        SELECT urn, antes, depois, x.payload_canonico, y.payload_canonico, coalesce(causa, CASE WHEN antes IN (
            SELECT evidence_uid FROM b WHERE ausente_desde IS NULL) THEN 'reprocessamento' END, 'fonte')
        FROM mudados
        LEFT JOIN (SELECT evidence_uid AS antes, payload_canonico FROM a
                   WHERE evidence_uid IN (SELECT antes FROM pares)) x USING (antes)
        LEFT JOIN (SELECT evidence_uid AS depois, payload_canonico FROM b
                   WHERE evidence_uid IN (SELECT depois FROM pares)) y USING (depois)
        ORDER BY urn"""
    for urn, old, new, old_payload, new_payload, cause in _joined(lake, EVIDENCES, before, after, sql):
        if old and new:
            yield RecordChange(urn, "changed", cause, old, new, field_changes(old_payload, new_payload))
        else:
            yield RecordChange(urn, "added" if new else "withdrawn", cause, old, new)


def comparison_changes(
    lake: Lake, before: Sequence[Publication], after: Sequence[Publication]
) -> Iterator[ComparisonChange]:
    """Those whose state changed, that appeared or that vanished. A new uid alone is no change."""
    sql = """SELECT regra, escopo, x.estado, y.estado, x.uid, y.uid
        FROM (FROM a WHERE atual) x FULL JOIN (FROM b WHERE atual) y USING (regra, escopo)
        WHERE x.estado IS DISTINCT FROM y.estado ORDER BY regra, escopo"""
    return (ComparisonChange(*row) for row in _joined(lake, COMPARISONS, before, after, sql))


def diff(lake: Lake, before: int, after: int) -> Diff:
    a, b = (releases.load(lake, number).publications for number in (before, after))
    return Diff(list(record_changes(lake, a, b)), list(comparison_changes(lake, a, b)))


def file_changes(source: Source, before: Path, after: Path) -> list[RecordChange]:
    """Between two saved files, with no home. `withdrawn` then means only that the second file lacks the record."""
    from atlas_assets.publish.reparse import records_in

    files = [(path.name, read_file(path)) for path in (before, after)]
    a, b = (dict(records_in(source, *file)) for file in files)
    return [
        RecordChange(urn, "changed", "fonte", None, None, field_changes(a[urn], b[urn]))
        if urn in a and urn in b
        else RecordChange(urn, "added" if urn in b else "withdrawn", "fonte", None, None)
        for urn in sorted(a.keys() | b.keys())
        if a.get(urn) != b.get(urn)
    ]


def history(reader: Reader, identifier: str) -> list[Version]:
    """Every version of the record that a URN or an evidence uid names, in the order of the record's own time."""
    suppressions.refuse_suppressed(reader.lake.catalog, identifier)
    rows = reader.rows(
        """SELECT evidence_uid, urn, versao, content_hash, causa, coletado_em, atual, ausente_desde, snapshot_sha256,
            payload_canonico
        FROM atlas_evidences WHERE urn = (SELECT min(urn) FROM atlas_evidences WHERE $id IN (urn, evidence_uid))
        ORDER BY coalesce(atualizado, ''), visto_em, parser_versao, versao""",
        {"id": identifier},
    )
    if not rows:
        raise NotFound(f"release {reader.release.number} has no record {identifier}")
    versions: list[Version] = []
    for row in rows:
        payload = _JSON.decode(row.pop("payload_canonico"))
        fields = tuple(_changes(versions[-1].payload, payload, ())) if versions else ()
        versions.append(Version(*row.values(), payload, fields))  # type: ignore[call-arg]
    return versions
