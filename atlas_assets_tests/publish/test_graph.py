from collections import deque

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from atlas_assets.publish.graph import MAX_HOPS, Edge, Entity, Graph

NODES = [f"org:{n:02}" for n in range(14)]
PAIRS = st.tuples(st.sampled_from(NODES), st.sampled_from(NODES), st.sampled_from(["co_mention", "contracted"]))
EDGES = st.dictionaries(PAIRS.filter(lambda pair: pair[0] != pair[1]), st.integers(0, 9), min_size=1, max_size=30)


def distances(edges):
    found, queue = {NODES[0]: 0}, deque(NODES[:1])
    while queue:
        here = queue.popleft()
        for there in {end for edge in edges if here in edge[:2] for end in edge[:2]} - found.keys():
            found[there] = found[here] + 1
            queue.append(there)
    return found


@given(EDGES, st.integers(-1, 3), st.integers(1, 16))
def test_walks_agree_with_a_plain_search(edges, depth, limit):
    graph = Graph(
        pa.Table.from_pylist([vars(Entity(node, "ORG", node, None, None, False, False, "ev")) for node in NODES]),
        pa.Table.from_pylist(
            [vars(Edge(*key, weight, None, None, None, False, "ev")) for key, weight in edges.items()]
        ),
        {},
    )
    away, start = distances(edges), NODES[0]

    network = graph.network(start, depth, limit)
    chosen = [node.entity_id for node in network.nodes]
    within = {node for node, steps in away.items() if steps <= min(2, max(0, depth))}
    assert chosen[0] == start
    assert len(set(chosen) & within) == len(chosen) == min(limit, len(within))
    shown = [(edge.src, edge.dst, edge.kind) for edge in network.edges]
    assert sorted(shown) == sorted(edge for edge in edges if set(edge[:2]) <= set(chosen))
    assert distances(shown).keys() == set(chosen)

    heaviest = [max(w for e, w in edges.items() if {start, node} == set(e[:2])) for node in away if away[node] == 1]
    assert [n.edge.weight for n in graph.related(start, limit)] == sorted(heaviest, reverse=True)[:limit]

    path = graph.path(start, NODES[-1])
    steps = away.get(NODES[-1], 99)
    assert len(path.edges) == (steps if steps <= MAX_HOPS else 0)
    for edge, here, there in zip(path.edges, path.nodes, path.nodes[1:], strict=False):
        assert {edge.src, edge.dst} == {here.entity_id, there.entity_id}
