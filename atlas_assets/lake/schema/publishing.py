"""Publications, releases, the leases of their writers, and the dates that the metadata rules read."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

publications = sa.Table(
    "publications",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("dataset", sa.Text, nullable=False),
    sa.Column("particao", sa.Text, nullable=False),
    sa.Column("parent", sa.Integer, nullable=False),
    sa.Column("passed", sa.Boolean, nullable=False),
    sa.Column("run_id", sa.Text, nullable=False, index=True),
    sa.Column("corpo", sa.Text, nullable=False),
    # Two writers that started from the same publication cannot both commit.
    sa.UniqueConstraint("dataset", "particao", "parent", name="uq_publications_parent"),
    sa.Index("ix_publications_latest", "dataset", "particao", "passed", "id"),
)

releases = sa.Table(
    "releases",
    METADATA,
    sa.Column("numero", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("sha256", sa.Text, nullable=False),  # of the manifest, which is a stored file
    sa.Column("conteudo", sa.Text, nullable=False),  # equal for releases that readers cannot tell apart
    sa.Column("criado_em", sa.DateTime, nullable=False),
    sa.Column("run_id", sa.Text, nullable=False),
)

leases = sa.Table(
    "leases",
    METADATA,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("holder", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
)

polls = sa.Table(
    "polls",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("fonte", sa.Text, nullable=False),
    sa.Column("ente", sa.Text),  # null when the whole source was looked at
    sa.Column("em", sa.DateTime, nullable=False),
    sa.Column("erro", sa.Text),
    sa.Index("ix_polls_fonte", "fonte", "em"),
)

updates = sa.Table(
    "updates",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("dono", sa.Text, nullable=False),  # a source's slug or a table's name
    sa.Column("em", sa.DateTime, nullable=False),
    sa.Column("por", sa.Text),  # who approved; null when a pipeline set it
    sa.Index("ix_updates_dono", "dono", "em"),
)
