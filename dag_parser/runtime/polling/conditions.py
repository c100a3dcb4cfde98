"""Polls a `Condition` trigger."""

import json
import os
import pkgutil
import shutil
import subprocess

from dag_parser.sdk.binding import run_if_async
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.triggers import Condition
from dag_parser.spec.triggers import ConditionSpec, PollRequest, PollResult

_R_FALSE = 10  # R exits with 1 on an error
_R_TEST = f"""
value <- eval(parse(text = Sys.getenv("DAGBEAT_CONDITION")))
quit(status = if (isTRUE(as.logical(value))) 0 else {_R_FALSE})
"""
_NOT_RUN = (126, 127)  # a shell's statuses for a command that it cannot run or find


def poll_condition(dag: DAG, spec: ConditionSpec, poll: PollRequest) -> PollResult:
    """Run the test, and fire if it has become true. The cursor is its last result."""
    if os.path.isdir(poll.folder):
        os.chdir(poll.folder)
    match spec.language:
        case "shell":
            holds = _shell(spec.test)
        case "r":
            holds = _r(spec.test)
        case "python":
            # Not by the trigger's own id, which differs if the DAG has been renamed since.
            declared = {each.spec.declared_id(""): each for each in dag.triggers}
            holds = _python(spec.test, declared.get(spec.declared_id("")))
    cursor = json.dumps(holds)
    fires = holds and (spec.every_true or cursor != poll.cursor)
    event = json.dumps({"type": "condition", "condition": spec.test})
    return PollResult(None if cursor == poll.cursor else cursor, (event,) if fires else ())


def _shell(command: str) -> bool:
    status = subprocess.call(["bash", "-c", command], stdin=subprocess.DEVNULL)
    if status < 0 or status in _NOT_RUN:
        raise TaskFailure(f"The command could not be run, or was killed (status {status}).")
    return status == 0


def _r(expression: str) -> bool:
    if not shutil.which("Rscript"):
        raise TaskFailure("Rscript is not on the scheduler's PATH. Install R.")
    status = subprocess.call(
        ["Rscript", "-e", "; ".join(_R_TEST.strip().splitlines())],
        stdin=subprocess.DEVNULL,
        env=os.environ | {"DAGBEAT_CONDITION": expression},
    )
    if status not in (0, _R_FALSE):
        raise TaskFailure(f"The R expression failed (status {status}).")
    return status == 0


def _python(name: str, declared: object) -> bool:
    function = declared.function if isinstance(declared, Condition) else None
    if function is None and ":" not in name:
        raise TaskFailure("The DAG's file no longer declares this condition. Ingest it again.")
    return bool(run_if_async((function or pkgutil.resolve_name(name))()))
