"""Rule 1: personnel spending against the limits of the Lei de Responsabilidade Fiscal."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import partial

from atlas_assets.brazil import ibge
from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.fiscal.reports import Annex, annexes
from atlas_assets.rules.model import Comparison, Parameter, Rule, State, Step, policy

SPENDING, PLAIN_RCL, ADJUSTED_RCL = (
    "DespesaComPessoalTotal",
    "ReceitaCorrenteLiquidaLimiteLegal",
    "ReceitaCorrenteLiquidaAjustada",
)
_SINCE = date(2000, 5, 5)
_WITH_MUNICIPAL_COURT = ("15", "29", "52")  # PA, BA, GO; CE's was abolished in August 2017
_CITIES_WITH_AUDIT_COURT = ("3304557", "3550308")
_PARAMETERS = (
    Parameter("executivo_municipal", Decimal(54), "LC 101/2000, art. 20, III, b", _SINCE),
    Parameter("legislativo_municipal", Decimal(6), "LC 101/2000, art. 20, III, a", _SINCE),
    Parameter("executivo_estadual", Decimal(49), "LC 101/2000, art. 20, II, c", _SINCE),
    Parameter("executivo_estadual_com_tcm", Decimal("48.6"), "LC 101/2000, art. 20, II, c e § 4º", _SINCE),
    Parameter("executivo_federal", Decimal("40.9"), "LC 101/2000, art. 20, I, c", _SINCE),
    Parameter("fracao_prudencial", Decimal("0.95"), "LC 101/2000, art. 22, parágrafo único", _SINCE),
    Parameter("fracao_de_alerta", Decimal("0.9"), "LC 101/2000, art. 59, § 1º, II", _SINCE),
    policy("tolerancia_do_percentual", "0.01", "diferença aceita entre o percentual calculado e o impresso"),
    policy("percentual_implausivel", 100, "acima disto, o relatório provavelmente tem erro de preenchimento"),
)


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


def compare(facts: Facts, annex: Annex) -> Comparison:
    result = partial(
        Comparison, annex.ente, annex.year, period=annex.period, scope=annex.scope, inputs=[annex.evidence]
    )
    if annex.branch == "D":
        return result(State.NA, "A LRF não fixa limite próprio de pessoal para a Defensoria Pública.")
    adjusted = annex.year >= 2017
    rcl_name = "Receita corrente líquida" + (" ajustada" if adjusted else "")
    spending, rcl = (
        annex.cell(SPENDING, "Valor"),
        annex.cell(ADJUSTED_RCL if adjusted else PLAIN_RCL, "Valor"),
    )
    if spending is None or spending < 0:
        return result(State.INS, "O relatório não declara uma despesa total com pessoal utilizável.")
    if rcl is None or rcl <= 0:
        return result(State.INS, f"O relatório não declara uma {rcl_name.lower()} positiva.")
    share = spending * 100 / rcl
    steps = [
        Step("Despesa total com pessoal em 12 meses", spending, "BRL"),
        Step(rcl_name, rcl, "BRL"),
        Step("Despesa ÷ receita × 100", rounded(share, 6), "%"),
    ]
    result = partial(result, value=rounded(share), steps=steps)
    said = f"A despesa com pessoal é de {spelled(share)}% da {rcl_name.lower()}"
    names = (_limit_name(annex) or "", "fracao_prudencial", "fracao_de_alerta")
    limit, prudential, alert = (facts.parameter(name, annex.end) for name in names)
    if not (limit and prudential and alert):
        return result(State.INS, f"{said}; falta o limite próprio deste órgão, que a LRF reparte dentro de cada Poder.")
    bands = (
        ("maximo", "limite máximo", limit.value, State.OUT),
        ("prudencial", "limite prudencial", limit.value * prudential.value, State.ATT),
        ("alerta", "limite de alerta", limit.value * alert.value, State.ATT),
    )
    steps += [Step(label.capitalize(), ceiling, "%") for _, label, ceiling, _ in bands]
    tolerance, implausible = facts.always("tolerancia_do_percentual"), facts.always("percentual_implausivel")
    result = partial(result, parameters=(limit, prudential, alert, tolerance, implausible))
    printed = annex.cell(SPENDING, "% sobre a RCL Ajustada", "% sobre a RCL")
    if printed is not None:
        steps.append(Step("Percentual impresso no relatório", printed, "%"))
        if abs(share - printed) > tolerance.value:
            return result(State.REV, f"{said}, mas o relatório imprime {spelled(printed)}%.")
    if share > implausible.value:
        return result(State.REV, f"{said}, valor que sugere erro de preenchimento.")
    for band, label, ceiling, state in bands:
        if spending * 100 > ceiling * rcl:  # the law says "exceed", so equality stays in the lower band
            return result(state, f"{said}, acima do {label} de {spelled(ceiling)}%.", band=band)
    return result(State.OK, f"{said}, dentro do limite de {spelled(limit.value)}%.", band="dentro")


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    for annex in annexes(facts, "RGF-Anexo 01", (SPENDING, PLAIN_RCL, ADJUSTED_RCL)):
        yield compare(facts, annex)


PERSONNEL = Rule(
    slug="lrf-despesa-pessoal",
    number=1,
    version=1,
    title="Despesa com pessoal",
    method=(
        "Divide a despesa com pessoal de 12 meses pela receita corrente líquida ajustada, como declaradas no "
        "Anexo 1 do RGF, e compara o resultado com o limite legal do órgão, e não com o limite impresso. "
        "Os valores são autodeclarados, e o tribunal de contas pode recalculá-los."
    ),
    legal_basis=(
        "LC 101/2000, arts. 19 e 20",
        "LC 101/2000, art. 22, parágrafo único",
        "LC 101/2000, art. 59, § 1º, II",
    ),
    states=tuple(State),
    parameters=_PARAMETERS,
    evaluate=_evaluate,
    sources=("siconfi",),
    driven_by=("atlas_celulas_fiscais",),
    unit="%",
)
