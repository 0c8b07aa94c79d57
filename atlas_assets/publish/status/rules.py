"""The rules and their parameters as they stand now. A comparison's manifest has those that it was made with."""

from typing import Any

from atlas_assets.lake.lake import Lake
from atlas_assets.metadata.model import MONEY
from atlas_assets.publish.status import LiveTable
from atlas_assets.rules import all_rules
from atlas_assets.rules.parameters import applied


def _rules(lake: Lake) -> list[tuple[Any, ...]]:
    return [
        (r.slug, r.number, r.version, r.title, r.method, r.legal_basis, r.states, r.sources, r.unit)
        for r in all_rules().values()
    ]


def parameter_rows(lake: Lake | None) -> list[tuple[Any, ...]]:
    """With no lake, only those that come with Atlas."""
    added = applied(lake) if lake else {}
    return [
        (rule.slug, p.name, p.value, p.start, p.end, p.basis, p.policy, origin)
        for rule in all_rules().values()
        for origin, parameters in (("atlas", rule.parameters), ("operador", added.get(rule.slug, ())))
        for p in parameters
    ]


RULES = LiveTable(
    "atlas_rules",
    "One audit rule",
    {"regra": "VARCHAR", "numero": "INTEGER", "regra_versao": "INTEGER", "titulo": "VARCHAR", "metodo": "VARCHAR",
     "base_legal": "VARCHAR[]", "estados": "VARCHAR[]", "fontes": "VARCHAR[]", "unidade": "VARCHAR"},
    _rules,
)  # fmt: skip
PARAMETERS = LiveTable(
    "atlas_rule_parameters",
    "One dated value that a rule uses. The operator's prevail on their dates",
    {"regra": "VARCHAR", "parametro": "VARCHAR", "valor": MONEY, "inicio": "DATE", "fim": "DATE", "base": "VARCHAR",
     "criterio_do_atlas": "BOOLEAN", "origem": "VARCHAR"},
    parameter_rows,
)  # fmt: skip
