"""The graph's sensors under the real daemon, with a real Bolt server and a mock of the model."""

import pytest

from atlas_assets.defs.instance import open_instance
from atlas_assets_tests.defs.deployed import deployed, until
from atlas_assets_tests.entities.world import article
from atlas_assets_tests.publish.test_enrichment import provider  # noqa: F401
from atlas_assets_tests.publish.test_graph_server import cypher, server  # noqa: F401

pytestmark = pytest.mark.slow


def test_left_alone_it_syncs_the_server_and_publishes_what_the_model_found(home, sources, provider, server):  # noqa: F811
    sources.intercept = lambda call: provider(call) if call.body else None
    home.values |= {**server, "enrich": "extract", "watchdog_seconds": 2}
    assert not home.load("noticias", [article(n, "Pronaval ajuda o Programa Água Boa.") for n in range(2)])

    with deployed(home), open_instance(home.lake.settings) as instance:
        until(lambda: ("policy:agua-boa",) in cypher(home, "MATCH (n) RETURN n.entity_id"))
        until(lambda: home.rows("FROM atlas_entities WHERE por_modelo"))
        launched = [run.tags.get("dagster/sensor_name") for run in instance.get_runs()]

    assert (launched.count("neo4j_sync"), launched.count("enrichment"), len(provider.prompts)) == (1, 1, 2)
