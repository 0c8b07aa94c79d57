"""Issuing a paper records its hash in `atlas_reports`, so that a copy can later be told from an edited one."""

from atlas_assets.brazil.dates import now
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.reports import reports
from atlas_assets.lake.store import sha256
from atlas_assets.serve.reports.paper import Paper


def record(lake: Lake, paper: Paper, style: str, content: bytes) -> None:
    counts = dict(zip(("achados", "conferidos", "sem_decisao"), paper.counts, strict=True))
    about = {"uid": paper.uid, "codigo_ibge": paper.code, "ano": paper.year, "release": paper.release}
    file = {"formato": style, "sha256": sha256(content), "emitido_em": now()}
    lake.catalog.write(reports.insert().values(**about, **counts, **file))
