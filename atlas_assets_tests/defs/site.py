"""A home's real definitions and instance, driven in this process as the UI and the daemon would drive them."""

import dagster as dg

from atlas_assets.defs.instance import QUIET, open_instance
from atlas_assets.defs.project import definitions


class Site:
    def __init__(self, home, **settings):
        home.values.update(settings)
        self.home = home
        self.defs = definitions(home.lake.settings)
        self.instance = open_instance(home.lake.settings)
        self.cursors = {}

    def run(self, *names, key=None, to=None, config=None, tags=None):
        """Materialises assets: whole, for one partition, or for the range from `key` to `to`."""
        ranged = {"dagster/asset_partition_range_start": key, "dagster/asset_partition_range_end": to} if to else {}
        job = self.defs.resolve_implicit_global_asset_job_def().get_subset(asset_selection=set(map(dg.AssetKey, names)))
        return job.execute_in_process(
            {**(config or {}), **QUIET},
            self.instance,
            None if to else key,
            raise_on_error=False,
            tags={**ranged, **(tags or {})},
        )

    def tick(self, name):
        """Evaluates a sensor, and runs what it asks for. Returns the runs' results."""
        sensor, repository = self.defs.resolve_sensor_def(name), self.defs.get_repository_def()
        with dg.build_sensor_context(
            self.instance, self.cursors.get(name), repository_def=repository, resources=self.defs.resources
        ) as context:
            self.last_tick = tick = sensor.evaluate_tick(context)
        self.cursors[name] = tick.cursor
        for event in tick.asset_events:
            self.instance.report_runless_asset_event(event)
        return [
            self.run(*(key.path for key in request.asset_selection), config=request.run_config, tags=request.tags)
            for request in tick.run_requests
        ]

    def settle(self):
        """Ticks the refresh sensor until it asks for nothing. Returns how many runs that took."""
        for runs in range(10):
            if not self.tick("refresh"):
                return runs
        raise AssertionError("the refresh sensor never rests")

    def filled(self, asset):
        return sorted(self.instance.get_materialized_partitions(dg.AssetKey(asset)))

    def check(self, asset, name, key=None):
        """The latest evaluation of a check."""
        history = self.instance.event_log_storage.get_asset_check_execution_history(
            dg.AssetCheckKey(dg.AssetKey(asset), name), 1000
        )
        return next(record for record in history if record.partition == key).evaluation


def failure(result):
    return " ".join(event.step_failure_data.error.to_string() for event in result.get_step_failure_events())
