"""Explains why a DAG did or did not run for a logical date, for `dagbeat why --at`."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, islice
from typing import NamedTuple

from dag_parser.spec.triggers import CronSpec
from scheduler.explain import obstacles, producers
from scheduler.explain.dag_now import of_dag
from scheduler.explain.intervals import Intervals
from scheduler.explain.periods import of_periods
from scheduler.explain.stored_state import StoredState
from scheduler.loop.state import Dag
from scheduler.rules.backfills import Options, TickSeries
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.reasons import Code, Reason, as_sentence, command, short_list
from scheduler.rules.schedules.schedule import MICROSECOND, SCHEDULE, Schedule
from scheduler.rules.schedules.ticks import GRACE, Cursor, DroppedTicks, advance
from scheduler.rules.states import RunState
from scheduler.rules.triggers import cron_ticks
from scheduler.store import backfills, explain, triggers
from scheduler.store.db.batches import AnyRow
from scheduler.store.ingest import dags
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow

_MAX_SHOWN = 30  # runs, firings or ticks
_MOST_TICKS = 24 * 60  # of one clock, that are looked at
# Nobody knows to the second when a file came or a webhook was called.
_LEEWAY = timedelta(minutes=1) - MICROSECOND


class _Clock(NamedTuple):
    """A source of ticks: the DAG's schedule, a `Cron` trigger or a backfill."""

    name: str
    schedule: Schedule
    cursor: Cursor
    backfill: Options | None = None  # of the backfill that walks these ticks
    capped: CronSpec | None = None  # its trigger, if `max_catchup_runs` applies to that


def of_date(s: StoredState, dag_id: str, first: datetime, last: datetime) -> list[Reason]:
    """Explain each run, firing and tick from `first` to `last`: an instant, or a whole day."""
    dag, span = s.dag(dag_id), (first, last)
    clocks = _clocks(s, dag, last)
    found = _of_ticks_and_runs(s, dag, clocks, span)
    if len(found) > _MAX_SHOWN:
        message = f"There is more than these {_MAX_SHOWN}. Name a time of day."
        return [*found[:_MAX_SHOWN], Reason(Code.RAN, dag_id, message, command("history", dag_id))]
    if any(reason.code == Code.TICK_WAITING for reason in found):
        found += (reason for reason in of_dag(s, dag_id) if reason.code != Code.TICK_WAITING)
    return found or list(_of_no_run(s, dag, list(clocks.values()), span))


def _of_ticks_and_runs(
    s: StoredState, dag: Dag, clocks: dict[str, _Clock], span: tuple[datetime, datetime]
) -> list[Reason]:
    dag_id, (first, last) = dag.dag_id, span
    until = max(last, first + _LEEWAY)
    made = dag_runs.load(s.conn, explain.runs_around(s.conn, dag_id, span, until, _MAX_SHOWN + 1))
    made = [run for run in made if first <= s.now or run.logical_date >= first]
    by_trigger = {name: [clock] for name, clock in clocks.items()} | _backfills(s, dag_id, span)
    bounds = {
        name: [clock.schedule.ticks_dated(*span) for clock in own]
        for name, own in by_trigger.items()
    }
    rows = explain.firings_without_runs(s.conn, dag_id, span, until, bounds, _MAX_SHOWN + 1)
    found = [_of_run(s, run, span) for run in made]
    found += (intervals := Intervals(s)).stale_reasons(intervals.of_runs(made).values())
    succeeded = {run.logical_date for run in made if run.state == RunState.SUCCESS}
    for row in rows:
        own: list[_Clock | None] = [*by_trigger.get(row.trigger_id, [None])]
        lost = (_of_lost_firing(s, row, clock, span, succeeded) for clock in own)
        found += islice(filter(None, lost), 1)
    taken = {(run.clock, run.tick) for run in made}
    ticks = [
        (clock, at)
        for name, clock in clocks.items()
        for at in _ticks(clock.schedule, bounds[name][0])
    ]
    looked_at = Counter(clock.name for clock, _ in ticks)
    stretches = [(r.trigger_id, r.first_tick, r.last_tick) for r in rows if r.first_tick]
    ticks = [
        (clock, at)
        for clock, at in ticks
        if (clock.name, at) not in taken
        and not any(name == clock.name and a <= at <= b for name, a, b in stretches)
    ]
    if len(found) <= _MAX_SHOWN:
        found += (unaccounted := list(_unaccounted(s, dag, ticks)))
        settled = unaccounted and unaccounted[-1].code not in (Code.NEXT_TICK, Code.TICK_WAITING)
        if settled and max(looked_at.values()) > _MOST_TICKS:
            message = "The day's later ticks were not looked at. Name a time of day."
            found.append(Reason(unaccounted[-1].code, dag_id, message))
    return found


def _clocks(s: StoredState, dag: Dag, at: datetime) -> dict[str, _Clock]:
    """Return the DAG's clocks, with the schedule that it had at that time if that has passed."""
    stored, settled = dag.stored, dag.cursor.settled
    schedule = stored.schedule
    at = schedule.ticks_dated(at, at)[1] if schedule else at
    if settled and at <= settled and (then := explain.version_at(s.conn, dag.dag_id, at)):
        head = dags.load_versions(s.conn, [then])[then].spec.head
        schedule = Schedule.of(head, stored.first_ingested_at)
    found = {SCHEDULE: _Clock(SCHEDULE, schedule, dag.cursor)} if schedule else {}
    for row in triggers.load(s.conn, [dag.dag_id]):
        if own := cron_ticks.schedule_of(spec := row.spec, stored.head, row.created_at):
            # The ticks of a trigger that is off get no run and no history, even once it is on.
            cursor = Cursor(s.now if row.off_reason else row.state.settled, row.state.last_tick)
            capped = spec if isinstance(spec, CronSpec) and spec.clock.catchup == "all" else None
            found[row.id] = _Clock(row.id, own, cursor, capped=capped)
    return found


def _backfills(
    s: StoredState, dag_id: str, span: tuple[datetime, datetime]
) -> dict[str, list[_Clock]]:
    """Return, for each backfill of the DAG, the clocks that gave it ticks dated in `span`."""
    found: dict[str, list[_Clock]] = {}
    for row in backfills.load(s.conn, dag_id=dag_id):
        for lane in (lane for lane in row.plan.lanes if lane.dag_id == dag_id):
            name, asked = row.trigger_id, row.plan.options
            found[name] = [
                _Clock(name, schedule, Cursor(), asked)
                for schedule in TickSeries(row.plan, lane.own_ticks).schedules
                if next(_ticks(schedule, schedule.ticks_dated(*span)), None)
            ]
    return found


def _tick_title(s: StoredState, dag_id: str, clock: _Clock | None, at: datetime) -> str:
    date = clock.schedule.date_of(at) if clock else at
    dated = "" if date == at else f", dated {s.when(dag_id, date)},"
    return f"The tick of {dag_id} at {s.when(dag_id, at)}{dated}"


def _ticks(schedule: Schedule, span: tuple[datetime, datetime]) -> Iterator[datetime]:
    at = schedule.next_after(span[0] - MICROSECOND)
    for _ in range(_MOST_TICKS + 1):
        if at is None or at > span[1]:
            return
        yield at
        at = schedule.next_after(at)


def _of_run(s: StoredState, run: RunRow, span: tuple[datetime, datetime]) -> Reason:
    name = run.dag_id
    began = f"started at {s.when(name, run.started_at)}" if run.started_at else "has not started"
    is_plain = run.tick in (None, run.logical_date) and span[0] <= run.logical_date <= span[1]
    dated = "" if is_plain else f" dated {s.when(name, run.logical_date)},"
    message = f"{name} has the {run.run_type} run {run.run_id},{dated} which {began} ({run.state})."
    closer = None if run.state == RunState.SUCCESS else command("why", name, "--run", run.run_id)
    return Reason(Code.RAN, name, message, closer)


def _of_lost_firing(
    s: StoredState,
    row: AnyRow,
    clock: _Clock | None,
    span: tuple[datetime, datetime],
    succeeded: set[datetime],
) -> Reason | None:
    """Explain a line of history with no run. `succeeded` has the dates that have run since."""
    name, code = row.dag_id, Code(row.outcome)
    fate = f"folded into run {row.run_id}" if code == Code.FOLDED else code
    fate = "lost" if code == Code.FAILED else fate
    cause = f": {row.reason}" if row.reason else ""
    if row.first_tick is None:
        message = f"At {s.when(name, row.at)}, a firing of {row.trigger_id} was {fate}{cause}"
        remedy = None if code == Code.FOLDED else command("dags", "trigger", name)
        return Reason(code, name, as_sentence(message), remedy)
    span = clock.schedule.ticks_dated(*span) if clock else span
    within = max(span[0], row.first_tick), min(span[1], row.last_tick)
    ends = [at for at in (row.first_tick, row.last_tick) if span[0] <= at <= span[1]]
    if not (at := next(_ticks(clock.schedule, within), None) if clock else None) and not ends:
        return None
    at = at or ends[0]
    if clock and clock.backfill and clock.schedule.date_of(at) in succeeded:
        return None
    message = as_sentence(f"{_tick_title(s, name, clock, at)} was {fate}{cause}")
    if (count := row._mapping["count"]) > 1:
        since, through = s.when(name, row.first_tick), s.when(name, row.last_tick)
        message += f" It is one of {count:,}, from {since} through {through}."
    last = clock and clock.schedule.latest(within[1])
    remedy = None if code == Code.FOLDED else _rerun_command(name, clock, at, max(at, last or at))
    return Reason(code, name, message, remedy)


def _rerun_command(dag_id: str, clock: _Clock | None, first: datetime, last: datetime) -> str:
    if clock is None or not (clock.name == SCHEDULE or clock.backfill):
        date = clock.schedule.date_of(first) if clock else first
        return command("dags", "trigger", dag_id, "--logical-date", date.isoformat())
    since, through = (clock.schedule.date_of(at).isoformat() for at in (first, last))
    if asked := clock.backfill:  # its producer's failed run has to run again first
        again = ["--reprocess", "failed", *["--downstream"] * asked.downstream]
        return command("backfill", asked.dag_id, "--from", since, "--to", through, *again)
    return command("backfill", dag_id, "--from", since, "--to", through)


def _unaccounted(
    s: StoredState, dag: Dag, ticks: list[tuple[_Clock, datetime]]
) -> Iterator[Reason]:
    """Explain the ticks with neither a run nor a line of history. Those in a row share a reason."""
    name = dag.dag_id
    clocks = {clock.name: clock for clock, _ in ticks}
    too_late = {key: _too_late(s, dag, clock) for key, clock in clocks.items()}

    def kind_of(clock: _Clock, at: datetime) -> tuple[_Clock, Code]:
        return clock, _code_of_tick(s, dag, clock, at, too_late[clock.name])

    for (clock, code), alike in groupby(ticks, lambda each: kind_of(*each)):
        times = (at for _, at in alike)
        first = next(times)
        tick = _tick_title(s, name, clock, first)
        if code == Code.NEXT_TICK:
            yield Reason(code, name, f"{tick} has yet to come.", command("why", name))
            return
        if code == Code.TICK_WAITING:
            yield Reason(code, name, f"{tick} has not been taken up yet.")
            return  # and nor have any that follow
        cause = "it is beyond max_catchup_runs" if clock.capped else "catchup is not 'all'"
        text = {
            Code.PRUNED: "had a run, which has been pruned",
            Code.MISSED: f"will be recorded as missed, since {cause}",
            Code.SKIPPED: "will be recorded as skipped, since the DAG was paused",
            Code.BEFORE_INGEST: (
                f"came before its first ingest, at {s.when(name, dag.stored.first_ingested_at)}"
            ),
            Code.NO_RECORD: (
                "has no run and no history: its schedule or trigger was not in force then, "
                "or the history has been pruned"
            ),
        }[code]
        more = list(times)
        last = more[-1] if more else first
        also = f" The same goes for {len(more):,} more, through {s.when(name, last)}."
        remedy = None if code == Code.PRUNED else _rerun_command(name, clock, first, last)
        yield Reason(code, name, f"{tick} {text}.{also if more else ''}", remedy)


def _too_late(s: StoredState, dag: Dag, clock: _Clock) -> list[DroppedTicks]:
    """Return the undecided ticks that would get no run, even if the DAG were scheduled from now."""
    if dag.stored.retired_at:  # its ticks are decided only if it returns
        return []
    step = advance(clock.schedule, clock.cursor, s.now, 0, dag.paused_at)
    if spec := clock.capped:
        unpaused = cron_ticks.advance(spec, clock.schedule, step.cursor, s.now, None, most=0)
    else:
        unpaused = advance(clock.schedule, step.cursor, s.now, 0, None)
    through = clock.schedule.decided_through(s.now - GRACE)  # a later one may yet get a run slot
    return [each._replace(last=min(each.last, through)) for each in step.dropped + unpaused.dropped]


def _code_of_tick(
    s: StoredState, dag: Dag, clock: _Clock, at: datetime, too_late: list[DroppedTicks]
) -> Code:
    pruned = explain.pruned_through(s.conn, dag.dag_id, clock.name, at)
    if pruned and pruned >= at:
        return Code.PRUNED
    if at > s.now:
        return Code.NEXT_TICK
    if clock.cursor.settled is None or at > clock.cursor.settled:
        outcomes = (Code(each.outcome) for each in too_late if each.first <= at <= each.last)
        return next(outcomes, Code.TICK_WAITING)
    # If earlier ticks had runs, being before the first ingest is not what kept this one back.
    is_too_early = at < dag.stored.first_ingested_at and not pruned
    return Code.BEFORE_INGEST if is_too_early else Code.NO_RECORD


def _of_no_run(
    s: StoredState, dag: Dag, clocks: list[_Clock], span: tuple[datetime, datetime]
) -> Iterator[Reason]:
    name, stored, (first, last) = dag.dag_id, dag.stored, span
    by_hand = command("dags", "trigger", name, "--logical-date", first.isoformat())
    if waiting := list(of_periods(s, dag, [], (first, last + MICROSECOND))):
        yield from (*waiting, *_of_producers(s, dag, span))
    elif causes := list(_of_producers(s, dag, span)):
        yield from causes
    elif outside := list(obstacles.of_dates(s, dag, min(max(first, s.now), last))):
        yield from outside
    elif clocks and (stored.head.start_date or last >= stored.first_ingested_at):
        bounds = [(c.schedule, *c.schedule.ticks_dated(first, last)) for c in clocks]
        earlier = (c.date_of(at) for c, low, _ in bounds if (at := c.latest(low - MICROSECOND)))
        later = (c.date_of(at) for c, _, high in bounds if (at := c.next_after(high)))
        near = [at for at in (max(earlier, default=None), min(later, default=None)) if at]
        message = f"{name} has no tick dated then.{_nearest(s, name, 'tick', near)}"
        remedy = command("why", name, "--at", near[0].isoformat()) if near else by_hand
        yield Reason(Code.NO_TICK, name, message, remedy)
    elif last < stored.first_ingested_at:
        message = f"{name} was first ingested later, at {s.when(name, stored.first_ingested_at)}."
        yield Reason(Code.BEFORE_INGEST, name, message, by_hand)
    else:
        near = [at for at in explain.nearest_runs(s.conn, name, first, "logical_date") if at]
        message = f"{name} has no run dated then.{_nearest(s, name, 'run', near)}"
        before = explain.nearest_runs(s.conn, name, first, "created_at")[0]
        uris = dict.fromkeys(scheduled_on(stored.head))
        since = before or stored.first_ingested_at
        after, shown = before or since - MICROSECOND, s.when(name, since)
        if silent := explain.datasets_without_events(s.conn, uris, after, last):
            message += f" There had been no event of {short_list(silent)} since {shown}."
        yield Reason(Code.NO_FIRING, name, message, by_hand)


def _of_producers(s: StoredState, dag: Dag, span: tuple[datetime, datetime]) -> Iterator[Reason]:
    """Yield what kept producers from writing, for that date, what would have started the DAG."""
    uris = list(dict.fromkeys(scheduled_on(dag.stored.head)))
    names = {name for uri in uris for name in s.producers(uri) or s.retired_producers(uri)}
    s.load(names)
    causes = ((name, each) for name in sorted(names) for each in _setbacks(s, name, uris, span))
    for name, cause in islice(causes, _MAX_SHOWN):
        message = f"{dag.dag_id} has no run dated then, and gets events from {name}."
        yield cause._replace(message=f"{message} {cause.message}")


def _setbacks(
    s: StoredState, name: str, uris: list[str], span: tuple[datetime, datetime]
) -> Iterator[Reason]:
    """Yield a producer's runs of that date that wrote nothing, or else why it had no run."""
    dated = dag_runs.newest(s.conn, name, dated=span, limit=_MAX_SHOWN)
    # A backfill's events start nothing, so clearing its run would not help.
    for run in (run for run in dated if not run.is_backfill):
        if run.state == RunState.FAILED:
            yield obstacles.failure(s, run)
        elif run.ended_at:
            yield from producers.of_unwritten(s, run, uris)
    if dated or s.is_set_aside(name):
        return
    producer = s.dag(name)
    recorded = _of_ticks_and_runs(s, producer, _clocks(s, producer, span[1]), span)
    yield from (each for each in recorded if each.code in producers.GOT_NO_RUN)
    if (retired_at := producer.stored.retired_at) and retired_at <= span[1]:
        yield from obstacles.of_file(s, producer)


def _nearest(s: StoredState, dag_id: str, noun: str, times: list[datetime]) -> str:
    listed = " and ".join(s.when(dag_id, at) for at in times)
    return listed and f" The nearest {noun}{'s are' if times[1:] else ' is'} dated {listed}."
