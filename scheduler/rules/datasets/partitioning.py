"""Follows Airflow 3's partitions from producers to consumers, and finds where they do not fit."""

from collections.abc import Iterator

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.partitioning import PartitionedInput, Partitioning
from scheduler.rules.datasets.lineage import scheduled_on
from scheduler.rules.intervals.data_graph import DataGraph


def partitioning_of(graph: DataGraph, head: DagSettings) -> Partitioning | None:
    """Return the DAG's partitions. One that keeps its inputs' keys has its nearest producer's."""
    if not head.partitioning:
        return None
    heads, seen = [head], {head.dag_id}
    for each in heads:
        if each.partitioning and each.partitioning.key_format:
            return each.partitioning
        for _, producer in _producers(graph, each) if each.partitioning else ():
            if producer.dag_id not in seen:
                seen.add(producer.dag_id)
                heads.append(producer)
    return None


def mismatches(graph: DataGraph, head: DagSettings) -> Iterator[str]:
    """Yield a message for each producer with which the DAG would not run as it does in Airflow."""
    own = partitioning_of(graph, head)
    for uri, producer in _producers(graph, head):
        subject = f"{head.dag_id!r} is scheduled on {uri!r}, which {producer.dag_id!r} writes"
        if producer.partitioning and not head.partitioning:
            yield (
                f"{subject} in partitions. Those start it here, though not in Airflow. "
                "Use PartitionedAssetTimetable."
            )
        elif head.partitioning and not producer.partitioning:
            yield (
                f"{subject} without partitions. Here its data intervals count as partitions, "
                "though not in Airflow. Give it a CronPartitionTimetable."
            )
        elif head.partitioning and own and (given := partitioning_of(graph, producer)):
            inputs = (each for each in head.partitioning.inputs if each.uri == uri)
            taken = next(inputs, PartitionedInput(uri, own.period, own.key_format or ""))
            if problem := _mismatch(given, taken, own.zone):
                yield f"{subject} {problem}"


def _mismatch(given: Partitioning, taken: PartitionedInput, zone: str) -> str | None:
    if given.period != taken.period:
        return (
            f"by the {given.period or 'minute'}, but its mapper takes partitions by the "
            f"{taken.period or 'minute'}. Here it runs once for each period that is wholly "
            "covered, and in Airflow as keys arrive. Use a RollupMapper or FanOutMapper that fits."
        )
    if given.key_format != taken.key_format:
        return (
            f"with keys like {given.key_format!r}, but its mapper takes {taken.key_format!r}. "
            "Here partitions are matched by their times, and in Airflow by their keys. "
            "Make the formats the same."
        )
    if given.zone != zone and "%z" not in taken.key_format:
        return (
            f"with keys in {given.zone}, but its mapper reads them in {zone}. Here partitions are "
            "matched by their times, and in Airflow by their keys. Make the time zones the same."
        )
    return None


def _producers(graph: DataGraph, head: DagSettings) -> Iterator[tuple[str, DagSettings]]:
    for uri in dict.fromkeys(scheduled_on(head)):
        yield from ((uri, graph.heads[name]) for name in sorted(graph.writers(uri)))
