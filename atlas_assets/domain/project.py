"""Projects evidence into a table, one evidence file to one table file, so only new files cost work."""

import json
from collections.abc import Mapping, Sequence
from functools import partial

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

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
    todo = [file for p in stale for file in p.of("rows") if f"{file.sha256}:{version}" not in done]
    with lake.connect() as con:
        for made_of in in_threads(partial(_project, lake, con, projection), parquet.batches(todo), projection.name):
            done |= made_of
    return Drafts([_draft(projection, evidence, done, parents.get(evidence.partition, 0)) for evidence in stale])


def _project(lake: Lake, con: Connection, projection: Projection, files: list[File]) -> dict[str, File | str]:
    """Each file's rows, by origin. A value that does not fit gives its message, which fails that partition alone."""
    origins = {f"{file.sha256}:{version_of(projection)}": file for file in files}
    try:
        with con.cursor() as cursor:
            rows = cursor.sql(query(lake, cursor, projection, files)).to_arrow_table()
    except BAD_VALUES as error:
        if len(files) > 1:
            return {k: v for file in files for k, v in _project(lake, con, projection, [file]).items()}
        return dict.fromkeys(origins, mask_text(str(error).splitlines()[0]))

    def of(file: File) -> pa.Table:
        uids = parquet.read(lake, [file], ["evidence_uid"])["evidence_uid"]
        return parquet.where(rows, pc.is_in(rows["evidence_uid"], uids))

    write = partial(parquet.write, lake, clustered="ente_codigo" in rows.column_names)
    return {origin: write(of(file) if len(files) > 1 else rows, origin=origin) for origin, file in origins.items()}


def _draft(projection: Projection, evidence: Publication, done: Mapping[str, File | str], parent: int) -> Publication:
    version = version_of(projection)
    results = {file: done[f"{file.sha256}:{version}"] for file in evidence.of("rows")}
    files = [replace(made, months=file.months) for file, made in results.items() if isinstance(made, File)]
    errors = [made for made in results.values() if isinstance(made, str)]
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
