"""Explains what a DAG that runs once for each period is waiting for."""

from collections.abc import Iterable, Iterator
from itertools import islice

from scheduler.explain.intervals import Intervals, repair_command
from scheduler.explain.stored_state import StoredState
from scheduler.loop.datasets.periods import check
from scheduler.loop.state import Dag
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.intervals import periods
from scheduler.rules.intervals.periods import Coverage
from scheduler.rules.reasons import Code, Reason, command, short_list
from scheduler.rules.runs import gate
from scheduler.rules.schedules.schedule import MICROSECOND, Schedule, Tick
from scheduler.rules.spans import Span, merged, without
from scheduler.store import backfills
from scheduler.store.datasets import pending_periods
from scheduler.store.intervals import StoredRecords

_SHOWN = 5  # periods without a run
_LOOKED_AT = 500


def of_periods(
    s: StoredState, dag: Dag, lacking: list[str], span: Span | None = None
) -> Iterator[Reason]:
    """Explain the periods without a run: those in `span`, or else the newest that have some data.

    The datasets that they wait for are added to `lacking`.
    """
    name, head, intervals = dag.dag_id, dag.stored.head, Intervals(s)
    if not ((schedule := periods.schedule_of(head)) and head.datasets and head.period):
        return
    pending = merged(each for _, own in pending_periods.load(s.conn, [name]) for each in own)
    window = periods.widened(schedule, span) if span else intervals.recent(name)
    coverage = Coverage(s.data, StoredRecords(s.conn), window)
    ticks = (
        schedule.ticks_over(window) if span else _open_periods(s, dag, schedule, coverage, window)
    )
    for tick in islice(_without_run(s, name, head.period, ticks), _SHOWN):
        title = f"The {head.period} of {name} from {s.when(name, tick.spans[0][0])}"
        if gaps := coverage.gaps(head.datasets.condition, tick.spans):
            lacking += gaps
            needs = [
                f"{uri} for {short_list([intervals.span_in_words(name, [gap]) for gap in own])}"
                for uri, own in gaps.items()
            ]
            message = f"{title} waits for data: {'; '.join(needs[:_SHOWN])}."
            yield Reason(
                Code.WAITING_FOR_DATASETS, name, message, _remedy(s, intervals, name, gaps)
            )
        elif without(tick.spans, pending) or not next(check(s.conn, s.data, head, [tick])).is_due:
            message = f"{title} is covered, but no live write has come since to start its run."
            yield Reason(
                Code.MISSING, name, message, repair_command([name], tick.spans[0], "--missing")
            )
        elif not s.served or gate.block_reason(dag.run_counts(), automatic=True):
            yield Reason(Code.EVENTS_WAITING, name, f"{title} is covered, and waits.")
        else:
            yield Reason(Code.STARTING, name, f"{title} is covered, and is about to run.")


def _remedy(
    s: StoredState, intervals: Intervals, name: str, gaps: dict[str, list[Span]]
) -> str | None:
    uri, (gap, *_) = next(iter(gaps.items()))
    if gap[1] > s.now:
        return None
    if producers := list(s.data.writers(uri)):
        names = sorted({*producers, name})  # since its own period may not be over yet
        # Nothing fills a gap outside the producer's dates, and a run under way needs no help.
        return repair_command(names, gap, "--missing") if intervals.can_fill(names, gap) else None
    return command(
        "datasets", "emit", uri, "--from", gap[0].isoformat(), "--to", gap[1].isoformat()
    )


def _open_periods(
    s: StoredState, dag: Dag, schedule: Schedule, coverage: Coverage, window: Span
) -> Iterator[Tick]:
    """Yield the periods that have data which no run covers, newest first, or else the next one."""
    ran = merged(
        span for run in StoredRecords(s.conn).runs(dag.dag_id, window) for span in run.spans
    )
    written = merged(span for uri in scheduled_on(dag.stored.head) for span in coverage.of(uri))
    whole = merged(periods.widened(schedule, span) for span in without(written, ran))
    has_any = False
    for start, end in reversed(whole):
        while (at := schedule.latest(end)) and at > start:
            yield schedule.tick(at)
            end, has_any = at - MICROSECOND, True
    if not has_any and (at := schedule.next_after(ran[-1][1] if ran else s.now)):
        yield schedule.tick(at)


def _without_run(s: StoredState, name: str, period: str, ticks: Iterable[Tick]) -> Iterator[Tick]:
    page = list(islice(ticks, _LOOKED_AT))
    existing = backfills.existing(s.conn, name, period, page) if page else {}
    return (tick for tick in page if tick.at not in existing)
