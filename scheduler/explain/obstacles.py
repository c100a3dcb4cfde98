"""Explains what keeps a DAG from running, whichever schedule, trigger or person asks for a run."""

from collections.abc import Iterator
from datetime import datetime

from scheduler.explain.stored_state import StoredState
from scheduler.loop.runs.starts import block_reason
from scheduler.loop.state import Dag
from scheduler.rules.access.grants import ADMINISTRATOR, identity_of
from scheduler.rules.reasons import Code, Reason, as_sentence, command, counted, short_list
from scheduler.rules.runs import gate
from scheduler.rules.runs.gate import BlockReason
from scheduler.rules.schedules.descriptions import local_time
from scheduler.rules.triggers.overlap import outside_dates
from scheduler.store import explain, rewind, triggers
from scheduler.store.access import grants
from scheduler.store.ingest import versions
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow


def of_no_scheduler(s: StoredState, dag_id: str) -> Iterator[Reason]:
    """Yield a reason if no scheduler is running."""
    if not s.served:
        folder = explain.folder_of(s.conn, s.dag(dag_id).stored.source)
        message = "No scheduler is running, so nothing starts by itself."
        yield Reason(Code.NO_SCHEDULER, dag_id, message, command("serve", folder))


def of_wrong_clock(s: StoredState, name: str) -> Iterator[Reason]:
    """Yield a reason if a clock that was ahead has left the DAG's state in the future."""
    if at := rewind.future_times(s.conn, s.now, name).get(name):
        message = (
            f"{name} was scheduled by a clock that showed {s.when(name, at)}, and waits for that "
            f"time to come again. It is {s.when(name, s.now)} by this clock. If that is right, "
            "bring it back."
        )
        yield Reason(Code.CLOCK_WAS_AHEAD, name, message, command("db", "rewind"))


def of_early_runs(s: StoredState, name: str) -> Iterator[Reason]:
    """Yield a reason if a clock that was ahead has already run ticks that are still to come."""
    for run in rewind.early_runs(s.conn, s.now, [name], limit=1):
        message = (
            f"A clock that was ahead has run coming ticks of {name}, from {run.run_id} on. Each "
            "such tick gets no second run, unless its first is deleted."
        )
        yield Reason(Code.RAN_EARLY, name, message, command("db", "rewind", "--rerun"))


def of_set_aside(s: StoredState, dag_id: str) -> Iterator[Reason]:
    """Yield a reason for the DAG, or each part of it, that is set aside."""
    for owner, reason, at in s.set_aside(dag_id):
        what = dag_id if owner.covers() else f"Of {dag_id}, {owner.in_words}"
        since = f" since {local_time(at, 'UTC')}" if at else ""
        reset = command("dags", "retry", dag_id, "--reset")
        afresh = f"`{reset}` retries it without its stored position, " if owner.covers() else ""
        message = (
            f"{what} has been set aside{since}. {as_sentence(reason)} "
            f"A change to its file retries it, {afresh}and `{owner.removal}` removes it."
        )
        yield Reason(Code.SET_ASIDE, dag_id, message, command("dags", "retry", dag_id))


def of_file(s: StoredState, dag: Dag) -> Iterator[Reason]:
    """Yield a reason if the DAG is retired, or its file fails to load."""
    name, stored = dag.dag_id, dag.stored
    if stored.retired_at:
        code, since = Code.RETIRED, s.when(name, stored.retired_at)
        message = f"{name} left its folder at {since}. Restore it in {stored.file}."
        if versions.is_kept_retired(s.conn, name):
            message = (
                f"{name} was retired at {since}, when the deploy that added it was undone. "
                f"It returns once {stored.file} has changed."
            )
    elif stored.load_error:
        code, error = Code.LOAD_ERROR, as_sentence(stored.load_error)
        message = f"The file of {name} fails to load, so its last good version stands: {error}"
    else:
        return
    yield Reason(code, name, message, ingest_command(s, stored.source))


def ingest_command(s: StoredState, source: str) -> str:
    """Return the command that ingests a source again."""
    return command("ingest", explain.folder_of(s.conn, source), "--source", source)


def of_pause(s: StoredState, dag: Dag) -> Iterator[Reason]:
    """Yield a reason if the DAG is paused."""
    name = dag.dag_id
    if dag.paused_at and gate.block_reason(dag.run_counts(), automatic=True) == BlockReason.PAUSED:
        note = explain.pause_note(s.conn, name, dag.paused_at) or "paused"
        if dag.paused_at == dag.stored.first_ingested_at and dag.stored.head.starts_paused:
            note = "created paused (is_paused_upon_creation, which is Airflow's default)"
        message = f"{name} was {note}, at {s.when(name, dag.paused_at)}."
        yield Reason(Code.PAUSED, name, message, command("dags", "unpause", name))


def of_stranded(dag: Dag) -> Iterator[Reason]:
    """Yield a reason if a retired DAG has queued runs, which start only if it returns."""
    name, counts = dag.dag_id, dag.run_counts()
    queued = (run for own in (dag.waiting, *dag.queued_by_trigger.values()) for run in own.values())
    if ids := [run.run_id for run in queued if block_reason(run, counts) == BlockReason.RETIRED]:
        runs = counted(len(ids), "run")
        message = f"Until {name} is restored, {runs} cannot start: {short_list(ids)}."
        yield Reason(Code.RUN_QUEUED, name, message, command("runs", "cancel", name, ids[0]))


def of_access(s: StoredState, dag: Dag) -> Iterator[Reason]:
    """Yield a reason for each grant that any identity of the DAG's runs lacks."""
    name, head = dag.dag_id, dag.stored.head
    specs = [row.spec for row in triggers.load(s.conn, [name]) if not row.off_reason]
    specs = [spec for spec in specs if spec.starts_runs]
    starters = [(identity_of(head, spec.runs_as), spec.watched_datasets()) for spec in specs]
    is_scheduled = head.clock or head.datasets or head.demand
    if is_scheduled or not specs:
        starters.append((identity_of(head, None, None if is_scheduled else ADMINISTRATOR), ()))
    for identity, watched in dict.fromkeys(starters):
        review = grants.review(s.conn, head, identity, watched)
        for reason, remedy in review.obstacles if review else ():
            is_unarmed = review and review.arm and reason == review.arm.reason
            code = Code.HELD if is_unarmed else Code.NOT_PERMITTED
            message = as_sentence(f"Runs of {name} are refused: {reason}")
            if remedy.startswith("dagbeat "):
                yield Reason(code, name, message, remedy)
            else:
                again = ingest_command(s, dag.stored.source)
                yield Reason(code, name, f"{message} In {dag.stored.file}, {remedy}.", again)


def of_dates(s: StoredState, dag: Dag, at: datetime) -> Iterator[Reason]:
    """Yield a reason if the time lies before the DAG's `start_date` or after its `end_date`."""
    name, head = dag.dag_id, dag.stored.head
    if not outside_dates(head, at):
        return
    if head.start_date and at < head.start_date:
        code, bound = Code.BEFORE_START, f"before its start_date, {s.when(name, head.start_date)}"
    else:
        assert head.end_date
        code, bound = Code.AFTER_END, f"after its end_date, {s.when(name, head.end_date)}"
    message = f"{name} does not run {bound}. Change that in {dag.stored.file}, or run it by hand."
    yield Reason(code, name, message, command("dags", "trigger", name))


def of_runs(s: StoredState, dag: Dag) -> Iterator[Reason]:
    """Yield reasons for the DAG's running, blocked and queued runs, and for its backfills."""
    name, counts = dag.dag_id, dag.run_counts()
    ids = [run.run_id for run in dag.running.values()]
    if gate.block_reason(counts, automatic=False) == BlockReason.LIMIT:
        message = (
            f"{name} is at its limit of {counted(counts.max_active_runs, 'active run')} "
            f"(max_active_runs), held by {short_list(ids)}."
        )
        yield Reason(Code.AT_LIMIT, name, message, command("why", name, "--run", ids[0]))
    elif ids:
        message = f"{name} is running: {short_list(ids)}."
        yield Reason(Code.RUNNING, name, message, command("why", name, "--run", ids[0]))
    if dag.blocked:
        yield _of_blocked_runs(s, dag)
    if queued := [run.run_id for run in dag.waiting.values()]:
        message = f"{name} has {counted(len(queued), 'run')} queued: {short_list(queued)}."
        yield Reason(Code.RUN_QUEUED, name, message, command("why", name, "--run", queued[0]))
    for number in explain.backfills_of(s.conn, name):
        message = f"Backfill or repair {number} is under way, and takes run slots of {name}."
        yield Reason(Code.BACKFILL, name, message, command("backfills", "cancel", number))


def _of_blocked_runs(s: StoredState, dag: Dag) -> Reason:
    first = min(dag.blocked.values(), key=lambda run: (run.logical_date, run.id))
    before = previous_run(s, first)
    message = (
        f"{dag.dag_id} has {counted(len(dag.blocked), 'run')} waiting on depends_on_past, "
        f"behind {before.run_id} ({before.state})."
    )
    if gate.block_reason(dag.run_counts(), automatic=True) == BlockReason.BLOCKED_RUNS:
        message += " No more are made until they move."
    return Reason(Code.PARKED, dag.dag_id, message, remedy_for(before))


def previous_run(s: StoredState, run: RunRow) -> RunRow:
    """Return the run that blocks this one through `depends_on_past`."""
    previous = dag_runs.previous(s.conn, run)
    assert previous
    return dag_runs.load(s.conn, [previous.id])[0]


def remedy_for(run: RunRow) -> str:
    """Return the command that mends or explains a run which has not succeeded."""
    if run.state.finished:
        return command("runs", "clear", run.dag_id, run.run_id, "--failed")
    return command("why", run.dag_id, "--run", run.run_id)


def failure(s: StoredState, run: RunRow) -> Reason:
    """Return the reason that a run has failed."""
    tasks = explain.failed_tasks(s.conn, run.id)
    if tasks and run.version_id:  # a run that was cleared onto new code may have lost some
        tasks = [name for name in tasks if name in s.graph(run.version_id).tasks]
    cause = f": {run.error}" if run.error else f" in {short_list(tasks)}" if tasks else ""
    message = as_sentence(f"Run {s.title(run)} failed{cause}")
    return Reason(Code.FAILED, run.dag_id, message, remedy_for(run))
