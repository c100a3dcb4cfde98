"""The `Change` and `Threshold` triggers. They hear an event in the transaction that stores it."""

import json
from datetime import timedelta

from dag_parser.spec.questions import EventInfo
from dag_parser.spec.triggers import ChangeSpec, WatchSpec
from scheduler.loop import firings
from scheduler.loop.passes import Pass
from scheduler.loop.state import Trigger
from scheduler.rules import predicates
from scheduler.rules.schedule import Dates
from scheduler.store import events, schema, triggers

_LEAST_LONGEST_WAIT = 60


def hear(p: Pass) -> None:
    heard, p.unheard_events = p.unheard_events, []
    for event in (events.by_id(p.conn, event_id) for event_id in heard):
        for trigger in p.state.watches[event.uri].values():
            if p.state.is_active(trigger):
                _hear(p, trigger, event)


def _hear(p: Pass, trigger: Trigger, event: EventInfo) -> None:
    spec, state = trigger.row.spec, trigger.row.state
    assert isinstance(spec, WatchSpec)
    match = predicates.match(spec, event, state.fired_at, p.now)
    if match.matched is False:
        return
    about = {name: getattr(event, name) for name in ("uri", "dag_id", "run_id", "task_id")}
    body = json.dumps({"type": "dataset", "id": event.id, "extra": json.loads(event.extra)} | about)
    if isinstance(spec, ChangeSpec) and spec.debounce and match.matched:
        p.changes.put(schema.gathered, {"id": state.id, "event_id": event.id, "body": body})
        state.gathering_since = state.gathering_since or p.now
        longest = timedelta(seconds=max(_LEAST_LONGEST_WAIT, 10 * spec.debounce))
        state.due_at = min(
            p.now + timedelta(seconds=spec.debounce), state.gathering_since + longest
        )
        p.wake_trigger(trigger, None if p.state.scope else state.due_at)
    else:
        dates = Dates(event.logical_date, event.data_interval_start, event.data_interval_end)
        fired = firings.fire(p, trigger, f"an event of {event.uri}", [body], dates, match)
        state.fired_at = p.now if fired.run_id else state.fired_at
    p.save_trigger(trigger)


def release(p: Pass, trigger: Trigger) -> None:
    """Its debounce is over."""
    state = trigger.row.state
    state.gathering_since = state.due_at = None
    p.save_trigger(trigger)
    p.flush()
    if bodies := triggers.take_gathered(p.conn, state.id):
        firings.fire(p, trigger, f"{len(bodies):,} event(s), and then quiet", bodies)
