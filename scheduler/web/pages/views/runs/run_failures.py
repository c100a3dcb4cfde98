"""Finds, for a list of runs, the task of each that failed first and what it last said."""

import re
import textwrap
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text

from scheduler.actions.installation import Installation
from scheduler.actions.logs import LogReader
from scheduler.rules.reasons import instance_label
from scheduler.rules.tasks.progress import UNMAPPED
from scheduler.store.db import schema as s
from scheduler.store.db.batches import among
from scheduler.store.runs import dag_runs

TAIL_BYTES, LINE_LENGTH = 4_096, 300

# Such an error says nothing of the cause, which the program will have printed.
_ONLY_A_STATUS = re.compile(r"exited with status \d+\.$")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Failure(NamedTuple):
    """The task of a run that failed first, and how many others have failed."""

    task_id: str
    map_index: int | None
    label: str
    error: str | None
    others: int


def first_failures(
    installation: Installation, conn: Connection, ids: Collection[int]
) -> dict[int, Failure]:
    """Return the first failure of each of these runs that has one, since it may cause the rest."""
    task, failed = s.tasks.c, text(s.TASK_HAS_FAILED)
    query = select(task.run, func.count()).where(among(conn, task.run, ids), failed)
    counts = dict(conn.execute(query.group_by(task.run)).all())
    query = select(*task["task_id", "map_index", "try_number", "error"]).where(failed)
    query = query.order_by(task.ended_at).limit(1)
    firsts = {run: row for run in counts for row in conn.execute(query.where(task.run == run))}
    errors = {run: row.error for run, row in firsts.items()}
    silent = [run for run, error in errors.items() if _ONLY_A_STATUS.search(error or "")]
    for run in dag_runs.load_readable(conn, silent):
        first = firsts[run.id]
        log = LogReader(installation, run, first.task_id, first.map_index, first.try_number)
        tail = log.read(max(0, log.size - TAIL_BYTES), TAIL_BYTES)
        if log.size > TAIL_BYTES:  # part of a URL would not be masked
            tail = re.sub(rb"^\S*", b"", tail)
        errors[run.id] = with_last_line(errors[run.id], tail)
    return {
        run: Failure(
            row.task_id,
            None if row.map_index == UNMAPPED else row.map_index,
            instance_label(row.task_id, row.map_index),
            errors[run],
            counts[run] - 1,
        )
        for run, row in firsts.items()
    }


def with_last_line(error: str, tail: bytes) -> str:
    """Put before an error the last line that the end of the log has above it, if there is one."""
    printed = _COLOUR.sub("", tail.decode(errors="replace")).rsplit(error, 1)[0].strip()
    if not printed:
        return error
    # It is cut between words, since part of a URL would not be masked.
    line = textwrap.shorten(
        printed.splitlines()[-1], LINE_LENGTH, placeholder="…", break_on_hyphens=False
    )
    return f"{line} ({error})"
