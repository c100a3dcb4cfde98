"""The `Change` and `Threshold` triggers, which are offered each event of their datasets once."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import islice

from dag_parser.spec.errors import Argument
from dag_parser.spec.task_requests import EventInfo
from dag_parser.spec.triggers import AnyDatasetTrigger, default_max_wait
from scheduler.errors import UserError
from scheduler.loop import budget
from scheduler.loop.passes import Pass
from scheduler.loop.state import State, Trigger
from scheduler.loop.triggers import firings
from scheduler.loop.triggers.base import TriggerKind
from scheduler.rules.datasets.event_queue import Event
from scheduler.rules.schedules.schedule import RunDates
from scheduler.rules.triggers import predicates
from scheduler.store import triggers
from scheduler.store.containment import trigger_positions
from scheduler.store.containment.trigger_positions import TriggerPosition
from scheduler.store.datasets import events
from scheduler.store.db import schema


class DatasetTriggers(TriggerKind[AnyDatasetTrigger]):
    """Knows which triggers watch each dataset, and which events they have yet to be offered."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.by_uri: defaultdict[str, dict[str, Trigger]] = defaultdict(dict)
        self._uris: dict[Trigger, Sequence[str]] = {}
        # Events by id, oldest first, with their URIs: this pass's, and those left by earlier ones.
        self.new_events: dict[int, str] = {}
        self.backlog: dict[int, str] = {}
        self.backlog_was_offered = False  # in this pass

    def check_added(self, trigger: Trigger) -> None:
        spec, head = self.spec_of(trigger), self.dag_of(trigger).stored.head
        if not (uris := spec.watched_datasets(head.inlets)):
            remedy = "Name datasets with ", Argument("--dataset", "datasets"), "."
            raise UserError(f"DAG {head.dag_id!r} has no inlets to watch. ", *remedy)
        if not spec.predicate and (own := {*uris} & {*head.outlets}):
            raise UserError(
                f"DAG {head.dag_id!r} emits {min(own)}, so watching it would never stop."
            )

    def load(self, p: Pass, trigger: Trigger) -> None:
        inlets = self.dag_of(trigger).stored.head.inlets
        self._uris[trigger] = trigger.row.spec.watched_datasets(inlets)
        for uri in self._uris[trigger]:
            self.by_uri[uri][trigger.row.id] = trigger

    def unload(self, trigger: Trigger) -> None:
        for uri in self._uris.pop(trigger, ()):
            self.by_uri[uri].pop(trigger.row.id, None)

    def set_timer(self, trigger: Trigger, now: datetime) -> None:
        self.state.wake_trigger(trigger, trigger.row.state.due_at)

    def is_debouncing(self) -> bool:
        """Return whether a trigger has gathered events, and its timer is set to fire on them."""
        return any(trigger.wake_at and trigger.row.state.due_at for trigger in self._uris)

    def on_timer(self, p: Pass, trigger: Trigger) -> None:
        """Fire on the events that were gathered, since the debounce is over."""
        if not self.state.is_active(trigger):
            return
        stored = trigger.row.state
        stored.gathering_since = stored.due_at = None
        p.save_trigger(trigger)
        p.flush()
        if bodies := triggers.take_gathered(p.conn, stored.id):
            reason = f"{len(bodies):,} event(s), and then quiet"
            firings.step(p, trigger, "quiet", partial(firings.fire, p, trigger, reason, bodies))

    def note_events(self, stored: Iterable[Event]) -> None:
        """Keep for `fire_on_events` those of the new events whose dataset a trigger watches."""
        self.new_events |= {event.id: event.uri for event in stored if self.by_uri.get(event.uri)}

    def fire_on_events(self, p: Pass) -> None:
        """Offer as many events as the budget allows. The rest are stored, and keep their order."""
        new, self.new_events, behind = self.new_events, {}, set(self.backlog.values())
        for id_ in self._offer_some(p, [id_ for id_, uri in new.items() if uri not in behind]):
            del new[id_]
        if self.backlog and not self.backlog_was_offered:
            self.backlog_was_offered = True
            for id_ in self._offer_some(p, list(islice(self.backlog, budget.EVENTS))):
                del self.backlog[id_]
                p.changes.delete(schema.unheard_events, event_id=id_)
        for id_, uri in new.items():
            self.backlog_was_offered, self.backlog[id_] = True, uri
            p.changes.append(schema.unheard_events, {"event_id": id_})

    def can_replay(self, trigger: Trigger) -> bool:
        return bool(self._uris.get(trigger))

    def replay(self, p: Pass, trigger: Trigger, position: TriggerPosition) -> bool:
        uris = self._uris[trigger]
        missed, more = trigger_positions.events_to_replay(p.conn, uris, position, budget.EVENTS)
        for event in p.budget.in_time(missed):
            self._offer(p, trigger, event)
            position.last_events[event.uri] = event.id
            if event is missed[-1]:
                return more
        return bool(missed)

    def _offer_some(self, p: Pass, ids: list[int]) -> Iterator[int]:
        """Yield the id of each event once all of its triggers have had it."""
        room = budget.EVENTS
        for event in p.budget.in_time(events.first_of(p.conn, ids[:room]) if ids else ()):
            watching = list(self.by_uri[event.uri].values())
            for trigger in filter(self.state.is_active, watching):
                if trigger.row.id not in p.triggers.replay.pending:
                    self._offer(p, trigger, event)
            yield event.id
            if (room := room - len(watching)) <= 0:
                return

    def _offer(self, p: Pass, trigger: Trigger, event: EventInfo) -> None:
        cause = event.uri, event.dag_id, event.task_id, event.logical_date, event.extra
        firings.step(p, trigger, cause, partial(self._fire_or_gather, p, trigger, event))

    def _fire_or_gather(self, p: Pass, trigger: Trigger, event: EventInfo) -> None:
        spec, stored = self.spec_of(trigger), trigger.row.state
        match = predicates.match(spec, event, stored.fired_at, p.now)
        if match.matched is False:
            return
        about = {name: getattr(event, name) for name in ("uri", "dag_id", "run_id", "task_id")}
        extra = json.loads(event.extra)
        body = json.dumps({"type": "dataset", "id": event.id, "extra": extra} | about)
        if spec.debounce and match.matched:
            p.changes.put(schema.gathered, {"id": stored.id, "event_id": event.id, "body": body})
            stored.gathering_since = stored.gathering_since or p.now
            latest = stored.gathering_since + timedelta(seconds=default_max_wait(spec.debounce))
            stored.due_at = min(p.now + timedelta(seconds=spec.debounce), latest)
            self.state.wake_trigger(trigger, None if self.state.scope else stored.due_at)
        else:
            dates = RunDates(event.logical_date, event.data_interval_start, event.data_interval_end)
            fired = firings.fire(p, trigger, f"an event of {event.uri}", [body], dates, match)
            stored.fired_at = p.now if fired.run_id else stored.fired_at
        p.save_trigger(trigger)
