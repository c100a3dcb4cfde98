"""Pruning old history, and rewinding after a clock that was ahead. Both work beside a scheduler."""

import logging
import shutil
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from scheduler.actions import leader
from scheduler.actions.installation import Installation
from scheduler.executors.log_paths import run_folder
from scheduler.rules.requests import Prune, Rewind
from scheduler.rules.schedules.descriptions import local_time
from scheduler.store import pruning
from scheduler.store import rewind as stored_rewind
from scheduler.store.db.batches import AnyRow
from scheduler.store.ingest.locks import writing_catalog

log = logging.getLogger("dagbeat")

# The leader does nothing else while it deletes a batch.
BATCH_ROWS = 5_000
# Newer code may be about to be pinned by a run, and a newer answer to be read, so both are kept.
SETTLED = timedelta(hours=1)


def prune(
    installation: Installation, older_than: timedelta, *, dry_run: bool = False
) -> dict[str, int]:
    """Delete old runs and what only they used. Return the counts by kind; a dry run counts runs."""
    database, now = installation.database, installation.clock.now()
    before = now - min(older_than, now - datetime.fromtimestamp(0, now.tzinfo))
    log.info("Old runs are those that ended before %s.", local_time(before, "UTC"))
    if dry_run:
        return {"runs": sum(map(len, _batches(installation, before)))}
    deleted, logs = Counter({"runs": 0}), installation.log_folder()
    for batch in _batches(installation, before):
        gone = set(leader.ask(installation, Prune(tuple(run.id for run in batch), before)))
        deleted["runs"] += len(gone)
        for run in batch:
            if run.id in gone:
                made_under = run.first_dag_id or run.dag_id
                shutil.rmtree(run_folder(logs, made_under, run.run_id), ignore_errors=True)
    has_remains = True
    while has_remains:
        with database.write() as conn:
            has_remains = pruning.delete_remains(conn) or pruning.delete_late_writes(conn, before)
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


def _batches(installation: Installation, before: datetime) -> Iterator[list[AnyRow]]:
    batch: list[AnyRow] = []
    rows = after_id = 0
    while True:
        with installation.database.read() as conn:
            page = pruning.old_runs(conn, before, after_id)
        if not page:
            break
        after_id = page[-1].id
        for run in page:
            batch.append(run)
            # A run costs more than a task: it is loaded, and has more indexes.
            rows += 10 + run.tasks
            if rows >= BATCH_ROWS:
                yield batch
                batch, rows = [], 0
    if batch:
        yield batch


class Rewound(NamedTuple):
    """What a rewind found of one DAG."""

    dag_id: str
    ahead_until: datetime | None  # None if only its early runs are left
    early_runs: int  # finished already, for ticks that are still to come


def rewind(installation: Installation, *, rerun: bool, dry_run: bool) -> list[Rewound]:
    """Bring the DAGs' state back to the present. With `rerun`, delete their early runs too."""
    now, logs = installation.clock.now(), installation.log_folder()
    with installation.database.read() as conn:
        ahead = stored_rewind.future_times(conn, now)
        runs = stored_rewind.early_runs(conn, now, None)
    early = Counter(run.dag_id for run in runs)
    first_ids = {(run.dag_id, run.run_id): run.first_dag_id for run in runs}
    dags = [Rewound(name, ahead.get(name), early[name]) for name in sorted({*ahead, *early})]
    for dag in () if dry_run else dags:
        request = Rewind(dag.dag_id, rerun)
        while (rerun or dag.ahead_until) and (gone := leader.ask(installation, request)):
            for run_id in gone:
                made_under = first_ids.get((dag.dag_id, run_id)) or dag.dag_id
                shutil.rmtree(run_folder(logs, made_under, run_id), ignore_errors=True)
    return dags
