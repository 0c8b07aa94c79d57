"""The stages between snapshots and a release. Each is one Dagster asset.

A stage takes no instructions: it brings its table up to date with the admitted publications before
it. So a run, a backfill and a retry after a crash all do the same thing, and unchanged inputs cost no work.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from graphlib import TopologicalSorter

from atlas_assets.domain import derive, project, staleness
from atlas_assets.domain.tables.datasus import PROJECTION as FILES_PROJECTION
from atlas_assets.evidence import ingest
from atlas_assets.evidence.tables import EVIDENCES
from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Drafts, Publication
from atlas_assets.metadata.model import Derivation, Grain, Projection, Table
from atlas_assets.publish import bulk
from atlas_assets.publish.tables import all_tables, derivations, projections
from atlas_assets.sources import all_sources
from atlas_assets.sources.datasus.datasets import SYSTEMS
from atlas_assets.sources.model import Source
from atlas_assets.threads import in_threads

Publications = Sequence[Publication]


@dataclass(frozen=True)
class Stage:
    """`has_work` takes the lake, the admitted publications and the latest ones.

    A stage that is `by_state` has year × UF partitions. `key_of` gives the one that a publication's partition is in.
    """

    name: str
    layer: str
    table: Table
    grain: Grain
    deps: tuple[str, ...]
    datasets: tuple[str, ...]
    has_work: Callable[[Lake, Publications, Publications], bool]
    draft: Callable[[Lake], Drafts]
    by_state: bool = False
    key_of: Callable[[str], str] = str


def snapshot_asset(source: Source) -> str:
    return f"snapshot_{source.identifier}"


def _evidence(source: Source) -> Stage:
    name = ingest.dataset_of(source)
    return Stage(
        name, "evidence", EVIDENCES, source.grain, (snapshot_asset(source),), (name,),
        lambda lake, admitted, latest: ingest.is_waiting(lake, source),
        partial(ingest.ingest, source=source),
    )  # fmt: skip


def _projection(projection: Projection) -> Stage:
    source = all_sources()[projection.source]
    return Stage(
        projection.name, "domain", projection.table, source.grain, (ingest.dataset_of(source),), (projection.name,),
        lambda lake, admitted, latest: bool(project.out_of_date(projection, admitted, latest)),
        partial(project.project, projection=projection),
    )  # fmt: skip


def _bulk(system: str) -> Stage:
    """`table` is the system's main one. Its other datasets are tables of their own, checked alike."""
    datasets = SYSTEMS[system]
    by_state = not datasets[0].national
    return Stage(
        f"domain_datasus_{system}", "domain", all_tables()[datasets[0].name], Grain.YEAR, (FILES_PROJECTION.name,),
        tuple(dataset.name for dataset in datasets),
        lambda lake, admitted, latest: bool(bulk.out_of_date(lake, system, admitted, latest)),
        partial(bulk.draft, system=system),
        by_state,
        lambda scope: scope[:4] + scope[-3:] * by_state,
    )  # fmt: skip


def _derive_all(group: Sequence[Derivation], lake: Lake) -> Drafts:
    """In threads, so that one derivation's SQL runs beside another's Python."""
    admitted = publications.admitted(lake.catalog)
    latest = publications.latest(lake.catalog, [d.name for d in group])
    one = partial(derive.derive, lake, tables=all_tables(), admitted=admitted, made=latest, shared={})
    return Drafts([p for made in in_threads(one, group, group[0].layer) for p in made])


def _derived(name: str, group: Sequence[Derivation], projected: Sequence[Stage]) -> Stage:
    table = group[0].table
    read = {table for d in group for table in (*d.driven_by, *d.also_reads)}
    deps = [stage.name for stage in projected if stage.table.name in read]
    deps += [d.asset or d.name for d in derivations() if d.table.name in read and d.table is not table]
    return Stage(
        name, group[0].layer, table, group[0].grain, tuple(dict.fromkeys(deps)), tuple(d.name for d in group),
        lambda lake, admitted, latest: any(staleness.out_of_date(lake, d, admitted, latest) for d in group),
        partial(_derive_all, group),
    )  # fmt: skip


@cache
def all_stages() -> dict[str, Stage]:
    """In an order in which they can be built."""
    stages = [*map(_evidence, all_sources().values()), *map(_projection, projections()), *map(_bulk, SYSTEMS)]
    groups: dict[str, list[Derivation]] = {}
    for derivation in derivations():
        groups.setdefault(derivation.asset or derivation.name, []).append(derivation)
    stages += [_derived(name, group, stages) for name, group in groups.items()]
    by_name = {stage.name: stage for stage in stages}
    order = TopologicalSorter({stage.name: stage.deps for stage in stages}).static_order()
    return {name: by_name[name] for name in order if name in by_name}


def downstream(*names: str) -> list[str]:
    """These assets and every stage that depends on them."""
    chosen = list(names)
    chosen += (s.name for s in all_stages().values() if s.name not in chosen and not set(s.deps).isdisjoint(chosen))
    return chosen


def with_work(lake: Lake) -> list[str]:
    admitted, latest = publications.admitted(lake.catalog), publications.latest(lake.catalog)
    return [stage.name for stage in all_stages().values() if stage.has_work(lake, admitted, latest)]
