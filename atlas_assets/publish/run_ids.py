"""A run id that the caller chose. It labels what the run publishes, in place of Dagster's ids, and only once."""

import re
from dataclasses import replace

import sqlalchemy as sa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import now
from atlas_assets.errors import UsageError
from atlas_assets.lake import publications
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.research import loads

_SETTING = "RUN"  # the names of real settings are lower-cased, so no variable or file can set this one


def reserve(lake: Lake, run_id: str) -> Lake:
    """The same lake, whose builds carry `run_id`."""
    if not re.fullmatch(r"[\w.:@+-]{1,100}", run_id) or mask_text(run_id) != run_id:
        raise UsageError(f"{run_id!r} cannot be a run id: use up to 100 letters, digits or .:@+-_ and no CPF")
    used = UsageError(f"the run id {run_id} was already used: `atlas publications --run-id {run_id}` shows its work")
    if publications.every(lake.catalog, run_id):
        raise used
    try:
        lake.catalog.write(loads.insert().values(run_id=run_id, iniciado_em=now()))
    except sa.exc.IntegrityError:
        raise used from None
    return Lake(replace(lake.settings, values={**lake.settings.values, _SETTING: run_id}))


def named(lake: Lake, dagster_run_id: str) -> str:
    return lake.settings.text(_SETTING, dagster_run_id)
