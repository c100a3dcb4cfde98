"""Branches that go by the date or the time."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.operators.branching import BaseBranchOperator, Choice
from dag_parser.sdk.schedules.weekdays import WeekDay, week_days
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables import build

__all__ = ["BranchDateTimeOperator", "BranchDayOfWeekOperator", "LatestOnlyOperator"]


def _now(context: Any) -> datetime:
    return context.assignment.now or datetime.now(UTC)


class LatestOnlyOperator(BaseBranchOperator):
    """Skips the tasks right after it in a scheduled or backfill run whose next tick has passed."""

    def choose_branch(self, context: Any) -> Choice:
        assert self.dag
        dag, run, clock = self.dag, context.run, self.dag._clock()
        if clock and run.run_type in ("scheduled", "backfill"):
            tick = dag._tick_of(run.logical_date, run.data_interval_end)
            ticks = build(clock.timetable, dag._timing.zone, dag.start_date or tick)
            following = ticks.next_after(tick)
            if following and following < _now(context):
                return None
        return sorted(self.downstream_task_ids)


class _EitherOr(BaseBranchOperator):
    """A branch between two sets of tasks, by a test of the present or of the logical date."""

    def __init__(
        self,
        *,
        follow_task_ids_if_true: Choice,
        follow_task_ids_if_false: Choice,
        use_task_logical_date: bool = False,
        use_task_execution_date: bool = False,
        use_task_execution_day: bool = False,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.follow_task_ids_if_true = follow_task_ids_if_true
        self.follow_task_ids_if_false = follow_task_ids_if_false
        self.use_task_logical_date = checks.flag(
            "use_task_logical_date",
            use_task_logical_date or use_task_execution_date or use_task_execution_day,
        )

    def _is_true_at_(self, moment: datetime) -> bool:
        raise NotImplementedError

    def choose_branch(self, context: Context) -> Choice:
        moment = context["logical_date"] if self.use_task_logical_date else _now(context)
        is_true = self._is_true_at_(
            datetime.fromtimestamp(moment.timestamp(), context["dag"].timezone)
        )
        return self.follow_task_ids_if_true if is_true else self.follow_task_ids_if_false


class BranchDateTimeOperator(_EitherOr):
    """Branches on whether the time is between two bounds, both included, in the DAG's zone.

    Args:
        target_lower, target_upper: Datetimes or times of day. One of them may be None.
        follow_task_ids_if_true, follow_task_ids_if_false: The tasks to follow in each case.
        use_task_logical_date: Test the run's logical date, and not the present.
    """

    def __init__(
        self,
        *,
        target_lower: datetime | time | None,
        target_upper: datetime | time | None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if target_lower is None and target_upper is None:
            raise DefinitionError("Give target_lower, target_upper or both.")
        for name, bound in (("target_lower", target_lower), ("target_upper", target_upper)):
            if not isinstance(bound, datetime | time | None):
                raise checks.wrong(name, bound, "a datetime, a time or None")
        self.target_lower, self.target_upper = target_lower, target_upper

    def _is_true_at_(self, moment: datetime) -> bool:
        lower, upper = (_on(moment, bound) for bound in (self.target_lower, self.target_upper))
        if isinstance(self.target_upper, time) and self.target_lower is not None and upper < lower:
            if isinstance(self.target_lower, time):  # the span crosses midnight
                return moment >= lower or moment <= upper
            upper += timedelta(days=1)
        return lower <= moment <= upper


def _on(moment: datetime, bound: datetime | time | None) -> datetime:
    if bound is None:
        return moment
    zone: tzinfo | None = bound.tzinfo or moment.tzinfo
    if isinstance(bound, time):
        return datetime.combine(moment.date(), bound, zone)
    return bound.replace(tzinfo=zone)


class BranchDayOfWeekOperator(_EitherOr):
    """Branches on the day of the week, in the DAG's zone.

    Args:
        week_day: A day, such as "Monday" or `WeekDay.MONDAY`, or several.
        follow_task_ids_if_true, follow_task_ids_if_false: The tasks to follow in each case.
        use_task_logical_date: Test the run's logical date, and not the present.
    """

    def __init__(self, *, week_day: str | WeekDay | Iterable[str | WeekDay], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.week_day = week_day
        self._days_ = week_days(week_day)

    def _is_true_at_(self, moment: datetime) -> bool:
        return moment.isoweekday() in self._days_
