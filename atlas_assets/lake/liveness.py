"""Whether a run's process is still there. Dagster's default launcher cannot tell, so a living run holds a lease."""

import uuid
from contextlib import AbstractContextManager

from atlas_assets.lake import leases
from atlas_assets.lake.catalog import Catalog


def alive(catalog: Catalog, run_id: str) -> AbstractContextManager[None]:
    """Several processes may hold one run alive."""
    return leases.lease(catalog, f"run:{run_id}:{uuid.uuid4().hex}")


def living_runs(catalog: Catalog) -> set[str]:
    return {name.split(":")[1] for name in leases.held(catalog) if name.startswith("run:")}
