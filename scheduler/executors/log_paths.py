"""Where an attempt's log is kept."""

import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from dag_parser.spec.attempt import Assignment

# Logs of a run that belong to none of its tasks.
CALLBACKS = "@callbacks"
TRIGGERS = "@triggers"
POLLS = "@polls"  # in place of a run

_PLAIN = re.compile(r"[a-z0-9_][a-z0-9_.+-]*")
_UNSAFE = re.compile(r"[^A-Za-z0-9_.+-]|^[.+-]")
_READABLE_LENGTH = 100


def run_folder(root: Path, dag_id: str, run_id: str) -> Path:
    return root.joinpath(_name(dag_id), _name(run_id))


def log_of(root: Path, assignment: Assignment) -> Path:
    """Where a process writes. A task's callback adds to the log of the try that it concerns."""
    run, callback = assignment.run, assignment.callback
    if assignment.poll:
        return poll_log(root, run.dag_id, assignment.poll.trigger_id)
    name = assignment.task_id, assignment.map_index, assignment.try_number
    if assignment.hosts_triggers:
        name = TRIGGERS, -1, 1
    elif callback and (callback.of_run or not assignment.try_number):
        name = CALLBACKS, -1, 1
    return log_path(root, run.dag_id, run.run_id, *name)


def poll_log(root: Path, dag_id: str, trigger_id: str) -> Path:
    return root.joinpath(_name(dag_id), POLLS, f"{_name(trigger_id)}.log")


def log_path(
    root: Path, dag_id: str, run_id: str, task_id: str, map_index: int, try_number: int
) -> Path:
    index = "" if map_index < 0 else f",map={map_index}"
    file = f"{_name(task_id)}{index},try={try_number}.log"
    return root.joinpath(_name(dag_id), _name(run_id), file)


def _name(identifier: str) -> str:
    """The id itself where every file system keeps it apart; else a likeness and a digest."""
    if len(identifier) <= _READABLE_LENGTH and _PLAIN.fullmatch(identifier):
        return identifier
    digest = sha256(identifier.encode(errors="surrogatepass")).hexdigest()[:20]
    return f"{_UNSAFE.sub('_', identifier[:_READABLE_LENGTH])}~{digest}"


def fresh_log(folder: Path, assignment: Assignment) -> Path:
    """Where a process that is about to start writes. Of polls, only the last one's log is kept."""
    path = log_of(folder, assignment)
    if assignment.poll:
        with suppress(OSError):
            path.unlink()
    return path
