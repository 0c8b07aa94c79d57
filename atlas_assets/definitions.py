"""What the Dagster webserver and daemon load."""

from atlas_assets.defs.project import definitions
from atlas_assets.settings import Settings

defs = definitions(Settings.load())
