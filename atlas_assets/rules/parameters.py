"""Parameters that an operator adds without touching code, such as a new yearly decree.

They are typed into a file, and count only once applied. So a half-typed file never reaches a
scheduled run, and every machine that shares the catalog sees the same values.
"""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec
import sqlalchemy as sa

from atlas_assets.brazil.cpf import mask_text
from atlas_assets.brazil.dates import month_first, now, parse_date
from atlas_assets.brazil.money import parse_amount
from atlas_assets.brazil.names import fold
from atlas_assets.errors import BadFile
from atlas_assets.files.document import Document
from atlas_assets.files.sheet import Row, read_sheet
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.schema.rules import parameter_sets
from atlas_assets.rules import all_rules
from atlas_assets.rules.model import Parameter, Rule

FILE_NAME = "parameters.csv"
Added = Mapping[str, list[Parameter]]  # by rule
_ALIASES = {
    "rule": "regra", "nome": "parametro", "name": "parametro", "parameter": "parametro", "value": "valor",
    "base legal": "base", "basis": "base", "de": "inicio", "start": "inicio", "from": "inicio",
    "data inicio": "inicio", "ate": "fim", "end": "fim", "to": "fim", "data fim": "fim",
}  # fmt: skip
_MAX_GROWTH = 100  # a lost decimal comma multiplies an amount by this


def applied(lake: Lake) -> Added:
    newest = lake.catalog.read(sa.select(parameter_sets.c.corpo).order_by(parameter_sets.c.id.desc()).limit(1))
    return msgspec.json.decode(newest[0].corpo, type=dict[str, list[Parameter]]) if newest else {}


def apply(lake: Lake, added: Added) -> None:
    """Replaces all that was added before. The next build recomputes the rules that it changes."""
    if added != applied(lake):
        lake.catalog.write(parameter_sets.insert().values(corpo=msgspec.json.encode(added).decode(), aplicado_em=now()))


def settings_of(rule: Rule, added: Added) -> Any:
    """Added values come last, so they prevail on their dates."""
    return msgspec.to_builtins([*rule.parameters, *added.get(rule.slug, ())])


def rule_named(text: str) -> Rule:
    """By slug or number."""
    for rule in all_rules().values():
        if fold(text) in (fold(rule.slug), str(rule.number)):
            return rule
    raise ValueError(f"there is no rule {text!r}: `atlas rules list` names them")


def _declared(rule: Rule, name: str) -> list[Parameter]:
    return [parameter for parameter in rule.parameters if fold(parameter.name) == fold(name)]


def _dates(cells: Mapping[str, str], declared: list[Parameter]) -> tuple[date | None, date | None]:
    written = [cells.get(name, "") for name in ("inicio", "fim")]
    if swapped := month_first(written):
        raise ValueError(f"{swapped!r} has the month first: write dates as dd/mm/yyyy")
    start, end = (parse_date(text) if text else None for text in written)
    if not any(p.start or p.end for p in declared):
        if start or end:
            raise ValueError(f"{declared[0].name} holds for all dates: leave inicio and fim empty")
    elif not start:
        raise ValueError("inicio is empty: give the first day on which the value holds")
    elif not end and all(p.end for p in declared):
        raise ValueError(f"fim is empty, and every value of {declared[0].name} has a last day")
    elif end and end < start:
        raise ValueError(f"fim {end} is before inicio {start}")
    return start, end


def _read_row(row: Row) -> tuple[list[Rule], Parameter]:
    """Rules that share a declaration share its changes, so they cannot come to disagree."""
    cells = row.cells
    if row.problem:
        raise ValueError(f"it has {row.problem}; put quotes around a cell that holds the separator")
    if missing := [name for name in ("regra", "parametro", "valor", "base") if name not in cells]:
        raise ValueError(f"{missing[0]} is empty")
    rule = rule_named(cells["regra"])
    if not (declared := _declared(rule, cells["parametro"])):
        known = ", ".join(dict.fromkeys(parameter.name for parameter in rule.parameters)) or "none"
        raise ValueError(f"{rule.slug} has no parameter {cells['parametro']!r}; it has {known}")
    value, highest = parse_amount(cells["valor"].removesuffix("%")), max(parameter.value for parameter in declared)
    if not 0 <= value < _MAX_GROWTH * highest:
        raise ValueError(f"valor {cells['valor']!r} is negative, or at least {_MAX_GROWTH} times Atlas's {highest}")
    name, is_policy = declared[0].name, declared[0].policy
    basis = f"{'Critério do operador, sem base legal' if is_policy else 'Informado pelo operador'}: {cells['base']}"
    plain = Decimal(format(value.normalize(), "f"))
    parameter = Parameter(name, plain, mask_text(" ".join(basis.split())), *_dates(cells, declared), is_policy)
    return [other for other in all_rules().values() if _declared(other, name) == declared], parameter


def _overlap(one: Parameter, other: Parameter) -> bool:
    return one.name == other.name and any(a.valid_on(b.start or date.min) for a, b in ((one, other), (other, one)))


def read_parameters(document: Document) -> Added:
    """All rows or none: any fault names its line."""
    added: dict[str, list[Parameter]] = {}
    where = document.name
    try:
        for row in read_sheet(document, ("regra", "parametro", "valor", "base"), ("inicio", "fim"), _ALIASES).rows:
            where = f"{document.name}, line {row.line}"
            rules, parameter = _read_row(row)
            for rule in rules:
                others = added.setdefault(rule.slug, [])
                if parameter not in others:
                    if any(_overlap(parameter, other) for other in others):
                        raise ValueError(f"an earlier line already gives {parameter.name} for some of these dates")
                    others.append(parameter)
    except (BadFile, ValueError) as error:
        raise BadFile(f"{where}: {error}") from error
    return {slug: sorted(added[slug], key=lambda p: (p.name, p.start or date.min)) for slug in sorted(added)}
