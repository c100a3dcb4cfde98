"""Turns a version's tasks into boxes and lines, and says how each looks for a run and a choice.

The SVG depends only on the version and its folds, so a browser fetches it once. A page carries
just the looks, which `graph.js` puts on the SVG's elements in order.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Literal, NamedTuple
from zlib import crc32

from dag_parser.spec.task import shared_depth
from scheduler.rules.reasons import counted
from scheduler.web.pages import graphs
from scheduler.web.pages.filters import GLYPHS, fitted, text_width
from scheduler.web.pages.outline import Outline, groups_of, short_name
from scheduler.web.pages.views.tasks.task_status import TaskStatus

MAX_BOXES, MAX_LINES = 3_000, 12_000  # past either, only a part is drawn
PART = 150  # the tasks of such a part
MAX_OPEN_TASKS = 300  # in a larger DAG, groups start folded
_LEAST_JOINED = 9  # from this many edges that join each of some tasks to each of others, they meet
_LABEL_COLUMNS = 24


class Box(NamedTuple):
    """A task, a folded group, or an open group around other boxes."""

    kind: Literal["task", "group", "open"]
    id: str
    groups: tuple[str, ...]  # around it


class Joint(NamedTuple):
    """A point that edges pass through, to carry their label or to save drawing each by itself."""

    number: int
    label: str
    groups: tuple[str, ...]


class Line(NamedTuple):
    """A line, with the tasks at the two ends of the edges that it stands for."""

    start: Box | Joint
    end: Box | Joint
    sources: Collection[str]
    targets: Collection[str]


class Look(NamedTuple):
    """What changes about a box. With no `note`, it keeps the one that it was drawn with."""

    classes: str
    glyph: str = ""
    note: str = ""
    summary: str = ""


class Lit(NamedTuple):
    """The tasks that stand out: a chosen one with its relatives, and those that a search found."""

    chosen: str | None = None
    above: frozenset[str] = frozenset()
    below: frozenset[str] = frozenset()
    found: frozenset[str] = frozenset()


def token_of(group: str) -> str:
    """Return what stands for a group in a URL, where many long ids would not fit."""
    return f"{crc32(group.encode()):08x}"


def folded_groups(outline: Outline, fold: str, flip: str) -> frozenset[str]:
    """Return the folded groups: all or none as `fold` says, apart from those in `flip`."""
    is_all = fold == "all" or (not fold and len(outline.tasks) > MAX_OPEN_TASKS)
    flipped = set(flip.split("-"))
    return frozenset(name for name in outline.members if is_all != (token_of(name) in flipped))


@dataclass
class TaskGraph:
    """What is drawn of a version."""

    outline: Outline
    box_of: dict[str, Box]  # by task
    lines: list[Line]
    is_too_large: bool = False  # for a browser, and so left empty

    @classmethod
    def of(
        cls, outline: Outline, folded: Collection[str] = (), only: Collection[str] | None = None
    ) -> "TaskGraph":
        """Return the graph of all tasks, or of `only` some, with these groups folded."""
        box_of = {}
        for task in outline.tasks.values():
            if only is None or task.task_id in only:
                groups = groups_of(task)
                shut = next((n for n, name in enumerate(groups) if name in folded), None)
                box_of[task.task_id] = (
                    Box("task", task.task_id, groups)
                    if shut is None
                    else Box("group", groups[shut], groups[:shut])
                )
        graph = cls(outline, box_of, _lines(outline, box_of))
        if only is None and (len(graph.boxes) > MAX_BOXES or len(graph.lines) > MAX_LINES):
            return cls(outline, {}, [], is_too_large=True)
        return graph

    @property
    def size(self) -> int:
        """How much it holds, for a cache."""
        return 10 + len(self.box_of) + len(self.lines)

    @cached_property
    def boxes(self) -> list[Box]:
        """Every box, each open group before what it holds."""
        own = dict.fromkeys(self.box_of.values())
        return list(dict.fromkeys(each for box in own for each in (*_open(box.groups), box)))

    @cached_property
    def joints(self) -> dict[Joint, Line]:
        """Every joint, with all that passes through it as one line."""
        ins, outs = defaultdict[Joint, list[str]](list), defaultdict[Joint, list[str]](list)
        for line in self.lines:
            if isinstance(line.end, Joint):
                ins[line.end] += line.sources
            elif isinstance(line.start, Joint):
                outs[line.start] += line.targets
        return {joint: Line(joint, joint, ins[joint], outs[joint]) for joint in ins}

    def lay_out(self) -> graphs.Drawing:
        """Place the boxes, joints and lines."""
        nodes: list[Box | Joint] = [*dict.fromkeys(self.box_of.values()), *self.joints]
        around: dict[Hashable, list[Box]] = {node: _open(node.groups) for node in nodes}
        sizes: dict[Hashable, graphs.Point] = {j: _size_of(j.label) for j in self.joints}
        return graphs.draw(nodes, [(line.start, line.end) for line in self.lines], around, sizes)

    @cached_property
    def svg(self) -> bytes:
        """The drawing. A template would be too slow for thousands of boxes."""
        drawing = self.lay_out()
        frames = (_rect("frame", *drawing.places[b], *drawing.sizes[b], 9) for b in self._frames())
        parts = [
            f'<svg class="graph" viewBox="0 0 {drawing.width} {drawing.height}">',
            *frames,
            "<g>",
            *(f'<path class="edge" d="{path}"/>' for path in drawing.paths),
            "</g>",
            *(_joint(j.label, drawing.places[j], drawing.sizes[j]) for j in self.joints),
            *(self._box(box, drawing.places[box], drawing.sizes[box][0]) for box in self.boxes),
            "</svg>",
        ]
        return "".join(parts).encode()

    def _frames(self) -> Iterable[Box]:
        return (box for box in self.boxes if box.kind == "open")

    def _box(self, box: Box, place: graphs.Point, width: int) -> str:
        name, whole = short_name(box.id, box.groups), escape(box.id)
        if box.kind == "task":
            task = self.outline.tasks[box.id]
            note = "mapped " * task.mapped + (task.operator.removesuffix("Operator") or "Operator")
            own = f'data-task="{whole}"'
        else:
            note = counted(len(self.outline.members[box.id]), "task")
            is_open = str(box.kind == "open").lower()
            own = f'data-group="{token_of(box.id)}" aria-expanded="{is_open}"'
        if box.kind == "open":
            inside = (
                _rect("", 0, 0, width, graphs.TITLE, 9)
                + f'<text x="12" y="20">▾ {escape(fitted(name, (width - 40) // 7))}</text>'
            )
        else:
            shown = fitted(name, 19) if box.kind == "task" else f"▸ {fitted(name, 17)}"
            # A name that fills the box is held to its width, since fonts differ.
            held = ' textLength="134" lengthAdjust="spacingAndGlyphs"' * (text_width(shown) > 17)
            inside = (
                _rect("", 0, 0, width, graphs.HEIGHT, 6)
                + _rect("chip", 9, 13, 18, 18, 4)
                + f'<text class="glyph" x="18" y="26"></text><text x="35" y="19"{held}>'
                f"{escape(shown)}</text>"
                f'<text class="note" x="35" y="34">{escape(fitted(note, 23))}</text>'
            )
        return (
            f'<g class="node" data-kind="{box.kind}" data-name="{whole}" {own} role="button" '
            f'tabindex="-1" transform="translate({place[0]} {place[1]})"><title>{whole}</title>'
            f"{inside}</g>"
        )

    def box_looks(self, statuses: Mapping[str, TaskStatus] | None, lit: Lit) -> list[Look]:
        """Return how each box looks. A folded group shows the worst of its tasks."""
        looks, is_anything_lit = [], bool(lit.chosen or lit.found)
        for box in self.boxes:
            tasks = [box.id] if box.kind == "task" else self.outline.members[box.id]
            classes = (_light(tasks, lit) or "dim") if is_anything_lit else ""
            if box.kind == "open":
                looks.append(Look(""))
            elif statuses is None:
                looks.append(Look(classes))
            else:
                state, note, summary = _status(box, [statuses[task_id] for task_id in tasks])
                looks.append(Look(f"{state} {classes}", GLYPHS[state], note, summary))
        return looks

    def line_looks(self, lit: Lit) -> str:
        """Return a letter for each line, then each joint: u if upstream, d if downstream, or -."""
        if lit.chosen is None:
            return ""
        above, below = lit.above | {lit.chosen}, lit.below | {lit.chosen}
        return "".join(
            "u" if not above.isdisjoint(targets) else "-" if below.isdisjoint(sources) else "d"
            for _, _, sources, targets in (*self.lines, *self.joints.values())
        )


def _open(groups: tuple[str, ...]) -> list[Box]:
    return [Box("open", name, groups[:n]) for n, name in enumerate(groups)]


def _lines(outline: Outline, box_of: Mapping[str, Box]) -> list[Line]:
    """Return lines for every edge between two boxes."""
    # Tasks with the same parents are handled once, since full layers have a great many edges.
    alike = defaultdict(list)
    for task_id, box in box_of.items():
        task, inside = outline.tasks[task_id], box if box.kind == "group" else None
        alike[task.upstream, task.labels, box.groups, inside].append(task_id)
    bundles: defaultdict[tuple[str, tuple[str, ...], tuple[str, ...]], list[str]]
    bundles = defaultdict(list)  # targets, by label, shared groups and sources
    for (upstream, labelled, groups, inside), targets in alike.items():
        labels, sources = dict(labelled), defaultdict(list)
        for parent in upstream:
            if (start := box_of.get(parent)) and start != inside:
                sources[labels.get(parent, ""), _shared(start.groups, groups)].append(parent)
        for key, parents in sources.items():
            bundles[*key, tuple(parents)] += targets
    ends: dict[tuple[Box | Joint, Box | Joint], tuple[list[str], list[str]]] = {}
    joints: dict[Hashable, Joint] = {}

    def join(start: Box | Joint, end: Box | Joint, these: Iterable[str], those: list[str]) -> None:
        leaving, reached = ends.setdefault((start, end), ([], []))
        leaving += these
        reached += those

    for (label, groups, from_tasks), to_tasks in bundles.items():
        starts, stops = _by_box(from_tasks, box_of), _by_box(to_tasks, box_of)
        if label or (
            min(len(starts), len(stops)) > 1 and len(starts) * len(stops) >= _LEAST_JOINED
        ):
            same = label, groups, frozenset(starts), frozenset(stops)
            joint = joints.setdefault(same, Joint(len(joints), label, groups))
            for box, tasks in starts.items():
                join(box, joint, tasks, to_tasks)
            for box, tasks in stops.items():
                join(joint, box, from_tasks, tasks)
        else:
            for box, tasks in starts.items():
                for end, others in stops.items():
                    join(box, end, tasks, others)
    return [Line(*pair, *tasks) for pair, tasks in ends.items()]


def _shared(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    return one if one == other else one[: shared_depth(one, other)]


def _by_box(task_ids: Iterable[str], box_of: Mapping[str, Box]) -> dict[Box, list[str]]:
    found = defaultdict(list)
    for task_id in task_ids:
        found[box_of[task_id]].append(task_id)
    return found


def _light(tasks: Sequence[str], lit: Lit) -> str:
    sets = {"up": lit.above, "down": lit.below, "found": lit.found}
    names = [name for name, each in sets.items() if not each.isdisjoint(tasks)]
    return " ".join(["chosen"] * (lit.chosen in tasks) + names)


def _status(box: Box, statuses: Sequence[TaskStatus]) -> tuple[str, str, str]:
    """Return the state of a task or a folded group, its note, and its summary."""
    if box.kind == "task":
        state, count, tries = statuses[0].state, statuses[0].instances, statuses[0].tries
        more = f" · \N{MULTIPLICATION SIGN}{count:,}" if count else f" · try {tries}" * (tries > 1)
        return state, state.replace("_", " ") + more, statuses[0].summary
    whole = TaskStatus(Counter(status.state for status in statuses), len(statuses))
    note = f"{whole.states[whole.state]:,} of {whole.instances:,} {whole.state}"
    return whole.state, fitted(note.replace("_", " "), 25), whole.summary


def _size_of(label: str) -> graphs.Point:
    return (7 * text_width(fitted(label, _LABEL_COLUMNS)) + 14, 20) if label else (8, 8)


def _rect(name: str, x: int, y: int, width: int, height: int, radius: int) -> str:
    return f'<rect class="{name}" x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}"/>'


def _joint(label: str, place: graphs.Point, size: graphs.Point) -> str:
    title = escape(label) or "Each task before this point leads to each task after it"
    text = escape(fitted(label, _LABEL_COLUMNS))
    return (
        f'<g class="joint"><title>{title}</title>{_rect("", *place, *size, size[1] // 2)}'
        f'<text x="{place[0] + size[0] // 2}" y="{place[1] + 14}">{text}</text></g>'
    )
