"""The lake, with Dagster's DuckDB resource as its engine, and where steps are executed."""

import time
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource

from atlas_assets.defs import orphans
from atlas_assets.lake.lake import ENGINE_CONFIG, Lake
from atlas_assets.lake.liveness import alive
from atlas_assets.settings import Settings


class _NoValues(dg.IOManager):
    """Assets pass nothing to each other but through the lake."""

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """There is nothing to store."""

    def load_input(self, context: dg.InputContext) -> None:
        """There is nothing to load."""


def resources_for(settings: Settings) -> dict[str, Any]:
    @dg.resource(required_resource_keys={"duckdb"}, description="The catalog and files under ATLAS_HOME")
    def lake(context: dg.InitResourceContext) -> Iterator[Lake]:
        opened = Lake(settings, context.resources.duckdb.get_connection)
        try:
            with alive(opened.catalog, context.run.run_id) if context.run else nullcontext():
                if context.run and context.instance:
                    time.sleep(orphans.pause_before(context.run, context.instance, settings))
                with opened.one_engine():
                    yield opened
        finally:
            opened.catalog.engine.dispose()

    return {
        # In memory over Parquet: a database file cannot have a reader and a writer at once.
        "duckdb": DuckDBResource(database=":memory:", connection_config=dict(ENGINE_CONFIG)),
        "lake": lake,
        "io_manager": dg.IOManagerDefinition.hardcoded_io_manager(_NoValues()),
    }
