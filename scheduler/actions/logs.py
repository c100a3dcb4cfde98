"""Reading an attempt's log."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import IO

from scheduler.actions import runs as run_actions
from scheduler.actions.installation import Installation
from scheduler.errors import Refusal
from scheduler.execution.logs import CALLBACKS, TRIGGERS, log_path
from scheduler.rules.progress import Task
from scheduler.rules.states import TASK_FINISHED
from scheduler.store import runs
from scheduler.store.dags import StoredDag
from scheduler.store.runs import AttemptRow, RunRow

log = logging.getLogger("dagbeat")

FOLLOW_SECONDS = 0.2
CHUNK_BYTES = 2**16


def read(
    found: Installation,
    dag: StoredDag,
    run: RunRow,
    task_id: str,
    map_index: int,
    try_number: int | None,
    *,
    follow: bool,
) -> Iterator[bytes]:
    """The log of one try, by default the last. Following waits for it to begin and to end."""

    if task_id in (CALLBACKS, TRIGGERS):
        path = log_path(found.log_folder(), run.dag_id, run.run_id, task_id, -1, 1)
        if follow or try_number or not path.exists():
            raise Refusal(f"The run has no {task_id} log yet, or none to follow or with tries.")
        with path.open("rb") as whole:
            yield from iter(lambda: whole.read(CHUNK_BYTES), b"")
        return

    def attempts() -> dict[int, AttemptRow]:
        with found.database.read() as conn:
            return runs.attempts_of(conn, run.id, task_id, map_index)

    while not (tries := attempts()) or (try_number and try_number not in tries):
        task = _task(found, dag, run, task_id, map_index)
        if not follow or task.state in TASK_FINISHED:
            if tries:
                raise Refusal(
                    f"Task {task_id!r} has no try {try_number}. Its last is {max(tries)}."
                )
            raise Refusal(
                f"Task {task_id!r} is {task.state}, and has no log: nothing has run for it."
            )
        time.sleep(FOLLOW_SECONDS)
    attempt = tries[try_number or max(tries)]
    path = log_path(
        found.log_folder(), run.dag_id, run.run_id, task_id, map_index, attempt.try_number
    )
    with ExitStack() as stack:
        file: IO[bytes] | None = None
        while True:
            with suppress(FileNotFoundError):
                file = file or stack.enter_context(path.open("rb"))
            while file and (chunk := file.read(CHUNK_BYTES)):
                yield chunk
            if attempt.ended_at or not follow:
                break
            time.sleep(FOLLOW_SECONDS)
            attempt = attempts()[attempt.try_number]
    if attempt.error:
        log.info("Try %d ended as %s: %s", attempt.try_number, attempt.state, attempt.error)
    if file is None and attempt.ended_at:
        raise Refusal(f"The log is not at {path}. The try ran on {attempt.host}.")


def _task(found: Installation, dag: StoredDag, run: RunRow, task_id: str, map_index: int) -> Task:
    progress = run_actions.progress_of(found, dag, run_actions.reload(found, run.id))
    progress.graph.require([task_id])
    if task := progress.find(task_id, map_index):
        return task
    if -1 in (indexes := progress.tasks[task_id]):
        raise Refusal(f"Task {task_id!r} has not been mapped. Leave out --map-index.")
    raise Refusal(f"Task {task_id!r} is mapped. Give --map-index, from 0 to {max(indexes)}.")
