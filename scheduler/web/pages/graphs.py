"""Lays out a graph in columns, from left to right, with groups as boxes around their members.

The members of each group are laid out by themselves. The group is then one large node among its
own neighbours, with a port on its border for each node inside that an edge leaves or reaches.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

WIDTH, HEIGHT = 176, 44
TITLE = 30  # the height of a group's heading
_ACROSS, _DOWN, _MARGIN, _LANE = 44, 14, 14, 2
_SWEEPS = 3
_MAX_BENDS = 6_000  # past this, the longest edges go behind the nodes instead of round them

Edge = tuple[Hashable, Hashable]
Point = tuple[int, int]
# Of an edge, from one height to another: x and y before, x of its control points, x and y after.
_Curve = tuple[int, int, int, int, int]


class Drawing(NamedTuple):
    """A graph that has been laid out, with an SVG path for each edge, in the order given."""

    width: int
    height: int
    places: dict[Hashable, Point]  # the top left corner of each node and group
    sizes: dict[Hashable, Point]
    paths: list[str]


class _Route(NamedTuple):
    """The part of an edge among one group's members. An end is None if it is outside the group."""

    start: Hashable  # the member that it leaves, which is `source` or a group around that
    end: Hashable
    source: Hashable
    target: Hashable


@dataclass
class _Group:
    """A group, or the whole graph. Positions are from its own top left corner."""

    members: dict[Hashable, None] = field(default_factory=dict)
    routes: dict[_Route, list[_Curve]] = field(default_factory=dict)
    places: dict[Hashable, Point] = field(default_factory=dict)
    exits: dict[Hashable, int] = field(default_factory=dict)  # heights, by source
    entries: dict[Hashable, int] = field(default_factory=dict)  # heights, by target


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


def draw(
    nodes: Iterable[Hashable],
    edges: Sequence[Edge],
    around: Mapping[Hashable, Sequence[Hashable]] = {},
    joints: Mapping[Hashable, Point] = {},
) -> Drawing:
    """Lay out any nodes and edges.

    `around` gives a node's groups, outermost first. `joints` gives the sizes of small nodes that
    edges only pass through, which stand between the columns of the others.
    """
    chains = {node: (None, *around.get(node, ()), node) for node in nodes}
    sizes = {node: joints.get(node, (WIDTH, HEIGHT)) for node in chains}
    groups: defaultdict[Hashable, _Group] = defaultdict(_Group, {None: _Group()})
    for chain in chains.values():
        for outer, inner in pairwise(chain):
            groups[outer].members[inner] = None
    parts = [_parts(chains[source], chains[target]) for source, target in edges]
    for edge in parts:
        for name, route in edge:
            groups[name].routes[route] = []
    spare = _MAX_BENDS
    for name, group in reversed(groups.items()):  # inner groups first
        columns = _Columns(group, groups, sizes, joints, spare)
        sizes[name], spare = columns.arrange(0 if name is None else TITLE), columns.spare
    places: dict[Hashable, Point] = {None: (0, 0)}
    for name, group in groups.items():
        left, top = places[name]
        places |= {member: (left + x, top + y) for member, (x, y) in group.places.items()}
    paths = []
    for (source, target), edge in zip(edges, parts, strict=True):
        (x, y), (width, height) = places[source], sizes[source]
        steps = [f"M{x + width} {y + height // 2}"]
        for name, route in edge:
            x, y = places[name]
            for x1, y1, bend, x2, y2 in groups[name].routes[route]:
                steps.append(f"H{x + x1}C{x + bend} {y + y1} {x + bend} {y + y2} {x + x2} {y + y2}")
        x = places[target][0]
        paths.append("".join(steps) + (f"H{x}" if target in joints else f"H{x - 1}m-4-3l4 3-4 3"))
    del places[None]
    return Drawing(*sizes.pop(None), places, sizes, paths)


def _parts(first: Sequence[Hashable], last: Sequence[Hashable]) -> list[tuple[Hashable, _Route]]:
    """Cut an edge at each border that it crosses. Its ends are given with their groups."""
    source, target, depth = first[-1], last[-1], 1
    while first[depth] == last[depth] != source:
        depth += 1
    parts = [(first[depth - 1], _Route(first[depth], last[depth], source, target))]
    for n in range(depth, len(first) - 1):
        parts.insert(0, (first[n], _Route(first[n + 1], None, source, None)))
    for n in range(depth, len(last) - 1):
        parts.append((last[n], _Route(None, last[n + 1], None, target)))
    return parts


class _Columns:
    """Arranges one group's members, and a lane wherever an edge crosses a column.

    Members and lanes are both cells, which are known by their numbers.
    """

    def __init__(
        self,
        group: _Group,
        groups: Mapping[Hashable, _Group],
        sizes: Mapping[Hashable, Point],
        joints: Collection[Hashable],
        spare: int,
    ) -> None:
        self._group, self._groups, self.spare = group, groups, spare  # bends that may yet be made
        self._column_of = _columns(group, joints)
        self._count = max(self._column_of.values(), default=0) + 1
        self._cells = {member: n for n, member in enumerate(group.members)}
        self._column = [self._column_of[member] for member in group.members]
        self._size = [sizes[member] for member in group.members]

    def arrange(self, title: int) -> Point:
        """Fill in the group's places, ports and curves, and return its size."""
        group, column = self._group, self._column
        by_length = sorted(group.routes, key=lambda route: len(self._crossed(route)))
        stops = {route: self._stops(route) for route in by_length}
        steps = dict.fromkeys(step for each in stops.values() for step in pairwise(each))
        heights = [height for _, height in self._size]
        top = [y + title + _MARGIN for y in _tops(column, heights, steps)]
        widths = [0] * self._count
        for number, (width, _) in zip(column, self._size, strict=True):
            widths[number] = max(widths[number], width)
        left = list(accumulate((width + _ACROSS for width in widths), initial=_MARGIN))
        if any(not self._is_forward(route) for route in stops):  # those turn beside the columns
            left = [x + _MARGIN for x in left]
        right = [x - _ACROSS for x in left[1:]]
        group.places = {m: (left[column[n]], top[n]) for n, m in enumerate(group.members)}
        for route, each in stops.items():
            points = [(column[cell], top[cell] + down) for cell, down in each]
            group.routes[route] = _curves(points, left, right)
            if route.start is None:
                group.entries[route.target] = points[0][1]
            elif route.end is None:
                group.exits[route.source] = points[-1][1]
        bottom = max((y + height for y, height in zip(top, heights, strict=True)), default=0)
        return right[-1] + left[0], bottom + _MARGIN

    def _ends(self, route: _Route) -> tuple[int, int]:
        return self._column_of.get(route.start, -1), self._column_of.get(route.end, self._count)

    def _is_forward(self, route: _Route) -> bool:
        first, last = self._ends(route)
        return first < last

    def _crossed(self, route: _Route) -> range:
        """Return the columns that a route crosses. One that goes back crosses those of its ends."""
        first, last = self._ends(route)
        return range(first + 1, last) if first < last else range(first, last - 1, -1)

    def _stops(self, route: _Route) -> list[Point]:
        """Return each cell on a route, with how far below the cell's top the route passes."""
        stops: list[Point] = []
        if 0 < len(crossed := self._crossed(route)) <= self.spare:
            self.spare -= len(crossed)
            # The edges from one source share their lanes.
            owner = route.source, route.target if route.start is None else crossed.step
            stops += ((self._lane(owner, number), _LANE // 2) for number in crossed)
        if route.start is not None:
            cell, inner = self._cells[route.start], self._groups.get(route.start)
            stops.insert(
                0, (cell, inner.exits[route.source] if inner else self._size[cell][1] // 2)
            )
        if route.end is not None:
            cell, inner = self._cells[route.end], self._groups.get(route.end)
            stops.append((cell, inner.entries[route.target] if inner else self._size[cell][1] // 2))
        return stops

    def _lane(self, owner: Hashable, column: int) -> int:
        if (key := (_Columns, owner, column)) not in self._cells:
            self._cells[key] = len(self._column)
            self._column.append(column)
            self._size.append((0, _LANE))
        return self._cells[key]


def _columns(group: _Group, joints: Collection[Hashable]) -> dict[Hashable, int]:
    """Put each member in a column after its parents, except for a parent that closes a cycle."""
    children: dict[Hashable, dict[Hashable, None]] = {member: {} for member in group.members}
    for start, end, _, _ in group.routes:
        if start is not None and end is not None:
            children[start][end] = None
    order = _parents_first(children)
    rank, done = {member: int(member in joints) for member in order}, set()
    for member in order:
        done.add(member)
        for child in children[member].keys() - done:
            apart = 1 if member in joints or child in joints else 2
            rank[child] = max(rank[child], rank[member] + apart)
    reached = {route.end for route in group.routes}
    for member in order:  # a source stands next to what it feeds
        if children[member] and member not in reached:
            rank[member] = (min(rank[child] for child in children[member]) - 1) // 2 * 2
    numbers = {each: n for n, each in enumerate(sorted(set(rank.values())))}
    return {member: numbers[each] for member, each in rank.items()}


def _parents_first(children: Mapping[Hashable, Iterable[Hashable]]) -> list[Hashable]:
    """Order nodes by a depth-first search, which passes over the edges that close cycles."""
    finished, seen = [], set()
    stack: list[tuple[Hashable, Iterable[Hashable]]] = [(None, iter(children))]
    while stack:
        for child in stack[-1][1]:
            if child not in seen:
                seen.add(child)
                stack.append((child, iter(children[child])))
                break
        else:
            finished.append(stack.pop()[0])
    return finished[-2::-1]


def _tops(
    column: Sequence[int], heights: Sequence[int], steps: Iterable[tuple[Point, Point]]
) -> list[int]:
    """Move each cell towards the mean height of its neighbours, sweeping each way by turns."""
    before: list[list[int]] = [[] for _ in column]
    after: list[list[int]] = [[] for _ in column]
    below_before, below_after = [0] * len(column), [0] * len(column)  # sums, for level edges
    for (start, out), (end, into) in steps:
        before[end].append(start)
        after[start].append(end)
        below_before[end] += out - into
        below_after[start] += into - out
    columns: list[list[int]] = [[] for _ in range(max(column, default=-1) + 1)]
    for cell, number in enumerate(column):
        columns[number].append(cell)
    top = [0.0] * len(column)
    for cells in columns:
        _pack(cells, dict.fromkeys(cells, 0.0), heights, top)
    ways = (before, below_before, columns), (after, below_after, columns[::-1])
    for sweep in range(2 * _SWEEPS + 1):
        near, below, order = ways[sweep % 2]
        for cells in order:
            middles = {
                n: (sum(map(top.__getitem__, near[n] or [n])) + below[n]) / (len(near[n]) or 1)
                + heights[n] / 2
                for n in cells
            }
            _pack(cells, middles, heights, top)
    highest = min(top, default=0)
    return [round(y - highest) for y in top]


def _pack(
    cells: list[int], middles: Mapping[int, float], heights: Sequence[int], top: list[float]
) -> None:
    """Sort a column's cells, and set each `top` as near as it can be without an overlap."""
    cells.sort(key=middles.__getitem__)
    offsets, used = [], 0
    blocks: list[tuple[float, int]] = []  # of cells that touch: the sum of their shifts, and size
    for cell in cells:
        offsets.append(used)
        total, count = middles[cell] - heights[cell] / 2 - used, 1
        used += heights[cell] + _DOWN
        while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
            above = blocks.pop()
            total, count = total + above[0], count + above[1]
        blocks.append((total, count))
    shifts = [total / count for total, count in blocks for _ in range(count)]
    for cell, offset, shift in zip(cells, offsets, shifts, strict=True):
        top[cell] = offset + shift


def _curves(points: Sequence[Point], left: Sequence[int], right: Sequence[int]) -> list[_Curve]:
    """Join a route's points, each a column and a height. Within a column, the route turns round."""
    curves, turn = [], _ACROSS // 2
    for n, ((first, y1), (last, y2)) in enumerate(pairwise(points)):
        if first == last:
            x, bend = (left[first] - 6, -turn) if n else (right[first], turn)
            curves.append((x, y1, x + bend, x, y2))
        elif y1 != y2:
            is_back = n > 0 and last < first
            x1, x2 = (left[first], right[last]) if is_back else (right[first], left[last] - 6)
            curves.append((x1, y1, (x1 + x2) // 2, x2, y2))
    return curves
