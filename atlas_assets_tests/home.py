"""A home for one test: real storage and the real stages, driven directly or through the command line."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from atlas_assets.cli import command_line
from atlas_assets.collect.imports import Import, import_files
from atlas_assets.demo.world import REQUEST
from atlas_assets.files.output import JSON
from atlas_assets.lake import releases
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.collection import steps
from atlas_assets.publish import gate
from atlas_assets.publish.build import build
from atlas_assets.publish.reader import Reader
from atlas_assets.publish.stages import all_stages, downstream, with_work
from atlas_assets.settings import Settings, variable
from atlas_assets.sources import all_sources
from atlas_assets.sources.running import run_collector

ROOT = Path(__file__).parent.parent
SHARED_DATA = Path(os.environ.get("ATLAS_TEST_DATA", ROOT.parent / "shared" / "data"))


class Home:
    def __init__(self, path, settings=()):
        self.path = Path(path)
        self.values = dict(settings)
        self.lake = Lake(Settings(self.path, self.values))
        self._names = itertools.count()
        self._steps_seen = 0

    @property
    def env(self):
        return {
            "ATLAS_HOME": str(self.path),
            **{variable(name): str(value) for name, value in self.values.items()},
        }

    def file(self, content, name=None):
        """Saves bytes, or anything else as JSON, beside the home."""
        path = self.path.with_name(f"{self.path.name}-files") / (name or f"file{next(self._names)}")
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else JSON.encode(content))
        return path

    def load(self, source, *files, only=None, **options):
        """Imports paths, bytes or records without Dagster. `options` are `Import`'s. Returns the problems."""
        paths = tuple(str(file if isinstance(file, Path) else self.file(file)) for file in files)
        import_files(self.lake, source, Import(paths, by_name=all_sources()[source].named_files, **options))
        return self.build(only)

    def collect(self, *slugs, request=REQUEST, only=None):
        for source in all_sources().values():
            if source.slug in slugs:
                run_collector(self.lake, source, request)
        return self.build(only)

    def build(self, only=None):
        """Builds what is out of date and releases it. `only` keeps to some layers, which is quicker."""
        affected = downstream(*with_work(self.lake))
        with self.lake.one_engine():
            for stage in all_stages().values():
                if stage.name in affected and (only is None or stage.layer in only):
                    build(self.lake, stage, "test")
        gate.release(self.lake, "test")
        new = self.lake.catalog.read(steps.select().where(steps.c.id > self._steps_seen).order_by(steps.c.id))
        self._steps_seen = max((step.id for step in new), default=self._steps_seen)
        held = [f"{p.dataset} {p.partition}: {p.failures}" for p in gate.held_back(self.lake)]
        return [step.mensagem for step in new if step.status == "error"] + held

    @property
    def release(self):
        return releases.latest_number(self.lake)

    def rows(self, sql, parameters=None, release=None):
        return Reader(self.lake, release).rows(sql, parameters)

    def tuples(self, sql, parameters=None, release=None):
        return [tuple(row.values()) for row in self.rows(sql, parameters, release)]

    def value(self, sql, parameters=None, release=None):
        [(value,)] = self.tuples(sql, parameters, release)
        return value

    def comparisons(self, rule, where="true"):
        rows = self.rows(f"FROM atlas_comparison_runs WHERE regra = ? AND ({where}) ORDER BY escopo", [rule])
        return [row | {"manifesto": json.loads(row["manifesto"])} for row in rows]

    def cli(self, *arguments, stdin=None):
        """Runs `atlas` in this process, through Dagster. Has `exit_code`, `stdout` and `stderr`."""
        with mock.patch.dict(os.environ, self.env):
            return CliRunner().invoke(command_line(), list(map(str, arguments)), stdin, catch_exceptions=False)

    def spawn(self, *arguments, **options):
        """Starts `atlas` as a process of its own."""
        command = [sys.executable, "-m", "atlas_assets.cli", *map(str, arguments)]
        return subprocess.Popen(command, env={**os.environ, **self.env}, **options)
