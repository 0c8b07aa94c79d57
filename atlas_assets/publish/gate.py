"""The release gate.

Dagster's blocking checks stop only their own run, so the gate trusts nothing about how it was
launched: it admits a publication only if the verdicts stored for those exact files pass.
"""

from collections.abc import Sequence

import msgspec

from atlas_assets import __version__
from atlas_assets.brazil.dates import now
from atlas_assets.domain import staleness
from atlas_assets.errors import AtlasError
from atlas_assets.lake import publications, releases
from atlas_assets.lake.catalog import FORMAT_VERSION
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Publication
from atlas_assets.lake.releases import Release, Shape
from atlas_assets.metadata.rules import METADATA_RULES
from atlas_assets.publish.run_ids import named
from atlas_assets.publish.tables import all_tables, derivations


def held_back(lake: Lake) -> list[Publication]:
    """The partitions whose newest publication failed a check."""
    return [p for p in publications.latest(lake.catalog) if not p.passed]


def _outdated(lake: Lake, admitted: Sequence[Publication]) -> tuple[int, ...]:
    stale = {
        (d.name, partition) for d in derivations() for partition in staleness.out_of_date(lake, d, admitted, admitted)
    }
    return tuple(p.id for p in admitted if (p.dataset, p.partition) in stale)


def candidate(lake: Lake, run_id: str) -> Release | None:
    """The next release, or None when readers could not tell it from the last."""
    number = releases.latest_number(lake)  # read first: what is admitted afterwards is never older
    admitted = publications.admitted(lake.catalog)
    for p in admitted:
        if not (p.passed and p.verdicts.keys() >= METADATA_RULES.keys()):
            raise AtlasError(f"publication {p.id} ({p.dataset} {p.partition}) has no passing verdicts for its files")
    previous = releases.load(lake, number) if number else None
    release = Release(
        number=(number or 0) + 1,
        previous_sha256=previous.sha256 if previous else None,
        created_at=now(),
        run_id=named(lake, run_id),
        atlas_version=__version__,
        format_version=FORMAT_VERSION,
        fictional=lake.settings.flag("demo"),
        publications=tuple(
            msgspec.structs.replace(p, files=tuple(f for f in p.files if f.role != "seen")) for p in admitted
        ),
        outdated=_outdated(lake, admitted),
        tables={t.name: Shape({c.name: c.type for c in t.columns}, t.shows) for t in all_tables().values()},
    )
    return None if not admitted or (previous and previous.content == release.content) else release


def release(lake: Lake, run_id: str) -> Release | None:
    """Publishes what is admitted. None when nothing changed."""
    while proposed := candidate(lake, run_id):
        if committed := releases.commit(lake, proposed):
            return committed
    return None
