"""Assets, checks, sensors, schedules and resources: the only code that imports Dagster."""

import warnings

# Partitioned checks are a preview feature that Atlas depends on, and its tests cover.
warnings.filterwarnings("ignore", message=r".*is currently in (preview|beta).*")
