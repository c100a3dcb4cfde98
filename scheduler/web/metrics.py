"""`/metrics` for Prometheus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from scheduler.actions.operations import metrics
from scheduler.rules.histogram import BOUNDS, Histogram
from scheduler.rules.intervals.staleness import IntervalState
from scheduler.rules.states import TASK_FINISHED, Outcome, RunState, TaskState
from scheduler.web.api.dependencies import READ, InstallationDep

router = APIRouter(include_in_schema=False)

_ENDED = [state for state in RunState if state.finished]
_UNDER_WAY = TaskState.QUEUED, TaskState.RUNNING, TaskState.RETRYING, TaskState.WAITING
_UNFRESH = IntervalState.STALE, IntervalState.FAILED, IntervalState.MISSING


@router.get("/metrics", dependencies=READ)
def scrape(installation: InstallationDep) -> Response:
    """Return the metrics in Prometheus's text format."""
    text = generate_latest(_Families(metrics.measure(installation)))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Families(Collector):
    def __init__(self, measures: metrics.Metrics) -> None:
        self._measures = measures

    def collect(self) -> Iterator[Metric]:
        now, counters = self._measures, self._measures.counters
        yield GaugeMetricFamily("dagbeat_scheduler_up", "1 if a scheduler leads.", now.is_up)
        yield GaugeMetricFamily("dagbeat_requests", "Requests awaiting the leader.", now.requests)
        intervals = Counter[str]()
        for own in counters.intervals.values():
            intervals.update(own)
        for name, text, states, counts in (
            ("dags", "DAGs. The live include the others.", now.dags, now.dags),
            ("runs", "Unfinished runs.", (RunState.QUEUED, RunState.RUNNING), now.runs),
            ("tasks", "Tasks under way.", _UNDER_WAY, now.tasks),
            (
                "intervals",
                f"Data intervals of the last {metrics.WINDOW.days} days.",
                _UNFRESH,
                intervals,
            ),
        ):
            gauge = GaugeMetricFamily(f"dagbeat_{name}", text, labels=["state"])
            yield _filled(gauge, states, counts)
        for name, text, label, values, counts in (
            ("firings", "Firings.", "outcome", Outcome, counters.firings),
            ("runs_ended", "Runs that ended.", "state", _ENDED, counters.runs),
            ("tasks_ended", "Tasks of those runs.", "state", sorted(TASK_FINISHED), counters.tasks),
        ):
            counter = CounterMetricFamily(f"dagbeat_{name}", text, labels=[label])
            yield _filled(counter, values, counts)
        yield _histogram("lateness", "From a tick to the start of its run.", counters.lateness)
        yield _histogram("pass", "The scheduler's passes.", now.passes)


def _filled(
    family: GaugeMetricFamily | CounterMetricFamily,
    labels: Iterable[str],
    counts: Mapping[str, int],
) -> Metric:
    """Add every label, even at zero, so that a first failure shows as an increase."""
    for label in labels:
        family.add_metric([str(label)], counts.get(label, 0))
    return family


def _histogram(name: str, text: str, counted: Histogram) -> Metric:
    bounds = *(str(float(bound)) for bound in BOUNDS), "+Inf"
    buckets = list(zip(bounds, accumulate(counted.counts), strict=True))
    return HistogramMetricFamily(f"dagbeat_{name}_seconds", text, buckets, counted.seconds)
