"""`import airflow`: copies Airflow's run history, pauses, variables, connections and pools."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from dag_parser.spec.limits import FIRST_DAY, LAST_DAY
from scheduler.actions.airflow.import_runs import DagReport, RunCopier
from scheduler.actions.airflow.import_stored_values import (
    FernetKeys,
    Imported,
    import_stored_values,
)
from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.loop.leadership.candidacy import candidate
from scheduler.rules.runs.airflow_import import HistoryImport
from scheduler.store import airflow_import
from scheduler.store.airflow_database import reading
from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.ingest import dags


@dataclass
class ImportReport:
    """What an import copied and left out."""

    airflow: int  # its major version
    dry_run: bool
    stored: dict[str, Imported]  # variables, connections and pools
    dags: list[DagReport] = field(default_factory=list)
    not_ingested: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_airflow(
    installation: Installation,
    url: str,
    fernet_key: str | None,
    *,
    skip_encrypted: bool,
    dry_run: bool,
) -> ImportReport:
    """Import in one transaction, or a scheduler would run the ticks that half an import lacks."""
    now, keys = installation.clock.now(), FernetKeys(fernet_key, skip=skip_encrypted)
    with reading(url) as airflow, _connected(installation, dry_run) as conn:
        stored = import_stored_values(installation, conn, airflow, keys, dry_run=dry_run)
        report = ImportReport(airflow.major, dry_run, stored)
        for kind, imported in stored.items():
            for name, reason in imported.left_out.items():
                report.warnings.append(f"{name!r} is left out of the {kind}. {reason}")
        ours = dags.load(conn)
        seen = stored_settings.read_json(conn, StoredSetting.AIRFLOW_PAUSES, dict[str, bool])
        for dag_id, paused in sorted(airflow.pauses().items()):
            if (dag := ours.get(dag_id)) is None:
                report.not_ingested.append(dag_id)
                continue
            counts = DagReport(dag_id, paused=dag.paused_at is not None)
            # A pause made or lifted here stands, until the DAG's pause changes in Airflow.
            if paused is not None and paused != seen.get(dag_id):
                counts.paused = seen[dag_id] = paused
            history = RunCopier(airflow, conn, dag, counts, bool(paused), now, dry_run).copy()
            _continue_schedule(conn, dag, counts, history, now, dry_run)
            report.dags.append(counts)
            report.warnings += (f"{dag_id}: {text}" for text in _warnings(counts, history))
        if not dry_run:
            stored_settings.write_json(conn, StoredSetting.AIRFLOW_PAUSES, seen)
    return report


@contextmanager
def _connected(installation: Installation, dry_run: bool) -> Iterator[Connection]:
    if dry_run:
        with installation.database.read() as conn:
            yield conn
        return
    lead = candidate(installation.database, "command")
    if not lead.acquire():
        raise UserError(
            f"A scheduler is running ({lead.incumbent or 'just starting'}), and could start ticks "
            "that Airflow has run. Stop it, import, and start it again."
        )
    with lead.held(), installation.database.write() as conn:
        lead.fence(conn)
        yield conn


def _continue_schedule(
    conn: Connection,
    dag: dags.StoredDag,
    counts: DagReport,
    history: HistoryImport,
    now: datetime,
    dry_run: bool,
) -> None:
    cursor = history.cursor(dag.cursor)
    if history.catches_up and cursor.settled == history.unbroken:
        counts.gaps = history.gaps
    counts.next_tick = dag.schedule.next_after(cursor.settled) if dag.schedule else None
    if not dry_run:
        airflow_import.save_cursor(conn, dag, cursor)
        dags.set_paused(conn, counts.dag_id, (dag.paused_at or now) if counts.paused else None)


def _warnings(counts: DagReport, history: HistoryImport) -> Iterator[str]:
    if counts.queued:
        yield (
            f"{counts.queued:,} unfinished run(s) will go on here, without the tasks that had "
            "finished. Stop Airflow first, or its running tasks run in both."
        )
    if counts.cancelled:
        yield (
            f"{counts.cancelled:,} unfinished run(s) came in as cancelled, as Airflow had the DAG "
            f"paused. `dagbeat runs clear {counts.dag_id} RUN --failed` carries one on."
        )
    if history.catches_up and history.before_history > 0:
        yield (
            f"{history.before_history:,} tick(s) before Airflow's oldest scheduled run count as "
            "done, as runs seem to have been deleted. If they never ran, use `dagbeat backfill`."
        )
    if history.dated_otherwise:
        yield (
            "Airflow gave its last run another logical date than this DAG would, so `ds` will "
            "shift. If it should not, ingest with --dialect."
        )
    if counts.out_of_range:
        years = f"{FIRST_DAY.year} to {LAST_DAY.year - 1}"
        yield f"{counts.out_of_range:,} run(s) are left out: they have dates outside {years}."
    if counts.unreadable:
        yield f"{counts.unreadable:,} conf or XCom value(s) are left out: too large, or not JSON."
