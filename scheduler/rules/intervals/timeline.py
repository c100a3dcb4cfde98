"""Finds the run that decides the state of each time, where several runs of a DAG cover it."""

import heapq
from bisect import bisect_right
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from itertools import pairwise
from operator import itemgetter

from scheduler.rules.intervals.records import Records, RunRecord
from scheduler.rules.spans import END, Span, Spans, coalesced, hull, merged, overlap, without

_MOST_QUERIES = 32  # for one load. The gaps between further spans are read too

_Piece = tuple[datetime, datetime, RunRecord]


class Timeline:
    """A DAG's runs laid along time. `read` gives those that overlap a span, on demand."""

    def __init__(self, read: Callable[[Span], Iterable[RunRecord]]) -> None:
        self._read = read
        self._asked: list[Span] = []  # where `load` has nothing left to do
        self._loaded: list[Span] = []
        self._runs: dict[int, RunRecord] = {}
        self._pieces: list[_Piece] = []  # sorted and disjoint
        self._parts: dict[int, list[Span]] = {}

    def load(self, spans: Iterable[Span]) -> None:
        """Read the runs that overlap these spans, and every run that overlaps one of those."""
        if not (wanted := without(merged(spans), self._asked)):
            return
        count, self._asked = len(self._runs), merged([*self._asked, *wanted])
        self._fetch(wanted)
        touching = (run.spans for run in self._runs.values() if overlap(run.spans, wanted))
        self._fetch(merged(span for own in touching for span in own))
        if len(self._runs) > count:
            self._pieces, self._parts = _pieces(self._runs.values()), {}
            for start, end, run in self._pieces:
                self._parts.setdefault(run.id, []).append((start, end))

    def _fetch(self, spans: Spans) -> None:
        if unread := coalesced(without(spans, self._loaded), _MOST_QUERIES):
            self._runs.update((run.id, run) for span in unread for run in self._read(span))
            self._loaded = merged([*self._loaded, *unread])

    def deciding(self, spans: Iterable[Span]) -> list[RunRecord]:
        """Return the runs that decide some of these spans, out of those that have been loaded."""
        found, pieces = {}, self._pieces
        for start, end in spans:
            index = bisect_right(pieces, start, key=itemgetter(1))
            while index < len(pieces) and pieces[index][0] < end:
                found[pieces[index][2].id] = pieces[index][2]
                index += 1
        return list(found.values())

    def parts(self, run: RunRecord) -> Spans:
        """Return the spans that a loaded run decides, which are none if others replace it."""
        return self._parts.get(run.id, ())

    def find(self, id_: int) -> RunRecord | None:
        """Return the run with this row id, or None if it has not been loaded."""
        return self._runs.get(id_)


def timeline_of(records: Records, dag_id: str) -> Timeline:
    """Return the timeline of a DAG's stored runs."""
    return Timeline(partial(_runs_that_count, records, dag_id))


def _runs_that_count(records: Records, dag_id: str, span: Span) -> list[RunRecord]:
    """Leave out the failed runs that a success would replace, had it not been pruned.

    A backfill's failure counts, since it would have been a rerun of that very success.
    """
    runs = records.runs(dag_id, span)
    failed = [r for r in runs if r.ended_at and r.spans and not (r.has_succeeded or r.backfill_id)]
    if not failed:
        return runs
    pruned = merged(records.pruned_successes(dag_id, hull(s for r in failed for s in r.spans)))
    replaced = {run.id for run in failed if not without(run.spans, pruned)}
    return [run for run in runs if run.id not in replaced]


def _precedence(run: RunRecord) -> tuple[int, float, int]:
    """Rank runs, lowest first: the newest success, an unfinished run, the newest failure."""
    kind = 0 if run.has_succeeded else 1 if run.ended_at is None else 2
    return kind, (END - (run.ended_at or END)).total_seconds(), -run.id


def _pieces(runs: Iterable[RunRecord]) -> list[_Piece]:
    whole = sorted(((*span, run) for run in runs for span in run.spans), key=itemgetter(0))
    if all(one[1] <= other[0] for one, other in pairwise(whole)):
        return whole
    pieces: list[_Piece] = []
    covering: list[tuple[object, datetime, RunRecord]] = []
    index = 0
    for start, end in pairwise(sorted({at for piece in whole for at in piece[:2]})):
        while index < len(whole) and whole[index][0] == start:
            heapq.heappush(covering, (_precedence(whole[index][2]), *whole[index][1:]))
            index += 1
        while covering and covering[0][1] <= start:
            heapq.heappop(covering)
        if covering:
            run = covering[0][2]
            goes_on = pieces and pieces[-1][2] is run and pieces[-1][1] == start
            pieces.append((pieces.pop()[0] if goes_on else start, end, run))
    return pieces
