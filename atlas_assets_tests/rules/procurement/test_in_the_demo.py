from atlas_assets.demo.world import TOWNS
from atlas_assets_tests.rules.procurement.scenarios import NA, OUT, REV, check

SHOWN = (
    ("dispensa-acima-do-limite", TOWNS[0], OUT),
    ("fracionamento-despesa", TOWNS[1], REV),
    ("aditivo-acima-do-limite", TOWNS[0], REV),
    ("pncp-publicacao-prazo", TOWNS[3], NA),
    ("licitante-unico", TOWNS[0], REV),
    ("despesa-estagios", TOWNS[2], REV),
)


def test_the_demo_shows_each_rule_through_the_real_collectors(demo_home):
    for rule, town, state in SHOWN:
        check(demo_home, rule, town, state)
