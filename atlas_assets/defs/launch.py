"""Runs the assets in this process. Whatever builds data comes through here, so there is one path."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from atlas_assets.collect import runlog
from atlas_assets.collect.imports import Import
from atlas_assets.collect.request import Request
from atlas_assets.defs.assets import assets
from atlas_assets.defs.instance import open_instance
from atlas_assets.defs.release import RELEASE
from atlas_assets.defs.resources import resources_for
from atlas_assets.defs.snapshots import run_config
from atlas_assets.errors import UsageError
from atlas_assets.lake import releases
from atlas_assets.lake.lake import Lake
from atlas_assets.publish import gate
from atlas_assets.publish.stages import all_stages, downstream, snapshot_asset, with_work
from atlas_assets.sources.model import Source

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass
class Result:
    """`problems` is empty only when everything was collected, read, checked and released."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    release: int | None = None
    is_new: bool = False


class _Runs:
    def __init__(self, lake: Lake, instance: dg.DagsterInstance) -> None:
        self.lake, self.instance = lake, instance
        self.ids: list[str] = []
        self.failures: dict[str, Any] = {}

    def run(self, names: Collection[str], config: Mapping[str, Any] | None = None) -> None:
        definitions = dg.Definitions(assets=assets(names), resources=resources_for(self.lake.settings))
        job = definitions.resolve_implicit_global_asset_job_def()
        result = job.execute_in_process({**(config or {}), **_QUIET}, self.instance, raise_on_error=False)
        self.ids.append(result.run_id)
        for event in result.get_step_failure_events():
            error = event.step_failure_data.error
            self.failures[event.step_key or ""] = error.cause if error and error.cause else error

    def finish(self, also: Collection[str] = ()) -> None:
        """A failed step skips all that follows it, so what passed is taken to a release by further runs."""
        while True:
            failed = len(self.failures)
            names = [
                name for name in downstream(*dict.fromkeys([*also, *with_work(self.lake)])) if name not in self.failures
            ]
            if RELEASE in self.failures or not (names or gate.candidate(self.lake, "")):
                return
            self.run([*names, RELEASE])
            if len(self.failures) == failed:
                return


def refresh(lake: Lake, work: Sequence[tuple[Source, Request | Import]] = (), stages: Collection[str] = ()) -> Result:
    """Collects or imports, then builds whatever is out of date (and `stages`), through to a release."""
    before = releases.latest_number(lake)
    with open_instance(lake.settings) as instance:
        runs = _Runs(lake, instance)
        for source, what in work:
            runs.run([snapshot_asset(source)], run_config(source, what))
        runs.finish(stages)
    result = Result(release=releases.latest_number(lake))
    result.is_new = result.release != before
    for error in runs.failures.values():
        if error and error.cls_name == UsageError.__name__:
            raise UsageError(_message(error))
    steps = runlog.steps_of(lake.catalog, runs.ids)
    for step in steps:
        if step.status == "error":
            named = "" if step.nome in ("leitura", "arquivos", "coleta") else f"{step.nome}: "
            result.problems.append(f"{step.fonte}: {named}{step.mensagem}")
        elif step.mensagem and step.nome in ("leitura", "arquivos"):
            result.notes.append(f"{step.fonte}: {step.mensagem}")
    failed = {dataset for stage in all_stages().values() if stage.name in runs.failures for dataset in stage.datasets}
    held = [p for p in gate.held_back(lake) if p.dataset in failed]
    result.problems += [
        f"{p.dataset} {p.partition} is held back by {name}: {why}" for p in held for name, why in p.failures.items()
    ]
    logged = {f"snapshot_{step.fonte.replace('-', '_')}" for step in steps if step.status == "error"}
    result.problems += [
        f"{name}: {_message(error)}"
        for name, error in runs.failures.items()
        if name not in logged and error and error.cls_name != "DagsterAssetCheckFailedError"
    ]
    return result


def _message(error: Any) -> str:
    name, _, text = str(error.message).strip().partition(": ")
    return text if name.startswith("atlas_assets.") else f"{name}: {text}\n{''.join(error.stack[-3:])}".rstrip()
