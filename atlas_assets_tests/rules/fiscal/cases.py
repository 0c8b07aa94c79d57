"""Each case is one ente, and its amounts are percentages of an RCL of 100."""

import itertools
from decimal import Decimal

from atlas_assets.demo.players import siconfi
from atlas_assets.demo.world import Town
from atlas_assets.rules.model import State

LAYERS = ("evidence", "domain", "comparisons")
HUNDRED = Decimal(100)
_codes = itertools.count(4300001)


def a_town(population=80_000):
    return Town(str(next(_codes)), "Exemplo", population)


def personnel(share, year=2025, period=3, town=None, **changes):
    return siconfi.personnel(town or a_town(), year, period, Decimal(share), HUNDRED, **changes)


def of(code, items):
    """The same report, filed by a state or the Union."""
    return [item | {"cod_ibge": code} for item in items]


def changed(items, place, **changes):
    return [item | changes if number == place else item for number, item in enumerate(items)]


def items_of(*groups):
    return [item for cases in groups for items, *_ in cases.values() for item in items]


def result(home, rule, items, where="true"):
    """The comparison about the last report in `items`."""
    last = items[-1]
    about = f"codigo_ibge = '{last['cod_ibge']}' AND ano = {last['exercicio']} AND periodo = {last['periodo']}"
    [found] = home.comparisons(rule, f"{about} AND {where}")
    return found | {"estado": State(found["estado"]).name}


def steps(comparison):
    return [step["valor"] for step in comparison["manifesto"]["calculo"]]
