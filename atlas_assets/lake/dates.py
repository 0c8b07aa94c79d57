"""The live dates that stay outside releases: when a source was polled, and when something changed."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from atlas_assets.brazil import ibge
from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import now
from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.schema.operations import signals
from atlas_assets.lake.schema.publishing import polls, updates


class Collected(NamedTuple):
    token: str
    began: datetime


def record_poll(catalog: Catalog, source: str, ente: str | None = None, error: str | None = None) -> None:
    catalog.write(polls.insert().values(fonte=source, ente=ente, em=now(), erro=error and mask_text(error)))


def record_polls(catalog: Catalog, source: str, towns: Iterable[str], ufs: Iterable[str], error: str | None) -> None:
    """One for each place, or one for the whole source when there is none."""
    for place in [*towns, *(ibge.STATE_CODES[uf] for uf in ufs)] or [""]:
        record_poll(catalog, source, place or None, error)


def record_update(catalog: Catalog, owner: str, at: datetime | None = None, by: str | None = None) -> None:
    """`owner` is a source that really changed, or a table that was loaded or approved."""
    catalog.write(updates.insert().values(dono=owner, em=at or now(), por=by))


def last_polls(catalog: Catalog) -> dict[str, datetime]:
    query = sa.select(polls.c.fonte, sa.func.max(polls.c.em)).group_by(polls.c.fonte)
    return dict(catalog.read(query))


def last_updates(catalog: Catalog) -> dict[str, datetime]:
    query = sa.select(updates.c.dono, sa.func.max(updates.c.em)).group_by(updates.c.dono)
    return dict(catalog.read(query))


def tokens(catalog: Catalog, source: str) -> dict[str, Collected]:
    """The last change token that was cleanly collected under each key."""
    rows = catalog.read(signals.select().where(signals.c.fonte == source))
    return {row.chave: Collected(row.token, row.em) for row in rows}


def record_tokens(catalog: Catalog, source: str, collected: Mapping[str, str], began: datetime) -> None:
    with catalog.transaction() as connection:
        connection.execute(signals.delete().where(signals.c.fonte == source, signals.c.chave.in_(collected)))
        rows = [{"fonte": source, "chave": key, "token": token, "em": began} for key, token in collected.items()]
        connection.execute(signals.insert(), rows)
