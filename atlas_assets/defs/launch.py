"""Runs the assets in this process. Whatever builds data comes through here, so there is one path."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from typing import Any

import dagster as dg
import sqlalchemy as sa
from dagster._core.definitions.reconstruct import ReconstructableRepository

from atlas_assets.collect import runlog
from atlas_assets.collect.imports import Import
from atlas_assets.defs import orphans
from atlas_assets.defs.assets import bare_assets
from atlas_assets.defs.executor import broker_url
from atlas_assets.defs.instance import NO_RETRIES, QUIET, open_instance
from atlas_assets.defs.release import RELEASE
from atlas_assets.defs.resources import resources_for
from atlas_assets.defs.snapshots import Work, host_of, run_config
from atlas_assets.errors import AtlasError, UsageError
from atlas_assets.lake import releases
from atlas_assets.lake.lake import Lake
from atlas_assets.publish import gate
from atlas_assets.publish.pending import pending
from atlas_assets.publish.stages import all_stages, downstream, snapshot_asset
from atlas_assets.sources import all_sources
from atlas_assets.sources.model import Source

REFRESH = "atlas/refresh"  # the tag of a run that builds whatever is out of date
_JOB = "__ASSET_JOB"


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

    def run(self, names: Collection[str], config: Mapping[str, Any] | None = None, files: Import | None = None) -> None:
        """Files stay out of the run's config, since a name may hold a CPF, and off workers, which cannot see them."""
        config, tags = {**(config or {}), **QUIET}, {**NO_RETRIES, **({REFRESH: "cli"} if RELEASE in names else {})}
        if broker_url(self.lake.settings) and not files:
            job = ReconstructableRepository.for_module("atlas_assets.definitions", "defs").get_reconstructable_job(_JOB)
            keys = [dg.AssetKey(name) for name in names]
            result: Any = dg.execute_job(job, self.instance, config, tags, asset_selection=keys)
            self.ids.append(result.run_id)
        else:
            self.ids.append(run_id := str(uuid.uuid4()))
            definitions = dg.Definitions(bare_assets(names, files), resources=resources_for(self.lake.settings))
            result = definitions.resolve_implicit_global_asset_job_def().execute_in_process(
                config, self.instance, raise_on_error=False, run_id=run_id, tags=tags
            )
        for event in result.get_step_failure_events():
            error = event.step_failure_data.error
            self.failures[event.step_key or ""] = error.cause if error and error.cause else error
        if not result.success and not result.get_step_failure_events():
            failure = result.get_run_failure_event().job_failure_data.error
            raise AtlasError(f"the run failed: {failure.to_string().strip().splitlines()[-1] if failure else ''}")

    def _collect_in_turn(self, work: Sequence[tuple[Source, Work | Import]]) -> None:
        for source, what in work:
            if isinstance(what, Import):
                self.run([snapshot_asset(source)], files=what)
            else:
                self.run([snapshot_asset(source)], run_config(source, what))

    def _collect_on_workers(self, work: Sequence[tuple[Source, Work | Import]]) -> None:
        """One run, whose steps the workers take side by side."""
        configs = [run_config(source, what)["ops"] for source, what in work if not isinstance(what, Import)]
        steps = {name: step for config in configs for name, step in config.items()}
        if steps and len(steps) == len(work):
            self.run(steps, {"ops": steps})
        else:
            self._collect_in_turn(work)

    def collect(self, work: Sequence[tuple[Source, Work | Import]]) -> None:
        """Each host in a thread of its own, since a collection mostly waits out its host's pace."""
        if broker_url(self.lake.settings):
            return self._collect_on_workers(work)
        by_host: dict[str, list[tuple[Source, Work | Import]]] = {}
        for source, what in work:
            by_host.setdefault(host_of(source), []).append((source, what))
        if len(by_host) < 2:
            return self._collect_in_turn(work)
        with ThreadPool(len(by_host)) as pool:  # its threads, unlike an executor's, do not outlive Ctrl-C
            try:
                pool.map(self._collect_in_turn, by_host.values(), 1)
            except KeyboardInterrupt:
                orphans.close(self.lake.catalog, self.instance, self.lake.settings, abandoned=self.ids)
                raise

    def finish(self, also: Collection[str] = ()) -> None:
        """A failed step skips all that follows it, so what passed is taken to a release by further runs."""
        for _ in all_stages():
            names = [
                name for name in downstream(*dict.fromkeys([*also, *pending(self.lake)])) if name not in self.failures
            ]
            if RELEASE in self.failures or not (names or gate.candidate(self.lake, "")):
                return
            failed, also = len(self.failures), ()
            self.run([*names, RELEASE])
            if len(self.failures) == failed and not (failed and names):
                return


def refresh(lake: Lake, work: Sequence[tuple[Source, Work | Import]] = (), stages: Collection[str] = ()) -> Result:
    """Collects or imports, then builds whatever is out of date (and `stages`), through to a release."""
    lake.settings.check_sources(all_sources())
    before = releases.latest_number(lake)
    try:
        with open_instance(lake.settings) as instance:
            orphans.close(lake.catalog, instance, lake.settings)
            runs = _Runs(lake, instance)
            runs.collect(work)
            runs.finish(stages)
    except sa.exc.OperationalError as failure:
        cause = str(failure.orig).splitlines()[0]
        raise AtlasError(f"the database cannot be written ({cause}): check the disk, and run it again") from failure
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
    if name.endswith(("OSError", "OperationalError", "IOException")):  # the machine's fault, so no stack
        return text.partition("\n")[0]
    return text if name.startswith("atlas_assets.") else f"{name}: {text}\n{''.join(error.stack[-3:])}".rstrip()
