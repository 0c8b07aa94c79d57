import os
from datetime import timedelta

import dagster as dg
import pytest

from atlas_assets.brazil.dates import now
from atlas_assets.defs.graph import neo4j_graph, neo4j_sync
from atlas_assets.errors import AtlasError
from atlas_assets.lake.schema.entities import syncs
from atlas_assets.publish import graph_server, merges
from atlas_assets.publish.graph_server import RELATIONSHIPS, session, sync
from atlas_assets_tests.entities.bolt import ARCADE, bolt_server
from atlas_assets_tests.entities.world import LAYERS, misspelt, orphans, sample_home
from atlas_assets_tests.home import Home

pytestmark = pytest.mark.slow
NOTHING = {"nodes_written": 0, "edges_written": 0, "nodes_removed": 0, "edges_removed": 0}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not ARCADE.is_dir():
        (pytest.fail if os.environ.get("ATLAS_TEST_REQUIRE_SERVICES") else pytest.skip)("run .ci/install-bolt")
    with bolt_server(tmp_path_factory.mktemp("bolt")) as settings:
        yield settings


def cypher(home, query):
    with session(home.lake) as opened:
        return sorted((tuple(record) for record in opened.run(query)), key=str)


def assert_equal_to_release(home):
    nodes = cypher(home, "MATCH (n:AtlasEntity) WHERE n.atlas_hash IS NOT NULL RETURN n.entity_id, n.name, n.type")
    assert nodes == sorted(home.tuples("SELECT entity_id, nome, tipo FROM atlas_entities"), key=str)
    edges = cypher(home, "MATCH (a)-[r]->(b) WHERE r.atlas RETURN a.entity_id, b.entity_id, type(r), r.weight, r.value")
    sql = "SELECT src, dst, kind, sum(weight), sum(valor)::VARCHAR FROM atlas_entity_edges GROUP BY ALL"
    assert edges == sorted(((a, b, RELATIONSHIPS[kind], *rest) for a, b, kind, *rest in home.tuples(sql)), key=str)
    assert orphans(home) == []


def test_the_server_follows_the_release_through_36_merges(server, tmp_path):
    home = sample_home(tmp_path, "ibge", "pncp", "ceis", "noticias")
    home.values |= server
    assert not home.load("noticias", misspelt(), only=LAYERS)

    defs = dg.Definitions([neo4j_graph], sensors=[neo4j_sync], resources={"lake": home.lake})

    def is_asked():
        return bool(
            neo4j_sync.evaluate_tick(
                dg.build_sensor_context(resources={"lake": home.lake}, definitions=defs)
            ).run_requests
        )

    assert is_asked()
    assert dg.materialize([neo4j_graph], resources={"lake": home.lake}).success
    assert_equal_to_release(home)
    assert sync(home.lake) == NOTHING

    proposals = [p for p in merges.duplicates(home.lake) if p.match.verdict == "same"]
    kept, given_up = proposals[0].winner.entity_id, proposals[0].loser.entity_id
    cypher(home, f"MATCH (n:AtlasEntity {{entity_id: '{given_up}'}}) CREATE (:Note {{text: 'mine'}})-[:ABOUT]->(n)")
    cypher(home, f"""MATCH (a:AtlasEntity {{entity_id: '{kept}'}}), (b:AtlasEntity {{entity_id: 'siorg:9900001'}})
        CREATE (a)-[:CO_MENTIONED_WITH {{mine: 1}}]->(b)""")  # fmt: skip
    assert len(merges.apply(home.lake, proposals, "tester")) == 36
    assert not home.build(LAYERS)
    assert not is_asked()
    home.lake.catalog.write(syncs.update().values(em=now() - graph_server.EVERY - timedelta(minutes=1)))
    assert is_asked()

    counts = sync(home.lake)
    assert (counts["nodes_removed"], counts["edges_removed"], counts["edges_written"]) == (36, 36, 36)
    assert_equal_to_release(home)
    assert cypher(home, "MATCH (n:AtlasEntity) WHERE n.atlas_hash IS NULL RETURN n.entity_id") == [(given_up,)]
    assert cypher(home, "MATCH ()-[r]->() WHERE r.atlas IS NULL RETURN type(r)") == [("ABOUT",), ("CO_MENTIONED_WITH",)]
    assert sync(home.lake) == NOTHING

    empty = Home(tmp_path / "empty", server)
    assert not empty.load("noticias", misspelt(), only=("evidence",))
    with pytest.raises(AtlasError, match="has no entities"):
        sync(empty.lake)
    assert_equal_to_release(home)

    lonely = Home(tmp_path / "lonely", server)
    assert not lonely.load("noticias", misspelt()[:1], only=LAYERS)
    edges = cypher(home, "MATCH ()-[r]->() RETURN count(r)")
    with pytest.raises(AtlasError, match="has no edges"):
        sync(lonely.lake)
    assert cypher(home, "MATCH ()-[r]->() RETURN count(r)") == edges

    home.values["neo4j_password"] = "another"
    with pytest.raises(AtlasError, match="the graph server failed"):
        sync(home.lake)
