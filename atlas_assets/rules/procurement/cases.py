"""How a record-level rule reports: SQL puts each record in a case, and each buyer's year gets one summary."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from atlas_assets.brazil.money import spelled
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Parameter, State, Step, worst
from atlas_assets.rules.procurement.buyers import BuyerYear

NLL_START = date(2021, 4, 1)
_TOTALS = {
    State.OK: "Dentro da referência",
    State.INS: "Que não puderam ser decididos",
    State.NA: "A que a regra não se aplica",
}


class Case(NamedTuple):
    """`text` follows a count of records. `remedy` gives the command that would decide them, if not the usual one.

    A `general` case follows from who the buyer is, so it also holds for records that were not collected.
    """

    state: State
    text: str
    remedy: Callable[[BuyerYear], str] | None = None
    general: bool = False


def collecting(*sources: str) -> Callable[[BuyerYear], str]:
    return lambda buyer: buyer.collect(*sources)


def reais(value: Decimal) -> str:
    return f"R$ {spelled(value)}"


def dated_sql(facts: Facts, name: str, day: str) -> str:
    """`Facts.parameter` in SQL: the value that is valid on `day`, or null."""
    spans = (
        f"WHEN {day} BETWEEN DATE '{p.start or date.min}' AND DATE '{p.end or date.max}' THEN {p.value:f}"
        for p in reversed(facts.parameters)
        if p.name == name
    )
    return f"(CASE {' '.join(spans)} END)::DECIMAL(24, 4)"


def valid_on(facts: Facts, days: Sequence[date], *names: str) -> list[Parameter]:
    return list(dict.fromkeys(p for name in names for day in days if (p := facts.parameter(name, day))))


@lru_cache(maxsize=4096)
def _tally(noun: str, counted: frozenset[tuple[Case, int]]) -> tuple[list[Case], str, list[Step]]:
    """The cases, worst first, with their sentence and steps. Thousands of small buyers have the same counts."""
    counts, states = dict(counted), list(State)
    cases = sorted(counts, key=lambda case: (-states.index(case.state), case.text))
    steps = [
        Step(f"Total de {noun}", sum(counts.values())),
        *(Step(case.text.capitalize(), counts[case]) for case in cases if case.state not in _TOTALS),
        *(Step(label, sum(counts[c] for c in cases if c.state is state)) for state, label in _TOTALS.items()),
    ]
    return cases, "; ".join(f"{counts[case]} {case.text}" for case in cases), steps


def summary(facts: Facts, buyer: BuyerYear, noun: str, counts: Mapping[Case, int]) -> Comparison:
    """Its state is the worst of its records', and never better than INS while records may be missing."""
    cases, listed, steps = _tally(noun, frozenset(counts.items()))
    missing = not buyer.coverage and not all(case.general for case in cases)
    said = f"De {steps[0].value} {noun}{buyer.so_far}: {listed}."
    undecided = [case.remedy(buyer) if case.remedy else buyer.remedy for case in cases if case.state is State.INS]
    year = date(buyer.year, 1, 1), date(buyer.year, 12, 31)
    return Comparison(
        buyer.ente,
        buyer.year,
        worst([*(case.state for case in cases[:1]), *([State.INS] if missing else [])]),
        said + (f" Os registros de {buyer.year} não foram coletados por completo." if missing else ""),
        scope=buyer.scope,
        level="resumo",
        parameters=[p for p in facts.parameters if (p.start or date.min) <= year[1] and year[0] <= (p.end or date.max)],
        sets=[buyer.records],
        steps=steps,
        remedy=" && ".join(dict.fromkeys([*undecided, *([buyer.remedy] if missing else [])])),
    )


class Classified:
    """`sql` gives one row for each record, with `comprador`, `ano` and `caso`, a key of `cases`."""

    def __init__(self, facts: Facts, cases: Mapping[str, Case], sql: str) -> None:
        self._facts, self._cases = facts, cases
        self._counts: dict[tuple[str, int], Counter[Case]] = defaultdict(Counter)
        self._found: set[str] = set()
        facts.con.execute(f"CREATE TEMP VIEW casos AS {sql}")
        for buyer, year, name, count in facts.con.execute(
            "SELECT comprador, ano, caso, count(*) FROM casos GROUP BY ALL"
        ).fetchall():
            self._counts[buyer, year][cases[name]] += count
            if cases[name].state not in _TOTALS:
                self._found.add(name)

    def findings(self) -> list[dict[str, Any]]:
        """The rows that a person should look at."""
        names = ", ".join(f"'{name}'" for name in sorted(self._found))
        return self._facts.rows(f"FROM casos WHERE caso IN ({names}) ORDER BY urn") if names else []

    def finding(self, row: Mapping[str, Any], reason: str, **details: Any) -> Comparison:
        state = self._cases[row["caso"]].state
        return Comparison(row["ente_codigo"], row["ano"], state, reason, level="achado", **details)

    def summaries(self, buyers: Mapping[tuple[str, int], BuyerYear], noun: str) -> Iterator[Comparison]:
        return (summary(self._facts, buyer, noun, self._counts[key]) for key, buyer in buyers.items())


def cited_sql(alias: str) -> str:
    """A joined row as one value, which `Comparison.inputs` takes; null when the join found none."""
    fields = ", ".join(f"'{name}': {alias}.{name}" for name in ("urn", "content_hash", "evidence_uid"))
    return f"CASE WHEN {alias}.urn IS NOT NULL THEN {{{fields}}} END"


def under_nll_sql(alias: str) -> str:
    """Whether a purchase's own legal basis is Lei 14.133; null when it is not known."""
    return f"regexp_matches({alias}.amparo_nome, '14\\.?133')"
