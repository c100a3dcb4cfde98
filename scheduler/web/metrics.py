"""`/metrics` for Prometheus."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import accumulate

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from scheduler.actions.operations import metrics
from scheduler.actions.stored_values import Pool
from scheduler.rules.alerts.outbox import Outbox
from scheduler.rules.histogram import BOUNDS, Histogram
from scheduler.rules.intervals.staleness import IntervalState
from scheduler.rules.runs.dag_health import DagHealth
from scheduler.rules.states import TASK_FINISHED, Outcome, RunState, TaskState
from scheduler.web.api.dependencies import READ, InstallationDep

router = APIRouter(include_in_schema=False)

_ENDED = [state for state in RunState if state.finished]
_UNDER_WAY = TaskState.QUEUED, TaskState.RUNNING, TaskState.RETRYING, TaskState.WAITING
_UNFRESH = IntervalState.STALE, IntervalState.FAILED, IntervalState.MISSING

# The name, the help and the value of each gauge with the one label `dag_id`.
_BY_DAG: tuple[tuple[str, str, Callable[[DagHealth], float | datetime | None]], ...] = (
    ("paused", "1 if the DAG is paused.", lambda dag: dag.is_paused),
    ("broken", "1 if its file fails to load, or a part is set aside.", lambda dag: dag.is_broken),
    (
        "last_success_timestamp_seconds",
        "When a run last ended in success.",
        lambda dag: dag.last.succeeded_at,
    ),
    (
        "last_run_duration_seconds",
        "How long the run took that ended last, cancelled ones aside.",
        lambda dag: dag.last.end.seconds if dag.last.end else None,
    ),
    (
        "last_run_lateness_seconds",
        "From the tick to the start of its newest scheduled run.",
        lambda dag: dag.last.start.lateness if dag.last.start else None,
    ),
    (
        "next_run_due_timestamp_seconds",
        "When its next scheduled run is due. In the past, it is overdue.",
        lambda dag: dag.due_at,
    ),
    (
        "oldest_unfinished_run_timestamp_seconds",
        "Since when its oldest unfinished run has been queued or running.",
        lambda dag: dag.unfinished_since,
    ),
)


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
        yield GaugeMetricFamily(
            "dagbeat_files_failing", "DAG files that fail to load.", now.failing_files
        )
        yield GaugeMetricFamily(
            "dagbeat_ingest_failing", "1 if the folder cannot be ingested.", now.is_ingest_failing
        )
        left_out = {
            "dags": now.by_dag.left_out,
            "dags_in_trouble": now.by_dag.left_out_in_trouble,
            "pools": now.pools_left_out,
        }
        yield _gauge("metrics_left_out", "Those past the bound on series.", "kind", left_out)
        yield from _of_dags(now.by_dag.kept)
        yield from _of_pools(now.pools)
        yield from _of_alerts(now.outboxes)


def _gauge(
    name: str, text: str, label: str, values: Mapping[str, float | datetime | None]
) -> Metric:
    family = GaugeMetricFamily(f"dagbeat_{name}", text, labels=[label])
    for key, value in values.items():
        if value is not None:
            family.add_metric([key], value.timestamp() if isinstance(value, datetime) else value)
    return family


def _of_dags(dags: list[DagHealth]) -> Iterator[Metric]:
    for name, text, value in _BY_DAG:
        yield _gauge(f"dag_{name}", text, "dag_id", {dag.dag_id: value(dag) for dag in dags})
    text = "1 if the run that ended last, cancelled ones aside, has this state."
    states = GaugeMetricFamily("dagbeat_dag_last_run_state", text, labels=["dag_id", "state"])
    for dag in dags:
        if end := dag.last.end:
            states.add_metric([dag.dag_id, "success"], not end.has_failed)
            states.add_metric([dag.dag_id, "failed"], end.has_failed)
    yield states


def _of_pools(pools: list[Pool]) -> Iterator[Metric]:
    for name, text, values in (
        ("slots", "The pool's size.", {p["name"]: p["slots"] for p in pools}),
        ("used_slots", "Slots that running tasks hold.", {p["name"]: p["running"] for p in pools}),
        ("queued_slots", "Slots that queued tasks want.", {p["name"]: p["queued"] for p in pools}),
    ):
        yield _gauge(f"pool_{name}", text, "pool", values)


def _of_alerts(outboxes: dict[str, Outbox]) -> Iterator[Metric]:
    unsent = {name: outbox.unsent for name, outbox in outboxes.items()}
    yield _gauge("alerts_unsent", "Alerts that it has yet to take.", "destination", unsent)
    failing = {name: bool(outbox.error) for name, outbox in outboxes.items()}
    yield _gauge("alert_destination_failing", "1 if the last try failed.", "destination", failing)
    labels = ["destination", "outcome"]
    tries = CounterMetricFamily("dagbeat_alert_messages", "Tries to send alerts.", labels=labels)
    for name, outbox in outboxes.items():
        tries.add_metric([name, "sent"], outbox.sent)
        tries.add_metric([name, "failed"], outbox.failed)
    yield tries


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
