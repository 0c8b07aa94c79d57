"""Rule 4: a year's credit operations against the Senate's limits."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from atlas_assets.brazil import ibge
from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.domain import accounts
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.fiscal import reports
from atlas_assets.rules.fiscal.reports import CELLS, LRF_START, SENATE_START, TOLERANCE, Annex
from atlas_assets.rules.model import Comparison, Parameter, Rule, State, Step

_RESOLUTION = "Resolução do Senado 43/2001"
_CEILINGS = (
    Parameter("operacoes_de_credito", Decimal(16), f"{_RESOLUTION}, art. 7º, I", SENATE_START),
    Parameter("antecipacao_de_receita", Decimal(7), f"{_RESOLUTION}, art. 10", SENATE_START),
    Parameter("fracao_de_alerta_do_credito", Decimal("0.9"), "LC 101/2000, art. 59, § 1º, III", LRF_START),
)
# Its value is the IBGE code of the state where Congress recognised a calamity, or 1 for the whole country.
_CALAMITY = "calamidade_no_ente"
_CALAMITIES = (
    Parameter(_CALAMITY, Decimal(1), "Decreto Legislativo 6/2020", date(2020, 3, 20), date(2020, 12, 31)),
    Parameter(_CALAMITY, Decimal(43), "Decreto Legislativo 36/2024", date(2024, 5, 7), date(2024, 12, 31)),
)


def _calamity(facts: Facts, annex: Annex) -> Parameter | None:
    places = (int(ibge.UNION), int(annex.ente[:2]))
    return next(
        (p for p in facts.parameters if p.name == _CALAMITY and p.value in places and p.valid_on(annex.end)), None
    )


def _compare(facts: Facts, annex: Annex) -> Comparison:
    result = annex.comparison()
    if annex.ente == ibge.UNION:
        return result(State.NA, f"A {_RESOLUTION} não se aplica à União.")
    rcl_name, rcl = annex.debt_revenue(accounts.CREDIT_RCL, "VALOR")
    if rcl is None or rcl <= 0:
        return result(State.INS, f"O relatório não declara uma {rcl_name} positiva.")
    limit, advance_limit, alert = (facts.parameter(p.name, annex.end) for p in _CEILINGS)
    if not (limit and advance_limit and alert):
        return result(State.INS, f"Falta o limite de crédito válido em {annex.end:%d/%m/%Y}.")
    used = [limit, advance_limit, alert, facts.always(TOLERANCE.name)]
    state, band, value = State.INS, None, None
    steps: list[Step] = []
    said = ["O relatório não declara operações de crédito sujeitas ao limite, e célula vazia não é zero declarado."]
    if (credit := annex.cell(accounts.CREDIT, "VALOR")) is not None:
        share, steps = reports.ratio("Operações de crédito sujeitas ao limite", credit, rcl_name, rcl)
        printed = annex.cell(accounts.CREDIT, "% SOBRE A RCL AJUSTADA", "% SOBRE A RCL")
        state, band, text = reports.place(facts, share, printed, reports.bands_of(limit, alert), steps)
        value, said = rounded(share), [f"As operações de crédito do ano somam {spelled(share)}% da {rcl_name}, {text}."]
    if advance := annex.cell(accounts.ANTICIPATION, "VALOR"):
        share, working = reports.ratio("Antecipação de receita", advance, rcl_name, rcl)
        steps += [*working, Step("Limite da antecipação de receita", advance_limit.value, "%")]
        if share > advance_limit.value:
            state, band = State.OUT, "maximo"
            said.append(f"A antecipação de receita é de {spelled(share)}%, acima de {spelled(advance_limit.value)}%.")
    if state is State.OUT and (calamity := _calamity(facts, annex)):
        state = State.REV
        said.append("Em calamidade reconhecida pelo Congresso, os limites podem ser dispensados (LRF, art. 65, § 1º).")
        used.append(calamity)
    return result(state, " ".join(said), value=value, band=band, steps=steps, parameters=used)


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    codes = (accounts.CREDIT, accounts.ANTICIPATION, accounts.CREDIT_RCL, accounts.DEBT_ADJUSTED_RCL)
    return (
        _compare(facts, annex) for annex in reports.annexes(facts, accounts.CREDIT_ANNEX, codes) if annex.branch == "E"
    )


CREDIT = Rule(
    slug="lrf-operacoes-credito",
    number=4,
    version=1,
    title="Operações de crédito",
    method=(
        "Divide o total considerado para o limite, acumulado no ano, pela receita corrente líquida (ajustada para "
        "endividamento, desde 2020), como declarados no Anexo 4 do RGF. O total bruto, que inclui operações isentas, "
        "não é usado. A antecipação de receita tem limite próprio."
    ),
    legal_basis=(f"{_RESOLUTION}, art. 7º, I", f"{_RESOLUTION}, art. 10", "LC 101/2000, art. 65, § 1º"),
    states=tuple(State),
    parameters=(*_CEILINGS, *_CALAMITIES, TOLERANCE),
    evaluate=_evaluate,
    sources=("siconfi",),
    driven_by=(CELLS,),
    unit="%",
    slicing=reports.BY_ENTE,
    limits=reports.LIMITS,
)
