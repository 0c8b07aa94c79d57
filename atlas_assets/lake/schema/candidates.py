"""The operator's entries in the backlog of sources. Rows are only ever added, and the newest of a name counts."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

source_candidates = sa.Table(
    "source_candidates",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("fonte", sa.Text, nullable=False),
    sa.Column("estado", sa.Text, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("nota", sa.Text, nullable=False),
    sa.Column("registrado_em", sa.DateTime, nullable=False),
)
