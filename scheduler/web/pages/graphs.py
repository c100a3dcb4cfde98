"""Lays out a graph in columns, from left to right."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from dag_parser.spec.task import TaskSpec

WIDTH, HEIGHT = 176, 44
_ACROSS, _DOWN, _MARGIN, _LANE = 44, 14, 12, 4
_SWEEPS = 3
_MAX_BENDS = 600  # past this, long edges go straight instead of round the nodes

Edge = tuple[Hashable, Hashable]


class Drawing(NamedTuple):
    """A graph that has been laid out, with an SVG path for each edge."""

    width: int
    height: int
    places: dict[Hashable, tuple[int, int]]  # each node's top left corner
    paths: list[str]


class _Bend(NamedTuple):
    """Where the edges that leave a node cross a column."""

    source: Hashable
    column: int


def of_tasks(tasks: Sequence[TaskSpec]) -> Drawing:
    """Lay out tasks, with the dependencies among them."""
    shown = dict.fromkeys(task.task_id for task in tasks)
    return draw(shown, [(up, t.task_id) for t in tasks for up in t.upstream if up in shown])


def of_datasets(rows: Sequence[Mapping[str, Any]]) -> Drawing:
    """Lay out datasets, as nodes ("dataset", URI), ("dag", id) and ("more", URI, count, side)."""
    nodes: dict[Hashable, None] = {}
    edges: list[Edge] = []
    for row in rows:
        dataset = "dataset", row["uri"]
        for side in ("writers", "readers"):
            dags: list[Hashable] = [("dag", dag_id) for dag_id in row[side].rows]
            if more := row[side].total - len(dags):
                dags.append(("more", row["uri"], more, side))
            nodes |= dict.fromkeys([*dags, dataset])
            edges += [(dag, dataset) if side == "writers" else (dataset, dag) for dag in dags]
    return draw(nodes, edges)


def draw(nodes: Iterable[Hashable], edges: Sequence[Edge]) -> Drawing:
    """Lay out any nodes and edges."""
    column = _columns(list(nodes), edges)
    real, spans = list(column), [column[end] - column[start] for start, end in edges]
    may_bend = sum(span - 1 for span in spans if span > 1) <= _MAX_BENDS
    routes: list[list[Hashable]] = []
    for start, end in edges:
        bends = [_Bend(start, n) for n in range(column[start] + 1, column[end]) if may_bend]
        column.update((bend, bend.column) for bend in bends)
        routes.append([start, *bends, end])
    middle = _heights(column, {step: None for route in routes for step in pairwise(route)})
    left = {node: _MARGIN + number * (WIDTH + _ACROSS) for node, number in column.items()}
    return Drawing(
        max(left.values(), default=0) + WIDTH + _MARGIN,
        max(middle.values(), default=0) + HEIGHT // 2 + _MARGIN,
        {node: (left[node], middle[node] - HEIGHT // 2) for node in real},
        [_path([(left[node], middle[node]) for node in route]) for route in routes],
    )


def _columns(nodes: Sequence[Hashable], edges: Sequence[Edge]) -> dict[Hashable, int]:
    """Put each node in a column after its parents, except for a parent that closes a cycle."""
    parents, children = defaultdict(list), defaultdict(list)
    for start, end in edges:
        parents[end].append(start)
        children[start].append(end)
    placed: dict[Hashable, int] = {}
    begun: set[Hashable] = set()

    def place(node: Hashable) -> None:
        if node not in begun:
            begun.add(node)
            for parent in parents[node]:
                place(parent)
            placed[node] = 1 + max((placed.get(parent, -1) for parent in parents[node]), default=-1)

    for node in nodes:
        place(node)
    for node in nodes:  # a source stands next to what it feeds
        if children[node] and not parents[node]:
            placed[node] = min(placed[child] for child in children[node]) - 1
    return placed


def _heights(column: Mapping[Hashable, int], steps: Iterable[Edge]) -> dict[Hashable, int]:
    """Move each node towards the mean height of its neighbours, sweeping each way by turns."""
    before, after, columns = defaultdict(list), defaultdict(list), defaultdict(list)
    for start, end in steps:
        before[end].append(start)
        after[start].append(end)
    for node, number in column.items():
        columns[number].append(node)
    in_order = [columns[number] for number in sorted(columns)]
    middle: dict[Hashable, float] = {}
    for nodes in in_order:
        middle |= _packed(dict.fromkeys(nodes, 0.0))
    for sweep in range(2 * _SWEEPS + 1):
        near, order = (after, in_order[::-1]) if sweep % 2 else (before, in_order)
        for nodes in order:
            nodes.sort(key=middle.__getitem__)
            middle |= _packed({n: fmean(middle[each] for each in near[n] or [n]) for n in nodes})
    top = min(middle.values(), default=0) - HEIGHT / 2 - _MARGIN
    return {node: round(y - top) for node, y in middle.items()}


def _packed(wanted: Mapping[Hashable, float]) -> dict[Hashable, float]:
    """Place a column's nodes as near to their wanted heights as they can be without overlapping."""
    nodes, offsets, used = sorted(wanted, key=wanted.__getitem__), [], 0.0
    blocks: list[tuple[float, int]] = []  # of nodes that touch: the sum of their shifts, and size
    for node in nodes:
        size = (_LANE if isinstance(node, _Bend) else HEIGHT) + _DOWN
        offsets.append(used + size / 2)
        used += size
        total, count = wanted[node] - offsets[-1], 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
            above = blocks.pop()
            total, count = total + above[0], count + above[1]
        blocks.append((total, count))
    shifts = [total / count for total, count in blocks for _ in range(count)]
    return {node: at + shift for node, at, shift in zip(nodes, offsets, shifts, strict=True)}


def _path(points: Sequence[tuple[int, int]]) -> str:
    steps = [f"M{points[0][0] + WIDTH} {points[0][1]}"]
    for (left, y), (next_left, next_y) in pairwise(points):
        out, into = left + WIDTH + _ACROSS // 2, next_left - _ACROSS // 2
        steps.append(f"H{left + WIDTH}C{out} {y} {into} {next_y} {next_left - 5} {next_y}h3")
    return "".join(steps)
