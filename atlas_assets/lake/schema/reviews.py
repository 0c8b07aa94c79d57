"""People's notes on comparisons. Rows are only ever added."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

reviews = sa.Table(
    "reviews",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("regra", sa.Text, nullable=False),
    sa.Column("escopo", sa.Text, nullable=False),
    sa.Column("codigo_ibge", sa.Text, index=True),
    sa.Column("uid", sa.Text, nullable=False),  # the comparison that the author saw
    sa.Column("estado", sa.Text, nullable=False),  # and its state
    sa.Column("tipo", sa.Text, nullable=False),  # revisao, resposta
    sa.Column("autor", sa.Text, nullable=False),
    sa.Column("texto", sa.Text, nullable=False),
    sa.Column("criado_em", sa.DateTime, nullable=False),
    sa.Index("ix_reviews_regra_escopo", "regra", "escopo"),
)
