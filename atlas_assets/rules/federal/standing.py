"""Whether a government's fiscal reports barred it from voluntary transfers on a day. Rules 1 to 3 do the sums."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, timedelta
from decimal import Decimal
from typing import NamedTuple

from atlas_assets.brazil.dates import BRASILIA, month_end
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.fiscal.debt import DEBT
from atlas_assets.rules.fiscal.filing import DELIVERIES, FILING
from atlas_assets.rules.fiscal.personnel import PERSONNEL
from atlas_assets.rules.fiscal.recovery import RECOVERY
from atlas_assets.rules.fiscal.reports import CELLS, LRF_START, MONTHS, period_end
from atlas_assets.rules.model import Comparison, Parameter, Rule, State
from atlas_assets.sources.siconfi.extrato import branch_of, report_of

_DEBT_TERM = Parameter("meses_para_reconduzir_a_divida", Decimal(12), "LC 101/2000, art. 31", LRF_START)
_PERSONNEL_TERM, _DAYS_TO_PUBLISH = "meses_para_eliminar_o_excesso", "dias_para_o_rgf"
PARAMETERS = tuple(
    dict.fromkeys(
        [
            *RECOVERY.parameters,
            *DEBT.parameters,
            *(parameter for parameter in FILING.parameters if parameter.name == _DAYS_TO_PUBLISH),
            _DEBT_TERM,
        ]
    )
)
Series = dict[date, Comparison]  # by the last day of the report's period


class Verdict(NamedTuple):
    """`reports` are those over the limit that it rests on, oldest first."""

    state: State
    text: str
    reports: Sequence[Comparison] = ()
    parameters: Sequence[Parameter] = ()


def end_of(report: Comparison) -> date:
    return period_end(report.year, report.scope["periodicidade"], report.period or 0)


def _months(day: date) -> int:
    return day.year * 12 + day.month


def _moved(report: Comparison, periods: int) -> date:
    """The end of the period that many periods later."""
    year, month = divmod(_months(end_of(report)) - 1 + periods * MONTHS[report.scope["periodicidade"]], 12)
    return month_end(date(year, month + 1, 1))


def _usable(report: Comparison | None) -> bool:
    return report is not None and report.state in (State.OK, State.ATT, State.OUT)


def _excess(series: Series, latest: Comparison, term: Parameter) -> Verdict:
    """Follows the reports over the limit back, until the term is shown to be over or the excess to be newer."""
    run = [latest]
    while _months(end_of(latest)) - _months(end_of(run[0])) < term.value:
        if not (before := series.get(_moved(run[0], -1))) or not _usable(before):
            return Verdict(State.INS, "excedia o limite, mas falta o relatório que mostraria desde quando", run, [term])
        if before.state is not State.OUT:
            return Verdict(State.OK, "excedia o limite, mas ainda corria o prazo de recondução", run, [term])
        run.insert(0, before)
    return Verdict(State.REV, "excedia o limite, e o prazo de recondução tinha terminado", run, [term])


@dataclass(frozen=True)
class Standing:
    """The Executive's reports of every ente, and the day on which each was homologated."""

    facts: Facts
    series: dict[tuple[str, str | None], Series]
    homologated: dict[tuple[str | None, date], date]

    @classmethod
    def of(cls, facts: Facts) -> "Standing":
        years = [str(year) for (year,) in facts.con.execute(f"SELECT DISTINCT ano FROM {CELLS} ORDER BY 1").fetchall()]
        series: dict[tuple[str, str | None], Series] = defaultdict(dict)
        for rule in (PERSONNEL, RECOVERY, DEBT):
            for report in rule.evaluate(replace(facts, partitions=years)):
                if report.scope["poder"] == "E":
                    series[rule.slug, report.ente][end_of(report)] = report
        rows = facts.rows(f"""FROM {DELIVERIES} WHERE status = 'HO' AND periodicidade IN ('Q', 'S')
            AND data_status IS NOT NULL ORDER BY data_status DESC""")
        homologated = {
            (row["codigo_ibge"], period_end(row["ano"], row["periodicidade"], row["periodo"])): (
                row["data_status"].replace(tzinfo=UTC).astimezone(BRASILIA).date()
            )
            for row in rows
            if report_of(row["entregavel"]) == "RGF" and branch_of(row["instituicao"]) == "E"
        }
        return cls(facts, series, homologated)

    def _latest(self, series: Series, ente: str, day: date, wait: timedelta) -> Comparison | None:
        """A report counts from its homologation, else from its deadline. None when a newer one is missing."""
        available = [end for end in series if self.homologated.get((ente, end), end + wait) <= day]
        if not available:
            return None
        latest = series[max(available)]
        following = _moved(latest, 1)
        return latest if following + wait > day or following in series else None

    def _against(self, rule: Rule, term_name: str, ente: str, day: date) -> Verdict:
        series = self.series[rule.slug, ente]
        term, wait = (self.facts.parameter(name, day) for name in (term_name, _DAYS_TO_PUBLISH))
        latest = wait and self._latest(series, ente, day, timedelta(int(wait.value)))
        if not (term and latest and _usable(latest)):
            return Verdict(State.INS, "não consta de um RGF utilizável da época")
        if latest.state is not State.OUT:
            return Verdict(State.OK, "estava dentro do limite")
        verdict = _excess(series, latest, term)
        return self._with_transition(verdict, latest) if rule is PERSONNEL else verdict

    def _with_transition(self, verdict: Verdict, latest: Comparison) -> Verdict:
        """LC 178/2021 suspended the terms in 2021, and gave yearly ceilings, tested each December, in their place."""
        recovery = self.series[RECOVERY.slug, latest.ente]
        now = recovery[end_of(latest)]
        if now.state is State.NA and latest.year > 2023:
            now = recovery.get(date(latest.year - 1, 12, 31)) or replace(now, state=State.INS)
        if now.state is State.INS:
            return verdict._replace(state=State.INS, text="excedia o limite, mas não se sabe que prazo corria")
        if now.state is State.NA or now.band == "transicao":
            above = now.state is State.REV
            text = f"excedia o limite, {'e também o teto' if above else 'mas dentro dos prazos'} da LC 178/2021"
            reports = [latest] if end_of(now) == end_of(latest) else [now, latest]
            return Verdict(State.REV if above else State.OK, text, reports, now.parameters)
        return verdict

    def on(self, ente: str, day: date) -> dict[str, Verdict]:
        return {
            "despesa com pessoal": self._against(PERSONNEL, _PERSONNEL_TERM, ente, day),
            "dívida consolidada": self._against(DEBT, _DEBT_TERM.name, ente, day),
        }
