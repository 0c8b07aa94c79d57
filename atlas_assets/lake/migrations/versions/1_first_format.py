"""Storage format 1."""

import sqlalchemy as sa
from alembic import op

from atlas_assets.discovery import declared
from atlas_assets.lake.schema import METADATA

revision = "1"
down_revision = None


def upgrade() -> None:
    declared(sa.Table, "atlas_assets.lake.schema")
    METADATA.create_all(op.get_bind())
