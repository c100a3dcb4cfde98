"""Mending what a clock that was ahead has left behind."""

import shutil
from collections import Counter
from datetime import datetime
from typing import NamedTuple

from scheduler.actions import leader
from scheduler.actions.installation import Installation
from scheduler.execution.logs import run_folder
from scheduler.rules.requests import Rewind
from scheduler.store import future_times


class Rewound(NamedTuple):
    dag_id: str
    ahead_until: datetime | None  # None if only its early runs are left
    early_runs: int  # finished already, for ticks that are still to come


def rewind(found: Installation, *, rerun: bool, dry_run: bool) -> list[Rewound]:
    """Bring the DAGs' state back to the present. With `rerun`, delete their early runs too."""
    now, logs = found.clock.now(), found.log_folder()
    with found.database.read() as conn:
        ahead = future_times.latest(conn, now)
        early = Counter(run.dag_id for run in future_times.early_runs(conn, now, None))
    dags = [Rewound(name, ahead.get(name), early[name]) for name in sorted({*ahead, *early})]
    for dag in () if dry_run else dags:
        while (rerun or dag.ahead_until) and (gone := leader.ask(found, Rewind(dag.dag_id, rerun))):
            for run_id in gone:
                shutil.rmtree(run_folder(logs, dag.dag_id, run_id), ignore_errors=True)
    return dags
