"""What follows a release for the graph: the Neo4j server, and the optional enrichment. Both are off by default."""

import time
from typing import Any

import dagster as dg

from atlas_assets.brazil.dates import now
from atlas_assets.defs import reporting
from atlas_assets.defs.release import RELEASE
from atlas_assets.entities.enrichment.governor import LIVE
from atlas_assets.errors import UsageError
from atlas_assets.lake import releases
from atlas_assets.lake.lake import Lake
from atlas_assets.publish import graph_server
from atlas_assets.publish.enrichment import backfill
from atlas_assets.sources import all_sources

RETRY_SECONDS = 15 * 60
_JOBS = ("extract", "link", LIVE)


@dg.asset(
    deps=[RELEASE],
    group_name="graph",
    kinds={"neo4j"},
    freshness_policy=reporting.freshness_policy(all_sources().values()),
    required_resource_keys={"lake"},
)
def neo4j_graph(context: dg.AssetExecutionContext) -> dg.MaterializeResult[Any]:
    """The latest release's entities and edges, in the server at ATLAS_NEO4J_URI."""
    lake: Lake = context.resources.lake
    if not lake.settings.text("neo4j_uri"):  # so that "materialize all" works without a server
        return dg.MaterializeResult(metadata={"skipped": "ATLAS_NEO4J_URI is not set"})
    return dg.MaterializeResult(metadata=graph_server.sync(lake))


@dg.sensor(
    asset_selection=[neo4j_graph],
    minimum_interval_seconds=60,
    default_status=dg.DefaultSensorStatus.RUNNING,
    required_resource_keys={"lake"},
)
def neo4j_sync(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Syncs the graph server after a release, at most every six hours."""
    if not graph_server.is_due(context.resources.lake):
        return dg.SkipReason("No server is set, it is up to date, or it was synced under six hours ago.")
    return dg.RunRequest(run_key=str(int(time.time() // RETRY_SECONDS)))


@dg.op(config_schema={"job": str}, required_resource_keys={"lake"})
def enrich(context: dg.OpExecutionContext) -> None:
    """What it stores makes the entity tables out of date, and they are rebuilt like any other."""
    if (job := context.op_config["job"]) not in _JOBS:
        raise UsageError(f"{job!r} is not an enrichment job: use one of {', '.join(_JOBS)}")
    outcome = backfill(context.resources.lake, job)
    context.log.info(outcome.summary)
    if outcome.error:
        raise outcome.error


@dg.job
def entity_enrichment() -> None:
    enrich()


@dg.sensor(
    job=entity_enrichment,
    minimum_interval_seconds=600,
    default_status=dg.DefaultSensorStatus.RUNNING,
    required_resource_keys={"lake"},
)
def enrichment(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
    """Runs the jobs named in ATLAS_ENRICH: `live` after each release, and the backfills once a day."""
    lake: Lake = context.resources.lake
    jobs, release = lake.settings.items("enrich"), releases.latest_number(lake)
    if not (jobs and release):
        return dg.SkipReason("ATLAS_ENRICH names no job, or there is no release.")
    return [
        dg.RunRequest(
            f"{job}:{release if job == LIVE else now().date()}", {"ops": {"enrich": {"config": {"job": job}}}}
        )
        for job in jobs
    ]


DEFINITIONS = dg.Definitions(assets=[neo4j_graph], jobs=[entity_enrichment], sensors=[neo4j_sync, enrichment])
