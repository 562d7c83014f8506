"""Lays an agent's graph out in rows, for the page to draw."""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from specrunner.phrasing import shorten
from specrunner.report.lines import one_line, width
from specrunner.result import AgentCoverage

Edge = tuple[str, str]
Slot = str | tuple[Edge, int]
"""What takes up room in a row: a node, or an edge that passes through it."""
_START, _END = "__start__", "__end__"
_ROW, _BOX_HEIGHT, _GAP, _LANE, _LETTER, _MARGIN = 72, 30, 28, 14, 7.4, 16
_MOST_NODES = 300
# A wider row would be scaled down too far to be read.
_WIDEST_ROW = 1500


class Box(NamedTuple):
    label: str
    x: float
    y: float
    width: float
    is_reached: bool
    is_terminal: bool
    height: int = _BOX_HEIGHT


class Arrow(NamedTuple):
    name: str
    path: str
    is_reached: bool


class Picture(NamedTuple):
    """One graph, laid out."""

    inside: str
    """The node that holds this graph. Empty for the outermost."""
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]


def pictures(coverage: AgentCoverage) -> Iterator[Picture]:
    edges = {
        (name.partition(" -> ")[0], name.partition(" -> ")[2]): is_taken for name, is_taken in coverage.edges.items()
    }
    prefixes = {"", *(source.removesuffix(_START) for source, _ in edges if source.endswith(f"/{_START}"))}

    def graph_of(node: str) -> str:
        return max(filter(node.startswith, prefixes), key=len)

    for prefix in sorted(prefixes):
        own = {edge: is_taken for edge, is_taken in edges.items() if graph_of(edge[0]) == prefix}
        nodes = {node: is_reached for node, is_reached in coverage.nodes.items() if graph_of(node) == prefix}
        terminals = {node for edge in own for node in edge} - nodes.keys()
        reached = {node: any(own[edge] for edge in own if node in edge) for node in sorted(terminals, reverse=True)}
        if own and len(nodes) <= _MOST_NODES:
            yield _picture(prefix, reached | nodes, own)


def _picture(prefix: str, nodes: dict[str, bool], edges: dict[Edge, bool]) -> Picture:
    terminals = {prefix + _START: "start", prefix + _END: "end"}
    labels = {node: terminals.get(node) or one_line(shorten(node.removeprefix(prefix), 48)) for node in nodes}
    widths: dict[Slot, float] = {node: round(width(label) * _LETTER) + 28 for node, label in labels.items()}
    row_of = _rows(list(nodes), list(edges), prefix + _END, widths)
    routes = {edge: _route(edge, row_of) for edge in edges if edge[0] != edge[1]}
    rows = _ordered(row_of, list(routes.values()))
    gaps = {slot: _GAP if slot in widths else _LANE for row in rows for slot in row}
    spans = [sum(widths.get(slot, 0) + gaps[slot] for slot in row) for row in rows]
    whole = max(spans) + 2 * _MARGIN
    centres: dict[Slot, tuple[float, float]] = {}
    for number, (row, span) in enumerate(zip(rows, spans, strict=True)):
        left = (whole - span) / 2
        for slot in row:
            centres[slot] = left + (widths.get(slot, 0) + gaps[slot]) / 2, _BOX_HEIGHT + number * _ROW
            left += widths.get(slot, 0) + gaps[slot]
    boxes = [Box(labels[node], *centres[node], widths[node], nodes[node], node in terminals) for node in nodes]
    arrows = []
    for (source, target), is_taken in edges.items():
        if source == target:
            x, y = centres[source]
            path = f"M{x + widths[source] / 2} {y - 7}c26 -12 26 26 2 14"
        else:
            path = _path([centres[slot] for slot in routes[source, target]], (target, source) in edges)
        arrows.append(Arrow(f"{labels[source]} to {labels[target]}", path, is_taken))
    return Picture(prefix.removesuffix("/"), whole, (len(rows) - 1) * _ROW + 2 * _BOX_HEIGHT, boxes, arrows)


def _rows(nodes: list[str], edges: list[Edge], end: str, widths: dict[Slot, float]) -> dict[str, int]:
    """Each node lies below all that lead to it, apart from those that it leads to itself. A full row overflows."""
    above: dict[str, list[str]] = {}

    def visit(node: str, trail: tuple[str, ...]) -> None:
        is_new = node not in above
        above.setdefault(node, []).extend(trail[-1:])
        if not is_new:
            return
        for source, target in edges:
            if source == node and target not in (*trail, node):
                visit(target, (*trail, node))

    for node in nodes:
        if node != end:
            visit(node, ())
    if end in nodes:
        above[end] = [node for node in nodes if node != end]
    row_of: dict[str, int] = {}
    used: dict[int, float] = defaultdict(float)
    for node in TopologicalSorter(above).static_order():
        row = max((row_of[each] + 1 for each in above[node]), default=0)
        while used[row] + widths[node] > _WIDEST_ROW:
            row += 1
        row_of[node] = row
        used[row] += widths[node] + _GAP
    return row_of


def _route(edge: Edge, row_of: dict[str, int]) -> list[Slot]:
    first, last = row_of[edge[0]], row_of[edge[1]]
    direction = 1 if last > first else -1
    return [edge[0], *((edge, row) for row in range(first + direction, last, direction)), edge[1]]


def _ordered(row_of: dict[str, int], routes: list[list[Slot]]) -> list[list[Slot]]:
    """Each slot goes under the middle of its neighbours in the row above, which keeps crossings few."""
    rows: list[list[Slot]] = [[] for _ in range(max(row_of.values()) + 1)]
    for slot in [*row_of, *(slot for route in routes for slot in route[1:-1])]:
        rows[row_of[slot] if isinstance(slot, str) else slot[1]].append(slot)
    neighbours: dict[Slot, list[Slot]] = defaultdict(list)
    for one, other in (pair for route in routes for pair in pairwise(route)):
        neighbours[one].append(other)
        neighbours[other].append(one)
    for upper, row in pairwise(rows):
        places = {slot: place for place, slot in enumerate(upper)}
        pulls = {slot: [places[each] for each in neighbours[slot] if each in places] for slot in row}
        row.sort(key={slot: fmean(pull or [len(upper)]) for slot, pull in pulls.items()}.__getitem__)
    return rows


def _path(centres: list[tuple[float, float]], is_two_way: bool) -> str:
    """Curves between rows, and straight lines through them."""
    down = 1 if centres[-1][1] > centres[0][1] else -1
    reach = down * _BOX_HEIGHT / 2
    aside = -9 * down if is_two_way or down < 0 else 0
    points = [(x + aside if index in (0, len(centres) - 1) else x, y) for index, (x, y) in enumerate(centres)]
    path = f"M{points[0][0]} {points[0][1] + reach}"
    for (x1, y1), (x2, y2) in pairwise(points):
        middle = (y1 + y2) / 2
        path += f"V{y1 + reach}C{x1} {middle} {x2} {middle} {x2} {y2 - reach - down * 7}"
    return f"{path}v{down * 6}"
