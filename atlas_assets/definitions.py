"""What the Dagster webserver and daemon load."""

from atlas_assets import memory
from atlas_assets.defs.project import definitions
from atlas_assets.settings import Settings

memory.tune()  # each run has a process of its own, which starts here
defs = definitions(Settings.load())
