"""Predicts which intervals a write will leave stale, so that a command can say so at once."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from typing import NamedTuple

from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.intervals.staleness import PAST, Assessment
from scheduler.rules.spans import FOREVER, Span, Spans, hull, merged, readers_of


class LeftStale(NamedTuple):
    """The intervals that will be stale, and what to repair so as to reach them all."""

    counts: Counter[str]  # by DAG
    first: dict[str, Span]  # the DAGs among them that no other is above, each with its range


def left_stale(
    assessment: Assessment,
    writes: Iterable[tuple[str, Spans]],
    *,
    is_live: bool,
    rerun: Mapping[str, Spans],
) -> LeftStale:
    """Follow writes of datasets downstream. `rerun` has, by DAG, the spans that run again anyway.

    So do the DAGs that a live write starts, and the walk goes on through those.
    """
    graph, found = assessment.graph, LeftStale(Counter(), {})
    seen: set[int] = set()
    ahead = [(uri, spans, is_live, False) for uri, spans in writes]
    for uri, spans, is_live, is_below in ahead:
        is_past = uri.startswith(PAST)
        readers: Mapping[str, timedelta] = (
            {uri.removeprefix(PAST): FOREVER} if is_past else graph.readers(uri)
        )
        for name, lookback in readers.items():
            timeline, reached = assessment.timeline(name), merged(readers_of(spans, lookback))
            timeline.load(reached)
            again: Collection[int] = {run.id for run in timeline.deciding(rerun.get(name, ()))}
            runs = [r for r in timeline.deciding(reached) if r.id not in seen and r.id not in again]
            if not (runs := [run for run in runs if run.started_at or run.has_succeeded]):
                continue
            seen.update(run.id for run in runs)
            own, head = merged(span for run in runs for span in run.spans), graph.heads.get(name)
            is_started = is_live and head and not head.period and uri in scheduled_on(head)
            if not is_started:
                found.counts[name] += len(runs)
                if not is_below:
                    found.first[name] = hull([*own, found.first.get(name, own[0])])
            uris = [*graph.outlets(name), *[PAST + name] * assessment.is_sequential(name)]
            ahead += ((each, own, bool(is_started), is_below or not is_started) for each in uris)
    return found
