"""The layout of graphs, and what is drawn and lit of a DAG's tasks."""

import random
import re
from itertools import combinations, pairwise
from types import SimpleNamespace

import pytest

from dag_parser.spec.task import TaskSpec
from scheduler.web.pages import graphs, grids
from scheduler.web.pages.outline import Outline
from scheduler.web.pages.task_graphs import Box, Joint, Lit, TaskGraph, folded_groups, token_of
from scheduler.web.pages.views.recent import Recent
from scheduler.web.pages.views.tasks.task_status import TaskStatus


def task(task_id, upstream="", groups="", **labels):
    return TaskSpec(
        task_id,
        "Op",
        tuple(upstream.split()),
        groups=tuple(groups.split()),
        labels=(*labels.items(),),
    )


def generated(seed):
    """Return a graph with nested groups, labels, full layers, and paths out of a group and back."""
    chance, homes, tasks = random.Random(seed), [()], []
    for n in range(chance.randrange(7)):
        homes.append((*chance.choice(homes), f"g{n}"))
    for n in range(chance.randrange(1, 45)):
        parents = chance.sample([t.task_id for t in tasks], min(n, chance.randrange(5)))
        home = chance.choice(homes)
        if tasks and chance.random() < 0.35:
            parents, home = tasks[-1].upstream, tasks[-1].groups
        labels = tuple((p, chance.choice(["yes", "no"])) for p in parents if chance.random() < 0.1)
        tasks.append(TaskSpec(f"t{n}", "Op", tuple(sorted(parents)), groups=home, labels=labels))
    outline = Outline(tasks)
    return TaskGraph.of(outline, {name for name in outline.members if chance.random() < 0.25})


def corners(drawing, node):
    (x, y), (width, height) = drawing.places[node], drawing.sizes[node]
    return x, y, x + width, y + height


def overlap(one, other):
    return all(one[n] < other[n + 2] and other[n] < one[n + 2] for n in (0, 1))


def contains(outer, inner):
    return all(outer[n] < inner[n] and inner[n + 2] < outer[n + 2] for n in (0, 1))


def points(path):
    """Return where each step of a path ends, apart from its arrowhead."""
    found = []
    for command, text in re.findall(r"([MHC])([-\d ]+)", path):
        numbers = [int(each) for each in text.split()]
        found.append((numbers[0], found[-1][1]) if command == "H" else tuple(numbers[-2:]))
    return found


SEEDS = range(150)


def test_the_lines_stand_for_every_edge_and_no_other():
    joined = 0
    for seed in SEEDS:
        graph = generated(seed)
        wanted = {
            (graph.box_of[parent], graph.box_of[each.task_id], dict(each.labels).get(parent, ""))
            for each in graph.outline.tasks.values()
            for parent in each.upstream
            if graph.box_of[parent] != graph.box_of[each.task_id]
        }
        pairs = [(line.start, line.end) for line in graph.lines]
        drawn = {(a, b, "") for a, b in pairs if isinstance(a, Box) and isinstance(b, Box)}
        into = [(a, joint) for a, joint in pairs if isinstance(joint, Joint)]
        drawn |= {(a, b, joint.label) for a, joint in into for c, b in pairs if c == joint}
        assert drawn == wanted, seed
        joined += any(not joint.label for joint in graph.joints)
    assert joined > 10


def test_boxes_are_apart_and_inside_their_groups_and_lines_go_round_them():
    for seed in SEEDS:
        graph = generated(seed)
        drawing = graph.lay_out()
        at = {node: corners(drawing, node) for node in (*graph.boxes, *graph.joints)}
        frames = {box for box in graph.boxes if box.kind == "open"}
        assert all(contains((0, 0, *drawing[:2]), each) for each in at.values()), seed
        for one, other in combinations(at, 2):  # a group comes before its members
            if one in frames and one.id in other.groups:
                x, y, right, bottom = at[one]
                assert contains((x, y + graphs.TITLE, right, bottom), at[other]), seed
            else:
                assert not overlap(at[one], at[other]), seed
        solid = [each for node, each in at.items() if node not in frames]
        for line, path in zip(graph.lines, drawing.paths, strict=True):
            route, start, end = points(path), at[line.start], at[line.end]
            assert route[0] == (start[2], (start[1] + start[3]) // 2), seed
            assert route[-1] in [(end[0] - gap, (end[1] + end[3]) // 2) for gap in (0, 1)], seed
            for one, other in pairwise(route):
                step = *map(min, one, other), *map(max, one, other)
                assert not any(overlap(step, each) for each in solid), seed


def test_without_groups_every_edge_points_right_even_past_the_limit_on_bends():
    nodes = range(1_500)
    edges = [*pairwise(nodes), *((0, n) for n in nodes[2:])]
    drawing = graphs.draw(nodes, edges)
    assert [points(path)[-1][0] + 1 for path in drawing.paths] == [
        drawing.places[end][0] for _, end in edges
    ]
    assert all(drawing.places[start][0] < drawing.places[end][0] for start, end in edges)


def test_a_cycle_and_an_empty_graph_are_drawn():
    drawing = graphs.draw("ab", [("a", "b"), ("b", "a")])
    assert drawing.places["a"][0] < drawing.places["b"][0]
    assert points(drawing.paths[1])[-1][0] == drawing.places["a"][0] - 1
    assert graphs.draw([], []).paths == []


BRANCHED = Outline(
    [
        task("a"),
        task("other"),
        task("g.x", "a", "g"),
        task("between", "g.x"),
        task("g.h.y", "between", "g g.h"),
        task("bare", "other", "g"),
        task("load.v1.2", "bare g.h.y"),
    ]
)


def test_a_folded_group_is_lit_only_along_the_edges_of_the_chosen_task():
    graph = TaskGraph.of(BRANCHED, {"g"})
    lit = Lit("between", *map(frozenset, (BRANCHED.above("between"), BRANCHED.below("between"))))
    lines = zip(graph.lines, graph.line_looks(lit), strict=True)
    assert {f"{line.start.id}>{line.end.id} {look}" for line, look in lines} == {
        *("a>g u", "g>between u", "between>g d", "g>load.v1.2 d", "other>g -"),
    }
    statuses = {name: TaskStatus({"success": 1}) for name in BRANCHED.tasks}
    statuses["bare"] = TaskStatus({"success": 9, "failed": 1}, 10)
    looks = dict(zip((box.id for box in graph.boxes), graph.box_looks(statuses, lit), strict=True))
    assert looks["g"][::2] == ("failed up down", "1 of 3 failed")
    assert (looks["other"].classes, looks["between"].classes) == ("success dim", "success chosen")


def test_rows_keep_real_groups_together_and_dots_make_none():
    rows = [(row.openings, row.depth, row.name) for row in grids.headings(BRANCHED.ordered)]
    assert rows == [
        *[([], 0, "a"), ([], 0, "other"), ([(0, "g", "g")], 1, "x"), ([(1, "g.h", "h")], 2, "y")],
        *[([], 1, "bare"), ([], 0, "between"), ([], 0, "load.v1.2")],
    ]


@pytest.mark.parametrize(
    ("more", "fold", "flip", "folded"),
    [
        (0, "", "", ""),
        (0, "", f"{token_of('g.h')}-unknown", "g.h"),
        (0, "all", token_of("g"), "g.h"),
        (300, "", "", "g g.h"),
        (300, "none", "", ""),
    ],
)
def test_which_groups_are_folded(more, fold, flip, folded):
    outline = Outline([*BRANCHED.tasks.values(), *(task(f"t{n}") for n in range(more))])
    assert folded_groups(outline, fold, flip) == set(folded.split())


def test_the_cache_drops_what_was_used_least_lately():
    cache, made = Recent(8), []
    for key in "abacab":
        cache.get(key, lambda key=key: made.append(key) or SimpleNamespace(size=3))
    assert made == list("abcb")
