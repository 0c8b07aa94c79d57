"""Each body's personnel spending over time, and the transition of LC 178/2021 that depends on it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from atlas_assets.brazil import ibge
from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.domain import accounts
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.fiscal.reports import (
    CELLS,
    IMPLAUSIBLE,
    LRF_START,
    TOLERANCE,
    Annex,
    annexes,
    bands_of,
    place,
    ratio,
)
from atlas_assets.rules.model import Comparison, Parameter, State, Step

_WITH_MUNICIPAL_COURT = ("15", "29", "52")  # PA, BA, GO; CE's was abolished in August 2017
_CITIES_WITH_AUDIT_COURT = ("3304557", "3550308")
BASE_DAY = date(2021, 12, 31)
_TRANSITION = Parameter(
    "reducao_anual_do_excesso_de_2021", Decimal("0.1"), "LC 178/2021, art. 15", date(2022, 1, 1), date(2032, 12, 31)
)
PARAMETERS = (
    Parameter("executivo_municipal", Decimal(54), "LC 101/2000, art. 20, III, b", LRF_START),
    Parameter("legislativo_municipal", Decimal(6), "LC 101/2000, art. 20, III, a", LRF_START),
    Parameter("executivo_estadual", Decimal(49), "LC 101/2000, art. 20, II, c", LRF_START),
    Parameter("executivo_estadual_com_tcm", Decimal("48.6"), "LC 101/2000, art. 20, II, c e § 4º", LRF_START),
    Parameter("executivo_federal", Decimal("40.9"), "LC 101/2000, art. 20, I, c", LRF_START),
    Parameter("fracao_prudencial", Decimal("0.95"), "LC 101/2000, art. 22, parágrafo único", LRF_START),
    Parameter("fracao_de_alerta", Decimal("0.9"), "LC 101/2000, art. 59, § 1º, II", LRF_START),
    _TRANSITION,
    TOLERANCE,
    IMPLAUSIBLE,
)


class Measure(NamedTuple):
    """A share of the RCL that can be trusted, and the limit on it."""

    annex: Annex
    share: Decimal
    limit: Parameter

    @property
    def over(self) -> bool:
        return self.share > self.limit.value

    @property
    def step(self) -> Step:
        return Step(f"Despesa com pessoal no {self.annex.name}", rounded(self.share, 6), "%")


@dataclass(frozen=True)
class Reading:
    """One report, with its comparison against the limits and its body's measures before it."""

    annex: Annex
    comparison: Comparison
    measure: Measure | None
    earlier: Sequence[Measure]


class Transition(NamedTuple):
    base: Measure
    pace: Parameter
    ceiling: Decimal


def _limit_name(annex: Annex) -> str | None:
    """None for a body that shares its branch's limit with others: the law splits that limit by body."""
    if ibge.is_municipality(annex.ente):
        alone = annex.branch == "L" and annex.ente not in _CITIES_WITH_AUDIT_COURT
        return "executivo_municipal" if annex.branch == "E" else "legislativo_municipal" if alone else None
    if annex.branch != "E":
        return None
    if annex.ente == ibge.UNION:
        return "executivo_federal"
    with_court = annex.ente in _WITH_MUNICIPAL_COURT or (annex.ente == "23" and annex.end <= date(2017, 8, 31))
    return "executivo_estadual_com_tcm" if with_court else "executivo_estadual"


def _compare(facts: Facts, annex: Annex) -> tuple[Comparison, Measure | None]:
    result = annex.comparison()
    if annex.branch == "D":
        return result(State.NA, "A LRF não fixa limite próprio de pessoal para a Defensoria Pública."), None
    adjusted = annex.year >= accounts.PERSONNEL_ADJUSTED_SINCE
    rcl_name = "receita corrente líquida" + (" ajustada" if adjusted else "")
    spending = annex.cell(accounts.PERSONNEL, "Valor")
    rcl = annex.cell(accounts.PERSONNEL_ADJUSTED_RCL if adjusted else accounts.PERSONNEL_RCL, "Valor")
    if spending is None or spending < 0:
        return result(State.INS, "O relatório não declara uma despesa total com pessoal utilizável."), None
    if rcl is None or rcl <= 0:
        return result(State.INS, f"O relatório não declara uma {rcl_name} positiva."), None
    share, steps = ratio("Despesa com pessoal em 12 meses", spending, rcl_name, rcl)
    said = f"A despesa com pessoal é de {spelled(share)}% da {rcl_name}"
    names = (_limit_name(annex) or "", "fracao_prudencial", "fracao_de_alerta")
    limit, prudential, alert = (facts.parameter(name, annex.end) for name in names)
    if not (limit and prudential and alert):
        reason = f"{said}; falta o limite próprio deste órgão, que a LRF reparte dentro de cada Poder."
        return result(State.INS, reason, value=rounded(share), steps=steps, remedy=""), None
    printed = annex.cell(accounts.PERSONNEL, "% sobre a RCL Ajustada", "% sobre a RCL")
    state, band, text = place(facts, share, printed, bands_of(limit, alert, prudential), steps)
    implausible = facts.always(IMPLAUSIBLE.name)
    if band and share > implausible.value:
        state, band, text = State.REV, None, "valor que sugere erro de preenchimento"
    used = [limit, prudential, alert, facts.always(TOLERANCE.name), implausible]
    comparison = result(state, f"{said}, {text}.", value=rounded(share), band=band, steps=steps, parameters=used)
    return comparison, Measure(annex, share, limit) if band else None


def _read(facts: Facts) -> Iterator[Reading]:
    codes = (accounts.PERSONNEL, accounts.PERSONNEL_RCL, accounts.PERSONNEL_ADJUSTED_RCL)
    bodies = defaultdict(list)
    for annex in annexes(facts, accounts.PERSONNEL_ANNEX, codes):
        # A town has one council, however its name is typed from one year to the next.
        bodies[annex.ente, annex.branch, None if _limit_name(annex) else annex.body].append(annex)
    for series in bodies.values():
        measures: list[Measure] = []
        for annex in sorted(series, key=lambda annex: annex.end):
            comparison, measure = _compare(facts, annex)
            if str(annex.year) in facts.partitions:
                yield Reading(annex, comparison, measure, [m for m in measures if m.annex.end < annex.end])
            measures += filter(None, [measure])


def readings(facts: Facts) -> list[Reading]:
    """The reports of the years being computed. Rules with the same limits share them."""
    names = {parameter.name for parameter in PARAMETERS}
    used = tuple(parameter for parameter in facts.parameters if parameter.name in names)
    return facts.once(CELLS, ("pessoal", used), lambda: list(_read(facts)))


def transition(facts: Facts, now: Measure, earlier: Sequence[Measure]) -> Transition | None:
    """For a body that ended 2021 over its limit, and is not known to have come back under it since."""
    since = [measure for measure in earlier if measure.annex.end >= BASE_DAY]
    pace = facts.parameter(_TRANSITION.name, now.annex.end)
    if not (pace and since and since[0].annex.end == BASE_DAY and all(measure.over for measure in since)):
        return None
    base = since[0]
    return Transition(base, pace, base.share - (base.share - now.limit.value) * pace.value * (now.annex.year - 2022))


def may_be_in_transition(facts: Facts, now: Measure, earlier: Sequence[Measure]) -> bool:
    returned = any(not measure.over and measure.annex.end >= BASE_DAY for measure in earlier)
    return bool(facts.parameter(_TRANSITION.name, now.annex.end)) and not returned
