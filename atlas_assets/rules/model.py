"""A rule, and the comparisons that it makes. Their texts are in Portuguese, as the portal shows them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from atlas_assets.brazil import ibge
from atlas_assets.metadata.model import Slicing

if TYPE_CHECKING:
    from atlas_assets.rules.facts import Facts


class State(StrEnum):
    """In rising order of what a reader should look at first. None of them means "illegal"."""

    NA = "NAO_APLICAVEL"
    OK = "DENTRO_DA_REFERENCIA"
    INS = "EVIDENCIA_INSUFICIENTE"
    ATT = "ATENCAO"
    REV = "REVISAO_HUMANA_NECESSARIA"
    OUT = "FORA_DA_REFERENCIA"


RANK = {state: rank for rank, state in enumerate(State)}


def worst(states: Iterable[State]) -> State:
    return max(states, key=RANK.__getitem__, default=State.NA)


@dataclass(frozen=True)
class Parameter:
    """A number that a rule uses, valid from `start` to `end`. `policy` marks Atlas's own thresholds."""

    name: str
    value: Decimal
    basis: str
    start: date | None = None
    end: date | None = None
    policy: bool = False

    def valid_on(self, day: date) -> bool:
        return (self.start or date.min) <= day <= (self.end or date.max)


def policy(name: str, value: int | str, why: str) -> Parameter:
    return Parameter(name, Decimal(value), f"Critério do Atlas, sem base legal: {why}", policy=True)


class Step(NamedTuple):
    """One line of the worked calculation."""

    description: str
    value: Decimal | int | str | date | None = None
    unit: str | None = None


class InputSet(NamedTuple):
    """Many inputs at once: the current rows of `table` that equal `where`, pinned by a hash.

    `sha256` is of their content hashes, sorted and joined with nothing between.
    """

    table: str
    where: Mapping[str, Any]
    records: int
    sha256: str


@dataclass
class Comparison:
    """`scope` tells it from the rule's other comparisons for that ente, year and period.

    `inputs` are rows with `urn`, `content_hash` and `evidence_uid`. Nothing here may depend on the clock.
    """

    ente: str | None
    year: int
    state: State
    reason: str
    period: int | None = None
    scope: Mapping[str, Any] = field(default_factory=dict)
    value: Decimal | None = None
    band: str | None = None
    level: Literal["ente", "achado", "resumo"] = "ente"
    buyer: str | None = None  # as in the column `comprador`
    supplier: str | None = None  # a CNPJ root
    parameters: Sequence[Parameter] = ()
    inputs: Sequence[Mapping[str, Any]] = ()
    sets: Sequence[InputSet] = ()
    steps: Sequence[Step] = ()
    remedy: str | None = None  # for INS: the command that would collect what is missing, or "" when none can


@dataclass(frozen=True)
class Rule:
    """`driven_by`, `also_reads` and `slicing` are as in `Derivation`. Raise `version` when a result could change."""

    slug: str
    number: int
    version: int
    title: str
    method: str
    legal_basis: tuple[str, ...]
    states: tuple[State, ...]
    parameters: tuple[Parameter, ...]
    evaluate: Callable[["Facts"], Iterable[Comparison]]
    sources: tuple[str, ...]  # what to collect for it
    driven_by: tuple[str, ...]
    also_reads: tuple[str, ...] = ()
    unit: str | None = None  # of a comparison's value
    limits: Mapping[str, State] = field(default_factory=dict, hash=False)  # steps that are limits, and the state past
    slicing: Slicing | None = None


def collect_command(
    sources: Iterable[str], ente: str | None = None, year: int | None = None, since: int | None = None
) -> str:
    place = ""
    if ente and ibge.uf_of(ente):
        place = f" --municipio {ente}" if ibge.is_municipality(ente) else f" --uf {ibge.uf_of(ente)}"
    period = f" --from {since or year}-01-01 --to {year}-12-31" if year else ""
    return f"atlas collect {' '.join(sources)}{place}{period}"
