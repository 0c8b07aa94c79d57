"""Many scenarios in one home: each is a town of its own, so its summary and findings are its alone."""

from functools import cache

from atlas_assets.demo.world import Town
from atlas_assets.rules.model import State
from atlas_assets_tests.home import Home

NA, OK, INS, REV, OUT = (State[name].value for name in ("NA", "OK", "INS", "REV", "OUT"))
NO_COMMAND = "undecided, and no collection can help"
RULES = ("evidence", "domain", "comparisons")


class Scenarios:
    """`cases` has, for each rule, its scenarios by name. A scenario starts with the result that it must give.

    The towns are in Rio Grande do Sul, unless `states` gives a rule another state's code.
    """

    def __init__(self, cases, states=None):
        self.expected = {name: (rule, case[0]) for rule, named in cases.items() for name, case in named.items()}
        assert len(self.expected) == sum(map(len, cases.values())), "two scenarios have one name"
        self.towns = {
            name: Town(f"{(states or {}).get(rule, '43')}{number:05}", f"Cidade {number}", 50_000)
            for number, (name, (rule, _)) in enumerate(self.expected.items(), 100)
        }

    def finding(self, home, name):
        [row] = _rows(home, self.expected[name][0], self.towns[name], "achado")
        return row

    def summary(self, home, name):
        [row] = _rows(home, self.expected[name][0], self.towns[name], "resumo")
        return row

    def check(self, home, name, state=None):
        rule, usual = self.expected[name]
        check(home, rule, self.towns[name], state or usual)


def _rows(home, rule, town, level):
    return [
        row for row in _compared(home, rule, home.release) if (row["codigo_ibge"], row["nivel"]) == (town.code, level)
    ]


@cache
def _compared(home, rule, release):
    return home.comparisons(rule)


def check(home, rule, town, state):
    """The town's one summary has this state, and there is a finding exactly when a person should look."""
    [summary] = _rows(home, rule, town, "resumo")
    assert summary["estado"] == (INS if state == NO_COMMAND else state), summary["motivo"]
    assert [row["estado"] for row in _rows(home, rule, town, "achado")] == ([state] if state in (REV, OUT) else [])
    assert bool(summary["comando"]) == (state == INS)


def new_home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("rules") / "home")


def calculation(row):
    return {step["descricao"]: step.get("valor") for step in row["manifesto"]["calculo"]}
