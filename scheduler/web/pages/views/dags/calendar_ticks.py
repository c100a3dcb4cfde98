"""Finds, for a calendar, the ticks of a DAG's clocks that have no run, and what became of them."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from sqlalchemy import Connection, select

from dag_parser.spec.dag import DagSettings
from scheduler.rules.schedules import tick_days
from scheduler.rules.schedules.schedule import MICROSECOND, SCHEDULE, Schedule
from scheduler.rules.schedules.tick_days import LiveClock, Midnights
from scheduler.rules.schedules.tick_ranges import TickRange
from scheduler.rules.states import Outcome
from scheduler.rules.triggers import cron_ticks
from scheduler.store import backfills, triggers
from scheduler.store.containment import set_aside
from scheduler.store.db import schema as s
from scheduler.store.db.batches import AnyRow
from scheduler.store.ingest import versions
from scheduler.store.ingest.dags import StoredDag

MAX_RANGES, MAX_VERSIONS = 1_000, 10  # how many of each are read for one month
_DATED_EARLIER = timedelta(days=32)  # how long after its date an earlier schedule may have ticked


class TicksWithoutRuns:
    """The ticks dated in a month that the history records as lost, and those not yet decided."""

    def __init__(
        self, conn: Connection, dag: StoredDag, midnights: Midnights, now: datetime
    ) -> None:
        self._conn, self._dag, self._dag_id = conn, dag, dag.head.dag_id
        self._past: dict[int, dict[str, Schedule]] = {}  # by version and trigger
        # By day, and by whether they are of the DAG's own schedule, which a backfill fills in.
        self._counts: defaultdict[tuple[int, bool], Counter[str]] = defaultdict(Counter)
        self._present = {SCHEDULE: dag.schedule} if dag.schedule else {}
        settled = {SCHEDULE: dag.cursor.settled} if dag.schedule else {}
        for row in triggers.load(conn, [self._dag_id], kinds=["cron"]):
            if schedule := cron_ticks.schedule_of(row.spec, dag.head, row.created_at):
                self._present[row.id] = schedule
                settled |= {} if row.off_reason else {row.id: row.state.settled}
        aside = set_aside.by_dag(conn, [dag]).get(self._dag_id, [])
        for name in () if dag.retired_at else settled:
            is_set_aside = any(entry.owner.covers(name) for entry in aside)
            clock = LiveClock(self._present[name], settled[name], is_set_aside)
            for fate, days in tick_days.undecided(clock, midnights, now, dag.paused_at):
                self._add(name, fate, days)
        rows = self._history(midnights)
        self.is_cut = len(rows) == MAX_RANGES and rows[-1].first_tick < midnights[-1]
        self.recorded = []
        for lost in rows:
            ticks = TickRange(lost.first_tick, lost.last_tick, lost.ticks)
            if days := tick_days.lost_by_day(ticks, self._schedules(lost), midnights):
                fate = "skipped" if lost.outcome == Outcome.SKIPPED else "missed"
                self._add(lost.trigger_id, fate, days)
                self.recorded.append(lost)
        firsts = [lost.first_tick for lost in self.recorded if lost.trigger_id == SCHEDULE]
        undecided = dag.schedule and dag.schedule.next_after(dag.cursor.settled)
        # No earlier tick of the schedule is counted, such as one from before the first ingest.
        self.since = min(firsts, default=undecided or now)

    def of(self, day: int, backfilled: int) -> Counter[str]:
        """Return a day's counts, given how many of its ticks from `since` on backfills have run."""
        own = tick_days.without_backfilled(self._counts[day, True], backfilled)
        return own + self._counts[day, False]

    def _add(self, trigger_id: str, fate: str, days: Counter[int]) -> None:
        for day, count in days.items():
            self._counts[day, trigger_id == SCHEDULE][fate] += count

    def _history(self, midnights: Midnights) -> Sequence[AnyRow]:
        dated, row = (midnights[0], midnights[-1] - MICROSECOND), s.history.c
        ends = [*dated, dated[1] + _DATED_EARLIER]
        ends += (at for schedule in self._present.values() for at in schedule.ticks_dated(*dated))
        query = select(*row["trigger_id", "at", "outcome", "reason", "first_tick", "last_tick"])
        query = query.add_columns(row["count"].label("ticks")).where(
            row.dag_id == self._dag_id,
            row.outcome.in_((Outcome.MISSED, Outcome.SKIPPED, Outcome.REFUSED, Outcome.FAILED)),
            ~backfills.IS_OWN_HISTORY,
            row.last_tick >= min(ends),
            row.first_tick <= max(ends),
        )
        return self._conn.execute(query.order_by(row.first_tick, row.id).limit(MAX_RANGES)).all()

    @cached_property
    def _versions(self) -> list[versions.Entry]:
        return versions.of(self._conn, self._dag_id)

    def _schedules(self, lost: AnyRow) -> Iterator[Schedule]:
        """Yield the schedules that a line of history may be about, the likeliest first."""
        made = bisect_right(self._versions, lost.at, key=lambda entry: entry.created_at)
        # The leader may have written it just after an edit, and before it had read that.
        for entry in reversed(self._versions[max(0, made - 2) : made]):
            if schedule := self._of_version(entry.id).get(lost.trigger_id):
                yield schedule
        if schedule := self._present.get(lost.trigger_id):
            yield schedule

    def _of_version(self, version_id: int) -> dict[str, Schedule]:
        if version_id == self._dag.version_id:
            return self._present
        if version_id not in self._past and len(self._past) < MAX_VERSIONS:
            head = versions.settings_of(self._conn, version_id)
            self._past[version_id] = self._declared_in(head) if head else {}
        return self._past.get(version_id, {})

    def _declared_in(self, head: DagSettings) -> dict[str, Schedule]:
        since = self._dag.first_ingested_at
        found = {SCHEDULE: Schedule.of(head, since)}
        for spec in head.triggers:
            found[spec.declared_id(head.dag_id)] = cron_ticks.schedule_of(spec, head, since)
        return {name: schedule for name, schedule in found.items() if schedule}
