"""What unattended operation remembers, and what operators add to the metadata."""

import sqlalchemy as sa

from atlas_assets.lake.schema import METADATA

# The change tokens whose collection ended cleanly.
signals = sa.Table(
    "signals",
    METADATA,
    sa.Column("fonte", sa.Text, primary_key=True),
    sa.Column("chave", sa.Text, primary_key=True),
    sa.Column("token", sa.Text, nullable=False),
    sa.Column("em", sa.DateTime, nullable=False),  # when that collection began
)

# The alerts that were delivered, while their cause lasts.
alerts = sa.Table("alerts", METADATA, sa.Column("chave", sa.Text, primary_key=True))

# Imported architecture sheets, as a JSON object of each column's cells.
sheets = sa.Table(
    "sheets",
    METADATA,
    sa.Column("tabela", sa.Text, primary_key=True),
    sa.Column("corpo", sa.Text, nullable=False),
)
