"""Rule 2: whether personnel spending over the limit comes back in the time that the law gives."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial

from atlas_assets.brazil.money import rounded, spelled
from atlas_assets.rules.facts import Facts
from atlas_assets.rules.fiscal import series
from atlas_assets.rules.fiscal.reports import BY_ENTE, CELLS, LRF_START, MAXIMUM, MONTHS
from atlas_assets.rules.fiscal.series import BASE_DAY, Measure, Reading, Transition
from atlas_assets.rules.model import Comparison, Parameter, Rule, State, Step, collect_command

_TERM = Parameter("meses_para_eliminar_o_excesso", Decimal(8), "LC 101/2000, art. 23", LRF_START)
_FIRST_TERM = Parameter("meses_para_eliminar_um_terco", Decimal(4), "LC 101/2000, art. 23", LRF_START)
_SUSPENDED = Parameter("prazos_suspensos", Decimal(1), "LC 178/2021, art. 15, § 3º", date(2021, 1, 1), BASE_DAY)
_UNSEEN = (
    "Os prazos param em calamidade reconhecida e dobram com PIB abaixo de 1% (LRF, arts. 65 e 66), "
    "o que o Atlas não verifica."
)


def _months(first: Measure, last: Measure) -> int:
    return (last.annex.end.year - first.annex.end.year) * 12 + last.annex.end.month - first.annex.end.month


def _excess(now: Measure, earlier: Sequence[Measure]) -> tuple[list[Measure], Measure | None]:
    """The unbroken run over the limit that leads to `now`, and the report within it just before, if known."""
    run = [now]
    for measure in reversed(earlier):
        if _months(measure, run[0]) > MONTHS[run[0].annex.periodicity]:
            break
        if not measure.over:
            return run, measure
        run.insert(0, measure)
    return run, None


def _against(
    result: partial[Comparison], now: Measure, ceiling: Decimal, name: str, steps: list[Step], band: str
) -> Comparison:
    said = f"A despesa com pessoal é de {spelled(now.share)}%"
    result = partial(result, band=band, steps=[*steps, Step(f"Teto {name}", rounded(ceiling, 6), "%")])
    if now.share <= ceiling:
        return result(State.OK, f"{said}: acima do limite, mas dentro do teto de {spelled(ceiling)}% {name}.")
    return result(State.REV, f"{said}, acima do teto de {spelled(ceiling)}% {name}. {_UNSEEN}")


def _in_transition(result: partial[Comparison], now: Measure, path: Transition, steps: list[Step]) -> Comparison:
    year = now.annex.year
    result = partial(result, parameters=[now.limit, path.pace])
    if year == 2022:
        return result(State.NA, "O órgão está na transição da LC 178/2021, cuja redução só é exigida a partir de 2023.")
    if now.annex.end.month < 12:
        reason = f"O teto da transição da LC 178/2021, de {spelled(path.ceiling)}%, só é conferido no fim de {year}."
        return result(State.NA, reason)
    return _against(result, now, path.ceiling, f"da transição da LC 178/2021 para {year}", steps, "transicao")


def _compare(facts: Facts, reading: Reading) -> Comparison:
    annex, now = reading.annex, reading.measure
    result = annex.comparison()
    if not now:
        state = State.NA if reading.comparison.state is State.NA else State.INS
        return result(
            state,
            f"Não há percentual e limite a acompanhar. {reading.comparison.reason}",
            remedy=reading.comparison.remedy,
        )
    run, before = _excess(now, reading.earlier)
    shown = [*filter(None, [before]), *run] if now.over else run[-2:]
    steps = [*(measure.step for measure in shown), Step(MAXIMUM, now.limit.value, "%")]
    cited = [row for measure in shown for row in measure.annex.evidence]
    result = partial(result, value=rounded(now.share), steps=steps, inputs=cited, parameters=[now.limit])
    if not now.over:
        if len(run) > 1:
            return result(State.OK, f"A despesa com pessoal voltou ao limite, com {spelled(now.share)}%.")
        return result(State.NA, "A despesa com pessoal não excede o limite: não há o que reconduzir.")
    if (pause := facts.parameter(_SUSPENDED.name, annex.end)) and pause.value:
        return result(State.NA, "Os prazos de recondução estavam suspensos.", parameters=[now.limit, pause])
    path = series.transition(facts, now, reading.earlier)
    if path and run[0].annex.end <= BASE_DAY:
        return _in_transition(result, now, path, steps)
    term, first_term = (facts.parameter(p.name, annex.end) for p in (_TERM, _FIRST_TERM))
    elapsed, unsure = _months(run[0], now), series.may_be_in_transition(facts, now, reading.earlier)
    if not (term and first_term) or unsure or (not before and elapsed < term.value):
        since = BASE_DAY.year if unsure else run[0].annex.year - 1
        return result(
            State.INS,
            f"A despesa com pessoal excede o limite, mas falta um relatório utilizável logo antes do "
            f"{run[0].annex.name}, e sem ele não se sabe que prazo corre.",
            remedy=collect_command(["siconfi"], annex.ente, annex.year, since),
        )
    result = partial(result, parameters=[now.limit, first_term, term])
    if elapsed < first_term.value:
        reason = f"O excesso surgiu no {run[0].annex.name}, e o prazo para reduzi-lo ainda corre."
        return result(State.OK, reason, band="ordinaria")
    if elapsed < term.value:
        ceiling = run[0].share - (run[0].share - now.limit.value) / 3
        return _against(result, now, ceiling, "que elimina um terço do excesso", steps, "ordinaria")
    return _against(result, now, now.limit.value, "exigido ao fim do prazo de recondução", steps, "ordinaria")


def _evaluate(facts: Facts) -> Iterator[Comparison]:
    return (_compare(facts, reading) for reading in series.readings(facts))


RECOVERY = Rule(
    slug="lrf-pessoal-reconducao",
    number=2,
    version=1,
    title="Recondução da despesa com pessoal",
    method=(
        "Acompanha, relatório a relatório, o órgão que excede o limite de pessoal. O excesso deve sair em dois "
        "quadrimestres, um terço no primeiro. Quem já o excedia no fim de 2021 reduz um décimo por ano, de 2023 "
        "a 2032, conferido no último quadrimestre; quem volta ao limite deixa essa transição."
    ),
    legal_basis=("LC 101/2000, arts. 23, 65 e 66", "LC 178/2021, art. 15"),
    states=(State.NA, State.OK, State.INS, State.REV),
    parameters=(*series.PARAMETERS, _FIRST_TERM, _TERM, _SUSPENDED),
    evaluate=_evaluate,
    sources=("siconfi",),
    driven_by=(CELLS,),
    also_reads=(CELLS,),
    unit="%",
    slicing=BY_ENTE,
    limits={MAXIMUM: State.OUT},
)
