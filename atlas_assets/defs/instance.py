"""The Dagster instance of a home."""

from importlib import resources
from pathlib import Path

import dagster as dg
from dagster._core.instance.ref import InstanceRef

from atlas_assets.lake.catalog import postgres_url
from atlas_assets.lake.store import write_durably
from atlas_assets.settings import Settings

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}  # run config: a command tells its own result
NO_RETRIES = {"dagster/max_retries": "0"}  # run tags


def dagster_home(settings: Settings) -> Path:
    """Holds Atlas's `dagster.yaml`, which turns telemetry off, and `workspace.yaml`."""
    folder = settings.home / "dagster"
    for name in ("dagster.yaml", "workspace.yaml"):
        packaged = resources.files(__package__).joinpath(name).read_bytes()
        if not (folder / name).exists() or (folder / name).read_bytes() != packaged:
            write_durably(folder / name, packaged)
    return folder


def open_instance(settings: Settings) -> dg.DagsterInstance:
    config = {"home": str(settings.home), "url": postgres_url(settings) or ""}
    storage = {"custom": {"module": "atlas_assets.defs.storage", "class": "AtlasStorage", "config": config}}
    # A command's output stays on its terminal, where capturing it would hide the progress bars.
    logs = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
    overrides = {"storage": storage, "compute_logs": logs}
    instance = dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(dagster_home(settings)), overrides=overrides))
    # Atlas declares no log handlers. Setting up none still resets `logging`, which deadlocks runs in other threads.
    instance.get_yaml_python_handlers = list  # type: ignore[method-assign]
    return instance
