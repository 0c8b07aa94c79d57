"""Projects evidence into a table, one evidence file to one table file, so only new files cost work."""

import json
from collections.abc import Mapping, Sequence

import duckdb

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.lake import parquet, publications
from atlas_assets.lake.lake import Connection, Lake
from atlas_assets.lake.publications import Drafts, File, Publication, digest_of
from atlas_assets.lake.relations import literal
from atlas_assets.metadata.model import Projection
from atlas_assets.threads import in_threads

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
    parents = {p.partition: p.id for p in made}
    version = version_of(projection)
    done: dict[str, File | str] = {file.origin: file for p in made for file in p.of("rows")}
    todo = {origin: f for p in stale for f in p.of("rows") if (origin := f"{f.sha256}:{version}") not in done}
    with lake.connect() as con:

        def one(origin: str) -> File | str:
            """A value that does not fit fails its partition's schema check, and the others go on."""
            with con.cursor() as cursor:
                try:
                    rows = cursor.sql(query(lake, cursor, projection, [todo[origin]])).to_arrow_table()
                except BAD_VALUES as error:
                    return mask_text(str(error).splitlines()[0])
            return parquet.write(lake, rows, origin=origin)

        done |= zip(todo, in_threads(one, list(todo), projection.name), strict=True)
    return Drafts([_draft(projection, evidence, done, parents.get(evidence.partition, 0)) for evidence in stale])


def _draft(projection: Projection, evidence: Publication, done: Mapping[str, File | str], parent: int) -> Publication:
    version = version_of(projection)
    results = [done[f"{file.sha256}:{version}"] for file in evidence.of("rows")]
    files = [result for result in results if isinstance(result, File)]
    errors = [result for result in results if isinstance(result, str)]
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
        detail={"erro": errors[0]} if errors else {},
        parent=parent,
    )
