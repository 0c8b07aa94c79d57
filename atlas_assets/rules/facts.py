"""What a rule sees: the tables that it reads, their coverage, and its dated parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

from atlas_assets.domain.columns import SET_HASH_SQL
from atlas_assets.domain.inputs import Inputs
from atlas_assets.rules.model import InputSet, Parameter

if TYPE_CHECKING:
    import pyarrow as pa

# The `records` and `sha256` of an input set. A comparison's reader and `atlas verify` recompute them with this.
SET_SUMMARY_SQL = f"count(*), {SET_HASH_SQL}"


@dataclass
class Facts(Inputs):
    parameters: Sequence[Parameter] = ()
    kept: list["pa.Table"] = field(default_factory=list)  # see `keep_findings`

    @cached_property
    def _by_name(self) -> dict[str, list[Parameter]]:
        """Last first, since a later value prevails."""
        names = {parameter.name for parameter in self.parameters}
        return {name: [p for p in reversed(self.parameters) if p.name == name] for name in names}

    def parameter(self, name: str, day: date) -> Parameter | None:
        """The value valid on the date of the fact. With none, the comparison is INS."""
        return next((p for p in self._by_name.get(name, ()) if p.valid_on(day)), None)

    def always(self, name: str) -> Parameter:
        """A parameter that has no dates."""
        return self._by_name[name][0]

    def keep_findings(self, due: str) -> None:
        """`due` is a table whose `citados` are the evidence uids that a finding would cite.

        Only for findings that follow from those records alone. One that is stored stays as it is, and leaves `due`.
        """
        if self.standing:
            self.con.execute(f"""
                CREATE TEMP TABLE mantidos AS SELECT uid, comprador, ano, d.rowid AS linha FROM {self.standing} s
                JOIN {due} d ON list_sort(s.evidence_uids) = list_sort(d.citados) WHERE nivel = 'achado';
                DELETE FROM {due} WHERE rowid IN (SELECT linha FROM mantidos)""")
            self.kept.append(self.arrow("SELECT uid, comprador, ano FROM mantidos"))

    def input_sets(self, table: str, *columns: str) -> dict[tuple[Any, ...], InputSet]:
        """The table's rows grouped by `columns`, each group as one citable input."""

        def compute() -> dict[tuple[Any, ...], InputSet]:
            sql = f"SELECT {', '.join(columns)}, {SET_SUMMARY_SQL} FROM {table} GROUP BY ALL"
            return {
                tuple(key): InputSet(table, dict(zip(columns, key, strict=True)), count, digest)
                for *key, count, digest in self.con.execute(sql).fetchall()
            }

        return self.once(table, columns, compute)
