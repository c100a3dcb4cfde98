"""The `Webhook` trigger. The listener checks a call, and posts it to the leader as a request."""

from datetime import datetime, timedelta
from functools import partial

from scheduler.loop.passes import Pass
from scheduler.loop.state import State, Trigger
from scheduler.loop.transaction import Transaction
from scheduler.loop.triggers import firings
from scheduler.loop.triggers.firings import FiringResult
from scheduler.rules.requests import WebhookCalled
from scheduler.rules.states import Outcome
from scheduler.store import triggers
from scheduler.store.db import schema
from scheduler.store.runs import history

SHORTEST_OUTAGE = timedelta(seconds=15)  # of the listener, that the history mentions
REFUSALS_SHARE_A_LINE = timedelta(minutes=1)  # so that a caller cannot flood the history


def fire(p: Pass, trigger: Trigger, request: WebhookCalled) -> FiringResult:
    """Fire on a call. One that repeats an idempotency key gets the first call's answer."""
    row = trigger.row
    if request.key and (first := triggers.earlier_call(p.conn, row.state.id, request.key)):
        return FiringResult(Outcome(first.outcome), first.run_id, "this key has been used before")
    if row.off_reason:
        reason = f"the trigger is off: {row.off_reason}"
        line = row.dag_id, row.id, Outcome.REFUSED, f"a webhook call; {reason}"
        p.flush()
        if not history.count_again(p.conn, *line, since=p.now - REFUSALS_SHARE_A_LINE):
            p.record_history(*line)
        return FiringResult(Outcome.REFUSED, reason=reason)
    event = f'{{"type": "webhook", "payload": {request.payload}}}'
    do = partial(firings.fire, p, trigger, "a webhook call", [event])
    if (fired := firings.step(p, trigger, event, do)).outcome == Outcome.FAILED:
        return fired._replace(outcome=Outcome.REFUSED)
    if request.key and fired.outcome != Outcome.REFUSED:
        call = {"state_id": row.state.id, "key": request.key, "at": p.now}
        p.changes.append(schema.calls, call | {"outcome": fired.outcome, "run_id": fired.run_id})
    return fired


def record_listener_outage(tx: Transaction, state: State, since: datetime, until: datetime) -> None:
    """Write into each webhook's history that nothing listened for its calls."""
    for trigger in (trigger for dag in state.dags.values() for trigger in dag.triggers.values()):
        row = trigger.row
        # Nothing was missed before it was made, or before it was last turned on.
        span = max(since, row.state.settled or row.created_at), until
        if row.spec.takes_calls and state.is_active(trigger) and until - span[0] > SHORTEST_OUTAGE:
            times = " to ".join(at.isoformat(timespec="seconds") for at in span)
            reason = f"nothing listened from {times}; callers had to try again"
            tx.record_history(row.dag_id, row.id, Outcome.MISSED, reason, ticks=span)
