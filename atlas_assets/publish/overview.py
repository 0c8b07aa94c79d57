"""What `atlas status` tells: the release, each source's freshness, and whatever needs a person."""

from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.liveness import living_runs
from atlas_assets.lake.schema.collection import runs, steps
from atlas_assets.lake.schema.publishing import releases
from atlas_assets.publish.stages import with_work
from atlas_assets.publish.status.freshness import freshness, places_of, problem
from atlas_assets.sources.watch import watch_of


class Overview(msgspec.Struct):
    release: int | None
    released_at: datetime | None
    sources: list[dict[str, Any]]
    under_way: list[str]
    problems: list[str]


def _collections(lake: Lake) -> tuple[list[str], dict[str, str]]:
    """Those that are running, and each source's last one if it did not end well."""
    newest = sa.select(runs.c.fonte, sa.func.max(runs.c.iniciado_em)).group_by(runs.c.fonte)
    chosen = (runs.c.status == "running") | sa.tuple_(runs.c.fonte, runs.c.iniciado_em).in_(newest)
    rows, living = lake.catalog.read(runs.select().where(chosen).order_by(runs.c.fonte)), living_runs(lake.catalog)
    running, failed = [], {}
    for run in rows:
        name = f"{run.fonte}: the run of {run.iniciado_em:%Y-%m-%d %H:%M} UTC"
        if run.status == "running" and (run.dagster_run_id is None or run.dagster_run_id in living):
            running.append(name)
        elif run.status == "running":
            failed[run.fonte] = f"{name} was interrupted; run it again to resume"
        elif run.status in ("partial", "failed"):
            errors = sa.select(steps.c.mensagem).where(steps.c.run_id == run.id, steps.c.status == "error")
            [(first,)] = lake.catalog.read(errors.order_by(steps.c.id).limit(1))
            failed[run.fonte] = f"{name} is {run.status}: {first}"
    return running, failed


def overview(lake: Lake, municipio: str | None = None) -> Overview:
    """Staleness is a problem only for what is watched."""
    watch = watch_of(lake.settings)
    places = [municipio] if municipio else list(dict.fromkeys([None, *places_of(watch.request)]))
    rows = [
        (place, row)
        for place in places
        for row in freshness(lake, place)
        if place == places[0] or row.fonte in watch.sources
    ]
    running, failed = _collections(lake)
    problems = list(failed.values())
    for place, row in rows:
        if place == places[0] and row.erro and row.fonte not in failed:
            problems.append(f"{row.fonte}: the last poll failed: {row.erro}")
        if row.fonte in watch.sources and (text := problem(row)) and (place is None or row.estado == "nao_verificada"):
            problems.append(f"{row.fonte}{f' {place}' if place else ''}: {text}")
    problems += [
        f"{p.dataset} {p.partition} is held back by {name}: {why}"
        for p in publications.latest(lake.catalog)
        for name, why in p.failures.items()
    ]
    if waiting := with_work(lake):
        (running if living_runs(lake.catalog) else problems).append(f"out of date: {', '.join(waiting)}")
    last = lake.catalog.read(
        sa.select(releases.c.numero, releases.c.criado_em).order_by(releases.c.numero.desc()).limit(1)
    )
    number, at = last[0] if last else (None, None)
    listed = [{"ente": place, **row._asdict()} for place, row in sorted(rows, key=lambda pair: pair[1].fonte)]
    return Overview(number, at, listed, running, problems)
