"""The geometry of charts and of the ego network. Templates turn it into SVG."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from atlas_assets.publish.graph import Edge, Entity, Network
from atlas_assets.serve.index.shelf import Row

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 400, 200, 44, 386, 12, 174


class Chart(NamedTuple):
    """`line`, `peers` and `limits` are SVG paths, broken wherever a value is missing."""

    dots: list[tuple[float, float, Row]]
    line: str
    peers: str
    limits: dict[str, str]
    levels: list[tuple[float, float]]
    times: list[tuple[float, str]]


def _levels(low: float, high: float) -> list[float]:
    """Round values that enclose the range."""
    rough = (high - low or abs(high) or 1) / 3
    unit = 10 ** math.floor(math.log10(rough))
    step = next(size * unit for size in (1, 2, 5, 10) if size * unit >= rough)
    return [round(n * step, 6) for n in range(math.floor(low / step), math.floor(high / step) + 2)]


def _path(points: Sequence[tuple[float, float | None]]) -> str:
    """A lone point is a short dash."""
    runs = [list(run) for known, run in itertools.groupby(points, lambda point: point[1] is not None) if known]
    return "".join(
        f"M{run[0][0] - 9},{run[0][1]}h18" if len(run) == 1 else "M" + "L".join(f"{x},{y}" for x, y in run)
        for run in runs
    )


def chart(points: Sequence[Row]) -> Chart:
    """Points are in order of `tempo`, and at least one has a value."""
    medians = [point["pares"] and point["pares"]["mediana"] for point in points]
    every = [*medians, *(value for point in points for value in (point["valor"], *point["limites"].values()))]
    values = [float(value) for value in every if value is not None]
    levels = _levels(min(values) - 0.02 * abs(min(values)), max(values))  # a line on the axis would be lost
    first, last = int(points[0]["ano"]), int(points[-1]["ano"]) + 1

    def x(time: float) -> float:
        return round(LEFT + (time - first) / (last - first) * (RIGHT - LEFT), 1)

    def y(value: Any) -> Any:
        share = None if value is None else (float(value) - levels[0]) / (levels[-1] - levels[0])
        return None if share is None else round(BOTTOM - share * (BOTTOM - TOP), 1)

    def limit(name: str) -> str:
        """Each stretch is drawn at the limit of its own period."""
        known = [(x(point["tempo"]), y(point["limites"][name])) for point in points if name in point["limites"]]
        return f"M{LEFT},{known[0][1]}" + "".join(f"V{at}H{until}" for until, at in known) + f"H{RIGHT}"

    line: list[tuple[float, float | None]] = []
    for before, point in zip([None, *points], points, strict=False):
        if before and point["tempo"] - before["tempo"] > point["passo"] * 1.01:  # a report is missing
            line.append((0, None))
        line.append((x(point["tempo"]), y(point["valor"])))
    times = [(x(year + 0.5), str(year)) for year in range(last - 1, first - 1, -math.ceil((last - first) / 6))]
    if last - first == 1 and len(points) <= 4 and all(point["periodo"] for point in points):
        times = [(x(point["tempo"]), f"{point['periodo']}º/{point['ano']}") for point in points]
    return Chart(
        [(x(point["tempo"]), y(point["valor"]), point) for point in points if point["valor"] is not None],
        _path(line),
        _path([(x(point["tempo"]), y(median)) for point, median in zip(points, medians, strict=True)]),
        {name: limit(name) for name in dict.fromkeys(name for point in points for name in point["limites"])},
        [(y(level), level) for level in levels],
        times,
    )


def bars(values: Sequence[Any]) -> list[float | None]:
    """Each value's size as a percentage of the largest."""
    largest = max((abs(float(value)) for value in values if value is not None), default=0) or 1
    return [None if value is None else round(100 * abs(float(value)) / largest, 1) for value in values]


class Node(NamedTuple):
    entity: Entity
    x: float
    y: float
    anchor: str


class Link(NamedTuple):
    """`x` and `y` place the badge with its weight."""

    edge: Edge
    path: str
    width: float
    x: float
    y: float


class Ego(NamedTuple):
    """The first node is the entity itself."""

    width: int
    height: int
    nodes: list[Node]
    links: list[Link]


def _links(network: Network, nodes: Sequence[Node], stem: Callable[[Node], tuple[float, float]]) -> list[Link]:
    """The centre's edges. Each one's last stretch starts at `stem`, and carries its badge."""
    centre, placed = nodes[0], {node.entity.entity_id: node for node in nodes}
    heaviest = max((edge.weight for edge in network.edges), default=1) or 1
    links, drawn = [], Counter[Node]()
    for edge in network.edges:
        if centre in (ends := (placed[edge.src], placed[edge.dst])):
            end = ends[ends[0] == centre]
            x, y = stem(end)
            along = 1 - (40 + 36 * drawn[end]) / math.hypot(end.x - x, end.y - y)
            drawn[end] += 1
            width = round(1.5 + 3 * math.sqrt(edge.weight / heaviest), 1)
            path = f"M{centre.x},{centre.y}L{x},{y}L{end.x},{end.y}"
            links.append(Link(edge, path, width, round(x + (end.x - x) * along), round(y + (end.y - y) * along)))
    return links


def wide_ego(network: Network) -> Ego:
    """The entity in the middle and its neighbours in two arcs, so that each name has a line of its own."""
    centre, *others = network.nodes
    cx, cy = 440, max(90, 28 * math.ceil(len(others) / 2))
    nodes = [Node(centre, cx, cy, "middle")]
    for side, group in ((1, others[::2]), (-1, others[1::2])):
        for place, entity in enumerate(group):
            height = (place - (len(group) - 1) / 2) * min(0.8, 1.8 / max(1, len(group) - 1))
            x = cx + side * (90 + 110 * math.sqrt(1 - height**2))
            nodes.append(Node(entity, round(x), round(cy + height * cy), "start" if side > 0 else "end"))
    return Ego(2 * cx, 2 * cy, nodes, _links(network, nodes, lambda end: (cx, cy)))


def narrow_ego(network: Network) -> Ego:
    """For a phone: the entity at the left, fanning out to one column of neighbours."""
    centre, *others = network.nodes
    height = 40 * len(others) + 20
    nodes = [Node(centre, 24, height // 2, "middle")]
    nodes += [Node(entity, 150, 30 + 40 * place, "start") for place, entity in enumerate(others)]
    return Ego(356, height, nodes, _links(network, nodes, lambda end: (56, end.y)))
