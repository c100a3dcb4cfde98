"""The page of one task in a run, and its whole log and XComs as plain text."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import PlainTextResponse, StreamingResponse
from sqlalchemy import Connection, case, func, or_, select

from dag_parser.spec.errors import did_you_mean
from scheduler.actions import approvals, attempt_details, logs
from scheduler.actions.dags import zone_of
from scheduler.actions.results import masked
from scheduler.rules.requests import NOTE
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.approvals import open_prompt
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow, among
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances
from scheduler.store.tasks.task_instances import AttemptRow
from scheduler.web.api.dependencies import or_not_found
from scheduler.web.api.fields import MAX_COUNT, Count, Text
from scheduler.web.pages import filters, markdown
from scheduler.web.pages.views import staleness
from scheduler.web.pages.views.paging import page_of, query_page
from scheduler.web.pages.views.runs.run import TASK_COLUMNS, reasons_page, version_and_statuses
from scheduler.web.pages.views.tasks import log_search, log_window, task_history
from scheduler.web.pages.views.visit import AS_TYPED, Context, Dag, Number, Run, VisitDep

router = APIRouter()

Index = Annotated[int, Query(ge=-1, le=MAX_COUNT)]

INSTANCES, XCOMS, ATTEMPTS, MARKS = 100, 20, 10, 10  # how many of each a page shows
_SHORT = 4_000  # characters: a longer XCom is fetched only when it is asked for
_LENGTH = func.length(s.xcoms.c.value).label("length")
_XCOMS = select(s.xcoms.c.key, _LENGTH, case((_LENGTH <= _SHORT, s.xcoms.c.value)).label("value"))

_NAME_LENGTH = 200  # that is shown of an instance's name


class LogPlace:
    """The place in a log that a page is asked to show.

    That is a position, a match of the words `q`, or the first error. A search begins at `start`.
    """

    def __init__(
        self,
        offset: Number = None,
        q: Text = "",
        match: Count = 1,
        error: bool = False,
        start: Number = None,
    ) -> None:
        self.offset, self.words, self.match = offset, q.strip(), match
        self.error, self.start = error and not self.words, start or 0

    def read(self, log: logs.LogReader) -> Context:
        """Return the part of the log to show, and what a search has found."""
        found, words, refusal = None, self.words, None
        if len(words) > log_search.MAX_WORDS:
            words, refusal = "", f"Search for at most {log_search.MAX_WORDS} characters."
        elif words:
            found = log_search.find(log, words, self.match, self.start)
        elif self.error:
            found = log_search.first_error(log, self.start)
        position = found.position if found else None
        return {
            "log": log_window.read(log, self.offset, position, words),
            "found": found,
            "search_refusal": refusal,
            "follows": self.offset is None and position is None,
        }


@router.get("/task")
def one_task(
    visit: VisitDep,
    stored: Dag,
    run_row: Run,
    task: Text,
    place: Annotated[LogPlace, Depends()],
    index: Index = UNMAPPED,
    attempt: Count | None = None,
    state: Annotated[TaskState | None, AS_TYPED] = None,
) -> Response:
    """Show a task. `attempt` is the try to show, and `state` filters its mapped instances."""
    which = {"run": run_row.id, "task_id": task, "map_index": index}
    with visit.database.read() as conn:
        version, statuses = version_and_statuses(conn, stored, run_row)
        specs = {spec.task_id: spec for spec in version.spec.tasks}
        if task not in specs:
            raise HTTPException(404, f"This run has no task {task!r}.{did_you_mean(task, specs)}")
        query = select(*TASK_COLUMNS, *s.tasks.c["due_at", "dormant", "wait"]).filter_by(**which)
        row, status, is_whole = conn.execute(query).first(), statuses[task], index == UNMAPPED
        if row is None and not is_whole:
            raise HTTPException(404, f"Task {task!r} has no instance {index} in this run.")
        tries = task_instances.attempts_of(conn, run_row.id, task, index)
        if attempt and attempt not in tries:
            raise HTTPException(404, f"Task {task!r} has no try {attempt}.")
        newest_first = [tries[number] for number in sorted(tries, reverse=True)]
        xcoms = _XCOMS.filter_by(**which).order_by(s.xcoms.c.key)
        context: Context = {
            "spec": specs[task],
            "doc": markdown.of_doc(version.spec, task),
            "row": row,
            "status": status,
            "state": status.state if is_whole or row is None else row.state,
            "attempts": page_of(newest_first, visit.page("attempts"), ATTEMPTS),
            "attempt": tries.get(attempt or max(tries, default=0)),
            "xcoms": query_page(conn, xcoms, visit.page("xcoms"), XCOMS),
            "stale": staleness.of_runs(visit.intervals(conn), [run_row]).get(run_row.id),
            "history": task_history.load(conn, run_row, task, index),
            "names": _instance_names(conn, run_row.id, task, [] if is_whole else [index]),
        }
        if shown := context["attempt"]:
            context |= _details(conn, shown)
        context |= _marks(conn, run_row.id, task, index, visit.page("marks"))
        if is_whole and status.instances:
            query = select(*TASK_COLUMNS).filter_by(run=run_row.id, task_id=task, dormant=False)
            query = query.where(s.tasks.c.map_index >= 0).order_by(s.tasks.c.map_index)
            query = query.filter_by(state=state) if state else query
            context["instances"] = page = query_page(conn, query, visit.page(), INSTANCES)
            indexes = [each.map_index for each in page.rows]
            context["names"] = _instance_names(conn, run_row.id, task, indexes)
    if row and (prompt := open_prompt(row.state, row.wait)):
        context["asks"] = approvals.described(run_row.dag_id, run_row.run_id, task, index, prompt)
    if is_whole and status.state not in (TaskState.SUCCESS, TaskState.FAILED, TaskState.RUNNING):
        size = sum(each.instances or 1 for each in statuses.values())
        context["reasons"] = reasons_page(visit, run_row, version, task, size)
    if shown:
        log = logs.LogReader(visit.installation, run_row, task, index, shown.try_number)
        context |= place.read(log)
        context["file_name"] = log_file_name(run_row, task, index, shown.try_number)
    context |= {"newest_try": max(tries, default=0), "place": place}
    return visit.show("task", **context, run=run_row, index=index, zone=zone_of(stored))


def _details(conn: Connection, attempt: AttemptRow) -> Context:
    """Return a try's links, and the text of each of its rendered fields."""
    details = attempt_details.of_attempt(conn, attempt)
    fields, links = masked(details["rendered_fields"]), masked(details["links"])
    return {
        "operator_links": {
            name: url for name, url in links.items() if markdown.is_web_address(url)
        },
        "fields": {
            name: value if isinstance(value, str) else filters.pretty(json.dumps(value))
            for name, value in fields.items()
        },
    }


def _instance_names(
    conn: Connection, run: int, task_id: str, indexes: Sequence[int]
) -> dict[int, str]:
    """Return, by map index, the names that `map_index_template` has given these instances."""
    query = select(s.xcoms.c.map_index, s.xcoms.c.value).where(_LENGTH <= _SHORT)
    query = query.filter_by(run=run, task_id=task_id, key="rendered_map_index")
    rows = conn.execute(query.where(among(conn, s.xcoms.c.map_index, indexes))) if indexes else ()
    return {index: str(json.loads(value))[:_NAME_LENGTH] for index, value in rows}


def _marks(conn: Connection, run: int, task_id: str, index: int, page: int) -> Context:
    """Return what people have done to a task, or to its whole run, newest first."""
    mark = s.marks.c
    query = select(s.marks).filter_by(run=run).order_by(mark.id.desc())
    query = query.where(or_(mark.task_id == task_id, mark.task_id.is_(None)))
    if index != UNMAPPED:
        query = query.where(func.coalesce(mark.map_index, index) == index)
    clears = query.with_only_columns(mark.id).where(mark.action == "clear")
    newest: AnyRow | None = conn.execute(query.where(mark.action != NOTE).limit(1)).first()
    return {
        "marks": query_page(conn, query, page, MARKS),
        "newest_mark": newest,
        "last_clear": newest and conn.scalar(clears.limit(1)),
    }


def log_file_name(run: RunRow, task_id: str, index: int, try_number: int) -> str:
    """Return the name under which a try's log is downloaded, which any system can store."""
    ids = (re.sub(r"[^\w.+-]+", "_", id_).lstrip(".") for id_ in (run.dag_id, run.run_id, task_id))
    parts = [filters.fitted(id_, 60 if id_.isascii() else 20) for id_ in ids]
    return "-".join([*parts, *([str(index)] if index >= 0 else []), f"try-{try_number}.log"])


@router.get("/log")
def whole_log(
    visit: VisitDep,
    stored: Dag,
    row: Run,
    task: Text,
    index: Index = -1,
    attempt: Count | None = None,
) -> Response:
    """Stream the log of an attempt, by default the last."""
    chunks = logs.stream(visit.installation, stored, row, task, index, attempt, follow=False)
    with or_not_found():  # the status must be known before the response begins
        first = next(chunks, b"")
    return StreamingResponse(chain([first], chunks), media_type="text/plain")


@router.get("/xcom")
def whole_xcom(visit: VisitDep, row: Run, task: Text, key: Text, index: Index = -1) -> Response:
    """Return an XCom as indented JSON."""
    query = select(s.xcoms.c.value).filter_by(run=row.id, task_id=task, map_index=index, key=key)
    with visit.database.read() as conn:
        if (value := conn.scalar(query)) is None:
            raise HTTPException(404, f"Task {task!r} has no XCom {key!r} in this run.")
    return PlainTextResponse(filters.pretty(value, key).encode(errors="backslashreplace"))
