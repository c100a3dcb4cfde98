"""A sensor that waits for a run of another DAG, or for tasks of that run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Unpack

from dag_parser.sdk.binding import Binding
from dag_parser.sdk.context import Context
from dag_parser.sdk.deferral import clock
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.definition.keywords import at_most_one
from dag_parser.sdk.exceptions import PiFlowSkip, TaskFailure
from dag_parser.sdk.operators.empty import EmptyOperator
from dag_parser.sdk.sensors.base import BaseSensorOperator, SensorArguments, SensorFailure
from dag_parser.sdk.sensors.other_runs import (
    RUN_STATES,
    TASK_STATES,
    States,
    When,
    is_among,
    states,
)
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.task_requests import FindRuns, RunView
from dag_parser.timetables import parse_instant, zone_named

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG


_Span = tuple[datetime, datetime]
_INSTANT = timedelta(microseconds=1)


def _dates_before(date: datetime, delta: timedelta, dag: DAG | None) -> list[datetime]:
    """Return the dates that `date - delta` may mean, likeliest first. Clock changes add some."""
    elapsed = parse_instant(date - delta, UTC)
    if dag is None:
        return [elapsed]
    own = dag._clock()
    zone = zone_named(own.timetable.zone) if own and own.timetable.zone else dag.timezone
    local = parse_instant(date, zone).astimezone(zone).replace(tzinfo=None)
    wall_clock = parse_instant(local - delta, zone)
    if wall_clock == elapsed or dag.previous_schedule(elapsed + _INSTANT) == elapsed:
        return [elapsed]
    # A tick in the hour that clocks skip is moved, and then lies between the two.
    first, last = sorted((elapsed, wall_clock))
    tick = dag.previous_schedule(last + _INSTANT)
    between = [tick] if tick and first < tick < last else []
    return [wall_clock, *between, elapsed]


class ExternalTaskSensor(BaseSensorOperator):
    """Waits until a run of `external_dag_id`, or some of its tasks, are in `allowed_states`.

    `failed_states` fail the sensor and `skipped_states` skip it. With `check_existence`, an
    unknown DAG, task or group fails it at once. The run is the one with the date that
    `execution_date`, `execution_delta` or `execution_date_fn` gives. Without those it is the
    latest or, in a file written for Airflow, the one with this run's logical date.
    For example: `ExternalTaskSensor(task_id="loaded", external_dag_id="load")`.
    """

    keeps_state = False
    template_fields: Sequence[str] = (
        "external_dag_id",
        "external_task_id",
        "external_task_ids",
        "external_task_group_id",
        "execution_date",
    )

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str | None = None,
        external_task_ids: Collection[str] | None = None,
        external_task_group_id: str | None = None,
        allowed_states: States = None,
        skipped_states: States = None,
        failed_states: States = None,
        execution_date: When = None,
        execution_delta: timedelta | None = None,
        execution_date_fn: Callable[..., Any] | None = None,
        check_existence: bool = False,
        poll_interval: Duration | None = None,
        **kwargs: Unpack[SensorArguments],
    ) -> None:
        if poll_interval is not None:
            kwargs["poke_interval"] = poll_interval
        super().__init__(**kwargs)
        at_most_one(
            external_task_id=external_task_id,
            external_task_ids=external_task_ids or None,
            external_task_group_id=external_task_group_id,
        )
        at_most_one(
            execution_date=execution_date,
            execution_delta=execution_delta,
            execution_date_fn=execution_date_fn,
        )
        if execution_date_fn is not None and not callable(execution_date_fn):
            raise checks.wrong("execution_date_fn", execution_date_fn, "a function")
        if isinstance(execution_delta, int | float | str):
            execution_delta = checks.duration("execution_delta", execution_delta)
        self.external_dag_id, self.external_task_id = external_dag_id, external_task_id
        is_one = external_task_id and isinstance(external_task_id, str)
        self.external_task_ids = [str(external_task_id)] if is_one else external_task_ids
        self.external_task_group_id = external_task_group_id
        of_tasks = external_task_id or external_task_ids or external_task_group_id
        known = TASK_STATES if of_tasks else RUN_STATES
        self.allowed_states = states("allowed_states", allowed_states or "success", known)
        self.skipped_states = states("skipped_states", skipped_states, known)
        self.failed_states = states("failed_states", failed_states, known)
        if both := {*self.allowed_states} & {*self.skipped_states, *self.failed_states}:
            raise DefinitionError(f"The state {min(both)!r} is in two lists. Keep it in one.")
        self.execution_date, self.execution_delta = execution_date, execution_delta
        self.execution_date_fn = execution_date_fn
        self.check_existence = checks.flag("check_existence", check_existence)

    def poke(self, context: Context) -> bool:
        dag_id = checks.identifier("external_dag_id", self.external_dag_id)
        with_tasks = bool(self._task_ids_() or self.external_task_group_id)
        supervisor, missing, run_ids = clock.supervisor_of(self), [], set()
        for choices in self._spans_(context):
            asked = (FindRuns(dag_id=dag_id, dated=each, with_tasks=with_tasks) for each in choices)
            span, runs = choices[0], next((r for r in map(supervisor.ask, asked) if r != []), [])
            if runs is None:
                missing.append(self._report_absent_(f"a DAG {dag_id!r}"))
            elif not runs:
                dated = f" dated {span[0].isoformat()}" if span else ""
                missing.append(f"a run of {dag_id!r}{dated}")
                self._missing_run_ = span and (dag_id, span[0])
            else:
                run_ids.add(runs[0].run_id)
                missing += self._unfinished_(runs[0])
        self._waiting_for_ = ", and ".join(missing[:3])
        if not missing and "ti" in context:
            context["ti"].xcom_push("external_run_ids", sorted(run_ids))
        return not missing

    def _task_ids_(self) -> list[str]:
        given = self.external_task_ids or self.external_task_id or ()
        return [given] if isinstance(given, str) else list(given)

    def _spans_(self, context: Context) -> Sequence[Sequence[_Span | None]]:
        """Return, for each awaited run, the spans that its date may lie in, best first.

        A day without a time stands for that whole day.
        """
        if self.execution_date_fn is not None:
            found = Binding(self.execution_date_fn).call([context["logical_date"]], {}, context)
            dates = list(found) if isinstance(found, list | tuple | set) else [found]
        elif self.execution_delta is not None:
            earlier = _dates_before(context["logical_date"], self.execution_delta, self.dag)
            return [[(date, date) for date in earlier]]
        elif self.execution_date:
            dates = [self.execution_date]
        elif self._dialect_.external_task_run == "same_date":
            dates = [context["logical_date"]]
        else:
            return [[None]]
        zone = clock.context_zone(self)
        return [[(parse_instant(d, zone), parse_instant(d, zone, end_of_day=True))] for d in dates]

    def _unfinished_(self, run: RunView) -> list[str]:
        where = f"run {run.run_id} of {run.dag_id!r}"
        task_ids, group = self._task_ids_(), self.external_task_group_id
        present = {task.task_id for task in run.tasks}
        if group:
            task_ids = [task.task_id for task in run.tasks if task.is_in(group)]
            if not task_ids and self._dialect_.absent_external_group == "fails":
                groups = {name.rpartition(".")[0] for name in present}
                groups.update(*(task.unprefixed_groups for task in run.tasks))
                hint = did_you_mean(group, groups)
                raise SensorFailure(f"There is no task group {group!r} in {where}.{hint}")
            if not task_ids:
                return [self._report_absent_(f"a task group {group!r} in {where}")]
        missing = [
            self._report_absent_(f"a task {name!r} in {where}", did_you_mean(name, present))
            for name in task_ids
            if name not in present
        ]
        wanted = set(task_ids)
        seen = [(f"task {t.task_id} in {where}", t.state) for t in run.tasks if t.task_id in wanted]
        seen = seen if task_ids else [(where, run.state)]
        seen = [(what, state) for what, state in seen if not is_among(state, self.allowed_states)]
        endings = (self.failed_states, SensorFailure), (self.skipped_states, PiFlowSkip)
        for listed, ending in endings:
            for what, state in seen:
                if is_among(state, listed):
                    raise ending(f"The state of {what} is {state}.")
        return missing + [f"{what} (now {state})" for what, state in seen]

    def _report_absent_(self, what: str, hint: str = "") -> str:
        if self.check_existence:
            raise TaskFailure(f"check_existence is on, and there is no{what[1:]}.{hint}")
        return f"{what}, which does not exist"


class ExternalTaskMarker(EmptyOperator):
    """Succeeds at once. Unlike in Airflow, clearing it does not clear a task of another DAG."""

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str,
        logical_date: When = None,
        execution_date: When = None,
        recursion_depth: int = 10,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        self.external_dag_id, self.external_task_id = external_dag_id, external_task_id
        self.logical_date, self.recursion_depth = logical_date or execution_date, recursion_depth
        warn(
            "Clearing an ExternalTaskMarker clears nothing in another DAG. "
            f"Clear {external_task_id!r} of {external_dag_id!r} yourself when you need to."
        )
