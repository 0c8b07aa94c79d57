"""Makes a Neo4j server equal a release's graph. It writes only what differs, and removes only what it wrote.

Atlas's nodes and edges carry `atlas_hash`, a hash of their properties. The server is the only state
that a sync trusts, so one that was interrupted or met a restored server just goes on.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from atlas_assets.brazil.dates import now
from atlas_assets.errors import AtlasError, UsageError
from atlas_assets.lake import releases, suppressions
from atlas_assets.lake.lake import Lake
from atlas_assets.lake.leases import lease
from atlas_assets.lake.publications import digest_of
from atlas_assets.lake.schema.entities import syncs
from atlas_assets.publish.graph import Graph, graph_of
from atlas_assets.publish.reader import Reader

if TYPE_CHECKING:
    from neo4j import Session

BATCH, EVERY = 5000, timedelta(hours=6)
NODE = "AtlasEntity"
RELATIONSHIPS = {
    "co_mention": "CO_MENTIONED_WITH", "subordinate_to": "SUBORDINATE_TO", "is_agency": "IS_AGENCY",
    "contracted": "CONTRACTED", "sanctioned": "SANCTIONED", "transferred": "TRANSFERRED",
}  # fmt: skip
_NODE_PROPERTIES = {
    "entity_id": "entity_id", "name": "nome", "type": "tipo", "wikidata_id": "wikidata_id", "agency_key": "agencia",
    "model_derived": "por_modelo", "evidence_uid": "evidence_uid",
}  # fmt: skip
_EDGE_PROPERTIES = {
    "weight": "weight", "value": "valor", "first_seen": "first_seen", "last_seen": "last_seen",
    "model_derived": "por_modelo", "evidence_uid": "evidence_uid",
}  # fmt: skip
_ENDS = f"MATCH (a:{NODE} {{entity_id: row.src}}) MATCH (b:{NODE} {{entity_id: row.dst}})"
Row = dict[str, Any]


@contextmanager
def session(lake: Lake) -> Iterator["Session"]:
    from neo4j import GraphDatabase
    from neo4j.exceptions import ConfigurationError, DriverError, Neo4jError

    text = lake.settings.text
    if not (uri := text("neo4j_uri")):
        raise UsageError("set ATLAS_NEO4J_URI to the graph server, such as bolt://localhost:7687")
    auth = (text("neo4j_user", "neo4j"), text("neo4j_password")) if text("neo4j_password") else None
    try:
        with (
            GraphDatabase.driver(uri, auth=auth, telemetry_disabled=True, connection_timeout=15) as driver,
            driver.session(database=text("neo4j_database") or None, fetch_size=BATCH) as opened,
        ):
            yield opened
    except ConfigurationError as error:
        raise UsageError(f"ATLAS_NEO4J_URI: {error}") from error
    except (DriverError, Neo4jError, OSError, ValueError) as error:
        raise AtlasError(f"the graph server failed: {str(error).splitlines()[0]}") from error


def _rows(table: Any, properties: dict[str, str], *keys: str) -> Iterator[Row]:
    """Amounts and dates go as text: Bolt has no decimal, and money is never a float."""
    for batch in table.to_batches(BATCH):
        for stored in batch.to_pylist():
            values = (stored[column] for column in properties.values())
            row = dict(zip(properties, (v if v is None or isinstance(v, int) else str(v) for v in values), strict=True))
            yield row | {"atlas_hash": digest_of(row)[:16]} | {key: stored[key] for key in keys}


def _assignments(variable: str, properties: dict[str, str]) -> str:
    return ", ".join(f"{variable}.{name} = row.{name}" for name in (*properties, "atlas_hash"))


class _Sync:
    def __init__(self, server: "Session") -> None:
        self.server = server
        self.counts = dict.fromkeys(("nodes_written", "edges_written", "nodes_removed", "edges_removed"), 0)

    def write(self, cypher: str, rows: Sequence[Row]) -> int:
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            self.server.execute_write(lambda tx, b: tx.run(f"UNWIND $rows AS row {cypher}", rows=b).consume(), batch)
        return len(rows)

    def edges(self, graph: Graph, kind: str, name: str) -> None:
        import pyarrow.compute as pc

        read = f"MATCH (a:{NODE})-[r:{name}]->(b:{NODE}) WHERE r.atlas = true"
        read += " RETURN a.entity_id, b.entity_id, r.atlas_hash"
        theirs = {(src, dst): digest for src, dst, digest in self.server.run(read)}
        if theirs and not graph.edges.num_rows:
            raise AtlasError("the release has no edges, so nothing is removed from the graph server")
        ours = _rows(graph.edges.filter(pc.equal(graph.edges["kind"], kind)), _EDGE_PROPERTIES, "src", "dst")
        changed = [row for row in ours if theirs.pop((row["src"], row["dst"]), None) != row["atlas_hash"]]
        merge = f"{_ENDS} MERGE (a)-[r:{name} {{atlas: true}}]->(b) SET {_assignments('r', _EDGE_PROPERTIES)}"
        self.counts["edges_written"] += self.write(merge, changed)
        stale = [{"src": src, "dst": dst} for src, dst in theirs]
        self.counts["edges_removed"] += self.write(
            f"{_ENDS} MATCH (a)-[r:{name}]->(b) WHERE r.atlas = true DELETE r", stale
        )

    def run(self, graph: Graph) -> None:
        read = f"MATCH (n:{NODE}) WHERE n.atlas_hash IS NOT NULL RETURN n.entity_id, n.atlas_hash"
        theirs = {record[0]: record[1] for record in self.server.run(read)}
        nodes = _rows(graph.nodes, _NODE_PROPERTIES)
        if changed := [row for row in nodes if theirs.pop(row["entity_id"], None) != row["atlas_hash"]]:
            unique = f"CREATE CONSTRAINT atlas_entity_id IF NOT EXISTS FOR (n:{NODE}) REQUIRE n.entity_id IS UNIQUE"
            self.server.run(unique).consume()
        merge = f"MERGE (n:{NODE} {{entity_id: row.entity_id}}) SET {_assignments('n', _NODE_PROPERTIES)}"
        self.counts["nodes_written"] += self.write(merge, changed)
        for kind, name in RELATIONSHIPS.items():
            self.edges(graph, kind, name)
        # A node that someone else's edge still needs is emptied and handed over, so that the edge survives.
        stale, node = [{"id": entity_id} for entity_id in theirs], f"MATCH (n:{NODE} {{entity_id: row.id}})"
        self.counts["nodes_removed"] += self.write(f"{node} WHERE NOT (n)--() DELETE n", stale)
        emptied = ", ".join(f"n.{name}" for name in (*_NODE_PROPERTIES, "atlas_hash") if name != "entity_id")
        self.write(f"{node} REMOVE {emptied}", stale)


def sync(lake: Lake) -> dict[str, int]:
    """Returns how many nodes and edges were written and removed."""
    with lease(lake.catalog, "graph_server"):
        started, reader = now(), Reader(lake)
        graph = graph_of(reader)
        if not graph.nodes.num_rows:
            raise AtlasError(f"release {reader.release.number} has no entities, so the graph server is left as it is")
        with session(lake) as server:
            (work := _Sync(server)).run(graph)
        lake.catalog.write(syncs.insert().values(**_state(lake, reader.release.number), em=started))
    return work.counts


def _state(lake: Lake, release: int | None) -> dict[str, Any]:
    return {"release": release, "supressoes": suppressions.count(lake.catalog)}


def is_due(lake: Lake) -> bool:
    """A new release waits until six hours have passed since the last sync. A suppression does not wait."""
    if not lake.settings.text("neo4j_uri") or not (number := releases.latest_number(lake)):
        return False
    state = _state(lake, number)
    for last in lake.catalog.read(sa.select(syncs).order_by(syncs.c.id.desc()).limit(1)):
        return bool(last.supressoes != state["supressoes"] or (last.release != number and now() - last.em >= EVERY))
    return True
