"""The five metadata rules of the Base dos Dados handbook. A table that breaks one is not published."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from atlas_assets.metadata.model import Table
from atlas_assets.settings import Settings

APPROVED_BY = "aprovado_por"  # in a publication's `detail`


def is_automated(table: Table, settings: Settings) -> bool:
    """A semi-automated table gets its last update from a person, who approves each change."""
    return table.automated and table.name not in settings.items("semi_automated")


@dataclass(frozen=True)
class TableFacts:
    """A table's declaration beside its live dates. `polls` and `source_updates` are by source."""

    table: Table
    last_update: datetime | None
    raw_sources: tuple[str, ...]
    polls: Mapping[str, datetime]
    source_updates: Mapping[str, datetime]


def _levels_have_columns(facts: TableFacts) -> str | None:
    """Each observation level of the table has a column."""
    missing = set(facts.table.levels) - {column.level for column in facts.table.columns}
    return f"no column identifies the level(s) {', '.join(sorted(missing))}" if missing else None


def _table_has_update(facts: TableFacts) -> str | None:
    """The table has a last update."""
    return None if facts.last_update else f"no last update: run `atlas approve {facts.table.name}`"


def _table_has_source(facts: TableFacts) -> str | None:
    """The table has a raw source."""
    return None if facts.raw_sources else "no raw source"


def _sources_have_poll(facts: TableFacts) -> str | None:
    """Each raw source of the table has a poll date."""
    missing = [slug for slug in facts.raw_sources if slug not in facts.polls]
    return f"no poll date for {', '.join(missing)}" if missing else None


def _sources_have_update(facts: TableFacts) -> str | None:
    """Each raw source of the table has a last update."""
    missing = [slug for slug in facts.raw_sources if slug not in facts.source_updates]
    return f"no last update for {', '.join(missing)}" if missing else None


# Each rule returns what is wrong, or None.
METADATA_RULES: dict[str, Callable[[TableFacts], str | None]] = {
    "levels_have_columns": _levels_have_columns,
    "table_has_last_update": _table_has_update,
    "table_has_raw_source": _table_has_source,
    "source_has_poll": _sources_have_poll,
    "source_has_last_update": _sources_have_update,
}
