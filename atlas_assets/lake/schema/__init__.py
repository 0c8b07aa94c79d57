"""The catalog's tables, one module an area. Times are UTC."""

import sqlalchemy as sa

METADATA = sa.MetaData()
