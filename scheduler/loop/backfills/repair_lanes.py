"""Starts a repair's runs, by moving each DAG's lane along its steps as their inputs come ready."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from itertools import islice, takewhile

from dag_parser.spec.datasets import PERIODS
from scheduler.loop.backfills import lanes
from scheduler.loop.datasets import periods
from scheduler.loop.passes import Pass
from scheduler.loop.runs import depends_on_past
from scheduler.loop.state import Dag, Lane
from scheduler.rules.backfills import Step, TickAction
from scheduler.rules.intervals.periods import Coverage, needed_coverage
from scheduler.rules.intervals.repair_plan import exemption_of
from scheduler.rules.intervals.repair_steps import Rerun, decide_rerun
from scheduler.rules.intervals.staleness import new_inputs
from scheduler.rules.intervals.timeline import Timeline, timeline_of
from scheduler.rules.reasons import short_list
from scheduler.rules.requests import Clear
from scheduler.rules.runs.gate import Firing
from scheduler.rules.schedules.schedule import BY_DATASETS, Tick
from scheduler.rules.spans import Span, Spans, hull, merged, overlap, read_by, readers_of, without
from scheduler.rules.states import Outcome, RunState, RunType
from scheduler.rules.tasks.clear_and_mark import to_clear
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store import backfills
from scheduler.store.datasets import deliveries
from scheduler.store.intervals import StoredRecords
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

_PAGE = 500  # steps judged at once, while passing over those that need no run


def fire(p: Pass, lane: Lane, run_slots: int) -> tuple[list[Firing], list[RunRow]]:
    """Return firings for the next missing intervals, and the runs queued to run again."""
    dag = p.state.dags[lane.plan.dag_id]
    if not lane.has_more(lane.row.position):
        p.backfills.end_if_done(p, lane.backfill)
        return [], []
    if run_slots <= 0 or _live_events_wait(p, dag):
        return [], []
    taken = _take_steps(p, lane, dag, run_slots)
    firings = [
        lanes.firing_for(lane, step.tick, _input_events(p, dag, step.tick))
        for step, _ in taken
        if step.tick
    ]
    again = {step.run: rerun for step, rerun in taken if step.run}
    rows = dag_runs.load(p.conn, again) if again else []
    _run_again(p, lane, rows, again)
    return firings, rows


def _live_events_wait(p: Pass, dag: Dag) -> bool:
    """Return whether due events wait for a dataset run to end, so that the repair makes way."""
    is_due = dag.event_queue and dag.event_queue.due()
    return bool(is_due and dag.dataset_runs and not dag.paused_at and p.state.scope is None)


def _take_steps(p: Pass, lane: Lane, dag: Dag, most: int) -> list[tuple[Step, Rerun]]:
    """Move the lane's position on, until so many steps are to run or one has to wait."""
    busy, taken = _busy_spans(p, lane, dag), list[tuple[Step, Rerun]]()
    own_lookback = _lookbacks(lane).get(dag.dag_id, timedelta())

    def is_ready(step: Step) -> bool:
        return not overlap(step.spans, busy) and _producers_have_passed(lane, step)

    for size in (most, _PAGE):
        if not (page := [*takewhile(is_ready, islice(lane.steps.after(lane.row.position), size))]):
            break
        p.flush()
        judge = _Judge(p, lane, page)
        for step in takewhile(is_ready, page):
            rerun, reason = judge.decide(step)
            lane.row.position = step.at
            if rerun.action.runs:
                taken.append((step, rerun))
                busy = merged([*busy, *readers_of(step.spans, own_lookback)])
            elif rerun.action == TickAction.BLOCKED:
                lane.row.block(step.spans)
                judge.block(dag.dag_id, step.spans)
                lanes.record(p, lane, step.spans[-1][1], Outcome.SKIPPED, reason)
            else:
                lane.row.left_alone += 1
                if reason:
                    lanes.record(p, lane, step.spans[-1][1], Outcome.SKIPPED, reason)
            if len(taken) == most:
                return taken
    return taken


def _lookbacks(lane: Lane) -> dict[str, timedelta]:
    pairs = zip(lane.plan.producers, lane.plan.lookbacks, strict=True)
    return {name: timedelta(seconds=seconds) for name, seconds in pairs}


def _producers_have_passed(lane: Lane, step: Step) -> bool:
    """Return whether the producers' lanes are past the step's inputs, or on a cycle at its turn."""
    for other in (lane.backfill.lanes[name] for name in lane.plan.producers):
        if other.plan.group != lane.plan.group:
            if other.steps.earliest_after(other.decided) < step.spans[-1][1]:
                return False
        elif other is not lane:
            following = next(other.steps.after(other.decided), None)
            if following and following.at < step.at:
                return False
    return True


def _busy_spans(p: Pass, lane: Lane, dag: Dag) -> Spans:
    """Return the times that an unfinished run covers, or whose inputs one is about to write."""
    state, number, busy = p.state, lane.backfill.row.id, list[Span]()
    for name, lookback in (state.data.producers(dag.dag_id) | _lookbacks(lane)).items():
        producer = state.dags[name]
        runs = [run for run in producer.unfinished_runs() if run.backfill_id == number]
        if state.scope is None and producer is not dag and producer.running:
            runs += producer.running.values()
            state.dirty_on_run_end.setdefault(name, set()).add(dag)
        busy += (span for run in runs for span in readers_of(run.covered, lookback))
    following = next(lane.steps.after(lane.row.position))
    for run in dag.unfinished_runs():
        if run.backfill_id == number or not run.blocked:
            busy += run.covered
            if not state.covers(run) and overlap(following.spans, run.covered):
                p.waits.add_to_scope(p, dag, run.id)
    return merged(busy)


class _Judge:
    """Decides a page of a lane's steps, from what is stored now."""

    def __init__(self, p: Pass, lane: Lane, page: Sequence[Step]) -> None:
        self._lane, self._dag = lane, p.state.dags[name := lane.plan.dag_id]
        self._graph, self._lookbacks = p.state.data, _lookbacks(lane)
        self._conn, pin = p.conn, (lane.plan.version_id, lane.plan.snapshot)
        self._task_graph = p.version(pin).graph
        specs = list(self._task_graph.tasks.values())
        self._records = records = StoredRecords(p.conn, {name: specs})
        self._window = hull(span for step in page for span in step.spans)
        self._timeline = timeline_of(records, name)
        self._timeline.load(span for step in page for span in step.spans)
        group = [n for n, each in lane.backfill.lanes.items() if each.plan.group == lane.plan.group]
        self._new_inputs = partial(
            new_inputs, self._graph, records, name, cycle=group if group[1:] else ()
        )
        self._inputs = self._new_inputs(self._timeline, self._window)
        self._coverage = Coverage(self._graph, records, self._window)
        ticks = [step.tick for step in page if step.tick]
        self._existing = backfills.existing(p.conn, name, lane.plan.clock, ticks) if ticks else {}
        self._blocked: dict[str, Spans] = {}  # by producer, the times that read what it has failed
        for producer in lane.plan.producers:
            self.block(producer, self._failed_spans(lane.backfill.lanes[producer]))

    def _failed_spans(self, lane: Lane) -> list[Span]:
        """Return the spans of a producer's steps that have failed or are blocked."""
        spans = list(lane.row.blocked_times)
        if lane.row.failed or lane.row.cancelled:
            [read] = read_by([self._window], self._lookbacks[lane.plan.dag_id])
            runs = self._records.unsuccessful_runs(lane.plan.dag_id, read)
            own = (run for run in runs if run.ended_at and run.backfill_id == lane.backfill.row.id)
            spans += (span for run in own for span in run.spans)
        return spans

    def block(self, producer: str, spans: Iterable[Span]) -> None:
        """Block the steps that read these spans of a DAG."""
        if (lookback := self._lookbacks.get(producer)) is not None:
            readers = readers_of(list(spans), lookback)
            self._blocked[producer] = merged([*self._blocked.get(producer, ()), *readers])

    def decide(self, step: Step) -> tuple[Rerun, str]:
        """Return what to do about a step and, if that leaves it unrepaired, why."""
        dag, leave = self._dag, (Rerun(TickAction.LEAVE), "")
        if reason := exemption_of(dag.stored.head, dag.paused_at, dag.stored.retired_at):
            return Rerun(TickAction.LEAVE), reason
        for producer, spans in self._blocked.items():
            if overlap(step.spans, spans):
                return Rerun(TickAction.BLOCKED), f"an interval of {producer} that it reads failed"
        if step.tick:
            return leave if step.tick.at in self._existing else self._decide_missing(step)
        run = self._timeline.find(step.run or 0)
        if not (run and (parts := self._timeline.parts(run))):
            return leave
        inputs = self._inputs.get(run.id, [])
        if list(parts) != list(run.spans):  # it will decide all of its spans again
            alone = Timeline(lambda _: [run])
            inputs = self._new_inputs(alone, hull(run.spans)).get(run.id, [])
        repair = self._lane.backfill.row.plan.repair
        assert repair
        is_stale = run.id in self._inputs or self._is_written_later(step)
        rerun = decide_rerun(run, is_stale, inputs, unattended=repair.unattended)
        if rerun.action.runs and self._is_held_by_past(run.id, rerun):
            return Rerun(TickAction.BLOCKED), "it depends on the run before it, which failed"
        return rerun, ""

    def _is_written_later(self, step: Step) -> bool:
        """Return whether a later step on the same cycle writes what this one reads.

        Such a step runs even if it is fresh at its turn, or the repair would leave it stale.
        """
        plan, others = self._lane.plan, self._lane.backfill.lanes
        for name, lookback in self._graph.producers(plan.dag_id).items():
            other, read = others.get(name), merged(read_by(step.spans, lookback))
            if (
                other
                and other.plan.group == plan.group
                and other.steps.overlaps_after(step.at, read)
            ):
                return True
        return False

    def _is_held_by_past(self, id_: int, rerun: Rerun) -> bool:
        """Return whether `depends_on_past` would hold the rerun behind a run that has ended."""
        if not self._task_graph.looks_at_past:
            return False
        [row] = dag_runs.load(self._conn, [id_])
        if not ((previous := dag_runs.previous(self._conn, row)) and previous.ended_at):
            return False
        progress = RunProgress(self._task_graph, task_instances.load_tasks(self._conn, [id_])[id_])
        cleared = (to_clear(progress, each) for each in _clears(self._lane, row, rerun))
        again = [task for each in cleared for task in each.tasks(progress)] or list(progress)
        held = [task for task in again if self._task_graph.tasks[task.task_id].depends_on_past]
        return bool(depends_on_past.blocked_tasks(self._conn, row, progress, held))

    def _decide_missing(self, step: Step) -> tuple[Rerun, str]:
        head, timeline = self._dag.stored.head, self._timeline
        covered = merged(span for run in timeline.deciding(step.spans) for span in run.spans)
        if not without(step.spans, covered):
            return Rerun(TickAction.LEAVE), ""
        condition = needed_coverage(head)
        if condition and (gaps := self._coverage.gaps(condition, step.spans)):
            return Rerun(TickAction.BLOCKED), f"it waits for {short_list(gaps)}"
        return Rerun(TickAction.START), ""


def _input_events(p: Pass, dag: Dag, tick: Tick) -> tuple[int, ...]:
    head = dag.stored.head
    return () if head.clock else periods.input_events(p.conn, head, tick.spans)


def _give_new_events(p: Pass, dag: Dag, rows: Sequence[RunRow]) -> None:
    """Give the runs that events started those that have come for their intervals since.

    One that waits in the DAG's queue is left there, so that it still starts a run of its own.
    """
    rows = [r for r in rows if r.run_type == RunType.DATASET or r.clock in (BY_DATASETS, *PERIODS)]
    had = deliveries.consumed_ids(p.conn, [row.id for row in rows]) if rows else {}
    waiting = {event.id for event, _ in dag.event_queue or ()}
    for row in rows:
        newest = max(had[row.id], default=0)
        found = periods.input_events(p.conn, dag.stored.head, row.covered)
        p.consume_events(row, (id_ for id_ in found if id_ > newest and id_ not in waiting))


def _clears(lane: Lane, row: RunRow, rerun: Rerun) -> list[Clear]:
    """Return the requests that clear part of a run. If they clear nothing, it starts over."""
    if rerun.action == TickAction.REPROCESS:
        return []
    clear = partial(Clear, row.dag_id, row.id, f"repair {lane.backfill.row.id}")
    requests = [] if row.state == RunState.SUCCESS else [clear(failed=True)]
    if rerun.readers:
        requests.append(clear(task_ids=rerun.readers))
    return requests


def _run_again(p: Pass, lane: Lane, rows: Sequence[RunRow], reruns: Mapping[int, Rerun]) -> None:
    """Clear these ended runs, wholly or in part, and queue them."""
    whole = []
    for row in rows:
        requests = _clears(lane, row, reruns[row.id])
        # A run that was marked failed may have no task that is.
        if not (requests and lanes.clear_tasks(p, lane, row, requests)):
            whole.append(row)
    lanes.start_over(p, lane, whole)
    _give_new_events(p, p.state.dags[lane.plan.dag_id], rows)
    for row in rows:
        reason = "it was stale" if row.state == RunState.SUCCESS else "resumed"
        lanes.queue_again(p, lane, row, row.tick or row.data_interval_end, reason)
