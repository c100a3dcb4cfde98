"""What commands, watchers and the webhook listener ask about triggers."""

from datetime import datetime, timedelta
from functools import partial

from dag_parser.spec.errors import Argument
from dag_parser.spec.limits import MAX_TRIGGERS_PER_DAG
from dag_parser.spec.triggers import DatasetTriggerSpec, OnDagSpec, WebhookSpec
from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.runs import edits
from scheduler.loop.state import Dag, Trigger
from scheduler.loop.triggers import firings, polled, registry
from scheduler.loop.triggers.firings import FiringResult
from scheduler.rules import requests
from scheduler.rules.datasets.lineage import datasets_of
from scheduler.rules.states import Outcome
from scheduler.rules.triggers import cycles
from scheduler.store import triggers as stored
from scheduler.store.db import schema
from scheduler.store.triggers import TriggerRow

SHORTEST_OUTAGE = timedelta(seconds=15)


def grant(p: Pass, dag: Dag, request: requests.TriggerRequest) -> object:
    if request.trigger_id not in dag.triggers:
        registry.reload(p, [dag.dag_id])  # the ingest's own request may not be visible yet
    trigger = dag.triggers.get(request.trigger_id)
    if isinstance(request, requests.SaveTrigger):
        trigger = _save(p, dag, trigger, request)
    elif trigger is None:
        raise UserError(f"DAG {dag.dag_id!r} no longer has the trigger {request.trigger_id}.")
    match request:
        case requests.WebhookCalled():
            return _call(p, trigger, request)
        case requests.FolderChanged():
            polled.stir(p, trigger)
            return None
        case requests.SwitchTrigger():
            if request.off_reason is None and not trigger.row.spec.enabled:
                raise UserError(f"{dag.stored.file} says enabled=False. Change it there.")
            trigger.row.state.off_reason = request.off_reason
        case requests.SetToken():
            trigger.row.state.token_hash = request.token_hash
        case requests.RemoveTrigger():
            _require_added(dag, trigger)
            edits.cancel_all(
                p, dag.dag_id, dag.queued_by_trigger.get(trigger.row.id, ()), request.by
            )
            stored.remove(p.conn, [trigger.row.id])
    p.save_trigger(trigger)
    registry.reload(p, [dag.dag_id])
    return None


def _require_added(dag: Dag, trigger: Trigger) -> None:
    if trigger.row.declared:
        raise UserError(
            f"Trigger {trigger.row.id} is declared in {dag.stored.file}. Change it there, or turn "
            f"it off with `dagbeat triggers disable {trigger.row.id}`."
        )


def _save(p: Pass, dag: Dag, old: Trigger | None, request: requests.SaveTrigger) -> Trigger:
    spec, state = request.spec, stored.new_state()
    state.token_hash, state.off_reason = request.token_hash, request.off_reason
    row = TriggerRow(
        request.trigger_id, dag.dag_id, spec, False, p.now, request.since, state, dag.dag_id
    )
    if old:
        _require_added(dag, old)
        state.token_hash, state.off_reason = old.row.state.token_hash, old.row.state.off_reason
        if old.row.spec.subject == spec.subject:
            row.created_at, row.since, row.state = old.row.created_at, old.row.since, old.row.state
    elif len(dag.triggers) >= MAX_TRIGGERS_PER_DAG:
        raise UserError(f"A DAG may have {MAX_TRIGGERS_PER_DAG} triggers. Remove one first.")
    if isinstance(spec, DatasetTriggerSpec) and not datasets_of(spec, dag.stored.head):
        remedy = "Name datasets with ", Argument("--dataset", "datasets"), "."
        raise UserError(f"DAG {dag.dag_id!r} has no inlets to watch. ", *remedy)
    if isinstance(spec, DatasetTriggerSpec) and not spec.predicate:
        head = dag.stored.head
        for uri in sorted({*datasets_of(spec, head)} & {*head.outlets}):
            raise UserError(f"DAG {dag.dag_id!r} emits {uri}, so watching it would never stop.")
    trigger = Trigger(row)
    if problem := firings.misfit(p, dag, trigger):
        raise UserError(
            f"This trigger could not start DAG {dag.dag_id!r}: {problem} The options for that are ",
            *(Argument("--input NAME=JSON", "inputs"), ", ", Argument("--runs-as"), " and "),
            *(Argument("--acknowledged"), "."),
        )
    if isinstance(spec, OnDagSpec):
        upstreams = {
            name: cycles.upstreams_of(each.row.spec for each in (other.triggers | own).values())
            for name, other in p.state.dags.items()
            for own in [{row.id: trigger} if other is dag else {}]
            if not other.stored.retired_at
        }
        if cycle := cycles.find_cycle(upstreams):
            raise UserError(cycles.cycle_message(cycle))
    stored.save(p.conn, [row])
    return trigger


def _call(p: Pass, trigger: Trigger, request: requests.WebhookCalled) -> FiringResult:
    row = trigger.row
    if request.key and (earlier := stored.earlier_call(p.conn, row.state.id, request.key)):
        return FiringResult(
            Outcome(earlier.outcome), earlier.run_id, "this key has been used before"
        )
    if row.off_reason:
        return FiringResult(Outcome.REFUSED, reason=f"the trigger is off: {row.off_reason}")
    event = f'{{"type": "webhook", "payload": {request.payload}}}'
    fire = partial(firings.fire, p, trigger, "a webhook call", [event])
    if (fired := firings.step(p, trigger, event, fire)).outcome == Outcome.FAILED:
        return fired._replace(outcome=Outcome.REFUSED)
    if request.key and fired.outcome != Outcome.REFUSED:
        call = {"state_id": row.state.id, "key": request.key, "at": p.now}
        p.changes.append(schema.calls, call | {"outcome": fired.outcome, "run_id": fired.run_id})
    return fired


def record_listener_outage(p: Pass, since: datetime, until: datetime) -> None:
    for dag in p.state.dags.values():
        for trigger in dag.triggers.values():
            row = trigger.row
            # Nothing was missed before it was made, or before it was last turned on.
            span = max(since, row.state.settled or row.created_at), until
            is_on = isinstance(row.spec, WebhookSpec) and p.state.is_active(trigger)
            if is_on and until - span[0] > SHORTEST_OUTAGE:
                times = " to ".join(at.isoformat(timespec="seconds") for at in span)
                reason = f"nothing listened from {times}; callers had to try again"
                p.record_history(row.dag_id, row.id, Outcome.MISSED, reason, ticks=span)
