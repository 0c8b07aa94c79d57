"""One annex of a fiscal report, with the cells that a rule asks for, and what the rules on it share."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache, partial
from typing import Any, NamedTuple

from atlas_assets.brazil.dates import month_end
from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.domain.accounts import DEBT_ADJUSTED_RCL, DEBT_ADJUSTED_SINCE, OWN_CELL_SQL
from atlas_assets.metadata.model import by_ente
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Parameter, State, Step, policy

CELLS = "atlas_celulas_fiscais"
BY_ENTE = by_ente(CELLS)
MONTHS = {"B": 2, "Q": 4, "S": 6, "A": 12}
PERIOD_NAMES = {"B": "bimestre", "Q": "quadrimestre", "S": "semestre"}
MAXIMUM, _PRUDENTIAL, _ALERT = "Limite máximo", "Limite prudencial", "Limite de alerta"
LIMITS = {MAXIMUM: State.OUT, _PRUDENTIAL: State.ATT, _ALERT: State.ATT}
LRF_START = date(2000, 5, 5)
SENATE_START = date(2001, 12, 21)  # of its limits on debt and credit
TOLERANCE = policy("tolerancia_do_percentual", "0.01", "diferença aceita entre o percentual calculado e o impresso")
IMPLAUSIBLE = policy("percentual_implausivel", 100, "acima disto, o relatório provavelmente tem erro de preenchimento")


@cache
def period_end(year: int, periodicity: str, period: int) -> date:
    return month_end(date(year, min(12, period * MONTHS[periodicity]), 1))


@dataclass(frozen=True)
class Annex:
    ente: str
    year: int
    periodicity: str
    period: int
    branch: str | None
    body: str | None  # named only outside the Executive, where a branch can have several
    cells: dict[tuple[str, str], set[Decimal]]
    evidence: list[dict[str, Any]]

    @property
    def end(self) -> date:
        return period_end(self.year, self.periodicity, self.period)

    @property
    def name(self) -> str:
        return f"{self.period}º {PERIOD_NAMES[self.periodicity]} de {self.year}"

    def comparison(self, **scope: Any) -> partial[Comparison]:
        """Takes a state and a reason. Collecting again adds nothing to what the API has already served."""
        scope |= {"periodicidade": self.periodicity, "poder": self.branch, "instituicao": self.body}
        remedy = None if any(row["leiaute"] != "api" for row in self.evidence) else ""
        about = partial(Comparison, self.ente, self.year, period=self.period, scope=scope)
        return partial(about, inputs=self.evidence, remedy=remedy)

    def cell(self, code: str, *columns: str) -> Decimal | None:
        """None when it is absent, which is never a stated zero, or when it repeats with two values."""
        values = {value for column in columns for value in self.cells.get((code, column.lower()), ())}
        return values.pop() if len(values) == 1 else None

    def debt_revenue(self, plain_code: str, column: str) -> tuple[str, Decimal | None]:
        """The name and value of the RCL that the limits on debt and credit are measured against."""
        if self.year >= DEBT_ADJUSTED_SINCE:
            return "receita corrente líquida ajustada", self.cell(DEBT_ADJUSTED_RCL, column)
        return "receita corrente líquida", self.cell(plain_code, column)


def _left_out(facts: Facts, name: str) -> Iterator[Annex]:
    """An empty annex for each of the Executive's reports that was collected whole and lacks it."""
    report = name.partition("-")[0]
    coverage = facts.coverage(CELLS, report.lower())
    for ente, year, periodicity, period, branch in facts.con.execute(
        f"""SELECT codigo_ibge, ano, periodicidade, periodo, poder FROM {CELLS}
        WHERE relatorio = ? AND coalesce(poder, 'E') = 'E' GROUP BY ALL
        HAVING NOT bool_or(anexo = ?) AND bool_or(leiaute = 'api') ORDER BY ALL""",
        [report, name],
    ).fetchall():
        if coverage.readings(ente, date(year, 1, 1)):
            yield Annex(ente, year, periodicity, period, branch, None, {}, [])


def annexes(facts: Facts, name: str, codes: Collection[str]) -> Iterator[Annex]:
    """A Finbra export counts only where the API's record is missing."""
    yield from _left_out(facts, name)
    rows = facts.rows(
        f"""SELECT codigo_ibge, ano, periodicidade, periodo, poder, if(poder <> 'E', instituicao, NULL) AS orgao,
            leiaute, urn, content_hash, evidence_uid, list(concat_ws('\t', cod_conta, lower(coluna), valor))
                FILTER (list_contains(?, cod_conta) AND {OWN_CELL_SQL}) AS celulas
        FROM {CELLS} WHERE anexo = ? GROUP BY ALL ORDER BY ALL""",
        [list(codes), name],
    )
    for key, group in itertools.groupby(rows, lambda row: tuple(row.values())[:6]):
        found = list(group)
        evidence = [row for row in found if row["leiaute"] == "api"] or found
        cells: dict[tuple[str, str], set[Decimal]] = {}
        for cell in (cell for row in evidence for cell in row.pop("celulas") or ()):
            code, column, value = cell.split("\t")
            cells.setdefault((code, column), set()).add(Decimal(value))
        ente, year, periodicity, period, branch, body = key
        yield Annex(ente, year, periodicity, period, branch, body, cells, evidence)


class Band(NamedTuple):
    slug: str
    label: str
    ceiling: Decimal


def bands_of(limit: Parameter, alert: Parameter, prudential: Parameter | None = None) -> list[Band]:
    """Highest first."""
    return [
        Band("maximo", MAXIMUM, limit.value),
        *([Band("prudencial", _PRUDENTIAL, limit.value * prudential.value)] if prudential else []),
        Band("alerta", _ALERT, limit.value * alert.value),
    ]


class Placed(NamedTuple):
    """`text` ends a sentence that has stated the share."""

    state: State
    band: str | None
    text: str


def place(facts: Facts, share: Decimal, printed: Decimal | None, bands: Sequence[Band], steps: list[Step]) -> Placed:
    """The law says "exceed", so equality stays in the lower band. Adds its working to `steps`."""
    steps += [Step(band.label, band.ceiling, "%") for band in bands]
    if printed is not None:
        steps.append(Step("Percentual impresso no relatório", printed, "%"))
        if abs(share - printed) > facts.always(TOLERANCE.name).value:
            return Placed(State.REV, None, f"mas o relatório imprime {spelled(printed)}%")
    for band in bands:
        if share > band.ceiling:
            return Placed(LIMITS[band.label], band.slug, f"acima do {band.label.lower()} de {spelled(band.ceiling)}%")
    return Placed(State.OK, "dentro", f"dentro do limite de {spelled(bands[0].ceiling)}%")


def ratio(name: str, amount: Decimal, revenue_name: str, revenue: Decimal) -> tuple[Decimal, list[Step]]:
    """The unrounded percentage, and its working."""
    share = amount * 100 / revenue
    return share, [
        Step(name, amount, "BRL"),
        Step(revenue_name.capitalize(), revenue, "BRL"),
        Step(f"{name} ÷ receita × 100", rounded(share, 6), "%"),
    ]
