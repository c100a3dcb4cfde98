"""Renders rows of state icons. A page may have 1,800, which a template is too slow for."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import tzinfo
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup, escape

from dag_parser.spec.task import TaskSpec, shared_depth
from scheduler.store.db.batches import AnyRow
from scheduler.web.pages.filters import GLYPHS, when
from scheduler.web.pages.outline import groups_of, short_name
from scheduler.web.pages.views.tasks.task_status import TaskStatus


class Column(NamedTuple):
    """The column of one run in a grid."""

    link: Markup  # to a task's page, but for the task
    date: Markup


def strip(to_run: str, runs: Sequence[AnyRow], zone: tzinfo, stale: Collection[object]) -> Markup:
    """Render a DAG's recent runs. The Tab key reaches the last, and the arrow keys the rest."""
    link, signs = str(escape(to_run)), []
    for run in runs:
        state = "stale" if run.id in stale else run.state
        stop = "" if run is runs[-1] else ' tabindex="-1"'
        label = f"{when(run.logical_date, zone)}: {state}"
        signs.append(
            f'<a class="sign {state}" href="{link}&amp;run={quote(run.run_id, safe="")}" '
            f'title="{label}" aria-label="{label}"{stop}>{GLYPHS[state]}</a>'
        )
    return Markup("".join(signs))


class Heading(NamedTuple):
    """The start of a task's row in a grid."""

    task: TaskSpec
    openings: list[tuple[int, str, str]]  # the depth, id and name of each group that begins here
    depth: int
    name: str


def headings(tasks: Iterable[TaskSpec]) -> Iterator[Heading]:
    """Yield the heading of each task, of a list that keeps each group together."""
    before: Sequence[str] = ()
    for task in tasks:
        groups = groups_of(task)
        begun = range(shared_depth(before, groups), len(groups))
        openings = [(n, groups[n], short_name(groups[n], groups[:n])) for n in begun]
        yield Heading(task, openings, len(groups), short_name(task.task_id, groups))
        before = groups


def row(task_id: str, columns: Sequence[Column], cells: Sequence[TaskStatus | None]) -> Markup:
    """Render the cells of one task."""
    task = quote(task_id, safe="")
    pairs = zip(columns, cells, strict=True)
    return Markup("".join(_cell(task, *pair) for pair in pairs))


def _cell(task: str, column: Column, status: TaskStatus | None) -> str:
    """Render one cell. A status is made of states and numbers, which need no escaping."""
    if status is None:
        return "<td></td>"
    state, label = status.state, status.summary
    return (
        f'<td><a class="sign {state}{" retried" if status.tries > 1 else ""}" tabindex="-1" '
        f'href="{column.link!s}&amp;task={task}" title="{column.date!s}: {label}" '
        f'aria-label="{label}">{GLYPHS[state]}</a></td>'
    )
