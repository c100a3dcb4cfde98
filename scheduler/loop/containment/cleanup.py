"""Ends, sets aside, retries and deletes things before a pass rebuilds the leader's memory.

A cleanup never loads what it acts on, so it works on rows that cannot be read.
"""

import logging
from collections.abc import Iterable
from functools import partial

from scheduler.errors import Conflict
from scheduler.loop import alerts
from scheduler.loop.containment.failed_passes import Fault, Faults
from scheduler.loop.passes import Pass
from scheduler.loop.state import State
from scheduler.loop.transaction import Transaction, ignore_failure
from scheduler.rules import requests
from scheduler.rules.containment import Owner
from scheduler.rules.reasons import as_sentence, command
from scheduler.rules.requests import AnyRequest
from scheduler.rules.states import Outcome
from scheduler.store import backfills
from scheduler.store.containment import cleanup, set_aside
from scheduler.store.leadership.inbox import InboxRequest
from scheduler.store.runs import dag_runs

log = logging.getLogger("dagbeat")


def request_owner(id_: int) -> Owner:
    """Return the owner of the steps that answer an inbox request."""
    return Owner("request", "", str(id_))


def restart_for_cleanups(p: Pass, posted: Iterable[InboxRequest]) -> None:
    """Start the pass again if any of these requests has to be granted before the rebuild."""

    def is_cleanup(request: AnyRequest) -> bool:
        if isinstance(request, requests.RemoveTrigger):
            return p.state.is_set_aside(request.dag_id, request.trigger_id)
        if isinstance(request, requests.CancelBackfill):
            id_ = request.backfill_id
            is_readable = id_ in p.backfills.by_id or backfills.load(p.conn, id_=id_)
            return p.state.is_backfill_set_aside(id_) or not is_readable
        return isinstance(request, requests.Cleanup)

    unseen = (each for each in posted if each.id not in p.faults.cleanups)
    if new := {e.id: e.request for e in unseen if e.request and is_cleanup(e.request)}:
        p.faults.clean_up_first(new)


def restart_if_edited(tx: Transaction, state: State, faults: Faults) -> None:
    """Start the pass again if ingest has changed a DAG of which something is set aside."""
    if state.set_aside and not faults.has_reloaded and set_aside.forget_edited(tx.conn):
        faults.has_reloaded = True
        faults.clean_up_first({})


def before_rebuild(tx: Transaction, state: State, faults: Faults) -> None:
    """Grant the cleanups that were asked for, and end or set aside what earlier tries blamed."""

    def grant(id_: int) -> None:
        try:
            _grant(tx, faults.cleanups[id_])
        except Conflict as conflict:
            faults.refused_cleanups[id_] = conflict

    faults.refused_cleanups.clear()
    for id_ in faults.cleanups:
        tx.step("granting a request", request_owner(id_), partial(grant, id_), ignore_failure)
    for owner, fault in faults.to_end.items():
        if owner not in faults.to_set_aside:
            tx.step("ending it", owner, partial(_end, tx, owner, fault.reason))
    if (stored := set_aside.load(tx.conn)) and set_aside.forget_edited(tx.conn):
        stored = set_aside.load(tx.conn)
    if reasons := {owner: fault.reason for owner, fault in faults.to_set_aside.items()}:
        set_aside.add(tx.conn, reasons, tx.now)
    state.set_aside |= {*reasons, *(entry.owner for entry in stored)}


def _grant(tx: Transaction, request: AnyRequest) -> None:
    match request:
        case requests.RetrySetAside():
            owners = [entry.owner for entry in set_aside.load(tx.conn, request.dag_id)]
            if request.reset:
                cleanup.reset(tx.conn, owners, tx.now)
            set_aside.forget(tx.conn, request.dag_id)
        case requests.DeleteDag():
            cleanup.delete_dag(tx.conn, request.dag_id)
        case requests.DeleteRun():
            run = cleanup.find_run(tx.conn, request.dag_id, request.run_id)
            if request.unless_running and run and run.is_running:
                raise Conflict(f"Run {request.run_id} is running. Set its `state` to failed first.")
            cleanup.delete_run(tx.conn, request.dag_id, request.run_id)
        case requests.DeleteEvent():
            cleanup.delete_event(tx.conn, request.event_id)
        case requests.RemoveTrigger():
            cleanup.delete_trigger(tx.conn, request.trigger_id)
        case requests.CancelBackfill():
            cleanup.cancel_backfill(tx.conn, request.backfill_id, tx.now)


def _end(tx: Transaction, owner: Owner, reason: str) -> None:
    if owner.kind == "callback":
        cleanup.delete_callback(tx.conn, owner.name)
    else:
        cleanup.fail_run(tx.conn, owner.dag_id, owner.name, reason, tx.now)


def after_rebuild(p: Pass) -> None:
    """Tell demand and `OnDag` triggers about the runs that `before_rebuild` has ended."""

    def tell(owner: Owner) -> None:
        if run := dag_runs.find(p.conn, owner.dag_id, owner.name):
            p.demand.run_ended(run, p.now)
            p.triggers.on_dag.run_ended(run)

    if p.faults.has_failed or p.faults.cleanups or p.faults.was_renamed:  # its timers are gone
        p.ticking = {dag: p.now for dag in p.state.dags.values() if dag.stored.schedule}
    for owner in p.faults.to_end:
        if owner.kind == "run" and owner not in p.state.set_aside:
            report = Owner("report", owner.dag_id, owner.name, "end")
            p.step("telling of its end", report, partial(tell, owner), ignore_failure)


def _failures(tx: Transaction, faults: Faults) -> Iterable[tuple[Owner, Outcome, Fault]]:
    aside, failed = faults.to_set_aside, (tx.careful.failed if tx.careful else {}) | faults.to_end
    yield from ((o, Outcome.FAILED, fault) for o, fault in failed.items() if o not in aside)
    yield from ((owner, Outcome.SET_ASIDE, fault) for owner, fault in aside.items())


def record_failures(p: Pass, faults: Faults) -> None:
    """Put in the history what this pass has failed or set aside, and alert to the worst of it."""

    def record(owner: Owner, outcome: Outcome, fault: Fault) -> None:
        trigger_id = owner.name if owner.kind in ("trigger", "firing") else "scheduler"
        run_id = owner.name if owner.whole.kind == "run" else None
        reason, ticks = f"{owner.in_words}: {fault.reason}", (owner.tick, owner.tick)
        p.record_history(owner.dag_id, trigger_id, outcome, reason, run_id=run_id, ticks=ticks)
        if outcome == Outcome.SET_ASIDE:
            alerts.record(p, p.state, "set_aside", owner.dag_id, reason, run_id)
        elif owner.kind == "run" and owner in faults.to_end:  # it never reaches `after_own_end`
            alerts.record(p, p.state, "run_failed", owner.dag_id, fault.reason, run_id)

    for owner, outcome, fault in list(_failures(p, faults)):
        if owner.dag_id and owner.kind != "report":
            report, do = (
                Owner("report", owner.dag_id, "", owner),
                partial(record, owner, outcome, fault),
            )
            p.step("recording a failure", report, do, ignore_failure)


def log_failures(tx: Transaction, faults: Faults) -> None:
    """Log what a pass has failed or set aside, once that is committed."""
    for owner, outcome, fault in _failures(tx, faults):
        run = f" {owner.name}" if owner.kind in ("task", "question") and owner.name else ""
        where = f"{owner.dag_id}{run}: " if owner.dag_id else ""
        fate, advice = "has failed", ""
        if outcome == Outcome.SET_ASIDE:
            fate = "is set aside"
            advice = f" To try it again: {command('dags', 'retry', owner.dag_id)}"
        if owner.kind != "report":
            said = f"{where}{owner.in_words} {fate}. {as_sentence(fault.reason)}{advice}"
            log.error("%s\n%s", said, fault.trace)
