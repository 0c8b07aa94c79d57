"""The fictional towns, companies and people. Their codes and CNPJs belong to nobody."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar

from atlas_assets.brazil import cnpj, cpf, ibge
from atlas_assets.collect.request import Request

T = TypeVar("T")
YEAR = 2025


def fictional_cnpj(root: str, branch: int = 1) -> str:
    base = f"{root}{branch:04}"
    return base + cnpj.check_digits(base)


@dataclass(frozen=True)
class Town:
    code: str
    name: str
    population: int

    @property
    def uf(self) -> str:
        return ibge.STATES[self.code[:2]][0]

    @property
    def cnpj(self) -> str:
        return fictional_cnpj(f"DEMOM{self.code[-3:]}")


@dataclass(frozen=True)
class Company:
    cnpj: str
    name: str


TOWNS = (
    Town("4399901", "Vila Fictícia do Sul", 184_300),
    Town("4399902", "Porto Fictício", 96_750),
    Town("3599903", "Serra Fictícia", 61_420),
    Town("4299904", "Campo Fictício", 14_980),
)
_TRADES = (
    "Construtora Aroeira", "Alimentos Baru", "Transportes Cambará", "Informática Dendê", "Papelaria Embaúba",
    "Medicamentos Figueira", "Limpeza Guabiroba", "Engenharia Ipê", "Combustíveis Jatobá", "Uniformes Licuri",
    "Móveis Macaúba", "Vigilância Nogueira", "Laboratório Oiti", "Pavimentação Pequi",
)  # fmt: skip
COMPANIES = tuple(Company(fictional_cnpj(f"DEMOE{n:03}"), f"{name} Fictícia Ltda") for n, name in enumerate(_TRADES))
PERSON_CPF = "000000123" + cpf.check_digits("000000123")
REQUEST = Request(tuple(town.code for town in TOWNS), (), date(YEAR, 1, 1), date(YEAR, 12, 31))


@dataclass
class World:
    """The sources' state. `revised` is the second visit, by which some records have changed."""

    seed: int = 2025
    revised: bool = False
    _parts: dict[Any, Any] = field(default_factory=dict)

    def part(self, make: Callable[["World"], T]) -> T:
        """A source's records, generated once for each visit. A test may edit them in place."""
        key = (make, self.revised)
        if key not in self._parts:
            self._parts[key] = make(self)
        part: T = self._parts[key]
        return part

    def random(self, purpose: str) -> random.Random:
        return random.Random(f"{self.seed}:{purpose}")
