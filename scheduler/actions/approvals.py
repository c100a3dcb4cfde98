"""Listing and answering the tasks that wait for a person."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from dag_parser.spec.attempt import ApprovalPrompt
from dag_parser.spec.errors import Argument
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_CONF_BYTES
from scheduler.actions import leader, user_input
from scheduler.actions import runs as run_actions
from scheduler.actions.access import rights
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import UserError
from scheduler.rules.requests import AnswerApproval
from scheduler.rules.tasks import approvals
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances


def listing(
    installation: Installation, dag_id: str | None, limit: int | None
) -> list[dict[str, Any]]:
    with installation.database.read() as conn:
        rows = task_instances.awaiting_approval(conn, dag_id, limit)
    return [
        {name: getattr(row, name) for name in ("dag_id", "run_id", "task_id", "map_index")}
        | {"asked_at": row.started_at, "timeout_at": row.due_at}
        | described(row.dag_id, row.run_id, row.task_id, row.map_index, prompt)
        for row in rows
        if (prompt := approvals.open_prompt(row.state, row.wait))
    ]


def described(
    dag_id: str, run_id: str, task_id: str, map_index: int, prompt: ApprovalPrompt
) -> dict[str, Any]:
    shown = "subject", "body", "options", "defaults", "multiple", "assigned_users"
    return {name: getattr(prompt, name) for name in shown} | {
        "params": json.loads(prompt.params),
        "command": approvals.how_to_answer(dag_id, run_id, task_id, map_index, prompt),
    }


def answer(
    installation: Installation,
    dag: StoredDag,
    run: RunRow,
    key: tuple[str, int],
    options: Sequence[str],
    params: Mapping[str, Any],
    *,
    as_typed: bool = False,
) -> dict[str, Any]:
    """`key` is a task's id and map index. With `as_typed`, the params' values are all text."""
    (task_id,), map_index = run_actions.task_ids(installation, dag, run, key[:1]), key[1]
    prompt = _prompt(installation, dag, run, task_id, map_index)
    _check_rights(installation, dag, run, prompt)
    chosen = approvals.chosen_options(prompt, options)
    if as_typed:
        rules = json.loads(prompt.params)
        params = {name: _value(text, rules.get(name, {})) for name, text in params.items()}
    to_json(params, "The answer's params", MAX_CONF_BYTES)  # before any schema sees them
    values, by = approvals.checked_params(prompt, params), whoami()
    text = json.dumps(values)
    leader.ask(
        installation,
        AnswerApproval(run.dag_id, run.id, by, task_id, map_index, prompt, chosen, text),
    )
    return {
        "dag_id": run.dag_id,
        "run_id": run.run_id,
        "task_id": task_id,
        "map_index": map_index,
        "chosen_options": chosen,
        "params_input": values,
        "responded_by": by,
    }


def _prompt(
    installation: Installation, dag: StoredDag, run: RunRow, task_id: str, index: int
) -> ApprovalPrompt:
    progress = run_actions.progress_of(installation, dag, run)
    progress.graph.require([task_id])
    if (task := progress.find(task_id, index)) is None:
        if index == UNMAPPED:
            raise UserError(
                f"Task {task_id!r} is mapped. Name an instance with ", Argument("--map-index"), "."
            )
        raise UserError(f"Task {task_id!r} has no instance {index} in this run.")
    if prompt := approvals.open_prompt(task.state, task.wait):
        return prompt
    with installation.database.read() as conn:
        raise approvals.not_waiting_error(task, task_instances.answered_by(conn, run.id, task))


def _check_rights(
    installation: Installation, dag: StoredDag, run: RunRow, prompt: ApprovalPrompt
) -> None:
    """Whoever the DAG's author has assigned needs no right to the run's identity."""
    caller = rights.non_admin_caller()
    if not prompt.assigned_users:
        rights.check_rerun(installation, dag.head, run)
    elif caller and not approvals.is_assigned(prompt, caller.name):
        users = ", ".join(prompt.assigned_users)
        raise rights.Forbidden(f"This task is assigned to {users}, and not to {caller.name}.")


def _value(text: str, rules: Mapping[str, Any]) -> object:
    """Typed text is JSON, unless the param takes text or it is not JSON."""
    kinds = rules.get("type") or ("string" if isinstance(rules.get("default"), str) else ())
    if "string" not in kinds:
        with suppress(UserError):
            return user_input.json_value(text, "The value", "")
    return text
