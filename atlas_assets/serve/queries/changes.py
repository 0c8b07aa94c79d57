"""What changed lately for an ente or a company: records that the government added, edited or removed, and findings."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from atlas_assets.publish.graph import Entity
from atlas_assets.rules import all_rules
from atlas_assets.rules.engine import derivation_of
from atlas_assets.rules.table import COMPARISONS
from atlas_assets.serve import wording
from atlas_assets.serve.index.edition import Edition
from atlas_assets.serve.index.shelf import Row
from atlas_assets.serve.queries import entity, evidence
from atlas_assets.serve.queries.overview import comparisons_of

ENTRIES = 50
_EVENTS_READ = 5000


class Change(NamedTuple):
    at: str
    version: int  # orders the changes of one second
    id: str
    path: str
    title: str
    summary: str


def _moment(at: datetime) -> str:
    return f"{at:%Y-%m-%dT%H:%M:%SZ}"


def _of_record(edition: Edition, urn: str) -> Iterator[Change]:
    """Atlas reading a record differently is no change by the government, and is left out."""
    history = evidence.versions(edition, urn)
    for before, row in zip([None, *history], history, strict=False):
        uid, (name, summary) = row["evidence_uid"], wording.record(row)
        if row["causa"] == "fonte":
            edits = "; ".join(
                f"{one['campo']}: {wording.cell(one['antes'])} → {wording.cell(one['depois'])}"
                for one in evidence.changes(before, row)[:10]
            )
            title = f"{'Alterado na fonte' if before else 'Novo registro'}: {name}"
            yield Change(row["coletado_em"], row["versao"], uid, f"/evidencia/{uid}", title, edits or summary)
        if row["ausente_desde"]:
            title = f"Saiu da fonte: {name}"
            yield Change(row["ausente_desde"], row["versao"], f"{uid}:ausente", f"/evidencia/{uid}", title, summary)


def _newest(edition: Edition, condition: str, value: object, comparisons: Iterable[Row]) -> list[Change]:
    sql = f"""SELECT urn FROM atlas_evidences WHERE {condition} AND (causa = 'fonte' OR ausente_desde IS NOT NULL)
        ORDER BY greatest(coletado_em, ausente_desde) DESC, versao DESC, urn LIMIT {ENTRIES}"""
    urns = {row["urn"] for row in edition.rows(sql, [value])}
    records = sorted((change for urn in urns for change in _of_record(edition, urn)), reverse=True)[:ENTRIES]
    made = {(p.dataset, p.partition): p.created_at for p in edition.reader.publications(COMPARISONS.name)}
    findings = [
        Change(
            _moment(made.get((derivation_of(rule).name, str(row["ano"]))) or edition.release.created_at),
            0,
            row["uid"],
            f"/comparacao/{row['uid']}",
            f"{wording.STATES[row['estado']].label}: {rule.title}, {row['ano']}",
            row["motivo"],
        )
        for row in comparisons
        if row["estado"] in wording.FINDINGS and (rule := all_rules().get(row["regra"]))
    ]
    return sorted([*findings, *records], reverse=True)


def of_ente(edition: Edition, code: str) -> list[Change]:
    return _newest(edition, "ente_codigo = ?", code, comparisons_of(edition, "codigo_ibge", [code], ENTRIES))


def of_entity(edition: Edition, who: Entity) -> list[Change]:
    events = [*entity.timeline(edition, who, limit=_EVENTS_READ), *entity.timeline(edition, who, "sancao", ENTRIES)]
    uids = [row["evidence_uid"] for row in events]
    comparisons = entity.comparisons(edition, who)
    return _newest(edition, "evidence_uid IN (SELECT unnest(?::VARCHAR[]))", uids, comparisons)
