"""Rule 6: the constitutional minimums for health and education."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import partial

from atlas_assets.brazil import ibge
from atlas_assets.brazil.money import spelled
from atlas_assets.domain import accounts
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.fiscal.reports import BY_ENTE, CELLS, IMPLAUSIBLE, Annex, annexes
from atlas_assets.rules.model import Comparison, Parameter, Rule, State, Step, policy

_AREAS = {"saude": ("saúde", accounts.HEALTH, "SIOPS"), "educacao": ("educação", accounts.EDUCATION, "SIOPE")}
_MINIMUM = "Mínimo"
_FRACTION = policy("percentual_lido_como_fracao", 1, "abaixo disto, o percentual deve ter sido digitado como fração")
_PARAMETERS = (
    Parameter("minimo_educacao", Decimal(25), "Constituição, art. 212", date(1988, 10, 5)),
    Parameter("minimo_saude_estadual", Decimal(12), "LC 141/2012, art. 6º", date(2012, 1, 16)),
    Parameter("minimo_saude_municipal", Decimal(15), "LC 141/2012, art. 7º", date(2012, 1, 16)),
    Parameter("anistia_educacao", Decimal(1), "EC 119/2022", date(2020, 1, 1), date(2021, 12, 31)),
    _FRACTION,
    IMPLAUSIBLE,
)


def _compare(facts: Facts, annex: Annex, area: str) -> Comparison:
    name, code, system = _AREAS[area]
    applied = annex.cell(code, accounts.APPLIED_SHARE)
    result = partial(annex.comparison(area=area), value=applied)
    if annex.ente == ibge.UNION:
        return result(State.NA, f"O mínimo da União em {name} segue outra regra.")
    if annex.end.month < 12:
        return result(State.NA, f"O mínimo em {name} é anual, e só é conferido no último bimestre.")
    if applied is None:
        return result(State.INS, f"O Anexo 14 não declara o percentual aplicado em {name}; consulte o {system}.")
    sphere = "" if area == "educacao" else "_municipal" if ibge.is_municipality(annex.ente) else "_estadual"
    if not (minimum := facts.parameter(f"minimo_{area}{sphere}", annex.end)):
        return result(State.INS, f"Falta o mínimo em {name} válido em {annex.year}.")
    low, high = facts.always(_FRACTION.name), facts.always(IMPLAUSIBLE.name)
    steps = [
        Step(f"Percentual declarado em {name}", applied, "%"),
        Step(_MINIMUM, minimum.value, "%"),
        Step("Declarado − mínimo", applied - minimum.value, "p.p."),
    ]
    used, said = [minimum, low, high], f"A aplicação declarada em {name} é de {spelled(applied)}%"
    result = partial(result, steps=steps, parameters=used)
    if not low.value <= applied <= high.value:
        return result(State.REV, f"{said}, valor que sugere erro de preenchimento.")
    if annex.ente == ibge.STATE_CODES["DF"]:
        return result(State.REV, f"{said}. A base do Distrito Federal mistura impostos estaduais e municipais.")
    if applied >= minimum.value:
        return result(State.OK, f"{said}, e atinge o mínimo de {spelled(minimum.value)}%.")
    said += f", abaixo do mínimo de {spelled(minimum.value)}%"
    if (pardon := facts.parameter(f"anistia_{area}", annex.end)) and pardon.value:
        reason = f"{said}, em ano cuja diferença podia ser compensada depois ({pardon.basis})."
        return result(State.REV, reason, parameters=[*used, pardon])
    return result(State.OUT, f"{said}. É um resumo autodeclarado, e o {system} prevalece.")


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    for annex in annexes(facts, accounts.SUMMARY_ANNEX, (accounts.HEALTH, accounts.EDUCATION)):
        if annex.evidence or annex.end.month == 12:
            yield from (_compare(facts, annex, area) for area in _AREAS)


MINIMUMS = Rule(
    slug="minimos-saude-educacao",
    number=6,
    version=1,
    title="Mínimos em saúde e educação",
    method=(
        "Compara com o mínimo legal o percentual que o ente declara no Anexo 14 do RREO do último bimestre. "
        "É um resumo autodeclarado: o SIOPS e o SIOPE prevalecem. A despesa por função não é usada."
    ),
    legal_basis=("Constituição, art. 212", "LC 141/2012, arts. 6º e 7º"),
    states=(State.NA, State.OK, State.INS, State.REV, State.OUT),
    parameters=_PARAMETERS,
    evaluate=_evaluate,
    sources=("siconfi",),
    driven_by=(CELLS,),
    unit="%",
    slicing=BY_ENTE,
    limits={_MINIMUM: State.OUT},
)
