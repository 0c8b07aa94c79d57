"""Projects evidence into a table, one evidence file to one table file, so only new files cost work."""

import json
from collections.abc import Sequence

import duckdb

from atlas_assets.lake import parquet, publications
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import Drafts, File, Publication, digest_of
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Projection
from atlas_assets.progress import progress

BAD_VALUES = (duckdb.ConversionException, duckdb.InvalidInputException, duckdb.OutOfRangeException)


def version_of(projection: Projection) -> str:
    return digest_of([projection.sql, projection.fields, projection.kinds, projection.table.typed()])[:16]


def _signature(projection: Projection, evidence: Publication) -> str:
    return digest_of([version_of(projection), evidence.input_digest])


def out_of_date(
    projection: Projection, admitted: Sequence[Publication], made: Sequence[Publication]
) -> list[Publication]:
    """The admitted evidence partitions that `made` does not reflect."""
    done = {p.partition: p.signature for p in made if p.dataset == projection.name}
    return [
        evidence
        for evidence in admitted
        if evidence.dataset == f"evidence_{projection.source.replace('-', '_')}"
        and done.get(evidence.partition) != _signature(projection, evidence)
    ]


def query(lake: Lake, con: Connection, projection: Projection, files: Sequence[File]) -> str:
    """SQL for the table's rows of these evidence files."""
    rows = f"""WITH evidencias AS (
        SELECT *, from_json(payload_canonico, {literal(json.dumps(projection.fields, ensure_ascii=False))}) AS p
        FROM {lake.scan(files)} WHERE tipo IN ({", ".join(map(literal, projection.kinds))})
    ) FROM ({projection.sql})"""
    given = con.sql(rows).columns
    blanks = "".join(f', NULL AS "{name}"' for name in projection.table.names if name not in given)
    return f"SELECT {projection.table.typed()} FROM (SELECT *{blanks} FROM ({rows}))"


def project(lake: Lake, projection: Projection) -> Drafts:
    made = publications.latest(lake.catalog, [projection.name])
    stale = out_of_date(projection, publications.admitted(lake.catalog), made)
    if not stale:
        return Drafts([])
    bases = {p.partition: p for p in made}
    with lake.connect() as con:
        return Drafts(
            [_draft(lake, con, projection, e, bases.get(e.partition)) for e in progress(stale, projection.name)]
        )


def _draft(
    lake: Lake, con: Connection, projection: Projection, evidence: Publication, base: Publication | None
) -> Publication:
    version = version_of(projection)
    known = {file.origin: file for file in base.of("rows")} if base else {}
    files, detail = [], {}
    for source_file in evidence.of("rows"):
        if (origin := f"{source_file.sha256}:{version}") not in known:
            try:
                rows = con.sql(query(lake, con, projection, [source_file])).to_arrow_table()
            except BAD_VALUES as error:  # the schema check fails this partition, and the others go on
                detail["erro"] = str(error).splitlines()[0]
                continue
            known[origin] = parquet.write(lake, rows, origin=origin)
        files.append(known[origin])
    return Publication(
        dataset=projection.name,
        table=projection.table.name,
        partition=evidence.partition,
        files=(*files, *evidence.of("retired", "coverage", "people")),
        sources=evidence.sources,
        inputs=(evidence.id,),
        signature=_signature(projection, evidence),
        version=version,
        coverage=evidence.coverage,
        detail=detail,
        parent=base.id if base else 0,
    )
