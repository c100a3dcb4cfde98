"""Deleting old history, beside a live scheduler."""

import logging
import shutil
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from scheduler.actions import leader
from scheduler.actions.installation import Installation
from scheduler.execution.logs import run_folder
from scheduler.rules.reasons import when
from scheduler.rules.requests import Prune
from scheduler.store import pruning
from scheduler.store.batches import AnyRow
from scheduler.store.ingest_locks import writing_catalog

log = logging.getLogger("dagbeat")

# The leader does nothing else while it deletes a batch.
BATCH_ROWS = 5_000
# Code that was current this recently may still be about to be pinned, or its answer to be read.
SETTLED = timedelta(hours=1)


def prune(found: Installation, older_than: timedelta, *, dry_run: bool = False) -> dict[str, int]:
    """Returns how many were deleted of each kind; on a dry run, how many runs are old enough."""
    database, now = found.database, found.clock.now()
    before = now - min(older_than, now - datetime.fromtimestamp(0, now.tzinfo))
    log.info("Old runs are those that ended before %s.", when(before, "UTC"))
    if dry_run:
        return {"runs": sum(map(len, _batches(found, before)))}
    deleted, logs = Counter({"runs": 0}), found.log_folder()
    for batch in _batches(found, before):
        gone = set(leader.ask(found, Prune(tuple(run.id for run in batch), before)))
        deleted["runs"] += len(gone)
        for run in batch:
            if run.id in gone:
                shutil.rmtree(run_folder(logs, run.dag_id, run.run_id), ignore_errors=True)
    has_remains = True
    while has_remains:
        with database.write() as conn:
            has_remains = pruning.delete_remains(conn)
    for kind, (table, where) in pruning.leftovers(before).items():
        after_id: int | None = 0
        while after_id is not None:
            with database.write() as conn:
                ids = pruning.delete_page(conn, table, where, after_id)
            deleted[kind] += len(ids)
            after_id = ids[-1] if ids else None
    with database.read() as conn:
        pins = pruning.pins_in_use(conn)
    with database.engine.connect() as conn, writing_catalog(conn):
        deleted["versions"] = pruning.delete_code(conn, pins, min(before, now - SETTLED))
        pruning.delete_abandoned_answers(conn, now - SETTLED)
    return dict(deleted)


def _batches(found: Installation, before: datetime) -> Iterator[list[AnyRow]]:
    batch: list[AnyRow] = []
    rows = after_id = 0
    while True:
        with found.database.read() as conn:
            page = pruning.old_runs(conn, before, after_id)
        if not page:
            break
        after_id = page[-1].id
        for run in page:
            batch.append(run)
            rows += 10 + run.tasks  # a run weighs more: it is loaded, and has more indexes
            if rows >= BATCH_ROWS:
                yield batch
                batch, rows = [], 0
    if batch:
        yield batch
