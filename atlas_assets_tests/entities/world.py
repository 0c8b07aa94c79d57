"""What the graph's tests share."""

from atlas_assets.demo.server import local_sources
from atlas_assets_tests.home import Home

LAYERS = ("evidence", "domain", "entities")
TREES = ("Aroeira", "Buriti", "Cambuci", "Dendezeiro", "Embiruçu", "Figueirão")
PLACES = ("Nortista", "Sulista", "Litorâneo", "Serrano", "Ribeirinho", "Pampeano")


def article(number, content, day="2025-03-10", **changes):
    fields = {"id": f"n{number}", "agency": "mfc", "title": f"notícia {number}", "published_at": f"{day}T10:00:00"}
    return {**fields, "content": content, **changes}


def misspelt():
    """Articles about 36 institutes, each under two spellings."""
    names = [
        f"Instituto {spelling} {tree} {place}" for tree in TREES for place in PLACES for spelling in ("Mattos", "Matos")
    ]
    return [article(n, f"O {name} aderiu ao Programa Água Boa.") for n, name in enumerate(names * 2, 100)]


def sample_home(path, *slugs):
    with local_sources() as sources:
        home = Home(path / "home", sources.settings)
        assert not home.collect(*slugs, only=LAYERS)
    return home


def orphans(home):
    """The ids that something cites and that are no entity."""
    return home.tuples("""
        SELECT entity_id FROM atlas_mentions UNION SELECT entity_id FROM atlas_entity_aliases
        UNION SELECT unnest([src, dst]) FROM atlas_entity_edges UNION SELECT entity_id FROM atlas_entity_identifiers
        EXCEPT SELECT entity_id FROM atlas_entities""")
