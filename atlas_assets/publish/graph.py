"""The graph of a release, held in memory as adjacency arrays. It needs no graph server."""

import re
import threading
from collections import OrderedDict
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from atlas_assets.brazil import cnpj, ibge
from atlas_assets.entities.tables import EDGES, ENTITIES, KINDS, REDIRECTS
from atlas_assets.errors import NotFound, UsageError
from atlas_assets.publish.reader import Reader

if TYPE_CHECKING:
    import pyarrow as pa

MAX_DEPTH, MAX_LIMIT, MAX_HOPS = 2, 200, 8
_KEPT_GRAPHS = 2
_TABLES = (ENTITIES.name, EDGES.name, REDIRECTS.name)


@dataclass(frozen=True)
class Entity:
    """A row of `atlas_entities`."""

    entity_id: str
    tipo: str
    nome: str
    wikidata_id: str | None
    agencia: str | None
    individual: bool
    por_modelo: bool
    evidence_uid: str


@dataclass(frozen=True)
class Edge:
    """One relation over all its months. `evidence_uid` is one record that shows it; `evidence` lists all."""

    src: str
    dst: str
    kind: str
    weight: int
    valor: Decimal | None
    first_seen: date | None
    last_seen: date | None
    por_modelo: bool
    evidence_uid: str


@dataclass(frozen=True)
class Neighbour:
    entity: Entity
    edge: Edge


@dataclass(frozen=True)
class Network:
    """The first node is the one asked for. In a path, nodes and edges are in walking order."""

    nodes: list[Entity]
    edges: list[Edge]


def spelled(text: str) -> str:
    """An id for what a person types: an id in any case, a CNPJ or an IBGE code."""
    text = text.strip()
    prefix, _, code = text.rpartition(":")
    if prefix.lower() in ("", "cnpj") and (cnpj.parse(code) or (prefix and len(cnpj.bare(code)) == 8)):
        return f"cnpj:{cnpj.bare(code)[:8]}"
    if ibge.is_ente(text):
        return f"ibge:{text}"
    return text.upper() if re.fullmatch(r"[qQ]\d+", text) else text.lower()


def _clamped(value: int, most: int) -> int:
    return max(0, min(value, most))


class Graph:
    """`nodes` and `edges` are Arrow tables with the fields of `Entity` and `Edge`."""

    def __init__(self, nodes: "pa.Table", edges: "pa.Table", redirects: dict[str, str]) -> None:
        import numpy as np
        import pyarrow as pa
        import pyarrow.compute as pc

        def places(column: str, values: Any) -> Any:
            return pc.index_in(self.edges[column], values).to_numpy()

        ids = nodes["entity_id"].combine_chunks()
        # A held-back table can leave an edge whose end is not in the release yet.
        whole = pc.and_(pc.is_in(edges["src"], ids), pc.is_in(edges["dst"], ids))
        self.nodes, self.edges = nodes.combine_chunks(), edges.filter(whole).combine_chunks()
        self._redirects = redirects
        self._places = {entity_id: place for place, entity_id in enumerate(ids.to_pylist())}
        src, dst = places("src", ids), places("dst", ids)
        starts, ends = np.concatenate([src, dst]), np.concatenate([dst, src])
        kinds, weights = np.tile(places("kind", pa.array(KINDS)), 2), np.tile(self.edges["weight"].to_numpy(), 2)
        order = np.lexsort((kinds, ends, -weights, starts))
        # Node n's relations are the slots `_first[n]` to `_first[n + 1]`, heaviest first.
        self._first = np.searchsorted(starts[order], np.arange(len(ids) + 1))
        self._start, self._end, self._kind, self._weight = starts[order], ends[order], kinds[order], weights[order]
        self._row = order % max(1, len(src))

    def _place(self, text: str) -> int:
        entity_id = spelled(text)
        if (place := self._places.get(self._redirects.get(entity_id, entity_id))) is None:
            raise NotFound(f"no entity has the id {text[:80]!r} in this release")
        return place

    def _entities(self, places: Any) -> list[Entity]:
        return [Entity(**row) for row in self.nodes.take(places).to_pylist()]

    def _relations(self, slots: Any) -> list[Edge]:
        return [Edge(**row) for row in self.edges.take(self._row[slots]).to_pylist()]

    def _slots(self, places: Any, most: int | None = None) -> Any:
        """The slots of these nodes, or only the `most` heaviest of each."""
        import numpy as np

        first = self._first[places]
        counts = (self._first[places + 1] - first).clip(max=most)
        return np.repeat(first - (counts.cumsum() - counts), counts) + np.arange(counts.sum())

    def _heaviest(self, slots: Any, limit: int) -> Any:
        """One slot for each of the `limit` most strongly related nodes."""
        import numpy as np

        slots = slots[np.argsort(-self._weight[slots], kind="stable")]
        return slots[np.sort(np.unique(self._end[slots], return_index=True)[1])[:limit]]

    def entity(self, entity_id: str) -> Entity:
        """Follows redirects, so the id returned may differ from the one asked for."""
        return self._entities([self._place(entity_id)])[0]

    def related(self, entity_id: str, limit: int = 12, kind: str | None = None) -> list[Neighbour]:
        """Neighbours, heaviest first, each with its heaviest relation (of one `kind`, if given)."""
        import numpy as np

        if kind is not None and kind not in KINDS:
            raise UsageError(f"{kind[:40]!r} is not a kind of relation: use one of {', '.join(KINDS)}")
        slots = self._slots(np.array([self._place(entity_id)]))
        if kind:
            slots = slots[self._kind[slots] == KINDS.index(kind)]
        slots = self._heaviest(slots, _clamped(limit, MAX_LIMIT))
        return list(map(Neighbour, self._entities(self._end[slots]), self._relations(slots)))

    def network(self, entity_id: str, depth: int = 1, limit: int = 50) -> Network:
        """At most `limit` nodes within `depth` steps, and every edge between them.

        At depth 2, the first ring leaves half of the room to the second, and takes back what that does not use.
        """
        import numpy as np

        chosen = ring = np.array([self._place(entity_id)])
        limit, depth = max(1, _clamped(limit, MAX_LIMIT)), _clamped(depth, MAX_DEPTH)
        for step in range(depth):
            slots = self._slots(chosen, 2 * limit * len(KINDS))
            slots = slots[~np.isin(self._end[slots], chosen)]
            if step:  # what lies beyond the first ring comes before more of that ring
                beyond = ~np.isin(self._end[slots], self._end[self._slots(chosen[:1])])
                ring = np.concatenate([self._end[self._heaviest(slots[part], limit)] for part in (beyond, ~beyond)])
            else:
                ring = self._end[self._heaviest(slots, limit // depth)]
            chosen = np.concatenate([chosen, ring])[:limit]
        inside = np.zeros(len(self._places), bool)
        inside[chosen] = True
        slots = self._slots(chosen)
        slots = slots[inside[self._end[slots]]]
        return Network(self._entities(chosen), self._relations(slots[self._start[slots] < self._end[slots]]))

    def path(self, source: str, target: str) -> Network:
        """A shortest path, whatever the edges' directions. Empty when there is none within `MAX_HOPS`."""
        import numpy as np

        start, goal = self._place(source), self._place(target)
        reached_by = np.full(len(self._places), -1)
        reached_by[start], ring = len(self._end), np.array([start])
        for _ in range(MAX_HOPS):
            if reached_by[goal] >= 0:
                break
            slots = self._slots(ring)
            slots = slots[reached_by[self._end[slots]] < 0]
            ring, first = np.unique(self._end[slots], return_index=True)
            reached_by[ring] = slots[first]
        if reached_by[goal] < 0:
            return Network([], [])
        places, steps = [goal], list[int]()
        while places[0] != start:
            steps.insert(0, int(reached_by[places[0]]))
            places.insert(0, self._start[steps[0]])
        return Network(self._entities(places), self._relations(np.array(steps, int)))


_graphs: OrderedDict[tuple[str, ...], Graph] = OrderedDict()
_loading = threading.Lock()


def graph_of(reader: Reader) -> Graph:
    """The reader's graph. It is loaded once for all the releases that have the same files."""
    key = tuple(map(reader.view, _TABLES))
    with _loading:
        if key not in _graphs:
            with reader.connect(_TABLES) as con:
                edges = con.sql("""
                    SELECT src, dst, kind, sum(weight)::BIGINT AS weight, sum(valor)::DECIMAL(24, 4) AS valor,
                        min(first_seen) AS first_seen, max(last_seen) AS last_seen,
                        bool_or(por_modelo) AS por_modelo, min(evidence_uids[1]) AS evidence_uid
                    FROM atlas_entity_edges WHERE src <> dst GROUP BY ALL""").to_arrow_table()
                nodes = con.sql("FROM atlas_entities ORDER BY entity_id").to_arrow_table()
                redirects = dict(con.execute("SELECT id, entity_id FROM atlas_entity_redirects").fetchall())
            _graphs[key] = Graph(nodes, edges, redirects)
            if len(_graphs) > _KEPT_GRAPHS:
                _graphs.popitem(last=False)
        _graphs.move_to_end(key)
        return _graphs[key]


def evidence(reader: Reader, src: str, dst: str, kind: str, limit: int = MAX_LIMIT, offset: int = 0) -> list[str]:
    """A page of the uids of every record behind one relation."""
    ends = [graph_of(reader).entity(end).entity_id for end in (src, dst)]
    sql = "SELECT unnest(evidence_uids) AS uid FROM atlas_entity_edges WHERE src = $1 AND dst = $2 AND kind = $3"
    if kind == "co_mention":
        sql = """SELECT evidence_uid AS uid FROM atlas_mentions WHERE entity_id IN ($1, $2) AND $3 = 'co_mention'
            GROUP BY ALL HAVING count(*) = 2"""
    page = [_clamped(limit, MAX_LIMIT), _clamped(offset, 1 << 31)]
    return [row["uid"] for row in reader.rows(f"{sql} ORDER BY uid LIMIT $4 OFFSET $5", [*ends, kind, *page])]
