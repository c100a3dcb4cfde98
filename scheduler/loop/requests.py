"""Reading the inbox. A refused request has changed nothing."""

import logging
from dataclasses import replace
from typing import assert_never

from dag_parser.spec.attempt import Emission
from scheduler.errors import Refusal
from scheduler.loop import (
    access,
    backfills,
    catalog,
    clocks,
    datasets,
    demand,
    edits,
    pruning,
    rewinding,
    starts,
    trigger_requests,
    triggers,
)
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag
from scheduler.rules import requests
from scheduler.rules.access import ADMINISTRATOR, identity_of
from scheduler.rules.gate import Firing, numbered_run_id
from scheduler.rules.requests import Answer
from scheduler.rules.schedule import Dates, manual_dates
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.store import events, inbox
from scheduler.store.inbox import Letter

log = logging.getLogger("dagbeat")


def read_inbox(p: Pass) -> bool:
    """Returns whether more may be waiting."""
    letters, more = inbox.open_letters(p.conn)
    answers: dict[int, Answer | None] = {}
    for letter in p.budget.in_time(letters):
        try:
            with p.blaming(("request", letter.id)):
                answer = Answer(_grant(p, letter))
        except Refusal as refusal:
            answer = Answer(refusal=str(refusal))
        answers[letter.id] = answer if letter.awaited else None
    inbox.close_letters(p.conn, answers)
    return more or len(answers) < len(letters)


def _grant(p: Pass, letter: Letter) -> object:
    match request := letter.request:
        case None:
            log.warning("Request %d is from another version of dagbeat, and is refused.", letter.id)
            raise Refusal("The scheduler runs another version of dagbeat. Restart it on this one.")
        case requests.Reload():
            catalog.reload(p, request.dag_ids)
        case requests.PoolsChanged():
            catalog.reload_pools(p)
        case requests.AccessWidened():
            demand.retry_refused(p)
        case requests.ValuesChanged():
            p.changed_values.update(request.names)
        case requests.HandOver():
            p.asked_to_hand_over.add(request.holder)
        case requests.SetPaused():
            triggers.set_paused(p, _dag(p, request.dag_id), request.paused, letter.at)
        case requests.SkipThrough():
            return clocks.skip(p, _dag(p, request.dag_id), request.through, request.by)
        case requests.StartRun():
            return _start_run(p, letter, request)
        case requests.Cancel():
            edits.cancel(p, request)
        case requests.Clear():
            return edits.clear(p, request)[1]
        case requests.Mark():
            edits.mark(p, request)
        case requests.Respond():
            edits.respond(p, request)
        case requests.Emit():
            return _emit(p, letter, request)
        case requests.StartBackfill():
            for lane in request.plan.lanes:
                head = _dag(p, lane.dag_id).stored.head
                if problem := access.refusal(p, head, identity_of(head, None, request.plan.person)):
                    p.note(lane.dag_id, "backfill", Outcome.REFUSED, problem)
                    raise Refusal(f"DAG {lane.dag_id!r} is refused: {problem}")
            backfill, resumed = backfills.begin(p, request.plan)
            return backfill.row.id, resumed
        case requests.CancelBackfill():
            _cancel_backfill(p, request)
        case requests.Prune():
            return pruning.prune(p, request)
        case requests.Rewind():
            return rewinding.rewind(p, _dag(p, request.dag_id), request, letter.at)
        case requests.TriggerRequest():
            return trigger_requests.grant(p, _dag(p, request.dag_id), request)
        case requests.Want():
            demand.want(p, _dag(p, request.dag_id), request)
        case requests.SetWindow():
            demand.set_window(p, _dag(p, request.dag_id), request)
        case requests.Unheard():
            trigger_requests.note_unheard(p, request.since, letter.at)
        case _:
            assert_never(request)
    return None


def _dag(p: Pass, dag_id: str) -> Dag:
    if dag_id not in p.state.dags:
        # On Postgres the request can become visible before the ingest's own, earlier one.
        catalog.reload(p, [dag_id])
    return p.state.dags[dag_id]


def _start_run(p: Pass, letter: Letter, request: requests.StartRun) -> int:
    dag = _dag(p, request.dag_id)
    dates = manual_dates(dag.stored.schedule, request.logical_date or letter.at)
    run_id = numbered_run_id(RunType.MANUAL, dates.logical_date, letter.id)
    reason = f"asked for by {request.by}"
    firing = Firing(
        dag.dag_id, "manual", RunType.MANUAL, run_id, dates, conf=request.conf, reason=reason
    )
    firing = replace(firing, principal=request.identity or f"{ADMINISTRATOR}{request.by}")
    return starts.request_run(p, firing).id


def _emit(p: Pass, letter: Letter, request: requests.Emit) -> tuple[int, bool]:
    """Returns the event's id, and whether it is new."""
    emission, dates = Emission(request.uri, request.extra), Dates(letter.at, letter.at, letter.at)
    for event in datasets.deliver(p, [events.entry(emission, letter.at, dates, key=request.key)]):
        return event.id, True
    return events.with_key(p.conn, request.uri, request.key), False


def _cancel_backfill(p: Pass, request: requests.CancelBackfill) -> None:
    backfill = p.state.backfills.get(request.backfill_id)
    if backfill is None:
        raise Refusal(f"Backfill {request.backfill_id} has already ended.")
    backfills.end(p, backfill, RunState.CANCELLED)
    for dag_id, lane in backfill.lanes.items():
        edits.cancel_all(p, dag_id, lane.active, request.by, teardown=request.teardown)
