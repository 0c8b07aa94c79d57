"""The suppression ledger, which is append-only, and the run ids that callers chose."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

suppressions = sa.Table(
    "suppressions",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("urn", sa.Text, nullable=False, unique=True),
    sa.Column("fonte", sa.Text, nullable=False),
    sa.Column("motivo", sa.Text, nullable=False),
    sa.Column("por", sa.Text, nullable=False),
    sa.Column("em", sa.DateTime, nullable=False),
)

# Each evidence version and comparison that a suppression removed.
markers = sa.Table(
    "suppression_markers",
    METADATA,
    sa.Column("uid", sa.Text, primary_key=True),
    sa.Column("suppression_id", sa.Integer, sa.ForeignKey(suppressions.c.id), nullable=False),
    sa.Column("versao", sa.Integer),  # null for a comparison
    sa.Column("primeira_release", sa.Integer),  # null when no release had it
)

replacements = sa.Table(
    "suppression_files",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("suppression_id", sa.Integer, sa.ForeignKey(suppressions.c.id), nullable=False),
    sa.Column("antigo", sa.Text, nullable=False),
    sa.Column("novo", sa.Text, nullable=False),
    sa.Column("linhas", sa.BigInteger, nullable=False),
    sa.Column("bytes", sa.BigInteger, nullable=False),
)

loads = sa.Table(
    "loads",
    METADATA,
    sa.Column("run_id", sa.Text, primary_key=True),
    sa.Column("iniciado_em", sa.DateTime, nullable=False),
)
