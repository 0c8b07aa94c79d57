"""One annex of a fiscal report, with the cells that a rule asks for."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from atlas_assets.brazil.dates import month_end
from atlas_assets.rules.facts import Facts

_MONTHS = {"B": 2, "Q": 4, "S": 6}


@dataclass(frozen=True)
class Annex:
    ente: str
    year: int
    periodicity: str
    period: int
    branch: str | None
    institution: str
    cells: dict[tuple[str, str], set[Decimal]]
    evidence: dict[str, Any]

    @property
    def end(self) -> date:
        return month_end(date(self.year, min(12, self.period * _MONTHS[self.periodicity]), 1))

    @property
    def scope(self) -> dict[str, Any]:
        body = None if self.branch in (None, "E") else self.institution
        return {"periodicidade": self.periodicity, "poder": self.branch, "instituicao": body}

    def cell(self, code: str, *columns: str) -> Decimal | None:
        """None when it is absent, which is never a stated zero, or when it repeats with two values."""
        values = {value for column in columns for value in self.cells.get((code, column), ())}
        return values.pop() if len(values) == 1 else None


def annexes(facts: Facts, name: str, codes: Collection[str]) -> Iterator[Annex]:
    """Rows under a consortium's label reuse the ente's codes, and are left out."""
    rows = facts.rows(
        """SELECT codigo_ibge, ano, periodicidade, periodo, poder, instituicao, urn, content_hash, evidence_uid,
            list((cod_conta, coluna, valor)) FILTER (list_contains(?, cod_conta) AND valor IS NOT NULL
                AND coalesce(strip_accents(lower(rotulo)), 'padrao') = 'padrao') AS celulas
        FROM atlas_celulas_fiscais WHERE anexo = ? GROUP BY ALL ORDER BY urn""",
        [list(codes), name],
    )
    for row in rows:
        cells: dict[tuple[str, str], set[Decimal]] = {}
        for code, column, value in row.pop("celulas") or ():
            cells.setdefault((code, column), set()).add(value)
        yield Annex(
            row["codigo_ibge"],
            row["ano"],
            row["periodicidade"],
            row["periodo"],
            row["poder"],
            row["instituicao"],
            cells,
            row,
        )
