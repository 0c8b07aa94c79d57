"""Every check that a publication must pass, run on its stored files before it is committed."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import msgspec
import pyarrow as pa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.lake import dates, parquet
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import File, Publication, Verdict
from atlas_assets.lake.relations import rows_sql, table_sql
from atlas_assets.metadata.model import Table
from atlas_assets.metadata.rules import APPROVED_BY, METADATA_RULES, TableFacts, is_automated
from atlas_assets.publish.row_checks import HASHED, ROW_CHECKS, schema_of
from atlas_assets.threads import in_threads

SHRINK_SHARE, SHRINK_RECORDS = 0.2, 100  # both must be passed for a loss to count as sudden


class Check(NamedTuple):
    description: str
    blocking: bool = True


def checks_for(table: Table) -> dict[str, Check]:
    """The checks that apply to a table. The release gate demands a verdict for each blocking one."""
    checks = {name: Check(check.__doc__ or "") for name, check in ROW_CHECKS.items()}
    if HASHED.keys().isdisjoint(table.names):
        del checks["hashes"]
    if table.key:
        checks["unique_key"] = Check(f"No two rows share {', '.join(table.key)}.")
    if table is EVIDENCES:
        checks["no_sudden_shrink"] = Check(f"One reading does not remove over {SHRINK_SHARE:.0%} of the records.")
        checks["publisher_total"] = Check("A complete reading has as many records as the publisher counts.", False)
        checks["no_rejects"] = Check("Every record could be read.", False)
        checks["known_fields"] = Check("The source used no field or code that Atlas does not know.", False)
    elif _cited(table):
        checks["references_resolve"] = Check("Every evidence uid cited is in the admitted evidence.")
    return checks | {name: Check(rule.__doc__ or "") for name, rule in METADATA_RULES.items()}


def _cited(table: Table) -> str | None:
    return (
        "unnest(evidence_uids)"
        if "evidence_uids" in table.names
        else "evidence_uid"
        if "evidence_uid" in table.names
        else None
    )


def _row_problems(lake: Lake, table: Table, files: list[File]) -> dict[tuple[str, str], str]:
    """By file and check. Small files are checked together, and apart only to place a failure."""
    try:
        rows = parquet.read(lake, files)
        found = {name: problem for name, check in ROW_CHECKS.items() if (problem := check(table, rows))}
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:  # a bulk table's files may give a field different types
        found = {"schema": str(error)}
    if len(files) > 1 and found:
        return {key: text for file in files for key, text in _row_problems(lake, table, [file]).items()}
    return {(files[0].sha256, name): problem for name, problem in found.items()}


def _dangling(
    lake: Lake, con: Connection, table: Table, files: list[File], evidence: Sequence[Publication]
) -> dict[tuple[str, str], str]:
    known = lake.scan_role(evidence, "rows") or f"({EVIDENCES.empty()})"
    rows = con.execute(f"""
        SELECT parse_filename(filename, true), min(uid) FROM (
            SELECT filename, {_cited(table)} AS uid FROM {lake.scan(files, "filename = true")}) cited
        ANTI JOIN {known} e ON e.evidence_uid = cited.uid WHERE uid IS NOT NULL GROUP BY ALL""").fetchall()
    return {(digest, "references_resolve"): f"{uid} is not in the admitted evidence" for digest, uid in rows}


def _repeated_key(lake: Lake, con: Connection, table: Table, drafts: Sequence[Publication]) -> str | None:
    if not (rows := rows_sql(lake.scan, drafts, past=table.shows == "history")):
        return None
    key, shown = ", ".join(table.key), "true" if table.shows == "history" else "atual"
    # Distinct hashes prove distinct keys, and are far quicker to count.
    if con.execute(f"SELECT count(*) = count(DISTINCT hash({key})) FROM ({rows}) WHERE {shown}").fetchall()[0][0]:
        return None
    found = con.execute(f"SELECT {key} FROM ({rows}) WHERE {shown} GROUP BY ALL HAVING count(*) > 1 LIMIT 1").fetchall()
    return f"{key} = {', '.join(map(str, found[0]))} appears twice" if found else None


def _shrink(lake: Lake, con: Connection, draft: Publication, good: Publication | None) -> str | None:
    """Only records that were current can vanish. An older file brings many that are absent from the start."""
    if (
        not good
        or draft.detail.get(APPROVED_BY)
        or draft.detail["ausentes"] - good.detail["ausentes"] <= SHRINK_RECORDS
    ):
        return None
    was = table_sql(lake.scan, EVIDENCES, [good], shows="current")
    stored = table_sql(lake.scan, EVIDENCES, [draft], shows="absent")
    [(lost, before)] = con.execute(f"""SELECT count(ausente_desde), count(*)
        FROM ({was}) LEFT JOIN ({stored}) USING (urn)""").fetchall()
    if lost > max(SHRINK_RECORDS, SHRINK_SHARE * before):
        return f"{lost:,} of {before:,} records vanished at once; if that is real, run `atlas approve {draft.dataset}`"
    return None


def checked(
    lake: Lake, table: Table, drafts: Sequence[Publication], admitted: Sequence[Publication]
) -> list[Publication]:
    """The drafts with their verdicts. A file that passed as part of the last good publication is not read again."""
    good = {(p.dataset, p.partition): p for p in admitted}
    passed = {file.sha256 for d in drafts if (p := good.get((d.dataset, d.partition))) for file in p.files}
    files = list({f.sha256: f for d in drafts for f in d.of("rows") if f.rows and f.sha256 not in passed}.values())
    checks = checks_for(table)
    by_file: dict[tuple[str, str], str] = {}
    polls, updates = dates.last_polls(lake.catalog), dates.last_updates(lake.catalog)
    results = []
    with lake.connect() as con:
        if files:
            schema_of(table)  # imports pandera once, before the threads would race to
            for found in in_threads(partial(_row_problems, lake, table), parquet.batches(files), "checking"):
                by_file |= found
            if "references_resolve" in checks:
                sources = {slug for draft in drafts for slug in draft.sources}
                evidence = [p for p in admitted if p.table == EVIDENCES.name and sources.intersection(p.sources)]
                by_file |= _dangling(lake, con, table, files, evidence)
        changed = [d for d in drafts if (p := good.get((d.dataset, d.partition))) is None or p.content != d.content]
        # One query clears them all; only a repeat somewhere is worth a query for each.
        repeating = changed if "unique_key" in checks and _repeated_key(lake, con, table, changed) else []
        for draft in drafts:
            before, mine = good.get((draft.dataset, draft.partition)), {file.sha256 for file in draft.files}
            problems: dict[str, str | None] = {name: text for (digest, name), text in by_file.items() if digest in mine}
            problems["schema"] = draft.detail.get("erro") or problems.get("schema")
            if draft in repeating:
                problems["unique_key"] = _repeated_key(lake, con, table, [draft])
            if table is EVIDENCES:
                problems["no_sudden_shrink"] = _shrink(lake, con, draft, before)
                problems["publisher_total"] = "; ".join(draft.detail["abaixo_do_total"])
                problems["known_fields"] = "; ".join(draft.detail["desconhecidos"])
                problems["no_rejects"] = (
                    f"{n} rejected: see atlas_rejects" if (n := draft.detail["rejeitados"]) else None
                )
            unchanged = before is not None and before.content == draft.content
            dated = is_automated(table, lake.settings) or unchanged or draft.detail.get(APPROVED_BY)
            facts = TableFacts(table, updates.get(table.name) if dated else None, draft.sources, polls, updates)
            problems |= {name: rule(facts) for name, rule in METADATA_RULES.items()}
            verdicts = {
                name: Verdict(not problems.get(name), check.blocking, mask_text(problems.get(name) or ""))
                for name, check in checks.items()
            }
            results.append(msgspec.structs.replace(draft, verdicts=verdicts, checked=draft.files_digest))
    return results
