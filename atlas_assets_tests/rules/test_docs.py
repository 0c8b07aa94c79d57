"""docs/rules.md says what the rules declare."""

import re

import pytest

from atlas_assets.rules import all_rules
from atlas_assets_tests.home import ROOT

RULES = list(all_rules().values())
POLICY = "**Atlas policy**"


def declared_lines(rule):
    """A parameter that several rules share is listed under the first of them."""
    earlier = {parameter for other in RULES if other.number < rule.number for parameter in other.parameters}
    states = ", ".join(state.name for state in rule.states)
    return [
        f"- Legal basis: {'; '.join(rule.legal_basis)}",
        f"- States: {states}. Sources: {', '.join(rule.sources)}",
        *(
            f"| `{p.name}` | {p.value} | {p.start or ''} | {p.end or ''} | {POLICY if p.policy else p.basis} |"
            for p in rule.parameters
            if p not in earlier
        ),
    ]


@pytest.fixture(scope="module")
def sections():
    page = (ROOT / "docs/rules.md").read_text()
    return dict(re.findall(r"^### (\d+\. `.+?`)$(.*?)(?=^##)", page, re.MULTILINE | re.DOTALL))


def test_all_sixteen_rules_have_a_section(sections):
    assert list(sections) == [f"{number}. `{rule.slug}`" for number, rule in zip(range(1, 17), RULES, strict=True)]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.slug)
def test_a_section_has_the_rules_basis_states_and_parameters(sections, rule):
    lines = sections[f"{rule.number}. `{rule.slug}`"].splitlines()

    assert [line for line in lines if line.startswith(("- Legal basis", "- States", "| `"))] == declared_lines(rule)
