"""Declarations. One `Table` feeds its schema check, its view, its lineage and the data dictionary."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pyarrow as pa

MONEY = "DECIMAL(24,4)"
SHA256 = "[0-9a-f]{64}"
UNDATED = "geral"
# Comparisons are keyed by their uid. Other derived rows get a hash of their values as their key.
UID, ROW_HASH = "uid", "linha"


class Grain(StrEnum):
    """How rows are partitioned. Rows with no date of their own go to the partition `geral`."""

    NONE = "none"
    YEAR = "year"
    MONTH = "month"

    def key_sql(self, day: str) -> str:
        """SQL for the partition of an ISO date, month or year."""
        length = {Grain.NONE: 0, Grain.YEAR: 4, Grain.MONTH: 7}[self]
        return f"coalesce(nullif(left(CAST({day} AS VARCHAR), {length}), ''), '{UNDATED}')"


@dataclass(frozen=True)
class Column:
    """`type` is DuckDB's. `origin` names the source's field, and `level` what the column identifies."""

    name: str
    type: str
    description: str
    required: bool = False
    pattern: str | None = None
    values: tuple[str, ...] = ()
    unit: str | None = None
    origin: str | None = None
    level: str | None = None
    sensitive: bool = False
    digest: bool = False  # a hash or a uid: its digits are no CPF


@dataclass(frozen=True)
class Table:
    """`description` says what one row is, in Portuguese, as do the columns'. `levels` are its observation levels.

    `shows` chooses the rows of its view: only `current` ones, also those now `absent` from the
    source (adds `ausente_desde`), or the whole `history` (adds `atual` too).
    """

    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    levels: tuple[str, ...]
    shows: Literal["current", "absent", "history"] = "current"
    automated: bool = True  # when False, the table's last update is set by `atlas approve`

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def typed(self) -> str:
        """A select list that casts each declared column."""
        return ", ".join(f'CAST("{c.name}" AS {c.type}) AS "{c.name}"' for c in self.columns)

    def empty(self) -> str:
        """A query with the declared columns and no rows."""
        nulls = ", ".join(f'CAST(NULL AS {c.type}) AS "{c.name}"' for c in self.columns)
        return f"SELECT {nulls} WHERE false"


@dataclass(frozen=True)
class Projection:
    """Turns each version of a source's records into rows of a table, whatever else is stored.

    `sql` reads `evidencias`: the columns of `atlas_evidences`, and `p`, the payload read as `fields`
    (a DuckDB JSON structure). It selects columns by name; those it leaves out are null.
    Changing `sql`, `fields` or the table rebuilds the rows.
    """

    name: str
    table: Table
    source: str
    kinds: tuple[str, ...]
    fields: Mapping[str, Any]
    sql: str


@dataclass(frozen=True, eq=False)
class Slicing:
    """Says that each slice of a derivation's result follows from the same slice of its inputs.

    After a change, only the slices that it touched are computed again. `result` and `cut` are SQL for the slice of a
    row: of the result, and of each table of which `compute` then sees only those slices. A change to a table that is
    not named here touches every slice.

    For a table that `compute` sees whole, `reach` is a query for the `ano` (or null, or the `mes`) and the `fatia` that
    its changed rows, `mudadas`, bear on. It may also read `particoes`, those whose driving tables changed; `pessoas`,
    as in `Inputs.people`; and the table's `cobertura`, with the rows of it that came or went in `cobertura_mudada`.

    With `covered`, SQL for the slice that a row of coverage bears on (null for all), `compute` may read the cut tables'
    coverage of periods. It may read other coverage of the tables named here only where `reach` answers for it.
    """

    result: str
    cut: Mapping[str, str]
    reach: Mapping[str, str] = field(default_factory=dict)
    covered: str | None = None


def by_ente(*tables: str, ente: str = "codigo_ibge") -> Slicing:
    """For a result whose `codigo_ibge` is the `ente` of the rows that it comes from."""
    return Slicing("codigo_ibge", dict.fromkeys(tables, ente), covered="coalesce(ente_codigo, '')")


def by_buyer(*tables: str, reach: Mapping[str, str] | None = None) -> Slicing:
    """A buyer is a town or a CNPJ root, with which its listings begin. A state's coverage bears on many."""
    covered = "CASE WHEN length(ente_codigo) = 7 THEN ente_codigo WHEN ente_codigo IS NULL THEN left(escopo, 8) END"
    return Slicing("comprador", dict.fromkeys(tables, "comprador"), reach or {}, covered)


@dataclass(frozen=True)
class Derivation:
    """Computes rows of a table from other tables, a partition at a time.

    Tables in `driven_by` decide which partitions exist. They need a column `ano` (yearly grain) or
    their own monthly partitions, and `compute` sees only the rows of the partitions that are out
    of date. Tables in `also_reads` are seen whole, and any change to them outdates every partition.
    The result needs the column `ano` or `mes` (yyyy-mm), as the grain asks. Rows are stored as a
    difference, so storage grows by what changed. `version` must change whenever the logic does.
    """

    name: str
    table: Table
    layer: Literal["domain", "entities", "comparisons"]
    grain: Grain
    driven_by: tuple[str, ...]
    compute: Callable[[Any], "pa.Table"]  # takes a `domain.inputs.Inputs`
    version: str
    also_reads: tuple[str, ...] = ()
    asset: str | None = None  # derivations that share a name here are built by one asset
    settings: Callable[[Any], Any] = field(default=lambda lake: None)  # JSON that the result depends on
    slicing: Slicing | None = None

    def is_cut_by_year(self, table: str) -> bool:
        return self.grain is Grain.YEAR and table not in self.also_reads


def evidence_uid(description: str = "Versão do registro de que vem esta linha") -> Column:
    return Column("evidence_uid", "VARCHAR", description, required=True, pattern="ev_[0-9a-f]{32}", digest=True)


URN = Column("urn", "VARCHAR", "Nome do registro, igual em todas as versões", True, level="registro")
CONTENT_HASH = Column("content_hash", "VARCHAR", "SHA-256 do conteúdo do registro", True, SHA256, digest=True)
# What every projected row carries, and what a comparison cites it by.
PROVENANCE = (evidence_uid(), URN, CONTENT_HASH)
