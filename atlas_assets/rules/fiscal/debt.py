"""Rule 3: net consolidated debt against the Senate's limits."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from atlas_assets.brazil import ibge
from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.domain import accounts
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.fiscal import reports
from atlas_assets.rules.fiscal.reports import CELLS, LRF_START, SENATE_START, TOLERANCE, Annex
from atlas_assets.rules.model import Comparison, Parameter, Rule, State

_RESOLUTION = "Resolução do Senado 40/2001"
_PARAMETERS = (
    Parameter("divida_estadual", Decimal(200), f"{_RESOLUTION}, art. 3º, I", SENATE_START),
    Parameter("divida_municipal", Decimal(120), f"{_RESOLUTION}, art. 3º, II", SENATE_START),
    Parameter("fracao_de_alerta_da_divida", Decimal("0.9"), "LC 101/2000, art. 59, § 1º, III", LRF_START),
    Parameter("trajetoria_de_ajuste", Decimal(1), f"{_RESOLUTION}, arts. 3º e 4º", SENATE_START, date(2016, 12, 31)),
    TOLERANCE,
)


def _compare(facts: Facts, annex: Annex) -> Comparison:
    result = annex.comparison()
    if annex.ente == ibge.UNION:
        return result(State.NA, "O Senado não fixou limite para a dívida da União.")
    column = f"Até o {annex.period}º {reports.PERIOD_NAMES[annex.periodicity]}"  # earlier periods are printed beside it
    debt, (rcl_name, rcl) = annex.cell(accounts.NET_DEBT, column), annex.debt_revenue(accounts.DEBT_RCL, column)
    if debt is None:
        return result(State.INS, "O relatório não declara a dívida consolidada líquida do período.")
    if rcl is None or rcl <= 0:
        return result(State.INS, f"O relatório não declara uma {rcl_name} positiva no período.")
    names = (
        "divida_municipal" if ibge.is_municipality(annex.ente) else "divida_estadual",
        "fracao_de_alerta_da_divida",
    )
    limit, alert = (facts.parameter(name, annex.end) for name in names)
    if not (limit and alert):
        return result(State.INS, f"Falta o limite de dívida válido em {annex.end:%d/%m/%Y}.")
    share, steps = reports.ratio("Dívida consolidada líquida", debt, rcl_name, rcl)
    state, band, text = reports.place(
        facts, share, annex.cell(accounts.NET_DEBT_SHARE, column), reports.bands_of(limit, alert), steps
    )
    used = [limit, alert, facts.always(TOLERANCE.name)]
    if state is State.OUT and (path := facts.parameter("trajetoria_de_ajuste", annex.end)) and path.value:
        state, text = State.REV, f"{text}, mas ainda corria o prazo de 15 anos para o ajuste"
        used.append(path)
    reason = f"A dívida consolidada líquida é de {spelled(share)}% da {rcl_name}, {text}."
    return result(state, reason, value=rounded(share), band=band, steps=steps, parameters=used)


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    codes = (accounts.NET_DEBT, accounts.NET_DEBT_SHARE, accounts.DEBT_RCL, accounts.DEBT_ADJUSTED_RCL)
    return (
        _compare(facts, annex) for annex in reports.annexes(facts, accounts.DEBT_ANNEX, codes) if annex.branch == "E"
    )


DEBT = Rule(
    slug="lrf-divida-consolidada",
    number=3,
    version=1,
    title="Dívida consolidada líquida",
    method=(
        "Divide a dívida consolidada líquida do período pela receita corrente líquida (ajustada para endividamento, "
        "desde 2020), como declaradas no Anexo 2 do RGF. Não há faixa prudencial, e a dívida líquida pode ser negativa."
    ),
    legal_basis=(f"{_RESOLUTION}, art. 3º", "LC 101/2000, art. 31", "LC 101/2000, art. 59, § 1º, III"),
    states=tuple(State),
    parameters=_PARAMETERS,
    evaluate=_evaluate,
    sources=("siconfi",),
    driven_by=(CELLS,),
    unit="%",
    slicing=reports.BY_ENTE,
    limits=reports.LIMITS,
)
