"""Spans as whole hours from a Monday's midnight, and stored records as plain lists."""

from datetime import UTC, datetime, timedelta

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.datasets import DatasetConditionSpec, DatasetScheduleSpec
from scheduler.rules.intervals.records import RunRecord
from scheduler.rules.states import RunState

ORIGIN, HOUR = datetime(2026, 3, 2, tzinfo=UTC), timedelta(hours=1)


def hour(number):
    return ORIGIN + number * HOUR


def spans(*pairs):
    return [(hour(start), hour(end)) for start, end in pairs]


def pairs(own):
    return [tuple((at - ORIGIN) // HOUR for at in span) for span in own]


def hours_in(own):
    return {number for start, end in pairs(own) for number in range(start, end)}


def spans_of(hours):
    """Return the fewest spans that have just these hours."""
    starts = sorted(n for n in hours if n - 1 not in hours)
    ends = sorted(n + 1 for n in hours if n + 1 not in hours)
    return spans(*zip(starts, ends, strict=True))


def run(id_, own, state="success", ended=0):
    ended_at = None if state == "running" else hour(ended)
    return RunRecord(id_, f"r{id_}", RunState(state), own[0][0], own, ORIGIN, ended_at, 0, None)


def consumer(name, uris, group_by=None, needs="all", **more):
    """Return a DAG on datasets, which writes the dataset of its own name."""
    schedule = DatasetScheduleSpec(DatasetConditionSpec(needs, tuple(uris)), group_by)
    return DagSettings(name, datasets=schedule, outlets=(name,), **more)


class Stored:
    """Runs by DAG, written spans by dataset, and ranges of pruned ticks."""

    def __init__(self, runs=(), written=(), pruned=()):
        self._runs, self._written, self._pruned = dict(runs), dict(written), list(pruned)

    def runs(self, dag_id, span):
        own = self._runs.get(dag_id, ())
        return [r for r in own if any(start < span[1] and span[0] < end for start, end in r.spans)]

    def written(self, uri, span):
        return [own for own in self._written.get(uri, ()) if own[0] < span[1] and span[0] < own[1]]

    def pruned_ticks(self, dag_id, clock, span):
        return self._pruned

    def pruned_runs(self, dag_id, span):
        return []

    def pruned_successes(self, dag_id, span):
        return []

    def task_specs(self, dag_ids):
        return dict.fromkeys(dag_ids, ())
