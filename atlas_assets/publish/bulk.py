"""Bulk tables: one publication for each DATASUS dataset and scope, made from the files that stand for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from atlas_assets.domain.tables.datasus import FILES
from atlas_assets.errors import AtlasError
from atlas_assets.files.document import Document
from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Drafts, File, Publication, digest_of
from atlas_assets.lake.relations import table_sql
from atlas_assets.lake.schema.collection import snapshots
from atlas_assets.lake.store import sha256
from atlas_assets.progress import progress
from atlas_assets.publish.tables import BULK_KEY
from atlas_assets.sources.datasus import DATASUS
from atlas_assets.sources.datasus.datasets import DATASETS, SYSTEMS
from atlas_assets.sources.scopes import parts_of


class Part(NamedTuple):
    """A row of `atlas_datasus_arquivos`."""

    tabela: str
    escopo: str
    parte: str | None
    nome: str
    situacao: str | None
    sha256: str
    partes: list[str] | None
    snapshot_sha256: str
    coletado_em: Any
    parser_versao: int
    evidence_uid: str


def _signature(parts: Sequence[Part]) -> str:
    return digest_of([part.evidence_uid for part in parts])


def out_of_date(
    lake: Lake, system: str, admitted: Sequence[Publication], made: Sequence[Publication]
) -> dict[tuple[str, str], list[Part]]:
    """The current files of each scope that `made` does not reflect. Parts win over a whole file of their month."""
    if not (listed := [p for p in admitted if p.table == FILES.name]):
        return {}
    names = {dataset.name for dataset in SYSTEMS[system]}
    done = {(p.dataset, p.partition): p.signature for p in made if p.dataset in names}
    scopes: dict[tuple[str, str], list[Part]] = defaultdict(list, {key: [] for key in done})
    with lake.connect() as con:
        sql = f"""SELECT {", ".join(Part._fields)} FROM ({table_sql(lake.scan, FILES, listed)})
            WHERE ano IS NOT NULL AND starts_with(tabela, '{system}_')
            QUALIFY parte IS NOT NULL OR count(*) OVER (PARTITION BY tabela, escopo) = 1
            ORDER BY tabela, escopo, length(parte), parte"""
        for part in map(Part._make, con.execute(sql).fetchall()):
            scopes[part.tabela, part.escopo].append(part)
    return {key: parts for key, parts in scopes.items() if done.get(key) != _signature(parts)}


def _not_whole(parts: Sequence[Part]) -> str | None:
    """Half a month must not look like a month, nor two issues of it like one."""
    names = ", ".join(part.nome for part in parts)
    if any(part.partes and part.partes != sorted(each.sha256 for each in parts) for part in parts):
        return f"{names} are not the parts that the server listed together: collect the month again"
    if len({part.sha256 for part in parts}) < len(parts):
        return f"two of {names} are the same file, whose rows would count twice"
    if parts and parts[0].parte and not parts[0].partes:
        first = "1" if parts[0].parte.isdigit() else "a"
        expected = [str(n + 1) if first == "1" else chr(ord(first) + n) for n in range(max(2, len(parts)))]
        if missing := [label for label in expected if label not in (part.parte for part in parts)]:
            return f"the month comes in parts, and part {missing[0]} is missing beside {names}: import it too"
    return None


def _bytes_of(lake: Lake, part: Part) -> bytes:
    data = lake.store.get_blob(part.snapshot_sha256)
    members = [data] if part.sha256 == part.snapshot_sha256 else (m.read() for m in Document.of("", data).members())
    for member in members:
        if sha256(member) == part.sha256:
            return member
    raise AtlasError(f"snapshot {part.snapshot_sha256} ({part.nome}) was altered")


def _converted(lake: Lake, part: Part, typed: dict[str, set[str]]) -> Iterator[File]:
    """`typed` gains the file's numbers (`N`) and dates (`D`), from which a reader sees where layouts clash."""
    import pyarrow as pa

    from atlas_assets.domain.dbf import to_parquet, typed_fields

    year, month, uf = parts_of(part.escopo)
    constants = {
        "ano": pa.scalar(year, pa.int32()),
        "mes": pa.scalar(month, pa.int32()),
        "sigla_uf": pa.scalar(uf, pa.string()),
        "situacao": pa.scalar(part.situacao, pa.string()),
        "arquivo_sha256": pa.scalar(part.sha256, pa.string()),
    }
    served = snapshots.c.sha256 == part.snapshot_sha256, snapshots.c.coletado_em == part.coletado_em
    numbers = tuple(number for (number,) in lake.catalog.read(sa.select(snapshots.c.id).where(*served)))
    for kind, column in typed_fields(packed := _bytes_of(lake, part)):
        typed[kind].add(column)
    with lake.scratch() as scratch:
        for data, rows in to_parquet(packed, constants, DATASETS[part.tabela].municipality, scratch):
            file = File(sha256(data), "rows", rows, len(data), part.evidence_uid, numbers, (year,))
            lake.store.put(file.area, file.sha256, data)
            yield file


def draft(lake: Lake, system: str) -> Drafts:
    admitted = publications.admitted(lake.catalog)
    made = publications.latest(lake.catalog, [dataset.name for dataset in SYSTEMS[system]])
    bases = {(p.dataset, p.partition): p for p in made}
    years = {p.partition: p.id for p in admitted if p.table == FILES.name}
    drafts = []
    for (dataset, scope), parts in progress(out_of_date(lake, system, admitted, made).items(), system):
        base, problem = bases.get((dataset, scope)), _not_whole(parts)
        status = next((part.situacao for part in parts if part.situacao), None)
        typed: dict[str, set[str]] = defaultdict(set)
        files = () if problem else tuple(file for part in parts for file in _converted(lake, part, typed))
        layout = {kind: " ".join(sorted(columns)) for kind, columns in typed.items()}
        drafts.append(
            Publication(
                dataset=dataset,
                table=dataset,
                partition=scope,
                files=files,
                key=BULK_KEY,
                sources=(DATASUS.slug,),
                inputs=(years[scope[:4]],),
                signature=_signature(parts),
                version=str(max((part.parser_versao for part in parts), default=DATASUS.parser_version)),
                detail={"erro": problem} if problem else {"situacao": status, **layout},
                parent=base.id if base else 0,
            )
        )
    return Drafts(drafts)
