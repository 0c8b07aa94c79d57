"""Which publications each partition of a derivation is computed from, and whether those have changed."""

from collections.abc import Mapping, Sequence
from typing import Any

from atlas_assets.domain.tables.places import OBSERVATIONS
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.publications import Publication, digest_of
from atlas_assets.metadata.model import ROW_HASH, UID, UNDATED, Derivation, Grain


def partitions_of(derivation: Derivation, publication: Publication) -> set[str]:
    """The derivation's partitions that a driving publication has rows or coverage for."""
    if derivation.grain is Grain.YEAR:
        own = {publication.partition[:4]} if publication.partition != UNDATED else set()
        return {f"{year:04}" for year in publication.years} | own
    if derivation.grain is Grain.MONTH:  # a record whose date was corrected stays where it was first stored
        return {publication.partition, *(month for file in publication.files for month in file.months)}
    return {UNDATED}


def inputs_by_partition(derivation: Derivation, admitted: Sequence[Publication]) -> dict[str, list[Publication]]:
    """A derivation does not read what others derive into its own table. Nor does any read a derived indicator."""
    readable = [
        p for p in admitted if p.table not in (derivation.table.name, OBSERVATIONS.name) or p.key not in (UID, ROW_HASH)
    ]
    found: dict[str, list[Publication]] = {}
    for publication in readable:
        if publication.table in derivation.driven_by:
            for partition in partitions_of(derivation, publication):
                found.setdefault(partition, []).append(publication)
    for publication in admitted:
        if publication.dataset == derivation.name:
            found.setdefault(publication.partition, [])
    whole = [p for p in readable if p.table in derivation.also_reads]
    return {
        key: [*(p for p in driving if p.table not in derivation.also_reads), *whole] for key, driving in found.items()
    }


def inputs_of(by_partition: Mapping[str, Sequence[Publication]], partitions: Sequence[str]) -> list[Publication]:
    return list({p.id: p for partition in partitions for p in by_partition[partition]}.values())


def signatures(derivation: Derivation, admitted: Sequence[Publication], settings: Any) -> dict[str, str]:
    code = [derivation.version, derivation.table.typed(), settings]
    digests = {p.id: p.input_digest for p in admitted if p.table in (*derivation.driven_by, *derivation.also_reads)}
    return {
        partition: digest_of([code, sorted(digests[p.id] for p in inputs)])
        for partition, inputs in inputs_by_partition(derivation, admitted).items()
    }


def out_of_date(
    lake: Lake, derivation: Derivation, admitted: Sequence[Publication], made: Sequence[Publication]
) -> list[str]:
    done = {p.partition: p.signature for p in made if p.dataset == derivation.name}
    wanted = signatures(derivation, admitted, derivation.settings(lake))
    return sorted(partition for partition, signature in wanted.items() if done.get(partition) != signature)
