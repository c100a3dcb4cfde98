"""Answers what commands, the webhook listener and file notifications ask about one trigger."""

from dag_parser.spec.errors import Argument
from dag_parser.spec.limits import MAX_TRIGGERS_PER_DAG
from scheduler.errors import UserError
from scheduler.loop.passes import Pass
from scheduler.loop.runs import edits
from scheduler.loop.state import Dag, Trigger
from scheduler.loop.triggers import firings, webhook
from scheduler.rules import requests
from scheduler.store import triggers as stored
from scheduler.store.triggers import TriggerRow


def grant(p: Pass, dag: Dag, request: requests.TriggerRequest) -> object:
    """Carry out the request, and return its answer. Raise `UserError` to refuse it."""
    if request.trigger_id not in dag.triggers:
        p.triggers.reload(p, [dag.dag_id])  # the ingest's own request may not be visible yet
    trigger = dag.triggers.get(request.trigger_id)
    if isinstance(request, requests.SaveTrigger):
        trigger = _save(p, dag, trigger, request)
    elif trigger is None:
        raise UserError(f"DAG {dag.dag_id!r} no longer has the trigger {request.trigger_id}.")
    match request:
        case requests.WebhookCalled():
            return webhook.fire(p, trigger, request)
        case requests.FolderChanged():
            if trigger.row.spec.poll_seconds:
                p.triggers.polled.folder_changed(trigger, p.now)
            return None
        case requests.SwitchTrigger():
            if request.off_reason is None and not trigger.row.spec.enabled:
                raise UserError(f"{dag.stored.file} says enabled=False. Change it there.")
            trigger.row.state.off_reason = request.off_reason
        case requests.SetToken():
            trigger.row.state.token_hash = request.token_hash
        case requests.RemoveTrigger():
            _require_added(dag, trigger)
            queued = dag.queued_by_trigger.get(trigger.row.id, ())
            edits.cancel_all(p, dag.dag_id, queued, request.by)
            stored.remove(p.conn, [trigger.row.id])
    p.save_trigger(trigger)
    p.triggers.reload(p, [dag.dag_id])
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
    trigger = Trigger(row)
    p.triggers.kind_of(trigger).check_added(trigger)
    if problem := firings.incompatibility(p, p.state, trigger):
        raise UserError(
            f"This trigger could not start DAG {dag.dag_id!r}: {problem} The options for that are ",
            *(Argument("--input NAME=JSON", "inputs"), ", ", Argument("--runs-as"), " and "),
            *(Argument("--acknowledged"), "."),
        )
    stored.save(p.conn, [row])
    return trigger
