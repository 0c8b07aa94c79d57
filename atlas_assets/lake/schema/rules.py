"""The parameters that an operator has added to the rules. The newest row is in force, and the rest are its history."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

parameter_sets = sa.Table(
    "parameter_sets",
    METADATA,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("corpo", sa.Text, nullable=False),  # JSON: each rule's slug, and its added parameters
    sa.Column("aplicado_em", sa.DateTime, nullable=False),
)
