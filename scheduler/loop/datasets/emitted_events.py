"""Collects the dataset events that tasks emit during a pass, so that they are stored in a batch."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from dag_parser.spec.attempt import EmittedEvent
from scheduler.loop.state import TaskInstance
from scheduler.loop.transaction import Transaction, ignore_failure
from scheduler.store.datasets import events

EventRow = dict[str, Any]
_Emitted = list[tuple[TaskInstance, EventRow]]
_Store = Callable[[list[EventRow]], object]


class EmittedEvents:
    """The events that have yet to be stored. Those of a backfill's runs reach no consumer."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self._live: _Emitted = []
        self._backfilled: _Emitted = []

    def add(self, ti: TaskInstance, emitted: Iterable[EmittedEvent]) -> None:
        """Keep a task's events, with its run's dates and spans, until `publish` stores them."""
        run = ti.run.row
        by, spans = (run.dag_id, run.run_id, ti.task.task_id, ti.task.map_index), run.covered
        rows = (
            events.new_row(event, self._now, run.dates, spans=spans, by=by) for event in emitted
        )
        (self._backfilled if run.is_backfill else self._live).extend((ti, row) for row in rows)

    def publish(self, tx: Transaction, deliver: _Store) -> None:
        """Store the backfills' events, and hand the others to `deliver`."""
        self.store_backfilled(tx)
        emitted, self._live = self._live, []
        _store(tx, emitted, deliver)

    def store_backfilled(self, tx: Transaction) -> None:
        """Store the events of backfills' runs now, without delivering them to any consumer."""
        emitted, self._backfilled = self._backfilled, []
        _store(tx, emitted, partial(events.record, tx.conn))


def _store(tx: Transaction, emitted: _Emitted, store: _Store) -> None:
    """Store the events. If that fails, so does their task, or a marked task loses them."""
    tx.steps(
        "publishing its events",
        [(ti, [row for _, row in own]) for ti, own in groupby(emitted, itemgetter(0))],
        itemgetter(0),
        lambda part: store([row for _, rows in part for row in rows]),
        ignore_failure,
    )
