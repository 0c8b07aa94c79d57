"""Removes the stored files that nothing refers to. Releases are never removed, so neither is what a citation names."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from atlas_assets.brazil.dates import now
from atlas_assets.collect.runlog import RESUME_WITHIN
from atlas_assets.errors import AtlasError
from atlas_assets.lake import publications, releases
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.leases import held
from atlas_assets.lake.schema import publishing
from atlas_assets.lake.schema.collection import runs, snapshots
from atlas_assets.lake.store import Area
from atlas_assets.publish.build import exclusively
from atlas_assets.publish.manifests import with_inputs
from atlas_assets.publish.stages import all_stages

# Snapshots, manifests and scratch folders are written under no lease, so only their age shows that a job is over.
_UNLEASED_HOURS = 1.0


class Garbage(NamedTuple):
    name: str
    bytes: int


def _referenced(lake: Lake) -> dict[Area, set[str]]:
    """Verifying a release replays it from the publications that it was made from, so those count too."""
    heads = [*publications.latest(lake.catalog), *publications.admitted(lake.catalog)]
    released = {p.id: p for release in releases.every(lake) for p in release.publications}
    lineage = with_inputs(lake, [*released.values(), *heads]).values()
    files = {file.sha256 for p in lineage for file in p.files if file.role != "seen"}
    files |= {file.sha256 for p in heads for file in p.files}
    blobs, manifests = (
        {digest for (digest,) in lake.catalog.read(sa.select(table.c.sha256))}
        for table in (snapshots, publishing.releases)
    )
    areas: dict[Area, set[str]] = {"tables": files, "restricted/tables": files, "manifests": manifests}
    # A collection may be about to name a blob that an earlier crash left, and does not write it again.
    collecting = sa.select(runs.c.id).where(runs.c.status == "running", runs.c.iniciado_em > now() - RESUME_WITHIN)
    return areas if lake.catalog.read(collecting.limit(1)) else {**areas, "restricted/blobs": blobs}


def _leftovers(lake: Lake, before: float) -> Iterator[tuple[Path, int]]:
    """Scratch folders and half-written files of processes that died."""
    for path in [*(lake.settings.home / "tmp").glob("*"), *lake.store.root.rglob("*.tmp")]:
        try:
            found = [inner.stat() for inner in (path, *path.rglob("*"))]
        except FileNotFoundError:  # in use
            continue
        if max(stat.st_mtime for stat in found) < before:
            yield path, sum(stat.st_size for stat in found)


def collect_garbage(lake: Lake, hours: float, dry_run: bool = False) -> list[Garbage]:
    """What was removed, or would be. Nothing written in the last `hours` is touched."""
    if running := sorted(held(lake.catalog) & all_stages().keys()):
        raise AtlasError(f"nothing was removed, because a job is building {running[0]}: run it again afterwards")
    before, unleased = (time.time() - 3600 * age for age in (hours, max(hours, _UNLEASED_HOURS)))
    found = []
    with exclusively(lake):
        for area, referenced in _referenced(lake).items():
            for digest in sorted(set(lake.store.listing(area)) - referenced):
                if not lake.store.exists(area, digest):
                    continue  # not Atlas's own
                size, written = lake.store.stat(area, digest)
                if written < (before if area.endswith("tables") else unleased):
                    found.append(Garbage(lake.store.name(area, digest), size))
                    if not dry_run:
                        lake.store.remove(area, digest)
        for path, size in _leftovers(lake, unleased):
            found.append(Garbage(str(path.relative_to(lake.settings.home)), size))
            if not dry_run:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return found
