"""Reading the log of a task's try: as a stream for the command, and in slices for the API."""

import codecs
import logging
import time
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from dag_parser.spec.errors import Argument
from scheduler.actions import runs as run_actions
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Masked, Result
from scheduler.errors import UserError
from scheduler.executors.log_paths import CALLBACKS, TRIGGERS, log_path
from scheduler.rules.states import TASK_FINISHED
from scheduler.rules.tasks.progress import Task
from scheduler.store.executors import log_pieces
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances
from scheduler.store.tasks.task_instances import AttemptRow

log = logging.getLogger("dagbeat")

FOLLOW_SECONDS = 0.2
CHUNK_BYTES = 2**18


class Log(Result):
    """A slice of a try's log."""

    text: str
    next_offset: int
    size: int
    complete: Annotated[bool, Doc("The try has ended, and this is the last of its log.")]
    try_number: int
    error: Masked[str | None]
    exists: Annotated[bool, Doc("False if nothing is written yet, or it is on another host.")]


class LogReader:
    """A try's log as one file: what this host wrote, followed by the pieces that workers stored."""

    def __init__(
        self, installation: Installation, run: RunRow, task_id: str, map_index: int, try_number: int
    ) -> None:
        self._database, self._run = installation.database, run.id
        name = run.made_under, run.run_id, task_id, map_index, try_number
        self.path = log_path(installation.log_folder(), *name)
        self._position = 0
        self._in_file: int | None = None
        self._ids, self._bounds = array("q"), array("q", [0])  # of the stored pieces
        self.refresh()

    def refresh(self) -> None:
        """Take in what has been written since the last refresh."""
        with suppress(FileNotFoundError):
            self._in_file = self.path.stat().st_size
        if self._database.postgres:
            with self._database.read() as conn:
                last = self._ids[-1] if self._ids else 0
                for id_, length in log_pieces.sizes(conn, self._run, self.path.name, last):
                    self._ids.append(id_)
                    self._bounds.append(self._bounds[-1] + length)

    @property
    def exists(self) -> bool:
        """Whether there is a log. A try on a worker that printed nothing has none."""
        return self._in_file is not None or bool(self._ids)

    @property
    def size(self) -> int:
        """The length of the log in bytes, as of the last refresh."""
        return (self._in_file or 0) + self._bounds[-1]

    def chunks(self) -> Iterator[bytes]:
        """Yield what earlier calls have not, up to the size at the last refresh."""
        while chunk := self.read(self._position, CHUNK_BYTES):
            self._position += len(chunk)
            yield chunk

    def read(self, start: int, limit: int) -> bytes:
        """Return up to `limit` bytes from the offset `start`."""
        data, in_file = b"", self._in_file or 0
        if start < in_file:
            with suppress(FileNotFoundError), self.path.open("rb") as file:
                file.seek(start)
                data = file.read(min(limit, in_file - start))
        start, stop = max(0, start - in_file), start + limit - in_file
        first = bisect_right(self._bounds, start) - 1
        if ids := self._ids[first : bisect_left(self._bounds, stop)]:
            with self._database.read() as conn:
                stored = log_pieces.content(conn, ids)
            data += stored[start - self._bounds[first] : stop - self._bounds[first]]
        return data


def stream(
    installation: Installation,
    dag: StoredDag,
    run: RunRow,
    task_id: str,
    map_index: int,
    try_number: int | None,
    *,
    follow: bool,
) -> Iterator[bytes]:
    """Yield the log of a try, by default the last. `follow` waits for it to begin and to end."""

    if task_id in (CALLBACKS, TRIGGERS):
        whole = LogReader(installation, run, task_id, -1, 1)
        if follow or try_number or not whole.exists:
            raise UserError(f"The run has no {task_id} log yet, or none to follow or with tries.")
        yield from whole.chunks()
        return

    def attempts() -> dict[int, AttemptRow]:
        with installation.database.read() as conn:
            return task_instances.attempts_of(conn, run.id, task_id, map_index)

    while not (tries := attempts()) or (try_number and try_number not in tries):
        task = _require_task(installation, dag, run, task_id, map_index)
        if not follow or task.state in TASK_FINISHED:
            raise UserError(
                f"Task {task_id!r} has no try {try_number}. Its last is {max(tries)}."
                if tries
                else f"Task {task_id!r} is {task.state}, and has no log: nothing has run for it."
            )
        time.sleep(FOLLOW_SECONDS)
    attempt = tries[try_number or max(tries)]
    reader = LogReader(installation, run, task_id, map_index, attempt.try_number)
    while True:
        yield from reader.chunks()
        if attempt.ended_at or not follow:
            break
        time.sleep(FOLLOW_SECONDS)
        attempt = attempts()[attempt.try_number]
        reader.refresh()
    if attempt.error:
        log.info("Try %d ended as %s: %s", attempt.try_number, attempt.state, attempt.error)
    if attempt.ended_at and not (reader.exists or attempt.worker):
        raise UserError(
            f"The log is not at {reader.path}. The try ran on {attempt.host}. "
            "No log is written while its disk is nearly full."
        )


def _require_task(
    installation: Installation, dag: StoredDag, run: RunRow, task_id: str, map_index: int
) -> Task:
    progress = run_actions.progress_of(installation, dag, run_actions.reload(installation, run.id))
    progress.graph.require([task_id])
    if task := progress.find(task_id, map_index):
        return task
    index = Argument("--map-index")
    if -1 in (indexes := progress.tasks[task_id]):
        raise UserError(f"Task {task_id!r} has not been mapped. Leave out ", index, ".")
    raise UserError(f"Task {task_id!r} is mapped. Give ", index, f", from 0 to {max(indexes)}.")


def read_slice(
    installation: Installation,
    dag: StoredDag,
    run: RunRow,
    task: tuple[str, int],
    try_number: int | None,
    offset: int,
    limit: int,
) -> Log:
    """Read up to `limit` bytes of a try's log. A negative offset counts from the end."""
    task_id, map_index = task
    # The state is read before the file, so that `complete` is never true too early.
    with installation.database.read() as conn:
        tries = task_instances.attempts_of(conn, run.id, task_id, map_index)
    number, ended, error = try_number or max(tries, default=1), bool(run.ended_at), None
    if attempt := tries.get(number):
        ended, error = attempt.ended_at is not None, attempt.error
    elif task_id not in (CALLBACKS, TRIGGERS):
        progress = run_actions.progress_of(installation, dag, run)
        progress.graph.require([task_id])
        if not (instance := progress.find(task_id, map_index)):
            raise UserError(f"Task {task_id!r} has no instance with the map_index {map_index}.")
        if (ended := ended or instance.state in TASK_FINISHED) and tries:
            raise UserError(f"Task {task_id!r} has no try {number}. Its last is {max(tries)}.")
    reader = LogReader(installation, run, task_id, map_index, number)
    start = max(0, reader.size + offset) if offset < 0 else min(offset, reader.size)
    data = reader.read(start, min(limit, reader.size - start))
    complete = ended and start + len(data) == reader.size
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    text = decoder.decode(data, final=complete)
    cut_character = decoder.getstate()[0]
    return {
        "text": text,
        "next_offset": start + len(data) - len(cut_character),
        "size": reader.size,
        "complete": complete,
        "try_number": number,
        "error": error,
        "exists": reader.exists,
    }
