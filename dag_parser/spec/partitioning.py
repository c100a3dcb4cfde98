"""How the runs of a DAG on one of Airflow 3's partition timetables get their keys."""

from msgspec import Struct

from dag_parser.spec.datasets import Period
from dag_parser.spec.schedule import TimetableSpec


class PartitionedInput(Struct, frozen=True):
    """What a DAG's partition mapper takes the partitions of one dataset to be."""

    uri: str
    period: Period | None  # None: shorter than an hour
    key_format: str


class Partitioning(Struct, frozen=True, omit_defaults=True):
    """The partitions that a DAG runs for. Without a `key_format`, they are its producers'."""

    key_format: str | None = None
    zone: str = "UTC"
    period: Period | None = None  # what each covers, unless that is from one tick to the next
    ticks: TimetableSpec | None = None  # their dates, unless those are the periods' starts
    inputs: tuple[PartitionedInput, ...] = ()
