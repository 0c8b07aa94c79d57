"""Many scenarios in one home: each is a town of its own, so its summary and findings are its alone."""

from atlas_assets.demo.world import Town
from atlas_assets.rules.model import State
from atlas_assets_tests.home import Home

NA, OK, INS, REV, OUT = (State[name].value for name in ("NA", "OK", "INS", "REV", "OUT"))
RULES = ("evidence", "domain", "comparisons")


def towns_for(names):
    return {name: Town(f"43{number:05}", f"Cidade {number}", 50_000) for number, name in enumerate(names, 100)}


def new_home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("rules") / "home")


def by_town(home, *rules):
    """Each rule's comparisons by town and level."""
    found = {}
    for rule in rules:
        for row in home.comparisons(rule):
            found.setdefault((rule, row["codigo_ibge"], row["nivel"]), []).append(row)
    return found


def calculation(row):
    return {step["descricao"]: step.get("valor") for step in row["manifesto"]["calculo"]}


def check(found, rule, town, state):
    """The town's one summary has this state, and there is a finding exactly when a person should look."""
    [summary] = found[rule, town.code, "resumo"]
    findings = found.get((rule, town.code, "achado"), [])
    assert summary["estado"] == state, summary["motivo"]
    assert [row["estado"] for row in findings] == ([state] if state in (REV, OUT) else [])
    assert bool(summary["comando"]) == (state == INS)
