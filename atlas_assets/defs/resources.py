"""The lake, with Dagster's DuckDB resource as its engine."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource

from atlas_assets.lake.lake import ENGINE_CONFIG, Lake
from atlas_assets.settings import Settings


def resources_for(settings: Settings) -> dict[str, Any]:
    @dg.resource(required_resource_keys={"duckdb"}, description="The catalog and files under ATLAS_HOME")
    def lake(context: dg.InitResourceContext) -> Iterator[Lake]:
        opened = Lake(settings, context.resources.duckdb.get_connection)
        try:
            yield opened
        finally:
            opened.catalog.engine.dispose()

    return {
        # In memory over Parquet: a database file cannot have a reader and a writer at once.
        "duckdb": DuckDBResource(database=":memory:", connection_config=dict(ENGINE_CONFIG)),
        "lake": lake,
        "io_manager": dg.mem_io_manager,  # assets pass nothing to each other but through the lake
    }
