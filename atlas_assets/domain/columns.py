"""Columns and SQL fragments that several tables share."""

from atlas_assets.brazil import cnpj, ibge
from atlas_assets.metadata.model import MONEY, Column

YEAR = Column("ano", "INTEGER", "Ano", required=True, unit="year", level="ano")
# Pins a group of rows: SHA-256 of their content hashes, sorted and joined with nothing between.
SET_HASH_SQL = "sha256(list_aggr(list_sort(list(content_hash)), 'string_agg', ''))"


def text(name: str, description: str, origin: str | None = None, required: bool = False) -> Column:
    return Column(name, "VARCHAR", description, required, origin=origin)


def day(name: str, description: str, origin: str | None = None) -> Column:
    return Column(name, "DATE", description, origin=origin)


def money(name: str, description: str, origin: str | None = None) -> Column:
    return Column(name, MONEY, description, unit="BRL", origin=origin)


def ente(name: str = "codigo_ibge", description: str = "Código IBGE do ente", required: bool = True) -> Column:
    return Column(name, "VARCHAR", description, required, ibge.ENTE_PATTERN, level="ente")


def root_sql(document: str) -> str:
    """The 8 characters that head office and branches share; null for anything but a CNPJ."""
    shaped = f"regexp_full_match({document}, '{cnpj.PATTERN}') AND {document} <> '00000000000000'"
    return f"CASE WHEN {shaped} THEN left({document}, 8) END"


def bare_sql(document: str) -> str:
    """A CNPJ without its punctuation. A masked CPF stays as it is."""
    bare = f"upper(translate({document}, './-', ''))"
    return f"CASE WHEN length({document}) = 18 AND length({bare}) = 14 THEN {bare} ELSE {document} END"


def strings(*names: str) -> dict[str, str]:
    """JSON fields read as text. Amounts too: the cast to DECIMAL then loses nothing."""
    return dict.fromkeys((name for group in names for name in group.split()), "VARCHAR")
