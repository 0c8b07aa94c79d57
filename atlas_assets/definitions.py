"""What the Dagster webserver and daemon load."""

import dagster as dg

from atlas_assets.defs.assets import assets
from atlas_assets.defs.resources import resources_for
from atlas_assets.settings import Settings

# A step in its own process costs seconds, and one in the run's process a few hundredths.
defs = dg.Definitions(assets=assets(), resources=resources_for(Settings.load()), executor=dg.in_process_executor)
