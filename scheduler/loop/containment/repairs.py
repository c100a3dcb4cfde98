"""What a pass does before it rebuilds its memory: ending, setting aside, retrying and deleting.

None of it loads what it acts on, so it works on rows that cannot be read.
"""

import logging
from collections.abc import Iterable
from functools import partial

from scheduler.loop import demand
from scheduler.loop.containment.failed_passes import Fault
from scheduler.loop.passes import Pass
from scheduler.rules import requests
from scheduler.rules.containment import Owner
from scheduler.rules.reasons import as_sentence, command
from scheduler.rules.requests import AnyRequest
from scheduler.rules.states import Outcome
from scheduler.store import backfills
from scheduler.store.containment import repairs, set_aside
from scheduler.store.leadership.inbox import InboxRequest
from scheduler.store.runs import dag_runs

log = logging.getLogger("dagbeat")


def request_owner(id_: int) -> Owner:
    return Owner("request", "", str(id_))


def gather(p: Pass, letters: Iterable[InboxRequest]) -> None:
    """Start the pass again if any of these requests has to be granted before the rebuild."""
    new = {
        letter.id: letter.request
        for letter in letters
        if letter.request and letter.id not in p.faults.repairs and _is_repair(p, letter.request)
    }
    if new:
        p.faults.repair_first(new)


def _is_repair(p: Pass, request: AnyRequest) -> bool:
    if isinstance(request, requests.RemoveTrigger):
        return p.state.is_set_aside(request.dag_id, request.trigger_id)
    if isinstance(request, requests.CancelBackfill):
        id_ = request.backfill_id
        is_readable = id_ in p.state.backfills or backfills.load(p.conn, id_=id_)
        return p.state.is_backfill_set_aside(id_) or not is_readable
    return isinstance(request, requests.Repair)


def retry_edited(p: Pass) -> None:
    """Start the pass again if ingest has changed a DAG of which something is set aside."""
    if p.state.set_aside and not p.faults.has_reloaded and set_aside.forget_edited(p.conn):
        p.faults.has_reloaded = True
        p.faults.repair_first({})


def before_rebuild(p: Pass) -> None:
    faults = p.faults
    for id_, request in faults.repairs.items():
        p.step("granting a request", request_owner(id_), partial(_grant, p, request), _skip)
    for owner, fault in faults.to_end.items():
        if owner not in faults.to_set_aside:
            p.step("ending it", owner, partial(_end, p, owner, fault.reason))
    if (stored := set_aside.load(p.conn)) and set_aside.forget_edited(p.conn):
        stored = set_aside.load(p.conn)
    if reasons := {owner: fault.reason for owner, fault in faults.to_set_aside.items()}:
        set_aside.add(p.conn, reasons, p.now)
    p.state.set_aside |= {*reasons, *(entry.owner for entry in stored)}


def _skip(*_: object) -> None:
    pass


def _grant(p: Pass, request: AnyRequest) -> None:
    match request:
        case requests.RetrySetAside():
            owners = [entry.owner for entry in set_aside.load(p.conn, request.dag_id)]
            if request.reset:
                repairs.reset(p.conn, owners, p.now)
            set_aside.forget(p.conn, request.dag_id)
        case requests.DeleteDag():
            repairs.delete_dag(p.conn, request.dag_id)
        case requests.DeleteRun():
            repairs.delete_run(p.conn, request.dag_id, request.run_id)
        case requests.DeleteEvent():
            repairs.delete_event(p.conn, request.event_id)
        case requests.RemoveTrigger():
            repairs.delete_trigger(p.conn, request.trigger_id)
        case requests.CancelBackfill():
            repairs.cancel_backfill(p.conn, request.backfill_id, p.now)


def _end(p: Pass, owner: Owner, reason: str) -> None:
    if owner.kind == "callback":
        repairs.delete_callback(p.conn, owner.name)
    else:
        repairs.fail_run(p.conn, owner.dag_id, owner.name, reason, p.now)


def after_rebuild(p: Pass) -> None:
    """Have demand and `OnDag` triggers hear of the runs that were ended unloaded."""
    if p.faults.has_failed or p.faults.repairs:  # the timers that the first try had are gone
        p.ticking = {dag: p.now for dag in p.state.dags.values() if dag.stored.schedule}
    for owner in p.faults.to_end:
        if owner.kind == "run" and owner not in p.state.set_aside:
            report = Owner("report", owner.dag_id, owner.name, "end")
            p.step("telling of its end", report, partial(_tell_of_end, p, owner), _skip)


def _tell_of_end(p: Pass, owner: Owner) -> None:
    if run := dag_runs.find(p.conn, owner.dag_id, owner.name):
        demand.run_ended(p, run)
        if p.state.followers.get(run.dag_id):
            p.unfollowed_runs.append(run)


def _findings(p: Pass) -> Iterable[tuple[Owner, Outcome, Fault]]:
    aside, ended = p.faults.to_set_aside, p.faults.to_end
    failed = (p.careful.failed if p.careful else {}) | ended
    yield from ((o, Outcome.FAILED, fault) for o, fault in failed.items() if o not in aside)
    yield from ((owner, Outcome.SET_ASIDE, fault) for owner, fault in aside.items())


def record(p: Pass) -> None:
    """Put in the history what this pass has failed or set aside."""
    for owner, outcome, fault in list(_findings(p)):
        if owner.dag_id and owner.kind != "report":
            report = Owner("report", owner.dag_id, "", owner)
            p.step("recording a failure", report, partial(_note, p, owner, outcome, fault), _skip)


def _note(p: Pass, owner: Owner, outcome: Outcome, fault: Fault) -> None:
    trigger_id = owner.name if owner.kind in ("trigger", "firing") else "scheduler"
    run_id = owner.name if owner.whole.kind == "run" else None
    tick = owner.tick
    reason = f"{owner.in_words}: {fault.reason}"
    p.record_history(owner.dag_id, trigger_id, outcome, reason, run_id=run_id, ticks=(tick, tick))


def announce(p: Pass) -> None:
    """Log the same, once it has been committed."""
    for owner, outcome, fault in _findings(p):
        run = f" {owner.name}" if owner.kind in ("task", "question") and owner.name else ""
        where = f"{owner.dag_id}{run}: " if owner.dag_id else ""
        fate, advice = "has failed", ""
        if outcome == Outcome.SET_ASIDE:
            fate = "is set aside"
            advice = f" To try it again: {command('dags', 'retry', owner.dag_id)}"
        if owner.kind != "report":
            said = f"{where}{owner.in_words} {fate}. {as_sentence(fault.reason)}{advice}"
            log.error("%s\n%s", said, fault.trace)
