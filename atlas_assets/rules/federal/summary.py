"""One government's year under a record-level rule."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from atlas_assets.rules.model import State, Step, worst

_LABELS = {
    State.REV: "A examinar",
    State.INS: "Sem elementos para decidir",
    State.OK: "Dentro da referência",
    State.NA: "Fora do alcance da regra",
}


class Tally(NamedTuple):
    state: State
    reason: str
    steps: list[Step]


def tally(outcomes: Iterable[tuple[State, str]], noun: str, gap: str | None) -> Tally:
    """Counts each state and cause. `gap` says what was not collected, and rules out a clean result."""
    causes = Counter(outcomes)
    total = causes.total()
    ordered = [(cause, count) for state in _LABELS for (s, cause), count in sorted(causes.items()) if s is state]
    counts = "; ".join(f"{count} {cause}" for cause, count in ordered)
    steps = [Step("Total", total)]
    steps += [Step(label, sum(n for (s, _), n in causes.items() if s is state)) for state, label in _LABELS.items()]
    state = worst([*(state for state, _ in causes), *([State.INS] if gap else [])])
    return Tally(state, f"De {total} {noun}: {counts}.{' ' + gap if gap else ''}", steps)
