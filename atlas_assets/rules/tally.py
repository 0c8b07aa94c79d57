"""What a summary says of many records: how many fell in each case, and the worst state among them."""

from functools import lru_cache
from typing import NamedTuple

from atlas_assets.rules.model import RANK, State, Step, worst

Outcome = tuple[State, str]  # the text follows a count of records
# These are only counted. A record in any other state is a finding, with a comparison of its own.
TOTALS = {
    State.OK: "Dentro da referência",
    State.INS: "Que não puderam ser decididos",
    State.NA: "A que a regra não se aplica",
}


class Tally(NamedTuple):
    state: State
    reason: str
    steps: tuple[Step, ...]


@lru_cache(maxsize=4096)  # thousands of small buyers have the same counts
def tally(counted: frozenset[tuple[Outcome, int]], noun: str, gap: str | None, so_far: str = "") -> Tally:
    """`gap` says what was not collected, and rules out a clean result."""
    cases = sorted(((state, text, count) for (state, text), count in counted), key=lambda c: (-RANK[c[0]], c[1]))
    total, listed = sum(count for *_, count in cases), "; ".join(f"{count} {text}" for _, text, count in cases)
    steps = (
        Step(f"Total de {noun}", total),
        *(Step(text.capitalize(), count) for state, text, count in cases if state not in TOTALS),
        *(Step(label, sum(count for s, _, count in cases if s is state)) for state, label in TOTALS.items()),
    )
    state = worst([*(state for state, *_ in cases), *([State.INS] if gap else [])])
    return Tally(state, f"De {total} {noun}{so_far}: {listed}.{f' {gap}' if gap else ''}", steps)
