"""Builds the fictional sample through the real collectors, in a home of its own."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from atlas_assets.defs.launch import Result, refresh
from atlas_assets.demo.server import local_sources
from atlas_assets.demo.world import REQUEST
from atlas_assets.errors import UsageError
from atlas_assets.lake.lake import Lake
from atlas_assets.settings import Settings
from atlas_assets.sources import all_sources

_MARK = "# The demo's home. Every town, company and person in it is fictional.\ndemo = true\n"


def fresh_home(home: Path, storage: Mapping[str, str]) -> Settings:
    """The operator's own settings are left out, so the sample never lands in a real catalog or bucket."""
    mark = home / "atlas.toml"
    if home.exists() and os.listdir(home):
        if not (mark.is_file() and mark.read_text(errors="replace").startswith(_MARK)):
            raise UsageError(f"{home} is not empty, and is not a demo's home")
        shutil.rmtree(home)
    home.mkdir(parents=True, exist_ok=True)
    mark.write_text(_MARK)
    return Settings(home, {"demo": True, **storage})


def build(settings: Settings) -> Result:
    """Two visits, so that the second finds a rectified record and makes a second release."""
    with local_sources() as sources:
        lake = Lake(Settings(settings.home, {**settings.values, **sources.settings}))
        played = [source for source in all_sources().values() if source.slug in sources.players]
        first = refresh(lake, [(source, REQUEST) for source in played if sources.players[source.slug].revises])
        sources.world.revised = True
        second = refresh(lake, [(source, REQUEST) for source in played])
    second.problems[:0] = first.problems
    return second
