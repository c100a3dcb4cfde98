"""Reads the states of data intervals from the database, and says why one is not fresh."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import islice

from scheduler.errors import UserError
from scheduler.explain.stored_state import StoredState
from scheduler.rules.intervals import missing
from scheduler.rules.intervals.left_stale import left_stale
from scheduler.rules.intervals.missing import Grain
from scheduler.rules.intervals.records import LateWrite, RunRecord
from scheduler.rules.intervals.repair_plan import Interval, plan_repair
from scheduler.rules.intervals.staleness import PAST, Assessment, Cause, IntervalState
from scheduler.rules.reasons import Code, Reason, command, counted, short_list
from scheduler.rules.schedules.schedule import Tick
from scheduler.rules.spans import BEGINNING, END, Span, Spans, hull
from scheduler.store import intervals
from scheduler.store.intervals import StoredRecords
from scheduler.store.runs.dag_runs import RunRow

RECENT_RUNS = 1_000  # of a DAG, that are looked at when no range is given
_SHOWN = 3  # stale intervals that `why` explains


class Intervals:
    """The data intervals of a `StoredState`. Its answers share what they have read."""

    def __init__(self, stored: StoredState) -> None:
        self._s = stored

    @cached_property
    def assessment(self) -> Assessment:
        """The states of intervals as far as they have been examined, which all answers share."""
        return Assessment(self._s.data, StoredRecords(self._s.conn))

    def recent(self, dag_id: str, runs: int = RECENT_RUNS) -> Span:
        """Return a span that has so many of the DAG's newest runs, or all of them."""
        return intervals.start_of_newest(self._s.conn, dag_id, runs) or BEGINNING, END

    def grain(self, dag_id: str) -> Grain | None:
        """Return the ticks that divide the DAG's data, or None if nothing gives it any."""

        def own(name: str) -> Grain | None:
            stored = self._s.dag(name).stored
            return missing.own_grain(stored.head, stored.schedule)

        return missing.grain_of(self._s.data, dag_id, own, self._s.now)

    def missing(self, dag_id: str, window: Span, is_fed: bool = False) -> Iterator[Tick]:
        """Yield the DAG's past ticks or periods in the window that have no run, oldest first."""
        s, stored = self._s, self._s.dag(dag_id).stored
        if grain := self.grain(dag_id):
            given = s.data, self.assessment.records, stored.head, grain, window
            since = BEGINNING if is_fed else stored.first_ingested_at
            yield from missing.missing_ticks(*given, since=since, now=s.now)

    def between(self, dag_id: str, window: Span, most_missing: int) -> list[Interval]:
        """Return the DAG's intervals that overlap the window, oldest first."""
        assessment = self.assessment
        assessment.examine({dag_id: window})
        (timeline := assessment.timeline(dag_id)).load([window])
        found = [
            Interval(dag_id, assessment.state(dag_id, r), r) for r in timeline.deciding([window])
        ]
        ticks = islice(self.missing(dag_id, window), most_missing)
        found += (Interval(dag_id, IntervalState.MISSING, tick) for tick in ticks)
        return sorted(found, key=lambda interval: interval.spans[-1][1])

    def unfresh(self, windows: Mapping[str, Span]) -> list[Interval]:
        """Return the stale, running and failed intervals in these windows of DAGs."""
        (assessment := self.assessment).examine(windows)
        return [
            Interval(name, assessment.state(name, run), run)
            for name, window in windows.items()
            for run in assessment.unfresh(name, [window])
        ]

    def can_fill(self, dag_ids: Sequence[str], gap: Span) -> bool:
        """Return whether a repair of these DAGs, with `--missing`, would run anything there."""
        wanted = dict.fromkeys(dag_ids, gap)
        try:
            return bool(plan_repair(self.assessment, wanted, lambda _: None, self.missing).groups)
        except UserError:  # it has too many intervals, as the command will say
            return True

    def of_runs(self, runs: Iterable[RunRow]) -> dict[int, Interval]:
        """Return each run's interval, by its id. That of a replaced run is its replacement's.

        A run whose data interval has no length is left out.
        """
        by_dag: defaultdict[str, dict[int, Spans]] = defaultdict(dict)
        for run in runs:
            if spans := run.covered:
                by_dag[run.dag_id][run.id] = spans
        if not by_dag:
            return {}
        covered = {
            name: [s for spans in own.values() for s in spans] for name, own in by_dag.items()
        }
        (assessment := self.assessment).examine({n: hull(spans) for n, spans in covered.items()})
        found = {}
        for name, own in by_dag.items():
            (timeline := assessment.timeline(name)).load(covered[name])
            for id_, spans in own.items():
                deciding = timeline.deciding(spans)
                itself = [each for each in deciding if each.id == id_]
                states = (Interval(name, assessment.state(name, r), r) for r in itself or deciding)
                if worst := max(states, key=lambda i: i.state != IntervalState.FRESH, default=None):
                    found[id_] = worst
        return found

    def span_in_words(self, dag_id: str, spans: Spans) -> str:
        """Say from when to when some spans go, in the DAG's time zone."""
        start, end = hull(spans)
        parts = "parts of " if len(spans) > 1 else ""
        return f"{parts}{self._s.when(dag_id, start)} to {self._s.when(dag_id, end)}"

    def why_stale(self, interval: Interval) -> str | None:
        """Say what has made an examined interval stale, in whole sentences. None if nothing has."""
        name, run = interval.dag_id, interval.source
        cause = self.assessment.cause(name, run) if isinstance(run, RunRecord) else None
        if cause is None or interval.state != IntervalState.STALE:
            return None
        if cause.through is None:
            assert cause.write
            return f"{self._write_in_words(name, cause.write)}, after this run had read it."
        return f"It reads {self._input_in_words(name, cause)}"

    def _input_in_words(self, name: str, cause: Cause) -> str:
        assert cause.through and cause.root
        (producer, run), (root_dag, root) = cause.through, cause.root
        what = "what was left by" if cause.uri.startswith(PAST) else f"{cause.uri} from"
        source = f"{what} run {run.run_id} of {producer}"
        if cause.write:
            reader = "that run" if root.id == run.id else f"run {root.run_id} of {root_dag}"
            write = self._write_in_words(name, cause.write)
            return f"{source}, which is out of date. {write}, after {reader} had read it."
        again = "being run again" if root.ended_at is None else "run again without success"
        if root.id == run.id:
            return f"{source}, which {'is' if root.ended_at is None else 'was'} {again}."
        return f"{source}, which depends on run {root.run_id} of {root_dag}: {again}."

    def _write_in_words(self, name: str, write: LateWrite) -> str:
        at, writer = self._s.when(name, write.at), f"run {write.run_id} of {write.dag_id}"
        if write.uri.startswith(PAST):
            return f"Task {write.task_id}, with depends_on_past, changed in {writer} at {at}"
        by = f"by task {write.task_id} in {writer}" if write.dag_id else "from outside"
        times = self.span_in_words(name, write.spans)
        return f"The data of {write.uri} for {times} was written {by} at {at}"

    def recent_unfresh(self, dag_id: str) -> list[Interval]:
        """Return the intervals of the DAG's newest runs that are stale, running or failed."""
        return self.unfresh({dag_id: self.recent(dag_id)})

    def failure_reasons(self, found: Iterable[Interval]) -> list[Reason]:
        """Return one reason that counts the failed ones among a DAG's intervals, if any is."""
        if not (failed := [each for each in found if each.state == IntervalState.FAILED]):
            return []
        name, span = failed[0].dag_id, hull(s for interval in failed for s in interval.spans)
        within = self.span_in_words(name, [span])
        message = f"{name} has {counted(len(failed), 'failed interval')} within {within}."
        return [Reason(Code.FAILED_INTERVALS, name, message, repair_command([name], span))]

    def stale_reasons(self, found: Iterable[Interval]) -> list[Reason]:
        """Explain the newest of one DAG's intervals that are stale, and count the others."""
        stale = {i.key: i for i in found if i.state == IntervalState.STALE}
        newest = sorted(stale.values(), key=lambda interval: interval.spans[-1][1])
        reasons = [self._reason(interval) for interval in newest[-_SHOWN:]]
        if more := newest[:-_SHOWN]:
            name, span = more[0].dag_id, hull(s for interval in newest for s in interval.spans)
            message = (
                f"{name} has {counted(len(more), 'earlier stale interval')}, "
                f"from {self._s.when(name, span[0])} on."
            )
            reasons.append(Reason(Code.STALE, name, message, repair_command([name], span)))
        return reasons

    def _reason(self, interval: Interval) -> Reason:
        name, spans = interval.dag_id, interval.spans
        title = f"The interval of {name} for {self.span_in_words(name, spans)} is stale."
        message = f"{title} {self.why_stale(interval)}"
        return Reason(Code.STALE, name, message, repair_command([name], hull(spans)))

    def left_stale_by(
        self,
        writes: Iterable[tuple[str, Spans]],
        *,
        is_live: bool,
        rerun: Mapping[str, Spans] | None = None,
    ) -> list[str]:
        """Return a remark on what these writes of datasets leave stale, if they leave anything."""
        counts, first = left_stale(self.assessment, writes, is_live=is_live, rerun=rerun or {})
        if not counts:
            return []
        heads = self._s.data.heads
        listed = short_list(
            [f"{counted(n, 'interval')} of {name}" for name, n in counts.items()], 5
        )
        remedy = repair_command(sorted(first) if len(first) <= 5 else (), hull(first.values()))
        if all(name in heads and heads[name].repair_within for name in counts):
            return [
                f"This leaves {listed} stale. The scheduler repairs those that are no older than "
                f"their repair_within. To run them all now: {remedy}"
            ]
        return [f"This leaves {listed} stale. To run them again: {remedy}"]


def repair_command(dag_ids: Sequence[str], span: Span, *options: str) -> str:
    """Return the command that repairs a span of these DAGs."""
    start, end = map(datetime.isoformat, span)
    return command("repair", *dag_ids, "--from", start, "--to", end, *options)
