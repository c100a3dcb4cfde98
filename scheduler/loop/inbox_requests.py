"""Reading the inbox. A refused request has changed nothing."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import assert_never

from dag_parser.spec.attempt import EmittedEvent
from scheduler.errors import UserError
from scheduler.loop import access, demand, ingest
from scheduler.loop.backfills import lanes
from scheduler.loop.containment import repairs
from scheduler.loop.containment.failed_passes import as_refusal
from scheduler.loop.datasets import publishing
from scheduler.loop.passes import Pass
from scheduler.loop.runs import edits, pruning, starts
from scheduler.loop.schedules import dag_schedule, rewind
from scheduler.loop.state import Dag
from scheduler.loop.triggers import registry, trigger_requests
from scheduler.rules import requests
from scheduler.rules.access.grants import ADMINISTRATOR, identity_of
from scheduler.rules.containment import DEMAND, Owner
from scheduler.rules.requests import Answer
from scheduler.rules.runs.gate import Firing, numbered_run_id
from scheduler.rules.schedules.schedule import SCHEDULE, RunDates, manual_dates
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.store.datasets import events
from scheduler.store.leadership import inbox
from scheduler.store.leadership.inbox import InboxRequest

log = logging.getLogger("dagbeat")


def read_inbox(p: Pass) -> bool:
    """Returns whether more may be waiting."""
    if p.careful and p.careful.read(partial(inbox.unanswered, p.conn)) is None:
        inbox.drop_unreadable(p.conn)
    letters, more = inbox.unanswered(p.conn)
    repairs.gather(p, letters)
    answers: dict[int, Answer | None] = {}
    for letter in letters if p.faults.repairs else p.budget.in_time(letters):
        p.flush()
        owner = repairs.request_owner(letter.id)
        grant, refuse = partial(_answer, p, letter), partial(_refuse, letter)
        answer = p.step("granting a request", owner, grant, refuse)
        answers[letter.id] = answer if letter.awaited else None
    p.flush()

    def close(ids: Sequence[int]) -> None:
        inbox.save_answers(p.conn, {id_: answers[id_] for id_ in ids})

    def close_refused(p: Pass, owner: Owner, _: str) -> None:
        close([int(owner.name)])

    p.steps("answering a request", list(answers), repairs.request_owner, close, close_refused)
    return more or len(answers) < len(letters)


def _answer(p: Pass, letter: InboxRequest) -> Answer:
    try:
        if letter.request and letter.awaited:
            p.faults.failed_requests.refuse_repeat(letter.request, p.now)
        return Answer(_grant(p, letter))
    except UserError as refusal:
        return Answer(refusal=str(refusal))


def _refuse(letter: InboxRequest, p: Pass, owner: Owner, reason: str) -> Answer:
    if letter.request and letter.awaited and letter.id not in p.faults.repairs:
        p.faults.failed_requests.add(letter.request, as_refusal(reason), p.now)
    return Answer(refusal=as_refusal(reason))


def _grant(p: Pass, letter: InboxRequest) -> object:
    match request := letter.request:
        case None:
            log.warning("Request %d is from another version of dagbeat, and is refused.", letter.id)
            raise UserError(
                "The scheduler runs another version of dagbeat. Restart it on this one."
            )
        case requests.Reload():
            repairs.retry_edited(p)
            ingest.reload(p, request.dag_ids)
        case requests.Repair():
            pass  # it has been granted before the rebuild
        case requests.RemoveTrigger() if letter.id in p.faults.repairs:
            if dag := p.state.dags.get(request.dag_id):
                edits.cancel_all(
                    p, dag.dag_id, dag.queued_by_trigger.get(request.trigger_id, ()), request.by
                )
        case requests.CancelBackfill() if letter.id in p.faults.repairs:
            _cancel_runs_of(p, request)
        case requests.PoolsChanged():
            ingest.reload_pools(p)
        case requests.AccessWidened():
            demand.retry_refused(p)
        case requests.ValuesChanged():
            p.changed_values.update(request.names)
        case requests.HandOver():
            p.asked_to_hand_over.add(request.holder)
        case requests.SetPaused():
            registry.set_paused(p, _dag(p, request.dag_id), request.paused, letter.at)
        case requests.SkipThrough():
            return dag_schedule.skip(
                p, _usable(p, request.dag_id, SCHEDULE), request.through, request.by
            )
        case requests.StartRun():
            return _start_run(p, letter, request)
        case requests.Cancel():
            edits.cancel(p, request)
        case requests.Clear():
            return edits.clear(p, request)[1]
        case requests.Mark():
            edits.mark(p, request)
        case requests.AnswerApproval():
            edits.respond(p, request)
        case requests.EmitEvent():
            return _emit(p, letter, request)
        case requests.StartBackfill():
            for lane in request.plan.lanes:
                head = _usable(p, lane.dag_id).stored.head
                if problem := access.refusal(p, head, identity_of(head, None, request.plan.person)):
                    p.record_history(lane.dag_id, "backfill", Outcome.REFUSED, problem)
                    raise UserError(f"DAG {lane.dag_id!r} is refused: {problem}")
            backfill, resumed = lanes.begin_backfill(p, request.plan)
            return backfill.row.id, resumed
        case requests.CancelBackfill():
            _cancel_backfill(p, request)
        case requests.Prune():
            return pruning.prune(p, request)
        case requests.Rewind():
            return rewind.rewind(p, _usable(p, request.dag_id), request, letter.at)
        case requests.TriggerRequest():
            return trigger_requests.grant(
                p, _usable(p, request.dag_id, request.trigger_id), request
            )
        case requests.ChangeDemand():
            demand.want(p, _usable(p, request.dag_id, DEMAND), request)
        case requests.SetWindow():
            demand.set_window(p, _usable(p, request.dag_id, DEMAND), request)
        case requests.ListenerWasDown():
            trigger_requests.record_listener_outage(p, request.since, letter.at)
        case _:
            assert_never(request)
    return None


def _dag(p: Pass, dag_id: str) -> Dag:
    if dag_id not in p.state.dags:
        # On Postgres the request can become visible before the ingest's own, earlier one.
        ingest.reload(p, [dag_id])
    return p.state.dags[dag_id]


def _usable(p: Pass, dag_id: str, trigger_id: str | None = None) -> Dag:
    starts.refuse_if_set_aside(p, dag_id, trigger_id)
    return _dag(p, dag_id)


def _start_run(p: Pass, letter: InboxRequest, request: requests.StartRun) -> int:
    dag = _dag(p, request.dag_id)
    dates = manual_dates(dag.stored.schedule, request.logical_date or letter.at)
    run_id = numbered_run_id(RunType.MANUAL, dates.logical_date, letter.id)
    reason = f"asked for by {request.by}"
    firing = Firing(
        dag.dag_id, "manual", RunType.MANUAL, run_id, dates, conf=request.conf, reason=reason
    )
    firing = replace(firing, principal=request.identity or f"{ADMINISTRATOR}{request.by}")
    return starts.request_run(p, firing).id


def _emit(p: Pass, letter: InboxRequest, request: requests.EmitEvent) -> tuple[int, bool]:
    """Returns the event's id, and whether it is new."""
    emission, dates = (
        EmittedEvent(request.uri, request.extra),
        RunDates(letter.at, letter.at, letter.at),
    )
    for event in publishing.deliver(
        p, [events.new_row(emission, letter.at, dates, key=request.key)]
    ):
        return event.id, True
    return events.with_key(p.conn, request.uri, request.key), False


def _cancel_backfill(p: Pass, request: requests.CancelBackfill) -> None:
    backfill = p.state.backfills.get(request.backfill_id)
    if backfill is None:
        raise UserError(f"Backfill {request.backfill_id} has already ended.")
    lanes.end_backfill(p, backfill, RunState.CANCELLED)
    for dag_id, lane in backfill.lanes.items():
        edits.cancel_all(p, dag_id, lane.active, request.by, teardown=request.teardown)


def _cancel_runs_of(p: Pass, request: requests.CancelBackfill) -> None:
    """Of a backfill that was set aside, and so has no lanes in memory."""
    for dag_id, dag in p.state.dags.items():
        unfinished = dag.running | dag.waiting | dag.blocked
        own = [id_ for id_, run in unfinished.items() if run.backfill_id == request.backfill_id]
        edits.cancel_all(p, dag_id, own, request.by, teardown=request.teardown)
