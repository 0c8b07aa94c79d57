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
  pools:
    default_limit: 1
    granularity: op
    op_granularity_run_buffer: 1  # the next run starts up while the last one holds the slot
  runs:
    max_concurrent_runs: 5
    # Long collections always leave room for the run that publishes.
    tag_concurrency_limits:
      - {key: atlas/collect, limit: 2}
      - {key: dagster/backfill, limit: 2}
run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1
run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  max_runtime_seconds: 172800
  free_slots_after_run_end_seconds: 5
# A crash is retried. A failed step is not: it would fail the same way.
run_retries:
  enabled: true
  max_retries: 3
  retry_on_asset_or_op_failure: false
# A slow poll must not hold up the other sensors.
sensors:
  use_threads: true
  num_workers: 24
retention:
  sensor:
    purge_after_days: 14
