"""Grants the requests that commands and the API post to the inbox. A refusal changes nothing."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import assert_never

from scheduler.errors import Conflict, UserError
from scheduler.loop import ingest
from scheduler.loop.containment import cleanup
from scheduler.loop.containment.failed_passes import as_refusal
from scheduler.loop.datasets import publishing
from scheduler.loop.passes import Pass
from scheduler.loop.runs import edits, pruning, starts
from scheduler.loop.schedules import dag_schedule, rewind
from scheduler.loop.state import Dag
from scheduler.loop.tasks import wait_encryption
from scheduler.loop.triggers import trigger_requests, webhook
from scheduler.rules import former_ids, requests
from scheduler.rules.access.audit_entries import entry_for
from scheduler.rules.access.grants import ADMINISTRATOR, identity_of
from scheduler.rules.containment import DEMAND
from scheduler.rules.intervals.periods import requested_dates
from scheduler.rules.requests import Answer
from scheduler.rules.runs.gate import Firing, numbered_run_id
from scheduler.rules.schedules.schedule import SCHEDULE, RunDates
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.store.access import audit
from scheduler.store.db import schema
from scheduler.store.leadership import inbox
from scheduler.store.leadership.inbox import InboxRequest
from scheduler.store.runs import dag_runs

log = logging.getLogger("dagbeat")


def read_inbox(p: Pass) -> bool:
    """Answer as many requests as the pass has time for, and return whether more may be waiting."""
    if p.careful and p.careful.read(partial(inbox.unanswered, p.conn)) is None:
        inbox.drop_unreadable(p.conn)
    waiting, more = inbox.unanswered(p.conn)
    if ids := p.state.present_ids:
        waiting = [
            each._replace(request=each.request and former_ids.in_request(each.request, ids))
            for each in waiting
        ]
    cleanup.restart_for_cleanups(p, waiting)
    answers: dict[int, Answer | None] = {}

    def grant(posted: InboxRequest) -> Answer:
        try:
            if posted.request and posted.awaited:
                p.faults.failed_requests.refuse_repeat(posted.request, p.now)
            value = _grant(p, posted)
            if not isinstance(posted.request, requests.StartRun | requests.EmitEvent):
                _audit(p, posted)  # those two may be repeats, which change nothing
            return Answer(value)
        except UserError as refusal:
            return Answer.refusing(refusal)

    def refuse(posted: InboxRequest, reason: str) -> Answer:
        if posted.request and posted.awaited and posted.id not in p.faults.cleanups:
            p.faults.failed_requests.add(posted.request, as_refusal(reason), p.now)
        return Answer(refusal=as_refusal(reason))

    def save(ids: Sequence[int]) -> None:
        inbox.save_answers(p.conn, {id_: answers[id_] for id_ in ids})

    for each in waiting if p.faults.cleanups else p.budget.in_time(waiting):
        p.flush()
        owner = cleanup.request_owner(each.id)
        answer = p.step("granting a request", owner, partial(grant, each), partial(refuse, each))
        answers[each.id] = answer if each.awaited else None
    p.flush()
    # If saving an answer fails, the next try has a refusal to save in its place.
    p.steps("answering a request", [*answers], cleanup.request_owner, save, lambda n, _: save([n]))
    return more or len(answers) < len(waiting)


def _grant(p: Pass, posted: InboxRequest) -> object:
    match request := posted.request:
        case None:
            log.warning("Request %d is from another version of dagbeat, and is refused.", posted.id)
            raise UserError(
                "The scheduler runs another version of dagbeat. Restart it on this one."
            )
        case requests.Reload():
            cleanup.restart_if_edited(p, p.state, p.faults)
            ingest.reload(p, request.dag_ids)
        case requests.Cleanup():
            if conflict := p.faults.refused_cleanups.get(posted.id):  # decided before the rebuild
                raise conflict
        case requests.RemoveTrigger() if posted.id in p.faults.cleanups:
            if dag := p.state.dags.get(request.dag_id):
                queued = dag.queued_by_trigger.get(request.trigger_id, ())
                edits.cancel_all(p, dag.dag_id, queued, request.by)
        case requests.CancelBackfill() if posted.id in p.faults.cleanups:
            for dag_id, dag in p.state.dags.items():  # it was set aside, so it has no lanes
                own = [r.id for r in dag.unfinished_runs() if r.backfill_id == request.backfill_id]
                edits.cancel_all(p, dag_id, own, request.by, teardown=request.teardown)
        case requests.PoolsChanged():
            p.queue.reload_pools(p.conn)
        case requests.AccessWidened():
            p.demand.retry_refused(p.access)
        case requests.ValuesChanged():
            p.changed_values.update(request.names)
        case requests.RotateKey():
            wait_encryption.rotate(p, p.state, request)
        case requests.HandOver():
            p.asked_to_hand_over.add(request.holder)
        case requests.SetPaused():
            p.triggers.set_paused(p, _dag(p, request.dag_id), request.paused, posted.at)
        case requests.SkipThrough():
            dag = _usable(p, request.dag_id, SCHEDULE)
            return dag_schedule.skip(p, p.state, dag, request.through, request.by)
        case requests.StartRun():
            return _start_run(p, posted, request)
        case requests.Cancel():
            edits.cancel(p, request)
        case requests.Clear():
            return edits.clear(p, request)[1]
        case requests.Mark():
            edits.mark(p, request)
        case requests.SetNote():
            edits.set_note(p, request)
        case requests.AnswerApproval():
            edits.answer_approval(p, request)
        case requests.EmitEvent():
            event_id, is_new = publishing.emit(p, request, posted.at)
            if is_new:
                _audit(p, posted)
            return event_id, is_new
        case requests.StartBackfill():
            for plan in request.plan.lanes:
                dag = _usable(p, plan.dag_id)
                head = dag.stored.head
                if request.alone and dag.lanes:
                    other = dag.lanes[0].backfill.row.id
                    raise Conflict(f"Backfill {other} of this DAG is under way.")
                if problem := p.access.refusal(head, identity_of(head, None, request.plan.person)):
                    p.record_history(plan.dag_id, request.plan.kind, Outcome.REFUSED, problem)
                    raise UserError(f"DAG {plan.dag_id!r} is refused: {problem}")
            begun, resumed = p.backfills.begin(p, request.plan)
            return begun.row.id, resumed
        case requests.CancelBackfill():
            if (backfill := p.backfills.by_id.get(request.backfill_id)) is None:
                raise UserError(f"Backfill {request.backfill_id} has already ended.")
            p.backfills.end(p, backfill, RunState.CANCELLED)
            for dag_id, lane in backfill.lanes.items():
                edits.cancel_all(p, dag_id, lane.active, request.by, teardown=request.teardown)
        case requests.Prune():
            return pruning.prune(p, request)
        case requests.Rewind():
            return rewind.rewind(p, _usable(p, request.dag_id), request, posted.at)
        case requests.TriggerRequest():
            dag = _usable(p, request.dag_id, request.trigger_id)
            return trigger_requests.grant(p, dag, request)
        case requests.ChangeDemand():
            p.demand.change(_usable(p, request.dag_id, DEMAND), request, p.now)
        case requests.SetWindow():
            p.demand.set_window(_usable(p, request.dag_id, DEMAND), request)
        case requests.ListenerWasDown():
            webhook.record_listener_outage(p, p.state, request.since, posted.at)
        case _:
            assert_never(request)
    return None


def _audit(p: Pass, posted: InboxRequest, name: str = "") -> None:
    """Record who asked for a request that has been granted, along with the pass's other writes."""
    if not (posted.by and (request := posted.request)):
        return
    if isinstance(request, requests.RunRequest):
        name = audit.run_name(p.conn, request.run)
    elif isinstance(request, requests.CancelBackfill):
        name = audit.dag_of_backfill(p.conn, request.backfill_id)
    if entry := entry_for(request, name):
        p.changes.append(schema.audit, {"at": posted.at, "by": posted.by, **entry._asdict()})


def _dag(p: Pass, dag_id: str) -> Dag:
    if dag_id not in p.state.dags:
        # On Postgres the request can become visible before the ingest's own, earlier one.
        ingest.reload(p, [dag_id])
    return p.state.dags[dag_id]


def _usable(p: Pass, dag_id: str, trigger_id: str | None = None) -> Dag:
    p.state.refuse_if_set_aside(dag_id, trigger_id)
    return _dag(p, dag_id)


def _start_run(p: Pass, posted: InboxRequest, request: requests.StartRun) -> int:
    dag = _dag(p, request.dag_id)
    if request.origin and (earlier := dag_runs.with_origin(p.conn, dag.dag_id, request.origin)):
        return earlier.id
    dates = requested_dates(dag.stored.head, dag.stored.schedule, request.logical_date, posted.at)
    if request.interval:
        dates = RunDates(dates.logical_date, *request.interval)
    run_id = request.run_id or numbered_run_id(RunType.MANUAL, dates.logical_date, posted.id)
    if request.run_id and dag_runs.find(p.conn, dag.dag_id, run_id):
        raise Conflict(f"DAG {dag.dag_id!r} already has a run {run_id!r}.")
    if request.only_of_date:
        at = dates.logical_date
        for other in dag_runs.newest(p.conn, dag.dag_id, dated=(at, at), limit=1):
            raise Conflict(
                f"DAG {dag.dag_id!r} already has a run dated {at.isoformat()}: {other.run_id}. "
                "Clear that to run it again."
            )
    firing = Firing(
        *(dag.dag_id, "manual", RunType.MANUAL, run_id, dates),
        conf=request.conf,
        reason=f"asked for by {request.by}",
        origin=request.origin,
        principal=request.identity or f"{ADMINISTRATOR}{request.by}",
    )
    run = starts.request_run(p, firing)
    if request.note:
        p.audit(run.id, None, requests.NOTE, request.by, request.note)
    _audit(p, posted, run.run_id)
    return run.id
