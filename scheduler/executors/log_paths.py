"""The paths of log files within the log folder."""

import re
from contextlib import suppress
from functools import lru_cache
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


@lru_cache(maxsize=256)
def run_folder(root: Path, dag_id: str, run_id: str) -> Path:
    """Return the folder that holds all the logs of a run. `dag_id` is the one it was made under."""
    return root.joinpath(_name(dag_id), _name(run_id))


def log_of(root: Path, assignment: Assignment) -> Path:
    """Return the file that a process writes to. A task's callback adds to the log of its try."""
    run, callback = assignment.run, assignment.callback
    if assignment.poll:
        return poll_log(root, run.dag_id, assignment.poll.trigger_id)
    name = assignment.task_id, assignment.map_index, assignment.try_number
    if assignment.hosts_triggers:
        name = TRIGGERS, -1, 1
    elif callback and (callback.of_run or not assignment.try_number):
        name = CALLBACKS, -1, 1
    return log_path(root, run.made_under, run.run_id, *name)


def poll_log(root: Path, dag_id: str, trigger_id: str) -> Path:
    """Return the log of a trigger's latest poll."""
    return root.joinpath(_name(dag_id), POLLS, f"{_name(trigger_id)}.log")


def log_path(
    root: Path, dag_id: str, run_id: str, task_id: str, map_index: int, try_number: int
) -> Path:
    """Return the log of one try of a task instance."""
    index = "" if map_index < 0 else f",map={map_index}"
    file = f"{_name(task_id)}{index},try={try_number}.log"
    return run_folder(root, dag_id, run_id) / file


def _name(identifier: str) -> str:
    """Return the id if it is a safe file name everywhere, or else a safe form with a digest."""
    if len(identifier) <= _READABLE_LENGTH and _PLAIN.fullmatch(identifier):
        return identifier
    digest = sha256(identifier.encode(errors="surrogatepass")).hexdigest()[:20]
    return f"{_UNSAFE.sub('_', identifier[:_READABLE_LENGTH])}~{digest}"


def fresh_log(folder: Path, assignment: Assignment) -> Path:
    """Return the log for a process that is about to start. A poll's earlier log is deleted."""
    path = log_of(folder, assignment)
    if assignment.poll:
        with suppress(OSError):
            path.unlink()
    return path
