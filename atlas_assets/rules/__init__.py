"""Audit rules: the engine, and one module a rule. Atlas compares; it does not judge."""

from functools import cache

from atlas_assets.discovery import declared
from atlas_assets.rules.model import Rule


@cache
def all_rules() -> dict[str, Rule]:
    return {rule.slug: rule for rule in sorted(declared(Rule, __name__), key=lambda rule: rule.number)}
