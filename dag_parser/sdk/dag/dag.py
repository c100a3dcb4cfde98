"""The DAG: a schedule and a graph of tasks."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Any, Self, Unpack

from msgspec.structs import replace

from dag_parser.sdk import current, extension_points
from dag_parser.sdk.context import running_context
from dag_parser.sdk.dag import access_spec, trigger_specs
from dag_parser.sdk.dag.arguments import (
    DAG_ALIASES,
    DAG_KEYWORDS,
    SETTINGS,
    Callbacks,
    DagArguments,
    resolve_dag_aliases,
)
from dag_parser.sdk.dag.param_schema import schema_of
from dag_parser.sdk.dag.task_checks import check_dag
from dag_parser.sdk.datasets import uris_of
from dag_parser.sdk.deadlines import Deadline, deadline_specs
from dag_parser.sdk.definition import checks, keywords
from dag_parser.sdk.definition.collector import record_dag, record_incomplete_dag, warn
from dag_parser.sdk.definition.descriptors import OverridableProperty
from dag_parser.sdk.definition.keywords import REFUSED_ON_DAGS, refuse
from dag_parser.sdk.definition.source_locations import (
    LocatedError,
    SourceLocation,
    location_of,
    user_frames,
    user_location,
)
from dag_parser.sdk.graph.task_graph import Graph
from dag_parser.sdk.params import UNSET, DagParam, ParamsDict
from dag_parser.sdk.schedules.custom_timetables import CustomTimetable, timetable_named
from dag_parser.sdk.schedules.demand import Tide, Wave, Window, read_demand
from dag_parser.sdk.schedules.moving_start_date import reads_the_present
from dag_parser.sdk.schedules.partitions import Partition
from dag_parser.sdk.schedules.timing import (
    Instant,
    Schedule,
    TimingArguments,
    read_timing,
    refuse_clock_options,
)
from dag_parser.sdk.tasks.arguments import TASK_KEYWORDS
from dag_parser.sdk.triggers import Cron, Trigger
from dag_parser.spec.dag import DagSettings, DagSpec
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.spec.schedule import Catchup, ClockSpec, TimetableSpec
from dag_parser.spec.task import CallbackType
from dag_parser.spec.task_requests import GetDag
from dag_parser.spec.triggers import CronSpec
from dag_parser.timetables import Timetable, build, parse_instant, zone_named
from dag_parser.timetables.building import check_days
from dag_parser.timetables.precomputed import unpack

if TYPE_CHECKING:
    from dag_parser.sdk.graph.task_groups import TaskGroup
    from dag_parser.sdk.tasks.base_operator import BaseOperator

_MOMENTS: tuple[CallbackType, ...] = ("success", "failure", "sla_miss")

_open: list[DAG] = []


def current_dag() -> DAG | None:
    """The DAG of the innermost `with` block."""
    return _open[-1] if _open else None


class DAG:
    """A schedule and a graph of tasks. Each argument but `dag_id` may also be assigned later."""

    description: str | None
    tags: list[str]
    partitions: tuple[Partition, ...]
    triggers: list[Trigger]
    timetables: tuple[str, ...]
    deadlines: list[Deadline]
    runs_as: str | None
    secrets: list[str]
    writeback: bool
    acknowledged: bool
    requires_grant: str | None
    demand: Tide | Wave | None
    windows: Window | Sequence[Window]
    min_pull_interval: timedelta | float | str
    max_active_runs: int
    max_active_tasks: int | None
    max_consecutive_failed_dag_runs: int
    fail_fast: bool
    dagrun_timeout: timedelta | None
    expected_duration_seconds: timedelta | None
    is_paused_upon_creation: bool | None
    auto_register: bool
    default_args: dict[str, Any]
    params: ParamsDict
    on_success_callback: Callbacks | None
    on_failure_callback: Callbacks | None
    on_sla_miss_callback: Callbacks | None
    user_defined_macros: dict[str, Any]
    user_defined_filters: dict[str, Callable[..., Any]]
    render_template_as_native_obj: bool
    template_searchpath: list[str]
    template_undefined: type | str
    jinja_environment_kwargs: dict[str, Any]
    dag_display_name: str | None
    doc_md: str | None

    # Loading its file sets these, from the project's Airflow settings and plugins.
    _xcom_backend: Any = None
    _listeners: Sequence[object] = ()
    _listener_callbacks: Mapping[str, Sequence[Callable[..., Any]]] = {}  # by type of callback

    # Older providers ask. There are no SubDAGs.
    is_subdag, parent_dag = False, None

    # Worked out again whenever one of `TimingArguments` is assigned.
    timezone: tzinfo
    start_date: datetime | None
    end_date: datetime | None
    catchup: bool | Catchup
    schedule: Any
    schedule_interval: Any

    def __init__(
        self,
        dag_id: str,
        description: str | None = None,
        *positional: Schedule | None,
        **arguments: Unpack[DagArguments],
    ) -> None:
        if positional:
            if len(positional) > 1 or arguments.keys() & {"schedule", "schedule_interval"}:
                raise DefinitionError(
                    "DAG takes dag_id, description and schedule in that order, and each once. "
                    "Pass the other arguments by name."
                )
            arguments["schedule"] = positional[0]
        self._define(user_location(), dag_id, description, arguments)

    @classmethod
    def _defined_at(
        cls,
        place: SourceLocation,
        dag_id: str,
        description: str | None,
        arguments: Mapping[str, Any],
    ) -> Self:
        """For a decorator, whose arguments stand on another line than the one that is running."""
        made = cls.__new__(cls)
        try:
            made._define(place, dag_id, description, arguments)
        except DefinitionError as error:
            raise LocatedError(str(error), *place) from None
        return made

    def _define(
        self,
        place: SourceLocation,
        dag_id: str,
        description: str | None,
        arguments: Mapping[str, Any],
    ) -> None:
        self._dag_id = checks.identifier("dag_id", dag_id)
        self.dialect_name = current.dialect_of(self._dag_id)
        self.dialect = current.dialects[self.dialect_name]
        self.place = place
        self.fileloc = place.file
        self.file = ""  # as a POSIX path below its source's folder, once loaded from one
        self.graph = Graph(self._dag_id)
        self.task_dict: dict[str, BaseOperator] = {}

        unless_given = {"schedule": UNSET, "max_active_tasks": self.dialect.max_active_tasks}
        given = unless_given | resolve_dag_aliases(arguments) | {"description": description}
        if given.get("max_active_runs") is None:
            given["max_active_runs"] = self.dialect.max_active_runs
        for name, (check, default) in SETTINGS.items():
            vars(self)[name] = check(name, given.pop(name, default))
        self.dag_display_name = self.dag_display_name or self._dag_id
        timing: dict[str, Any] = {name: given.pop(name, None) for name in TimingArguments._fields}
        for name, value in given.items():
            if name in REFUSED_ON_DAGS:
                refuse(name, value, REFUSED_ON_DAGS[name])
            else:
                warn(keywords.unknown_keyword(name, "DAG", DAG_KEYWORDS), place)
        self._set_timing(TimingArguments(**timing))
        own_start = timing["start_date"] is not None
        self._watch_start(("start_date",) if own_start else ("default_args", "start_date"), place)
        self._check_window()
        record_dag(self)

    def _set_timing(self, given: TimingArguments) -> None:
        # These are read again at each assignment, and an iterator can be read only once.
        read: list[Any] = [list(each) if isinstance(each, Iterator) else each for each in given]
        given = TimingArguments(*read)
        self._given = given
        given = given._replace(
            start_date=self._own_or_default("start_date", given.start_date),
            end_date=self._own_or_default("end_date", given.end_date),
        )
        self._timing = timing = read_timing(given, self.dialect)
        schedule = None if given.schedule is UNSET else given.schedule
        vars(self).update(
            timezone=zone_named(timing.zone),
            start_date=timing.start,
            end_date=timing.end,
            catchup={"all": True, "once": False}.get(timing.catchup, timing.catchup),
            date_by=timing.clock and timing.clock.date_by,
            schedule=schedule,
            schedule_interval=schedule,
            timetable=given.timetable or schedule,
        )

    def _own_or_default(self, name: str, own: Instant | None) -> Instant | None:
        default: Instant | None = self.default_args.get(name)
        return default if own is None else own

    def _watch_start(self, keys: tuple[str, ...], place: SourceLocation) -> None:
        start = None if self._timing.start_is_implied else self._timing.start
        self._start_moves = start is not None and _moves(start, keys, place)
        if self._start_moves:
            warn(
                f"The start_date of DAG {self.dag_id!r} is computed from the present, so the "
                "first value seen is kept. Write a fixed date, such as datetime(2026, 1, 1).",
                place,
            )

    def _check_window(self) -> None:
        start, end = self.start_date, self.end_date
        # A moving start passes a fixed end in time, but the start that ingest kept does not.
        moves = self._start_moves or self._timing.start_is_implied
        if start and end and end < start and not moves:
            raise DefinitionError(
                f"end_date {end.astimezone(self.timezone):%Y-%m-%d %H:%M} is before start_date "
                f"{start.astimezone(self.timezone):%Y-%m-%d %H:%M}, so the DAG could never run. "
                "Correct one of them."
            )

    def __setattr__(self, name: str, value: Any) -> None:
        name = DAG_ALIASES.get(name, name)
        if name == "dag_id":
            raise DefinitionError("dag_id cannot be changed later. Pass it to DAG(...).")
        if name in TimingArguments._fields:
            self._set_timing(self._given._replace(**{name: value}))
            if name == "start_date":
                self._watch_start((), user_location())
            self._check_window()
            return
        if name in REFUSED_ON_DAGS:
            refuse(name, value, REFUSED_ON_DAGS[name])
        super().__setattr__(name, SETTINGS[name][0](name, value) if name in SETTINGS else value)
        if name == "default_args":
            self.start_date = self._given.start_date  # type: ignore[assignment]

    @property
    def dag_id(self) -> str:
        return self._dag_id

    @property
    def concurrency(self) -> int | None:
        return self.max_active_tasks

    @property
    def folder(self) -> str:
        return os.path.dirname(self.fileloc)

    @OverridableProperty
    def relative_fileloc(self) -> str:
        return self.file or self.fileloc

    filepath = relative_fileloc

    @OverridableProperty
    def safe_dag_id(self) -> str:
        return self.dag_id.replace(".", "__dot__")

    @OverridableProperty
    def task_count(self) -> int:
        return len(self.task_dict)

    @property
    def owner(self) -> str:
        return ", ".join(sorted({str(task.owner) for task in self.task_dict.values()}))

    @property
    def tasks(self) -> list[BaseOperator]:
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        return list(self.task_dict)

    @property
    def roots(self) -> list[BaseOperator]:
        return [task for name, task in self.task_dict.items() if not self.graph.upstream[name]]

    @property
    def leaves(self) -> list[BaseOperator]:
        return [task for name, task in self.task_dict.items() if not self.graph.downstream[name]]

    @property
    def task_group(self) -> TaskGroup:
        from dag_parser.sdk.graph.task_groups import root_of

        return root_of(self)

    @property
    def task_group_dict(self) -> dict[str, TaskGroup]:
        return dict(self.task_group.all_groups)

    def has_task_group(self, task_group_id: str) -> bool:
        return task_group_id in self.task_group.all_groups

    @property
    def task(self) -> Any:
        """`@dag.task` is `@task` with this DAG as `dag=`."""
        from dag_parser.sdk.task_decorators import BoundTasks

        return BoundTasks(self)

    def param(self, name: str, default: Any = UNSET) -> DagParam:
        """Declares a param, and returns what stands for its value in a task's arguments."""
        if default is not UNSET:
            self.params[name] = default
        return DagParam(name)

    def has_task(self, task_id: str) -> bool:
        return task_id in self.task_dict

    def get_task(self, task_id: str) -> BaseOperator:
        if task_id not in self.task_dict:
            raise DefinitionError(
                f"DAG {self.dag_id!r} has no task {task_id!r}."
                + did_you_mean(task_id, self.task_dict)
            )
        return self.task_dict[task_id]

    def add_task(self, task: BaseOperator) -> None:
        namesake = self.task_dict.get(task.task_id)
        if namesake is task:
            return
        if task.dag is not None:
            raise DefinitionError(
                f"Task {task.task_id!r} belongs to DAG {task.dag.dag_id!r}, and cannot also be in "
                f"{self.dag_id!r}. Link DAGs with a Dataset."
            )
        if namesake is not None:
            raise DefinitionError(
                f"DAG {self.dag_id!r} already has a task {task.task_id!r}, made on line "
                f"{namesake._location_.line}. Give each task its own task_id."
            )
        self.graph.add_task(task.task_id)
        self.task_dict[task.task_id] = task
        task._dag = self

    def add_tasks(self, tasks: Iterable[BaseOperator]) -> None:
        for task in tasks:
            self.add_task(task)

    def set_dependency(self, upstream_task_id: str, downstream_task_id: str) -> None:
        self.get_task(upstream_task_id).set_downstream(self.get_task(downstream_task_id))

    def topological_sort(self) -> list[BaseOperator]:
        return [self.task_dict[task_id] for task_id in self.graph.order()]

    def check_cycle(self) -> None:
        """Raises `DefinitionError` if the tasks form a cycle."""
        self.graph.order()

    def validate(self) -> None:
        """Raises `DefinitionError` for whatever ingest would refuse."""
        self.spec()

    def get_template_env(self, *, force_sandboxed: bool = False) -> Any:
        """A Jinja environment with this DAG's settings. `force_sandboxed` makes it give text."""
        from dag_parser.sdk.templates.rendering import environment_for

        return environment_for(None if force_sandboxed else self, self)

    def get_last_dagrun(
        self, session: object = None, include_externally_triggered: bool = False
    ) -> Any:
        """In a task: the run with the latest logical date, or None."""
        return running_context("get_last_dagrun").last_run(
            self.dag_id, include_externally_triggered
        )

    def get_dagrun(self, execution_date: Any = None, run_id: str | None = None) -> Any:
        """In a task: the run with that logical date or id, or None."""
        return running_context("DagRun.find").find_run(self.dag_id, run_id, execution_date)

    def get_is_paused(self) -> bool | None:
        view = running_context("DagModel.get_dagmodel").supervisor.ask(GetDag(self.dag_id))
        return None if view is None else view.paused

    def following_schedule(self, instant: datetime) -> datetime | None:
        """The first tick after it, in UTC."""
        instant = parse_instant(instant, self.timezone)
        return ticks.next_after(instant) if (ticks := self._ticks(instant)) else None

    def previous_schedule(self, instant: datetime) -> datetime | None:
        instant = parse_instant(instant, self.timezone)
        return ticks.previous_before(instant) if (ticks := self._ticks(instant)) else None

    def _tick_of(self, logical_date: datetime, interval_end: datetime) -> datetime:
        """The tick that a clock run with these dates belongs to."""
        clock = self._clock()
        if clock and clock.timetable.covers:
            return logical_date
        if clock and clock.timetable.expansion:
            ticks = unpack(clock.timetable.expansion)
            tick = ticks.first_dated_from(logical_date)
            return tick if tick and ticks.interval(tick) else interval_end
        return interval_end

    def _ticks(self, instant: datetime) -> Timetable | None:
        clock, zone = self._clock(), self._timing.zone
        # Only ingest knows where a moving start was fixed. A run's own date is a tick too.
        anchor = instant if self._start_moves else self.start_date or instant
        return build(clock.timetable, zone, anchor) if clock else None

    def _clock(self) -> ClockSpec | None:
        clock, own = self._timing.clock, self._timing.own
        if clock and own:
            expansion = self._expanded(own).expansion
            return replace(clock, timetable=replace(clock.timetable, expansion=expansion))
        return clock

    def _expanded(self, own: CustomTimetable) -> TimetableSpec:
        if self.start_date is None or self._start_moves:
            raise DefinitionError(
                f"The timetable {own.name!r} is followed from start_date, so the DAG needs a fixed "
                "one. Add start_date=datetime(2026, 1, 1), or whichever day is its first."
            )
        return own.expanded(self.timezone, self.start_date, self.end_date)

    def _trigger_timetables(self) -> tuple[TimetableSpec, ...]:
        """Users' own: those of declared triggers, and those offered to added ones."""
        declared = (trigger.own for trigger in self.triggers if isinstance(trigger, Cron))
        found: dict[str, CustomTimetable] = {}
        for own in (*declared, *map(timetable_named, self.timetables)):
            if isinstance(own, CustomTimetable) and found.setdefault(own.name, own) != own:
                raise DefinitionError(
                    f"Its triggers have two timetables called {own.name!r}. Give each its own "
                    "name with register_timetable."
                )
        return tuple(self._expanded(found[name]) for name in sorted(found))

    def _check_clocks(self, head: DagSettings) -> None:
        anchor = head.start_date or datetime.now(UTC)
        if head.clock:
            check_days(head.clock.timetable, head.timezone, anchor)
        else:
            refuse_clock_options(self._given)
        for trigger in head.triggers:
            if isinstance(trigger, CronSpec):
                zone = trigger.timezone or head.timezone
                check_days(trigger.clock.timetable, zone, anchor)

    def test(self, *positional: Any, **options: Any) -> Any:
        """Runs the DAG once in the foreground: see docs/testing.md."""
        return extension_points.dag_tester()(self, *positional, **options)

    def spec(self) -> DagSpec:
        """Raises `PlacedError` for what only the finished DAG can show, such as a cycle."""
        from dag_parser.sdk.dag.task_specs import task_specs

        tasks = task_specs(self)
        try:
            head = self._head()
            self._check_clocks(head)
        except DefinitionError as error:
            raise LocatedError(f"DAG {self.dag_id!r}: {error}", *self.place) from None
        params = schema_of(self, scheduled=bool(head.clock or head.datasets))
        try:
            access_spec.check_unattended(head, params, self.acknowledged)
        except DefinitionError as error:
            raise LocatedError(f"DAG {self.dag_id!r}: {error}", *self.place) from None
        check_dag(self, head, tasks)
        return DagSpec(head, tasks, params)

    def _head(self) -> DagSettings:
        from dag_parser.sdk.callbacks.lookup import callbacks_for

        timing, paused = self._timing, self.is_paused_upon_creation
        timeout, expected = self.dagrun_timeout, self.expected_duration_seconds
        outlets = uris_of(outlet for task in self.task_dict.values() for outlet in task.outlets)
        inlets = uris_of(inlet for task in self.task_dict.values() for inlet in task.inlets)
        return DagSettings(
            dag_id=self.dag_id,
            description=self.description,
            tags=checks.names("tags", self.tags),
            timezone=timing.zone,
            start_date=timing.start,
            end_date=timing.end,
            start_moves=self._start_moves or timing.start_is_implied,
            clock=self._clock(),
            timetables=self._trigger_timetables(),
            datasets=timing.datasets,
            triggers=trigger_specs.triggers_of(self, outlets, inlets),
            access=access_spec.access_of(self),
            deadlines=deadline_specs(self),
            outlets=outlets,
            inlets=inlets,
            demand=read_demand(self.demand, self.windows, self.min_pull_interval, timing.zone),
            max_active_runs=self.max_active_runs,
            max_active_tasks=self.max_active_tasks,
            fail_fast=self.fail_fast,
            starts_paused=self.dialect.starts_paused if paused is None else paused,
            pause_after_failures=self.max_consecutive_failed_dag_runs or None,
            run_timeout=timeout.total_seconds() if timeout else None,
            expected_duration=expected.total_seconds() if expected else None,
            callbacks=tuple(moment for moment in _MOMENTS if callbacks_for(self, moment)),
            partitions=tuple(partition.spec() for partition in self.partitions),
            dialect=self.dialect_name,
        )

    def unused_default_args(self) -> list[str]:
        """A warning for each key that none of the DAG's operators takes."""
        known = {*TASK_KEYWORDS, "provide_context"}
        unknown = self.default_args.keys() - known - keywords.UNSUPPORTED_ON_TASKS
        for task in self.task_dict.values() if unknown else ():
            known |= task._accepted_()
        return [
            f"{name!r} in default_args has no effect. Pass it to DAG(...) itself."
            if name in DAG_KEYWORDS
            else keywords.unknown_keyword(name, f"any task of DAG {self.dag_id!r}", sorted(known))
            for name in self.default_args
            if name in unknown and name not in known
        ]

    def __enter__(self) -> Self:
        _open.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _open.pop()
        if exception and exception[0]:
            record_incomplete_dag(self)

    def __repr__(self) -> str:
        return f"<DAG {self.dag_id}>"


keywords.declare_signature(DAG.__init__, ["self", "dag_id"], DAG_KEYWORDS[1:])


def _moves(start: datetime, keys: tuple[str, ...], place: SourceLocation) -> bool:
    if start.microsecond:
        return True
    calls: list[SourceLocation] = []
    for frame in user_frames():
        calls.append(location_of(frame))
        if frame.f_code.co_name == "<module>":
            break
    return reads_the_present(calls if place in calls else [place, *calls[1:]], keys)
