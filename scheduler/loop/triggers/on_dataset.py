"""The `Change` and `Threshold` triggers. They hear each event once, as a rule as it is stored."""

import json
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import islice

from dag_parser.spec.task_requests import EventInfo
from dag_parser.spec.triggers import ChangeSpec, DatasetTriggerSpec
from scheduler.loop import budget
from scheduler.loop.passes import Pass
from scheduler.loop.state import Trigger
from scheduler.loop.triggers import firings
from scheduler.rules.schedules.schedule import RunDates
from scheduler.rules.triggers import predicates
from scheduler.store import triggers
from scheduler.store.datasets import events
from scheduler.store.db import schema

_LEAST_LONGEST_WAIT = 60


def hear(p: Pass) -> None:
    """Events that the pass has no time for are stored, and later passes hear them in order."""
    new, p.unheard_events, backlog = p.unheard_events, {}, p.state.unheard_events
    behind = set(backlog.values())
    for event_id in _hear_some(p, [id_ for id_, uri in new.items() if uri not in behind]):
        del new[event_id]
    if backlog and not p.budget.has_heard_backlog:
        p.budget.has_heard_backlog = True
        for event_id in _hear_some(p, list(islice(backlog, budget.EVENTS))):
            del backlog[event_id]
            p.changes.delete(schema.unheard_events, event_id=event_id)
    for event_id, uri in new.items():
        p.budget.has_heard_backlog = True
        backlog[event_id] = uri
        p.changes.append(schema.unheard_events, {"event_id": event_id})


def _hear_some(p: Pass, ids: list[int]) -> Iterator[int]:
    """Yields the id of each that has been heard."""
    room = budget.EVENTS
    for event in p.budget.in_time(events.first_of(p.conn, ids[:room]) if ids else ()):
        watching = list(p.state.watches[event.uri].values())
        for trigger in watching:
            if p.state.is_active(trigger) and trigger.row.id not in p.state.catching_up:
                tell(p, trigger, event)
        yield event.id
        if (room := room - len(watching)) <= 0:
            return


def tell(p: Pass, trigger: Trigger, event: EventInfo) -> None:
    cause = event.uri, event.dag_id, event.task_id, event.logical_date, event.extra
    firings.step(p, trigger, cause, partial(_hear, p, trigger, event))


def _hear(p: Pass, trigger: Trigger, event: EventInfo) -> None:
    spec, state = trigger.row.spec, trigger.row.state
    assert isinstance(spec, DatasetTriggerSpec)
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
        p.state.wake_trigger(trigger, None if p.state.scope else state.due_at)
    else:
        dates = RunDates(event.logical_date, event.data_interval_start, event.data_interval_end)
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
        reason = f"{len(bodies):,} event(s), and then quiet"
        firings.step(p, trigger, "quiet", partial(firings.fire, p, trigger, reason, bodies))
