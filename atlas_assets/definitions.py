"""What the Dagster webserver and daemon load. A module of `defs/` adds to it by declaring a `dg.Definitions`."""

import dagster as dg

from atlas_assets.defs.assets import assets
from atlas_assets.defs.resources import resources_for
from atlas_assets.discovery import declared
from atlas_assets.settings import Settings

defs = dg.Definitions.merge(
    # A step in its own process costs seconds, and one in the run's process a few hundredths.
    dg.Definitions(assets=assets(), resources=resources_for(Settings.load()), executor=dg.in_process_executor),
    *declared(dg.Definitions, "atlas_assets.defs"),
)
