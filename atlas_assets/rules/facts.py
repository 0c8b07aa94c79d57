"""What a rule sees: the tables that it reads, their coverage, and its dated parameters."""

from collections.abc import Iterator, Sequence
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

    def keep_findings(self, due: str, same: str = "true") -> None:
        """`due` is a table whose `citados` are the evidence uids that a finding would cite.

        Only for findings that follow from those records alone, and from what `same` compares between the stored one,
        `s`, and the row, `d`. One that is stored stays as it is: its row moves to `mantidos`, with its `estado`.
        """
        if self.standing:
            self.con.execute(f"""
                CREATE TEMP TABLE mantidos AS SELECT uid, estado, d.*, d.rowid AS linha FROM {self.standing.rows} s
                JOIN {due} d ON list_sort(s.evidence_uids) = list_sort(list_distinct(d.citados))
                WHERE nivel = 'achado' AND {same};
                DELETE FROM {due} WHERE rowid IN (SELECT linha FROM mantidos)""")
            self.kept.append(self.arrow("SELECT uid, comprador, ano FROM mantidos"))

    def citing(self, due: str, *tables: str) -> Iterator[dict[str, Any]]:
        """The rows of `due`, whose `citados` become those records of `tables`, as `Comparison.inputs` takes them.

        URNs and hashes are long, so they are looked up for findings alone. A null among the uids is left out.
        """
        if not self.rows(f"SELECT 1 FROM {due} LIMIT 1"):
            return
        records = " UNION ".join(
            f"(SELECT urn, content_hash, evidence_uid FROM {table} SEMI JOIN citacoes USING (evidence_uid))"
            for table in tables
        )
        rows = self.arrow(f"""
            WITH citacoes AS MATERIALIZED (SELECT rowid AS linha, unnest(citados) AS evidence_uid FROM {due})
            SELECT d.* REPLACE (registros AS citados) FROM {due} d JOIN (
                SELECT linha, list(r) AS registros FROM citacoes JOIN ({records}) r USING (evidence_uid) GROUP BY linha
            ) ON linha = d.rowid ORDER BY list_sort(d.citados)""")
        yield from (row for batch in rows.to_batches(1000) for row in batch.to_pylist())

    def input_sets(self, table: str, *columns: str) -> dict[tuple[Any, ...], InputSet]:
        """The table's rows grouped by `columns`, each group as one citable input."""

        def compute() -> dict[tuple[Any, ...], InputSet]:
            sql = f"SELECT {', '.join(columns)}, {SET_SUMMARY_SQL} FROM {table} GROUP BY ALL"
            return {
                tuple(key): InputSet(table, dict(zip(columns, key, strict=True)), count, digest)
                for *key, count, digest in self.con.execute(sql).fetchall()
            }

        return self.once(table, columns, compute)
