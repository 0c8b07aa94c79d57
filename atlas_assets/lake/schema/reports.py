"""The working papers that were issued. Their content comes from a release, so only their hashes are kept."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

reports = sa.Table(
    "reports",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("uid", sa.Text, nullable=False, index=True),  # of the content, so the same in each format
    sa.Column("codigo_ibge", sa.Text, nullable=False),
    sa.Column("ano", sa.Integer),  # null for all years
    sa.Column("release", sa.Integer, nullable=False),
    sa.Column("achados", sa.Integer, nullable=False),
    sa.Column("conferidos", sa.Integer, nullable=False),
    sa.Column("sem_decisao", sa.Integer, nullable=False),
    sa.Column("formato", sa.Text, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False),  # of the file
    sa.Column("emitido_em", sa.DateTime, nullable=False),
)
