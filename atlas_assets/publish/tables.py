"""Every declared table, projection and derivation."""

from functools import cache

from atlas_assets.discovery import declared
from atlas_assets.metadata.model import Derivation, Projection, Table

_PACKAGES = ("atlas_assets.sources", "atlas_assets.domain", "atlas_assets.entities")

# The `key` of a bulk table's publications, whose columns are those of the source's files.
BULK_KEY = "arquivo_linha"


@cache
def projections() -> list[Projection]:
    return declared(Projection, *_PACKAGES)


@cache
def derivations() -> list[Derivation]:
    from atlas_assets.rules import all_rules
    from atlas_assets.rules.engine import derivation_of

    return [*declared(Derivation, *_PACKAGES), *map(derivation_of, all_rules().values())]


@cache
def all_tables() -> dict[str, Table]:
    from atlas_assets.evidence.tables import COVERAGE, EVIDENCES, REJECTS
    from atlas_assets.rules.table import COMPARISONS

    return {table.name: table for table in (EVIDENCES, COVERAGE, REJECTS, *declared(Table, *_PACKAGES), COMPARISONS)}


def table_named(name: str) -> Table:
    """A declared table, or the columns that Atlas adds to a DATASUS dataset."""
    from atlas_assets.domain.tables.datasus import bulk_table
    from atlas_assets.sources.datasus.datasets import DATASETS

    return all_tables().get(name) or bulk_table(DATASETS[name])
