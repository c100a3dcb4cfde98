"""What a DAG promises about when it succeeds, whether or not any run exists."""

from msgspec import Struct

from dag_parser.spec.clock import TimetableSpec


class DeadlineSpec(Struct, frozen=True, omit_defaults=True):
    name: str  # in words, and unique in its DAG
    by: TimetableSpec | None = None
    max_age: float = 0  # if it has no `by`
    notifies: bool = False
