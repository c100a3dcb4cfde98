"""What the scheduler knows of a DAG."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct, structs

from dag_parser.spec.access import AccessSpec
from dag_parser.spec.datasets import PERIODS, DatasetScheduleSpec
from dag_parser.spec.demand import DemandSpec
from dag_parser.spec.dialects import DialectName
from dag_parser.spec.partitioning import Partitioning
from dag_parser.spec.schedule import ClockSpec, TimetableSpec
from dag_parser.spec.task import CallbackType, TaskSpec
from dag_parser.spec.triggers import AnyTrigger

PARTITION_CONF_KEY = "partition"
OTHER_PARTITION_CONF_KEY = "partition_key"  # counts when the conf lacks the first


class DeadlineSpec(Struct, frozen=True, omit_defaults=True):
    """A time by which a DAG must have succeeded, which is checked even if it has no run."""

    name: str  # in words, and unique in its DAG
    by: TimetableSpec | None = None
    max_age: float = 0  # if it has no `by`
    notifies: bool = False


class PartitionSpec(Struct, frozen=True, omit_defaults=True):
    """One part of a run's `partition_key`, such as its day or its region."""

    format: str | None = None  # for `strftime`; without one, the run's conf names one of `keys`
    keys: tuple[str, ...] = ()


def partition_label(
    partitions: Sequence[PartitionSpec], local_date: datetime, conf: Mapping[str, Any]
) -> str | None:
    """Return the label of a run's partition, or None if it has none."""
    chosen = conf.get(PARTITION_CONF_KEY, conf.get(OTHER_PARTITION_CONF_KEY))
    parts = (
        local_date.strftime(part.format) if part.format else chosen
        for part in partitions
        if part.format or chosen in part.keys
    )
    return "/".join(map(str, parts)) or None


class DagSettings(Struct, frozen=True, omit_defaults=True):
    """All of a DAG but its tasks. It is small enough to keep in memory for every DAG."""

    dag_id: str
    description: str | None = None
    tags: tuple[str, ...] = ()
    timezone: str = "UTC"
    start_date: datetime | None = None  # UTC, inclusive
    end_date: datetime | None = None  # UTC, inclusive
    # The file computes its start date from the present, so ingest keeps the first one it saw.
    start_moves: bool = False
    clock: ClockSpec | None = None
    datasets: DatasetScheduleSpec | None = None
    triggers: tuple[AnyTrigger, ...] = ()
    timetables: tuple[TimetableSpec, ...] = ()  # users' own, for its `Cron` triggers
    access: AccessSpec | None = None
    deadlines: tuple[DeadlineSpec, ...] = ()
    demand: DemandSpec | None = None
    outlets: tuple[str, ...] = ()  # of all its tasks
    inlets: tuple[str, ...] = ()
    max_active_runs: int = 16
    max_active_tasks: int | None = None  # across its runs
    fail_fast: bool = False  # a task's failure stops the rest of its run
    starts_paused: bool = False
    pause_after_failures: int | None = None  # failed runs in a row
    run_timeout: float | None = None
    expected_duration: float | None = None  # its SLA, from a run's start
    callbacks: tuple[CallbackType, ...] = ()
    partitions: tuple[PartitionSpec, ...] = ()
    dialect: DialectName = "dagbeat"
    lookbacks: tuple[tuple[str, float], ...] = ()  # the URIs that it reads further back, by seconds
    repair_within: float | None = None  # the age up to which stale intervals run again unattended
    partitioning: Partitioning | None = None
    previous_ids: tuple[str, ...] = ()
    defined_as: str | None = None  # the id in its code, if the DAG has been renamed since
    # The imports of libraries with which its file begins, each as "module" or "module:name".
    libraries: tuple[str, ...] = ()
    unshared_libraries: str | None = None  # those that it imports later, and what comes first

    def under_id(self, dag_id: str) -> "DagSettings":
        """Return the settings for the DAG under this id, with a note of the id in its code."""
        if dag_id == self.dag_id:
            return self
        in_code = self.defined_as or self.dag_id
        defined_as = None if in_code == dag_id else in_code
        return structs.replace(self, dag_id=dag_id, defined_as=defined_as)

    @property
    def period(self) -> str | None:
        """The period for which it runs once, if its dataset schedule groups events by one."""
        group_by = self.datasets.group_by if self.datasets else None
        return group_by if group_by in PERIODS else None

    @property
    def schedule(self) -> str | None:
        """The schedule in the author's words."""
        parts = [str(self.clock)] if self.clock else []
        each = f", by {self.period}" if self.period else ""
        parts += [f"{self.datasets.condition}{each}"] if self.datasets else []
        return " or ".join(parts) or None


class DocSpec(Struct, frozen=True):
    """A `doc_md`, which is stored once however many tasks have it."""

    text: str
    owners: tuple[str, ...]  # task ids, and an empty text for the DAG itself


class DagSpec(Struct, frozen=True, omit_defaults=True):
    """A whole DAG, as ingest stores it for one version."""

    head: DagSettings
    tasks: tuple[TaskSpec, ...] = ()  # each after all of its upstream tasks
    params: str | None = None  # a JSON Schema: see `params.check_conf`
    docs: tuple[DocSpec, ...] = ()

    def doc(self, task_id: str = "") -> str | None:
        """Return the `doc_md` of a task, or else of the DAG."""
        return next((doc.text for doc in self.docs if task_id in doc.owners), None)
