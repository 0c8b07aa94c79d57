# Atlas copies this file into $ATLAS_HOME/dagster, because Dagster ignores it anywhere else.
telemetry:
  enabled: false
nux:
  enabled: false
# SQLite under ATLAS_HOME, or Postgres when ATLAS_DATABASE_URL is set.
storage:
  custom:
    module: atlas_assets.defs.storage
    class: AtlasStorage
    config: {}
concurrency:
  runs:
    max_concurrent_runs: 3
run_monitoring:
  enabled: true
  max_runtime_seconds: 172800
  free_slots_after_run_end_seconds: 5
