"""All of Atlas's Dagster definitions. A module of `defs/` adds to them by declaring a `dg.Definitions`."""

import dagster as dg

from atlas_assets.defs.assets import all_assets
from atlas_assets.defs.automation import schedules, sensors
from atlas_assets.defs.executor import executor_for
from atlas_assets.defs.resources import resources_for
from atlas_assets.discovery import declared
from atlas_assets.settings import Settings
from atlas_assets.sources import all_sources


def definitions(settings: Settings) -> dg.Definitions:
    settings.check_sources(all_sources())
    own = dg.Definitions(
        assets=all_assets(),
        schedules=schedules(settings),
        sensors=sensors(settings),
        resources=resources_for(settings),
        executor=executor_for(settings),
    )
    return dg.Definitions.merge(own, *declared(dg.Definitions, __package__))
