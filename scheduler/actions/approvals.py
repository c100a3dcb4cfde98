"""Listing and answering the tasks that wait for a person."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from dag_parser.spec.attempt import ApprovalPrompt
from dag_parser.spec.errors import Argument
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_CONF_BYTES
from scheduler.actions import leader, user_input
from scheduler.actions import runs as run_actions
from scheduler.actions.access import rights
from scheduler.actions.access.caller import Forbidden, whoami
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Masked, Result, Unlisted, from_attributes
from scheduler.errors import UserError
from scheduler.rules.requests import AnswerApproval
from scheduler.rules.tasks import approvals
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances


class _OfTask(Result):
    dag_id: str
    run_id: str
    task_id: str
    map_index: int


class Prompt(Result):
    """What a task asks a person."""

    subject: Masked[str]
    body: Masked[str | None]
    options: Sequence[str]
    defaults: Sequence[str] | None
    multiple: bool
    assigned_users: Sequence[str]
    params: Annotated[Masked[dict[str, Any]], Doc("By name, a JSON Schema with a default.")]
    command: Unlisted[str]


class Approval(_OfTask, Prompt):
    """A task that waits for a person's answer."""

    asked_at: datetime
    timeout_at: datetime | None


class Answered(_OfTask):
    """The answer that a waiting task was given."""

    chosen_options: Sequence[str]
    params_input: Masked[dict[str, Any]]
    responded_by: str


def listing(installation: Installation, dag_id: str | None, limit: int | None) -> list[Approval]:
    """Return the tasks that wait for an answer, longest wait first."""
    with installation.database.read() as conn:
        rows = task_instances.awaiting_approval(conn, dag_id, limit)
    return [
        {
            **from_attributes(_OfTask, row),
            "asked_at": row.started_at,
            "timeout_at": row.due_at,
            **described(row.dag_id, row.run_id, row.task_id, row.map_index, prompt),
        }
        for row in rows
        if (prompt := approvals.open_prompt(row.state, row.wait))
    ]


def described(
    dag_id: str, run_id: str, task_id: str, map_index: int, prompt: ApprovalPrompt
) -> Prompt:
    """Return what a task asks, with the command that answers it."""
    command = approvals.how_to_answer(dag_id, run_id, task_id, map_index, prompt)
    return from_attributes(Prompt, prompt, params=json.loads(prompt.params), command=command)


def answer(
    installation: Installation,
    dag: StoredDag,
    run: RunRow,
    key: tuple[str, int],
    options: Sequence[str],
    params: Mapping[str, Any],
    *,
    as_typed: bool = False,
) -> Answered:
    """Answer the task with this (id, map index). With `as_typed`, each param's value is text."""
    progress = run_actions.progress_of(installation, dag, run)
    task_id, map_index = run_actions.task_id_in(progress, key[0]), key[1]
    progress.graph.require([task_id])
    if (task := progress.find(task_id, map_index)) is None:
        if map_index == UNMAPPED:
            remedy = "Name an instance with ", Argument("--map-index"), "."
            raise UserError(f"Task {task_id!r} is mapped. ", *remedy)
        raise UserError(f"Task {task_id!r} has no instance {map_index} in this run.")
    if not (prompt := approvals.open_prompt(task.state, task.wait)):
        with installation.database.read() as conn:
            raise approvals.not_waiting_error(task, task_instances.answered_by(conn, run.id, task))
    _check_rights(installation, dag, run, prompt)
    chosen = approvals.chosen_options(prompt, options)
    if as_typed:
        schemas = json.loads(prompt.params)
        params = {name: _parse_value(text, schemas.get(name, {})) for name, text in params.items()}
    to_json(params, "The answer's params", MAX_CONF_BYTES)  # bounds them before any schema is run
    values, by = approvals.checked_params(prompt, params), whoami()
    text = json.dumps(values)
    request = AnswerApproval(run.dag_id, run.id, by, task_id, map_index, prompt, chosen, text)
    leader.ask(installation, request)
    of_task = from_attributes(_OfTask, run, task_id=task_id, map_index=map_index)
    return {**of_task, "chosen_options": chosen, "params_input": values, "responded_by": by}


def _check_rights(
    installation: Installation, dag: StoredDag, run: RunRow, prompt: ApprovalPrompt
) -> None:
    """Refuse a caller who may not answer. An assigned user needs no right to the run's identity."""
    caller = rights.non_admin_caller()
    if not prompt.assigned_users:
        rights.check_rerun(installation, dag.head, run)
    elif caller and not approvals.is_assigned(prompt, caller.name):
        users = ", ".join(prompt.assigned_users)
        raise Forbidden(f"This task is assigned to {users}, and not to {caller.name}.")


def _parse_value(text: str, schema: Mapping[str, Any]) -> object:
    """Parse a param's value as JSON, unless the param takes a string or the text is not JSON."""
    kinds = schema.get("type") or ("string" if isinstance(schema.get("default"), str) else ())
    if "string" not in kinds:
        with suppress(UserError):
            return user_input.json_value(text, "The value", "")
    return text
