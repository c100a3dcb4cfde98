"""What the scheduler knows of a task. Its code and arguments stay in the DAG file."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal

import msgspec
from msgspec import Struct

# The callbacks that the scheduler starts. The attempt itself calls `on_execute_callback`.
CallbackType = Literal["success", "failure", "retry", "skipped", "sla_miss"]

DEFAULT_QUEUE = "default"

MAX_INSTANCES = 100_000  # of one mapped task
MAX_ITEMS_BYTES = 64 * 2**20  # their arguments together
LEAST_MEMORY = 2**20  # a smaller `max_memory` is a number whose unit was forgotten


class TriggerRule(StrEnum):
    """Which states of its upstream tasks let a task run. The default is `ALL_SUCCESS`.

    Example: `EmptyOperator(task_id="end", trigger_rule=TriggerRule.ALL_DONE)`
    """

    ALL_SUCCESS = "all_success"
    ALL_FAILED = "all_failed"
    ALL_DONE = "all_done"
    ALL_SKIPPED = "all_skipped"
    ALL_DONE_MIN_ONE_SUCCESS = "all_done_min_one_success"
    ALL_DONE_SETUP_SUCCESS = "all_done_setup_success"
    ONE_SUCCESS = "one_success"
    ONE_FAILED = "one_failed"
    ONE_DONE = "one_done"
    NONE_FAILED = "none_failed"
    NONE_FAILED_MIN_ONE_SUCCESS = "none_failed_min_one_success"
    NONE_SKIPPED = "none_skipped"
    ALWAYS = "always"
    # Airflow 2's older names
    DUMMY = ALWAYS
    NONE_FAILED_OR_SKIPPED = NONE_FAILED_MIN_ONE_SUCCESS


class TaskSpec(Struct, frozen=True, omit_defaults=True):
    """The settings by which the scheduler orders, limits and retries a task."""

    task_id: str
    operator: str
    upstream: tuple[str, ...] = ()
    outlets: tuple[str, ...] = ()
    inlets: tuple[str, ...] = ()
    # There is nothing to run, so the scheduler completes it without a process.
    empty: bool = False
    # Its first attempt, at map index -1, only works out the instances.
    mapped: bool = False
    # Its instances wait only for those of the same index among this group's tasks.
    mapped_group: str | None = None
    # Only if it is mapped at several levels: the ids of its mapped groups, outermost first, and
    # then its own if it is mapped itself.
    mapped_levels: tuple[str, ...] = ()
    # The tasks whose results it, or a group that it is in, is mapped over.
    mapped_over: tuple[str, ...] = ()
    # The groups that it is in, but whose ids its own does not begin with.
    unprefixed_groups: tuple[str, ...] = ()

    retries: int = 0
    retry_delay: float = 0
    retry_backoff: float = 1  # each delay is this many times the last
    max_retry_delay: float | None = None
    timeout: float | None = None
    max_memory: int | None = None  # in bytes. 0 is no limit, and None leaves it to the setting
    rerun_if_interrupted: bool = True
    sla: float | None = None
    callbacks: tuple[CallbackType, ...] = ()

    trigger_rule: TriggerRule = TriggerRule.ALL_SUCCESS
    depends_on_past: bool = False
    wait_for_downstream: bool = False  # counts only with `depends_on_past`
    waits_for_past_to_skip: bool = False  # counts only with `depends_on_past`
    is_setup: bool = False
    is_teardown: bool = False
    teardown_fails_run: bool = False
    # Setups further up than its parents, which must have succeeded whatever its trigger rule.
    needs_setups: tuple[str, ...] = ()
    # For a teardown: the tasks between its setups and its parents, which must have finished.
    outlasts: tuple[str, ...] = ()

    priority: int = 1  # with its weight rule applied; the highest goes first
    queue: str | None = None  # of the workers that run it; None is the default one
    pool: str | None = None
    pool_slots: int = 1
    max_active: int | None = None  # its running instances, across runs
    max_active_in_run: int | None = None

    # Only the pages use the fields from here on. Each is also named in `DISPLAY_FIELDS`.
    groups: tuple[str, ...] = ()  # the ids of the task groups around it, outermost first
    labels: tuple[tuple[str, str], ...] = ()  # upstream tasks, each with the label of its edge


# Earlier releases did not store these, so an upgrade can add them to a file that has not changed.
DISPLAY_FIELDS = ("groups", "labels")


class NestedItem(Struct, frozen=True):
    """The item of an instance that is mapped at several levels, with one entry for each level."""

    path: tuple[int, ...]  # its position within its instance of the level above
    indexes: tuple[int, ...]  # the map index that the tasks of that level have
    items: tuple[str | None, ...]  # None where the level had nothing to map over

    def as_text(self) -> str:
        """Return the item as it is stored, which `nested_item` reads."""
        return msgspec.json.encode(self).decode()


def nested_item(item: str | None) -> NestedItem | None:
    """Decode the item of such an instance. Return None for an instance with one level."""
    return msgspec.json.decode(item, type=NestedItem) if item and item[0] == "{" else None


def shared_depth(one: Sequence[str], other: Sequence[str]) -> int:
    """Return how many mapped levels two tasks share. Instances match one to one on those."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), min(len(one), len(other)))
