"""Decides the state of each data interval, and names the write that made one stale.

Nearly all intervals are fresh, so this starts from the few things that can make one otherwise:
late writes, and runs that have not succeeded. It loads only the runs that those lead to.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from enum import StrEnum, auto
from operator import itemgetter
from typing import NamedTuple

from dag_parser.spec.task import TaskSpec
from scheduler.rules.intervals.data_graph import DataGraph, in_order
from scheduler.rules.intervals.records import LateWrite, Records, RunRecord, TaskRecord
from scheduler.rules.intervals.timeline import Timeline, timeline_of
from scheduler.rules.schedules.schedule import MICROSECOND
from scheduler.rules.spans import (
    BEGINNING,
    END,
    FOREVER,
    Span,
    hull,
    merged,
    overlap,
    read_by,
    readers_of,
    within,
)
from scheduler.rules.states import TASK_PASSED, TaskState

# When a task with `depends_on_past` runs again, a late write of this and its DAG's id is recorded
# for the next run's spans. No dataset's URI begins with a space.
PAST = " past:"


class IntervalState(StrEnum):
    """The state of a data interval."""

    FRESH = auto()
    STALE = auto()
    RUNNING = auto()
    FAILED = auto()
    MISSING = auto()


class Cause(NamedTuple):
    """Why what a run has read is out of date."""

    uri: str  # that it reads
    # The write at the root. Without one, `root` is being run again, and has yet to write anew.
    write: LateWrite | None
    root: tuple[str, RunRecord] | None = None  # the DAG and run, if that is not this run
    through: tuple[str, RunRecord] | None = None  # the out-of-date run whose outlet it reads


class NewInput(NamedTuple):
    """A write that a run has not read, with the tasks that read it. None stands for all."""

    write: LateWrite
    readers: tuple[str, ...] | None


def state_of(run: RunRecord, cause: Cause | None) -> IntervalState:
    """Return the state of the spans that a run decides."""
    if run.has_succeeded:
        return IntervalState.STALE if cause else IntervalState.FRESH
    return IntervalState.FAILED if run.ended_at else IntervalState.RUNNING


def looks_at_past(tasks: Iterable[TaskSpec]) -> bool:
    """Return whether any of the tasks has `depends_on_past`."""
    return any(task.depends_on_past for task in tasks)


def new_inputs(
    graph: DataGraph,
    records: Records,
    dag_id: str,
    timeline: Timeline,
    window: Span,
    *,
    cycle: Collection[str] = (),
) -> dict[int, list[NewInput]]:
    """Return, by the id of each run in the window, the writes made since it read their datasets.

    A repair goes round a `cycle` of DAGs once, so its writes there do not count against its runs.
    Two runs of one DAG are a cycle too, if their spans interleave and each reads the other's.
    """
    specs = records.task_specs([dag_id])[dag_id]
    reads = graph.reads(dag_id) | ({PAST + dag_id: timedelta()} if looks_at_past(specs) else {})
    writes = [
        (write, within(readers_of(write.spans, lookback), window))
        for uri, lookback in reads.items()
        for write in records.late_writes(uri, read_by([window], lookback)[0])
    ]
    timeline.load(span for _, spans in writes for span in spans)
    newest: defaultdict[int, dict[object, LateWrite]] = defaultdict(dict)
    for write, spans in sorted(writes, key=lambda pair: pair[0].order):
        key = (write.uri, write.task_id) if write.uri.startswith(PAST) else write.uri
        for run in timeline.deciding(spans):
            is_own = write.run_id == run.run_id and write.dag_id == dag_id
            is_backward = write.dag_id == dag_id and write.spans[-1][1] > run.spans[-1][1]
            is_cyclic = is_backward or write.dag_id in cycle
            went_round = is_cyclic and write.backfill_id == (run.backfill_id or 0)
            may_follow = write.follows(run.started_at or BEGINNING, run.last_write)
            if may_follow and not (is_own or went_round):
                newest[run.id][key] = write
    named: defaultdict[str, list[str]] = defaultdict(list)
    for spec in specs if newest else ():
        for uri in spec.inlets:
            named[uri].append(spec.task_id)
    found: dict[int, list[NewInput]] = {}
    for id_, tasks in records.tasks(newest).items():
        reader = timeline.find(id_)
        assert reader
        for write in newest[id_].values():
            names = [write.task_id or ""] if write.uri.startswith(PAST) else named[write.uri]
            if unread := _unread(write, reader, tasks, names):
                found.setdefault(id_, []).append(unread)
    return found


def _unread(
    write: LateWrite, run: RunRecord, tasks: Sequence[TaskRecord], names: Collection[str]
) -> NewInput | None:
    """Return the write with its readers, if it was made after one of them started."""
    readers = [task for task in tasks if task.task_id in names]
    if not tasks:  # as for a run that was imported without them
        return NewInput(write, None) if run.ended_at else None
    for task in readers or tasks:
        # One that a person marked a success without its running counts as having read then.
        marked_at = (task.ended_at or BEGINNING) if task.state == TaskState.SUCCESS else None
        if (read_at := task.started_at or marked_at) and write.follows(read_at, task.last_write):
            return NewInput(write, tuple(names) if readers else None)
    return None


class _Findings(NamedTuple):
    """What one DAG's own records show within a window, before other DAGs' states count."""

    window: Span
    new_inputs: dict[int, list[NewInput]]
    unsuccessful: list[RunRecord]


_Reached = defaultdict[str, list[tuple[Span, Cause]]]  # by DAG, times that read something stale


class Assessment:
    """The states of intervals. Call `examine` for some spans of some DAGs, and then ask."""

    def __init__(self, graph: DataGraph, records: Records) -> None:
        self.graph, self.records = graph, records
        self.groups: list[list[str]] = []  # as `in_order` gives them
        self._timelines: dict[str, Timeline] = {}
        self._sequential: dict[str, bool] = {}
        self._findings: dict[str, _Findings] = {}
        self._causes: defaultdict[str, dict[int, Cause]] = defaultdict(dict)
        # Of each unsuccessful run, what it has written, and whether it has yet to write that anew.
        self._written: dict[int, dict[str, bool]] = {}

    def timeline(self, dag_id: str) -> Timeline:
        """Return the DAG's timeline, which keeps the runs that earlier calls have loaded."""
        if dag_id not in self._timelines:
            self._timelines[dag_id] = timeline_of(self.records, dag_id)
        return self._timelines[dag_id]

    def cause(self, dag_id: str, run: RunRecord) -> Cause | None:
        """Return why what an examined run has read is out of date, or None if it is not."""
        return self._causes[dag_id].get(run.id)

    def state(self, dag_id: str, run: RunRecord) -> IntervalState:
        """Return the state of the spans that an examined run decides."""
        return state_of(run, self.cause(dag_id, run))

    def has_new_input(self, dag_id: str, id_: int) -> bool:
        """Return whether something that this run reads was written after its reader started."""
        return dag_id in self._findings and id_ in self._findings[dag_id].new_inputs

    def is_rewriting(self, run: RunRecord) -> bool:
        """Return whether a task that had written was cleared, and has not succeeded since."""
        return any(self._written.get(run.id, {}).values())

    def unfresh(self, dag_id: str, spans: Iterable[Span]) -> list[RunRecord]:
        """Return the runs that decide some of these examined spans, and are not fresh."""
        causes, runs = self._causes[dag_id], self.timeline(dag_id).deciding(spans)
        return [run for run in runs if run.id in causes or not run.has_succeeded]

    def has_examined(self, dag_id: str, span: Span) -> bool:
        """Return whether earlier calls of `examine` have covered all of this span of the DAG."""
        own = self._findings.get(dag_id)
        return own is not None and own.window[0] <= span[0] and span[1] <= own.window[1]

    def is_sequential(self, dag_id: str) -> bool:
        """Return whether each of the DAG's runs depends on the one before it."""
        if dag_id not in self._sequential:
            self._sequential[dag_id] = looks_at_past(self.records.task_specs([dag_id])[dag_id])
        return self._sequential[dag_id]

    def examine(self, wanted: Mapping[str, Span]) -> None:
        """Work out the states of these spans, and of all that they read, to any depth."""
        self.groups = in_order([*wanted, *self._findings], self.graph.producers)
        self.records.task_specs([name for group in self.groups for name in group])  # in one read
        needed = {name: [span] for name, span in wanted.items()}
        for group in reversed(self.groups):
            for name in group if any(name in needed for name in group) else ():
                if window := self._widened(name, group, needed.get(name, [])):
                    self._findings[name] = self._find(name, group, window)
                    for producer, lookback in self.graph.producers(name).items():
                        needed.setdefault(producer, []).extend(read_by([window], lookback))
        self._propagate()

    def _widened(self, name: str, group: list[str], spans: list[Span]) -> Span | None:
        """Return a window of these spans and of the runs across their ends, if that is new."""
        start, end = hull(spans) if len(group) == 1 else (BEGINNING, END)
        if self.has_examined(name, (start, end)):
            return None
        if before := self._findings.get(name):
            start, end = hull([before.window, (start, end)])
        if name in self.graph.producers(name) or self.is_sequential(name):
            start = BEGINNING  # staleness can come down to it from any earlier run
        edges = [(at, at + MICROSECOND) for at in (start, end - MICROSECOND) if at > BEGINNING]
        across = (hull(run.spans) for edge in edges for run in self.records.runs(name, edge))
        return hull([(start, end), *(span for span in across if overlap([span], [(start, end)]))])

    def _find(self, name: str, group: list[str], window: Span) -> _Findings:
        timeline, cycle = self.timeline(name), group if len(group) > 1 else ()
        stored = self.records.unsuccessful_runs(name, window)
        timeline.load(span for run in stored for span in run.spans)
        unsuccessful = [run for run in stored if overlap(timeline.parts(run), [window])]
        self._note_written(name, unsuccessful)
        found = new_inputs(self.graph, self.records, name, timeline, window, cycle=cycle)
        return _Findings(window, found, unsuccessful)

    def _note_written(self, name: str, runs: list[RunRecord]) -> None:
        """Find what these unsuccessful runs have written, and what of that they will rewrite."""
        has_outlets = runs and self.graph.outlets(name)
        emitted = self.records.emitted(name, [run.run_id for run in runs]) if has_outlets else {}
        specs = self.records.task_specs([name])[name]
        on_past = {spec.task_id for spec in specs if spec.depends_on_past}
        pairs = {run.id: {*emitted.get(run.run_id, ())} for run in runs}
        succeeded = self.records.have_succeeded(pairs) if on_past else set()
        for run in runs:  # a backfill may be repeating an imported run, which has no attempts
            again = (task for task in on_past if run.backfill_id or (run.id, task) in succeeded)
            pairs[run.id].update((PAST + name, task) for task in again)
        for id_, tasks in self.records.tasks([id_ for id_, own in pairs.items() if own]).items():
            undone = {task.task_id for task in tasks if task.state not in TASK_PASSED}
            rewritten = {uri for uri, task_id in pairs[id_] if task_id in undone}
            self._written[id_] = {uri: uri in rewritten for uri, _ in pairs[id_]}

    def _propagate(self) -> None:
        """Give a cause to each run with a new input, and to each that reads from such a run."""
        self._causes.clear()
        reached: _Reached = defaultdict(list)
        for group in self.groups:
            for name in (name for name in group if name in self._findings):
                _, inputs, unsuccessful = self._findings[name]
                for run in filter(None, map(self.timeline(name).find, inputs)):
                    write = max((each.write for each in inputs[run.id]), key=lambda w: w.order)
                    self._mark(name, run, Cause(write.uri, write), reached)
                for run in unsuccessful:
                    uris = [uri for uri, anew in self._written.get(run.id, {}).items() if anew]
                    self._pass_on(name, run, uris, Cause("", None), reached)
            while name := next((name for name in group if name in reached), ""):
                self._mark_reached(name, reached)

    def _mark_reached(self, name: str, reached: _Reached) -> None:
        """Give a cause to the DAG's runs that staleness has reached."""
        own, timeline, causes = reached.pop(name), self.timeline(name), self._causes[name]
        done, last = self._findings[name].window
        if not (spans := within(merged(span for span, _ in own), (done, last))):
            return
        timeline.load([(spans[0][0], last)] if name in self.graph.producers(name) else spans)
        for span, cause in sorted(own, key=itemgetter(0)):
            for run in timeline.deciding(within([span], (done, last))):
                if run.id not in causes and not (cause.through and cause.through[1].id == run.id):
                    self._mark(name, run, cause, reached)
            if (done := max(done, span[1])) >= last:
                return

    def _mark(self, name: str, run: RunRecord, cause: Cause, reached: _Reached) -> None:
        self._causes[name][run.id] = cause
        uris = (*self.graph.outlets(name), PAST + name)
        own = uris if run.has_succeeded else self._written.get(run.id, ())
        self._pass_on(name, run, own, cause, reached)

    def _pass_on(
        self, name: str, run: RunRecord, uris: Iterable[str], cause: Cause, reached: _Reached
    ) -> None:
        """Have staleness reach the readers of these outlets of a run."""
        parts, through = self.timeline(name).parts(run), (name, run)
        for uri in uris:
            is_past = uri.startswith(PAST) and self.is_sequential(name)
            for reader, back in ({name: FOREVER} if is_past else self.graph.readers(uri)).items():
                if reader in self._findings:
                    onward = Cause(uri, cause.write, cause.root or through, through)
                    reached[reader] += ((span, onward) for span in readers_of(parts, back))
