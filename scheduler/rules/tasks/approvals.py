"""Checks the answers to tasks that wait for a person's approval."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from dag_parser.spec.attempt import ApprovalPrompt, Wait
from dag_parser.spec.errors import did_you_mean
from scheduler.errors import UserError
from scheduler.rules.reasons import command, short_list
from scheduler.rules.runs.params import check_in_command
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.progress import UNMAPPED, Task


def answer_action(task: Task) -> str:
    """Return the `action` of the row in `marks` that records who answered this instance."""
    return "answer" if task.map_index == UNMAPPED else f"answer [{task.map_index}]"


def open_prompt(state: str, wait: str | None) -> ApprovalPrompt | None:
    """Return what a task with this state and stored wait is asking, if anything."""
    is_waiting = state == TaskState.WAITING and wait
    return msgspec.json.decode(wait, type=Wait).prompt if wait and is_waiting else None


def not_waiting_error(task: Task, answered_by: str | None) -> UserError:
    """Return the error for an answer to a task that is not waiting for one."""
    if answered_by:
        return UserError(f"Task {task.task_id!r} has already been answered by {answered_by}.")
    return UserError(f"Task {task.task_id!r} is not waiting for an answer. It is {task.state}.")


def how_to_answer(
    dag_id: str, run_id: str, task_id: str, map_index: int, prompt: ApprovalPrompt
) -> str:
    """Return the command that answers the prompt, with placeholders for the choices."""
    index = () if map_index == UNMAPPED else ("--map-index", map_index)
    option = prompt.options[0] if len(prompt.options) == 1 else "OPTION"
    params = (word for name in json.loads(prompt.params) for word in ("--param", f"{name}=VALUE"))
    return command("approvals", "answer", dag_id, run_id, task_id, option, *index, *params)


def is_assigned(prompt: ApprovalPrompt, caller: str) -> bool:
    """Return whether the prompt names this caller among those who may answer."""
    return not {caller, caller.removeprefix("key:")}.isdisjoint(prompt.assigned_users)


def chosen_options(prompt: ApprovalPrompt, typed: Sequence[str]) -> tuple[str, ...]:
    """Return the typed options as the task spells them. A sole option need not be typed."""
    options = prompt.options
    if not typed and len(options) > 1:
        raise UserError(f"Choose an option: {', '.join(options)}.")
    found = tuple(dict.fromkeys(_option(options, text) for text in typed)) or options
    if len(found) > 1 and not prompt.multiple:
        raise UserError(
            f"The task takes one option, and was given {short_list(found)}. Choose one."
        )
    return found


def _option(options: Sequence[str], text: str) -> str:
    alike = [each for each in options if each.strip().casefold() == text.strip().casefold()]
    if text not in options and len(alike) != 1:
        raise UserError(f"{text[:100]!r} is not an option. Choose among: {', '.join(options)}.")
    return text if text in options else alike[0]


def checked_params(prompt: ApprovalPrompt, given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the params and fill in defaults. This may take seconds: never call it in a pass."""
    params = json.loads(prompt.params)
    for name in given.keys() - params.keys():
        raise UserError(f"The task has no param {name[:100]!r}.{did_you_mean(name, params)}")
    values = {name: given.get(name, rules["default"]) for name, rules in params.items()}
    for name, rules in params.items():
        own = {"$id": "urn:dagbeat:param", **rules}  # so that its references stay within it
        if error := check_in_command({"properties": {name: own}}, {name: values[name]}):
            fault = f"is invalid: {error.problem}" if name in given else "needs a value"
            raise UserError(f"The param {name!r} {fault}.", in_form=f"`{name}` {fault}.")
    return values
