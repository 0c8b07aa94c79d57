"""The log of merges and separations, and the queue of doubtful pairs. An undone decision stays in the log."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import now
from atlas_assets.errors import NotFound
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.leases import lease
from atlas_assets.lake.schema.entities import decisions, queue

SAME, DIFFERENT, BY_MODEL = "same", "different", "modelo"


class Decision(NamedTuple):
    decisao: str
    origem: str
    destino: str
    metodo: str
    motivo: str


class Doubt(NamedTuple):
    origem: str
    destino: str
    nome_origem: str
    nome_destino: str
    motivo: str


def log(lake: Lake) -> Sequence[Any]:
    return lake.catalog.read(sa.select(decisions).order_by(decisions.c.id))


def in_force(lake: Lake) -> dict[str, list[list[str]]]:
    """Merges as `[origem, destino, metodo]` and separations as pairs, oldest first."""
    rows = [row for row in log(lake) if not row.desfeita_em]
    return {
        SAME: [[row.origem, row.destino, row.metodo] for row in rows if row.decisao == SAME],
        DIFFERENT: [[row.origem, row.destino] for row in rows if row.decisao == DIFFERENT],
    }


def record(lake: Lake, made: Iterable[Decision], by: str) -> list[int]:
    rows = [d._asdict() | {"motivo": mask_text(d.motivo), "por": mask_text(by), "em": now()} for d in made]
    if not rows:
        return []
    with lake.catalog.transaction() as connection:
        return list(connection.scalars(decisions.insert().returning(decisions.c.id), rows))


def undo(lake: Lake, numbers: Sequence[int], by: str) -> None:
    """All of them or none."""
    standing = decisions.c.id.in_(numbers) & decisions.c.desfeita_em.is_(None)
    with lake.catalog.transaction() as connection:
        if missing := set(numbers) - set(connection.scalars(sa.select(decisions.c.id).where(standing))):
            raise NotFound(f"decision {min(missing)} does not exist or is already undone: see `atlas entities log`")
        connection.execute(decisions.update().where(standing).values(desfeita_em=now(), desfeita_por=mask_text(by)))


def settled(lake: Lake) -> set[frozenset[str]]:
    """Pairs that no automatic step may decide again. Undoing a merge settles its pair too."""
    return {frozenset((row.origem, row.destino)) for row in log(lake) if row.decisao == SAME or not row.desfeita_em}


def enqueue(lake: Lake, doubts: Iterable[Doubt]) -> None:
    with lease(lake.catalog, "entity_queue"):
        known = {frozenset(pair) for pair in lake.catalog.read(sa.select(queue.c.origem, queue.c.destino))}
        if new := [d._asdict() for pair, d in {frozenset(d[:2]): d for d in doubts}.items() if pair not in known]:
            with lake.catalog.transaction() as connection:
                connection.execute(queue.insert(), new)


def waiting(lake: Lake) -> list[Any]:
    """The queue, without what has been decided since."""
    decided = in_force(lake)
    pairs = {frozenset(pair[:2]) for group in decided.values() for pair in group}
    linked = {pair[0] for pair in decided[SAME]}
    rows = lake.catalog.read(sa.select(queue).order_by(queue.c.id))
    return [row for row in rows if frozenset((row.origem, row.destino)) not in pairs and row.origem not in linked]
