"""The live dates that stay outside releases: when a source was polled, and when something changed."""

from datetime import datetime

import sqlalchemy as sa

from atlas_assets.brazil.dates import now
from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.schema.publishing import polls, updates


def record_poll(catalog: Catalog, source: str, ente: str | None = None, error: str | None = None) -> None:
    catalog.write(polls.insert().values(fonte=source, ente=ente, em=now(), erro=error))


def record_update(catalog: Catalog, owner: str, at: datetime | None = None, by: str | None = None) -> None:
    """`owner` is a source that really changed, or a table that was loaded or approved."""
    catalog.write(updates.insert().values(dono=owner, em=at or now(), por=by))


def last_polls(catalog: Catalog) -> dict[str, datetime]:
    query = sa.select(polls.c.fonte, sa.func.max(polls.c.em)).group_by(polls.c.fonte)
    return dict(catalog.read(query))


def last_updates(catalog: Catalog) -> dict[str, datetime]:
    query = sa.select(updates.c.dono, sa.func.max(updates.c.em)).group_by(updates.c.dono)
    return dict(catalog.read(query))
