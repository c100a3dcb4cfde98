"""Reading the rendered fields and the operator links of a task's try."""

import json
from typing import Annotated, Any

from sqlalchemy import Connection

from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Masked, Result
from scheduler.errors import UserError
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import attempt_details, task_instances
from scheduler.store.tasks.task_instances import AttemptRow


class AttemptDetails(Result):
    """What a try was given to do, and where its work can be seen."""

    try_number: int
    rendered_fields: Annotated[
        Masked[dict[str, Any]], Doc("The template fields that are not empty, with secrets masked.")
    ]
    links: Annotated[Masked[dict[str, str]], Doc("The operator's links: each URL by its name.")]


def of_attempt(conn: Connection, attempt: AttemptRow) -> AttemptDetails:
    """Return what an attempt's process has reported, which may be nothing."""
    stored = json.loads(attempt_details.load(conn, attempt) or "{}")
    return {
        "try_number": attempt.try_number,
        "rendered_fields": stored.get("fields", {}),
        "links": stored.get("links", {}),
    }


def of_task(
    installation: Installation, run: RunRow, task_id: str, map_index: int, try_number: int | None
) -> AttemptDetails:
    """Return the details of a task's try, by default its last."""
    with installation.database.read() as conn:
        tries = task_instances.attempts_of(conn, run.id, task_id, map_index)
        if not tries:
            instance = f" with the map_index {map_index}" if map_index >= 0 else ""
            raise UserError(f"No task {task_id!r}{instance} has had a try in this run.")
        if try_number and try_number not in tries:
            raise UserError(f"Task {task_id!r} has no try {try_number}. Its last is {max(tries)}.")
        return of_attempt(conn, tries[try_number or max(tries)])
