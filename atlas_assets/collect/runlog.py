"""The log of collection runs and their steps.

A run is `running`, then `collected` until its snapshots have become evidence, then `done`. One failed
step makes it `partial` (another step succeeded) or `failed`, and nothing makes it `done` after that.
"""

import uuid
from collections.abc import Collection
from datetime import timedelta
from typing import Any, Literal

import sqlalchemy as sa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import now
from atlas_assets.lake.catalog import Catalog
from atlas_assets.lake.schema.collection import runs, snapshots, steps

RESUME_WITHIN = timedelta(days=2)
StepStatus = Literal["ok", "skip", "error"]


def start(catalog: Catalog, source: str, method: str, request: str, dagster_run_id: str | None) -> str:
    run_id = uuid.uuid4().hex
    catalog.write(
        runs.insert().values(
            id=run_id,
            fonte=source,
            metodo=method,
            pedido=mask_text(request),
            status="running",
            iniciado_em=now(),
            dagster_run_id=dagster_run_id,
        )
    )
    return run_id


def add_step(
    connection: sa.Connection,
    run_id: str,
    name: str,
    status: StepStatus,
    count: int | None = None,
    seconds: float = 0.0,
    message: str | None = None,
) -> None:
    connection.execute(
        steps.insert().values(
            run_id=run_id,
            nome=mask_text(name),
            status=status,
            registros=count,
            latencia_ms=round(seconds * 1000),
            mensagem=message and mask_text(message).replace("\x00", ""),
            registrado_em=now(),
        )
    )


def settle(connection: sa.Connection, run_id: str, finished: bool = True) -> None:
    """Sets a run's status from its steps and snapshots: the only place that does."""
    outcomes = set(connection.scalars(sa.select(steps.c.status).where(steps.c.run_id == run_id).distinct()))
    states = set(connection.scalars(sa.select(snapshots.c.estado).where(snapshots.c.run_id == run_id).distinct()))
    if "error" in outcomes:
        status = "partial" if states & {"pending", "read"} else "failed"
    else:
        status = "collected" if "pending" in states else "done"
    update = runs.update().where(runs.c.id == run_id).values(status=status)
    connection.execute(update.values(terminado_em=now()) if finished else update.where(runs.c.status != "running"))


def fail(catalog: Catalog, run_id: str, step: str, message: str) -> None:
    with catalog.transaction() as connection:
        add_step(connection, run_id, step, "error", message=message)
        settle(connection, run_id)


def finished_steps(catalog: Catalog, source: str, request: str) -> set[str]:
    """The steps that recent attempts at the same request got through before they stopped."""
    same = (
        runs.c.fonte == source,
        runs.c.pedido == mask_text(request),
        runs.c.iniciado_em > now() - RESUME_WITHIN,
    )
    attempts = []
    for run in catalog.read(sa.select(runs.c.id, runs.c.status).where(*same).order_by(runs.c.iniciado_em.desc())):
        if run.status in ("done", "collected"):
            break
        attempts.append(run.id)
    unreadable = sa.select(snapshots.c.run_id).where(
        snapshots.c.run_id.in_(attempts), (snapshots.c.estado == "refused") | (snapshots.c.rejeitados > 0)
    )
    query = sa.select(steps.c.nome).where(
        steps.c.run_id.in_(attempts), steps.c.run_id.not_in(unreadable), steps.c.status == "ok"
    )
    return {name for (name,) in catalog.read(query)}


def steps_of(catalog: Catalog, dagster_run_ids: Collection[str]) -> list[Any]:
    """The steps of the collections that these Dagster runs started, each with its run's `fonte`."""
    query = sa.select(steps, runs.c.fonte).join(runs).where(runs.c.dagster_run_id.in_(dagster_run_ids))
    return list(catalog.read(query.order_by(steps.c.id)))
