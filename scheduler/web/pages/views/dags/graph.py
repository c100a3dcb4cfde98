"""The graph of a version's tasks, which the pages of a DAG and of a run both show."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Response

from dag_parser.spec.task import TaskSpec
from scheduler.rules.states import TaskState
from scheduler.store.ingest import dags
from scheduler.web.api.fields import Text
from scheduler.web.pages import task_graphs
from scheduler.web.pages.outline import Outline, groups_of
from scheduler.web.pages.rendering import link
from scheduler.web.pages.task_graphs import Lit, TaskGraph, folded_groups, token_of
from scheduler.web.pages.views.dags.dag import heading
from scheduler.web.pages.views.dags.search import matches
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.tasks.task_status import TaskStatus, task_page
from scheduler.web.pages.views.visit import Context, Dag, Number, Visit, VisitDep

router = APIRouter()

RELATIVES, FOUND = 20, 10  # how many of each a page names
_NO_TASKS = Outline(())

Fold = Literal["", "all", "none"]


def outline_of(visit: Visit, version: dags.Version) -> Outline:
    """Return the outline of a version that has been loaded."""
    if not (tasks := version.spec.tasks):  # which is also how one that cannot be read is shown
        return _NO_TASKS
    return visit.cache.graphs.get((version.spec.head.dag_id, version.id), partial(Outline, tasks))


def stored_outline(visit: Visit, dag_id: str, version_id: int) -> Outline | None:
    """Return the outline of a version, or None if the DAG has no such one that can be read."""

    def load() -> Outline:
        with visit.database.read() as conn:
            spec = dags.load_versions(conn, [version_id])[version_id].spec
        if spec.head.dag_id != dag_id:
            raise KeyError(version_id)
        return Outline(spec.tasks)

    try:
        return visit.cache.graphs.get((dag_id, version_id), load)
    except (KeyError, msgspec.DecodeError):
        return None


def _graph(visit: Visit, outline: Outline, folded: frozenset[str], around: str = "") -> TaskGraph:
    def make() -> TaskGraph:
        part = set(outline.near(around, task_graphs.PART)) if around else None
        return TaskGraph.of(outline, folded, part)

    return visit.cache.graphs.get((outline, folded, around), make)


@router.get("/dag/drawing")
def drawing(
    visit: VisitDep,
    stored: Dag,
    version: Number = None,
    fold: Fold = "",
    flip: Text = "",
    around: Text = "",
) -> Response:
    """Give `graph.js` the SVG of a version, or of the part of it `around` one task."""
    dag_id = stored.head.dag_id
    outline = stored_outline(visit, dag_id, version or stored.version_id)
    if outline is None or (around and around not in outline.tasks):
        raise HTTPException(404, f"DAG {dag_id!r} has no such version, or no such task in it.")
    graph = _graph(visit, outline, folded_groups(outline, fold, flip), around)
    if graph.is_too_large:
        raise HTTPException(422, "This graph is too large to draw whole. Name a task in `around`.")
    return Response(graph.svg, media_type="text/html")


class Choice:
    """What the query string says of the graph: its folds, the chosen task, and words to find."""

    def __init__(self, task: Text = "", q: Text = "", fold: Fold = "", flip: Text = "") -> None:
        self.task, self.words, self.fold, self.flip = task, q.strip(), fold, flip


ChoiceDep = Annotated[Choice, Depends()]


@router.get("/dag/graph")
def current_graph(visit: VisitDep, stored: Dag, choice: ChoiceDep) -> Response:
    """Show the graph of the current version's tasks, and a list of them."""
    top = heading(visit, stored)
    graph = graph_context(visit, top["version"], choice)
    tasks = task_page(graph["outline"].ordered, choice.words, visit.page())
    return visit.show("dag_graph", **top, graph=graph, tasks=tasks)


def graph_context(
    visit: Visit,
    version: dags.Version,
    choice: Choice,
    statuses: Mapping[str, TaskStatus] | None = None,
) -> Context:
    """Return what the macro `task_graph` shows. With `statuses`, that is the graph of a run."""
    outline, words = outline_of(visit, version), choice.words
    folded = folded_groups(outline, choice.fold, choice.flip)
    chosen = outline.tasks.get(choice.task)
    above, below = (outline.above(choice.task), outline.below(choice.task)) if chosen else ([], [])
    found = [t.task_id for t in outline.ordered if matches(words, t.task_id)] if words else []
    lit = Lit(choice.task if chosen else None, *map(frozenset, (above, below, found)))
    centre = lit.chosen or next(iter(found or _in_need(outline, statuses or {})), "")
    graph, around = _graph(visit, outline, folded), ""
    if graph.is_too_large:
        graph, around = _graph(visit, outline, folded, centre), centre
    shown = {"dag": version.spec.head.dag_id, "version": version.id, "around": around}
    numbers: dict[task_graphs.Look, int] = {}

    def number_of(task_id: str) -> int | None:
        return graph.boxes.index(box) if (box := graph.box_of.get(task_id)) else None

    def to_task(task_id: str) -> dict[str, str | None]:
        """Return the changes to the query string that choose a task, and unfold its groups."""
        shut = {token_of(name) for name in groups_of(outline.tasks[task_id]) if name in folded}
        flip = "-".join(sorted(shut ^ set(filter(None, choice.flip.split("-")))))
        return {"task": task_id, "flip": flip, "above": None, "below": None}

    looks = {
        "drawing": link("/dag/drawing", **shown, fold=choice.fold, flip=choice.flip),
        "boxes": [numbers.setdefault(x, len(numbers)) for x in graph.box_looks(statuses, lit)],
        "looks": list(numbers),
        "lines": graph.line_looks(lit),
        "start": number_of(centre),
        "chosen": [choice.task, number_of(choice.task)],
        "found": [words, number_of(found[0]) if found else None],
    }
    return {
        "outline": outline,
        "looks": msgspec.json.encode(looks).decode(),
        "part": around and (around, len(graph.box_of)),
        "chosen": chosen,
        "above": page_of(above, visit.page("above"), RELATIVES),
        "below": page_of(below, visit.page("below"), RELATIVES),
        "direct": _direct(outline, chosen) if chosen else {},
        "found": page_of(found, visit.page("found"), FOUND),
        "to_task": to_task,
    }


def _in_need(outline: Outline, statuses: Mapping[str, TaskStatus]) -> list[str]:
    """Return the tasks that a graph opens on: the failed, or else the running, or else all."""
    for state in (TaskState.FAILED, TaskState.RUNNING):
        if found := [task_id for task_id, status in statuses.items() if state in status.states]:
            return found
    return list(outline.tasks)


def _direct(outline: Outline, task: TaskSpec) -> dict[str, str]:
    """Return the tasks that share an edge with one, each with that edge's label or ""."""
    after = {
        name: dict(outline.tasks[name].labels).get(task.task_id, "")
        for name in outline.downstream[task.task_id]
    }
    return dict.fromkeys(task.upstream, "") | dict(task.labels) | after
