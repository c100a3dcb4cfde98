"""Listing and answering the tasks that wait for a person."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from dag_parser.spec.attempt import Prompt
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.spec.values import to_json
from scheduler.actions import leader, rights, typed
from scheduler.actions import runs as run_actions
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import Refusal
from scheduler.rules import approvals
from scheduler.rules.progress import UNMAPPED
from scheduler.rules.requests import Respond
from scheduler.store import runs
from scheduler.store.dags import StoredDag
from scheduler.store.runs import RunRow


def listing(found: Installation, dag_id: str | None, limit: int | None) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        rows = runs.asking(conn, dag_id, limit)
    return [
        {name: getattr(row, name) for name in ("dag_id", "run_id", "task_id", "map_index")}
        | {"asked_at": row.started_at, "timeout_at": row.due_at}
        | described(row.dag_id, row.run_id, row.task_id, row.map_index, prompt)
        for row in rows
        if (prompt := approvals.open_prompt(row.state, row.wait))
    ]


def described(
    dag_id: str, run_id: str, task_id: str, map_index: int, prompt: Prompt
) -> dict[str, Any]:
    shown = "subject", "body", "options", "defaults", "multiple", "assigned_users"
    return {name: getattr(prompt, name) for name in shown} | {
        "params": json.loads(prompt.params),
        "command": approvals.how_to_answer(dag_id, run_id, task_id, map_index, prompt),
    }


def answer(
    found: Installation,
    dag: StoredDag,
    run: RunRow,
    key: tuple[str, int],
    options: Sequence[str],
    params: Mapping[str, Any],
    *,
    as_typed: bool = False,
) -> dict[str, Any]:
    """`key` is a task's id and map index. With `as_typed`, the params' values are all text."""
    (task_id,), map_index = run_actions.task_ids(found, dag, run, key[:1]), key[1]
    prompt = _prompt(found, dag, run, task_id, map_index)
    _check_rights(found, dag, run, prompt)
    chosen = approvals.chosen(prompt, options)
    if as_typed:
        rules = json.loads(prompt.params)
        params = {name: _value(text, rules.get(name, {})) for name, text in params.items()}
    to_json(params, "The answer's params", MAX_CONF_BYTES)  # before any schema sees them
    values, by = approvals.filled_in(prompt, params), whoami()
    text = json.dumps(values)
    leader.ask(found, Respond(run.dag_id, run.id, by, task_id, map_index, prompt, chosen, text))
    return {
        "dag_id": run.dag_id,
        "run_id": run.run_id,
        "task_id": task_id,
        "map_index": map_index,
        "chosen_options": chosen,
        "params_input": values,
        "responded_by": by,
    }


def _prompt(found: Installation, dag: StoredDag, run: RunRow, task_id: str, index: int) -> Prompt:
    progress = run_actions.progress_of(found, dag, run)
    progress.graph.require([task_id])
    if (task := progress.find(task_id, index)) is None:
        if index == UNMAPPED:
            raise Refusal(f"Task {task_id!r} is mapped. Name an instance with --map-index.")
        raise Refusal(f"Task {task_id!r} has no instance {index} in this run.")
    if prompt := approvals.open_prompt(task.state, task.wait):
        return prompt
    with found.database.read() as conn:
        raise approvals.not_asking(task, runs.answered_by(conn, run.id, task))


def _check_rights(found: Installation, dag: StoredDag, run: RunRow, prompt: Prompt) -> None:
    """Whoever the DAG's author has assigned needs no right to the run's identity."""
    caller = rights.limited_caller()
    if not prompt.assigned_users:
        rights.check_rerun(found, dag.head, run)
    elif caller and not approvals.is_assigned(prompt, caller.name):
        users = ", ".join(prompt.assigned_users)
        raise rights.Forbidden(f"This task is assigned to {users}, and not to {caller.name}.")


def _value(text: str, rules: Mapping[str, Any]) -> object:
    """Typed text is JSON, unless the param takes text or it is not JSON."""
    kinds = rules.get("type") or ("string" if isinstance(rules.get("default"), str) else ())
    if "string" not in kinds:
        with suppress(Refusal):
            return typed.json_value(text, "The value", "")
    return text
