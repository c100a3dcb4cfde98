"""A log in pieces, for a reader that comes back for more."""

import codecs
from typing import Any

from scheduler.actions import runs as run_actions
from scheduler.actions.installation import Installation
from scheduler.actions.logs import Log
from scheduler.errors import Refusal
from scheduler.execution.logs import CALLBACKS, TRIGGERS
from scheduler.rules.states import TASK_FINISHED
from scheduler.store import runs
from scheduler.store.dags import StoredDag
from scheduler.store.runs import RunRow


def read(
    found: Installation,
    dag: StoredDag,
    run: RunRow,
    task: tuple[str, int],
    try_number: int | None,
    offset: int,
    limit: int,
) -> dict[str, Any]:
    """Up to `limit` bytes of a try's log, by default the last's. A negative offset is a tail."""
    task_id, map_index = task
    # The state is read before the file, so a log that is called complete is.
    with found.database.read() as conn:
        tries = runs.attempts_of(conn, run.id, task_id, map_index)
    number, ended, error = try_number or max(tries, default=1), bool(run.ended_at), None
    if attempt := tries.get(number):
        ended, error = attempt.ended_at is not None, attempt.error
    elif task_id not in (CALLBACKS, TRIGGERS):
        progress = run_actions.progress_of(found, dag, run)
        progress.graph.require([task_id])
        if not (instance := progress.find(task_id, map_index)):
            raise Refusal(f"Task {task_id!r} has no instance with the map_index {map_index}.")
        if (ended := ended or instance.state in TASK_FINISHED) and tries:
            raise Refusal(f"Task {task_id!r} has no try {number}. Its last is {max(tries)}.")
    log = Log(found, run, task_id, map_index, number)
    return _slice(log, offset, limit, ended) | {
        "try_number": number,
        "error": error,
        "exists": log.exists,
    }


def _slice(log: Log, offset: int, limit: int, ended: bool) -> dict[str, Any]:
    size = log.size
    start = log.seek(max(0, size + offset) if offset < 0 else min(offset, size))
    data = log.read(min(limit, size - start))
    complete = ended and start + len(data) == size
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    text = decoder.decode(data, final=complete)
    cut_character = decoder.getstate()[0]
    following = start + len(data) - len(cut_character)
    return {"text": text, "next_offset": following, "size": size, "complete": complete}
