"""Rule 1: personnel spending against the limits of the Lei de Responsabilidade Fiscal."""

from collections.abc import Iterator
from dataclasses import replace

from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.fiscal.reports import BY_ENTE, CELLS, LIMITS
from atlas_assets.rules.fiscal.series import PARAMETERS, Reading, readings, transition
from atlas_assets.rules.model import Comparison, Rule, State, Step


def _with_transition(facts: Facts, reading: Reading) -> Comparison:
    """The transition does not move the limit, but a reader should know of it."""
    plain, now, year = reading.comparison, reading.measure, reading.annex.year
    if not (now and now.over and year > 2022 and (path := transition(facts, now, reading.earlier))):
        return plain
    return replace(
        plain,
        reason=f"{plain.reason} A transição da LC 178/2021 admite até {spelled(path.ceiling)}% no fim de {year}: "
        "veja a regra de recondução.",
        parameters=[*plain.parameters, path.pace],
        inputs=[*plain.inputs, *path.base.annex.evidence],
        steps=[*plain.steps, path.base.step, Step(f"Teto da transição em {year}", rounded(path.ceiling, 6), "%")],
    )


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    return (_with_transition(facts, reading) for reading in readings(facts))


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
    parameters=PARAMETERS,
    evaluate=_evaluate,
    sources=("siconfi",),
    driven_by=(CELLS,),
    also_reads=(CELLS,),
    unit="%",
    slicing=BY_ENTE,
    limits=LIMITS,
)
