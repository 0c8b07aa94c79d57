"""How a record-level rule reports: SQL puts each record in a case, and each buyer's year gets one summary."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from atlas_assets.brazil.money import spelled
from atlas_assets.lake.relations import literal
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.model import Comparison, Parameter, State
from atlas_assets.rules.procurement.buyers import BuyerYear
from atlas_assets.rules.tally import TOTALS, tally

NLL_START = date(2021, 4, 1)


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


def beyond_collection(buyer: BuyerYear) -> str:
    """The source itself lacks it, so no command can help."""
    return ""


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


def summary(facts: Facts, buyer: BuyerYear, noun: str, counts: Mapping[Case, int]) -> Comparison:
    """Its state is the worst of its records', and never better than INS while records may be missing."""
    missing = not buyer.coverage and not all(case.general for case in counts)
    gap = f"Os registros de {buyer.year} não foram coletados por completo." if missing else None
    result = tally(frozenset(((case.state, case.text), n) for case, n in counts.items()), noun, gap, buyer.so_far)
    undecided = sorted(
        case.remedy(buyer) if case.remedy else buyer.remedy for case in counts if case.state is State.INS
    )
    year = date(buyer.year, 1, 1), date(buyer.year, 12, 31)
    return buyer.comparison(
        result.state,
        result.reason,
        level="resumo",
        parameters=[p for p in facts.parameters if (p.start or date.min) <= year[1] and year[0] <= (p.end or date.max)],
        steps=result.steps,
        remedy=" && ".join(dict.fromkeys(filter(None, [*undecided, buyer.remedy if missing else ""]))),
    )


class Classified:
    """`sql` gives one row for each record, with `comprador`, `ano`, and `caso`, a key of `cases`.

    Its other columns are read for every record, and kept for those that are findings, in the table `devidos`.
    """

    def __init__(self, facts: Facts, cases: Mapping[str, Case], sql: str) -> None:
        self._facts, self._cases = facts, cases
        self._counts: dict[tuple[str, int], Counter[Case]] = defaultdict(Counter)
        names = ", ".join(literal(name) for name, case in cases.items() if case.state not in TOTALS)
        facts.con.execute(f"""
            CREATE TEMP TABLE contados AS SELECT comprador, ano, caso, count(*) AS quantos,
                list(casos) FILTER (caso IN ({names})) AS achados FROM ({sql}) casos GROUP BY ALL;
            CREATE TEMP TABLE devidos AS SELECT achado.* FROM (SELECT unnest(achados) AS achado FROM contados)""")
        for buyer, year, name, count in facts.con.execute("SELECT * EXCLUDE (achados) FROM contados").fetchall():
            self._counts[buyer, year][cases[name]] += count

    def findings(self, *tables: str) -> Iterator[dict[str, Any]]:
        """For findings that follow from the records in their `citados`, which are of `tables`, and nothing else.

        An update leaves those about unchanged records as they are.
        """
        self._facts.keep_findings("devidos")
        return self._facts.citing("devidos", *tables)

    def finding(self, row: Mapping[str, Any], reason: str, **details: Any) -> Comparison:
        state = self._cases[row["caso"]].state
        return Comparison(
            row["ente_codigo"], row["ano"], state, reason, level="achado", buyer=row["comprador"], **details
        )

    def summaries(self, buyers: Mapping[tuple[str, int], BuyerYear], noun: str) -> Iterator[Comparison]:
        return (summary(self._facts, buyer, noun, self._counts[key]) for key, buyer in buyers.items())


def under_nll_sql(alias: str) -> str:
    """Whether a purchase's own legal basis is Lei 14.133; null when it is not known."""
    return f"regexp_matches({alias}.amparo_nome, '14\\.?133')"
