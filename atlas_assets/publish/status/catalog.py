"""The catalog's own logs, as tables."""

from typing import Any

from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema import collection, publishing
from atlas_assets.publish.status import LiveTable, from_catalog


def _publications(lake: Lake) -> list[tuple[Any, ...]]:
    active = {p.id for p in publications.admitted(lake.catalog)}
    return [
        (p.id, p.dataset, p.table, p.partition, p.rows, p.version, p.atlas_version, p.run_id, p.created_at, p.passed,
         "; ".join(f"{name}: {why}" for name, why in p.failures.items()) or None, p.id in active)
        for p in publications.every(lake.catalog)
    ]  # fmt: skip


TABLES = (
    from_catalog("atlas_snapshots", "One reply or file, as it was served", collection.snapshots, "contexto"),
    from_catalog("atlas_collection_runs", "One collection or import", collection.runs),
    from_catalog("atlas_collection_steps", "One step of a collection", collection.steps),
    from_catalog("atlas_releases", "One release", publishing.releases, "conteudo"),
    from_catalog("atlas_polls", "One look at a source, whether or not anything was new", publishing.polls),
    LiveTable(
        "atlas_publications",
        "One version of one partition of a table",
        {"id": "BIGINT", "dataset": "VARCHAR", "tabela": "VARCHAR", "particao": "VARCHAR", "linhas": "BIGINT",
         "versao": "VARCHAR", "atlas_versao": "VARCHAR", "run_id": "VARCHAR", "criado_em": "TIMESTAMP",
         "aprovada": "BOOLEAN", "falhas": "VARCHAR", "active": "BOOLEAN"},
        _publications,
    ),
)  # fmt: skip
