"""The `DAG` class. Its bases are in `schedule` and `graph.task_container`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Self, Unpack

from dag_parser.sdk import current, extension_points
from dag_parser.sdk.context import running_context
from dag_parser.sdk.dag.arguments import (
    DAG_ALIASES,
    DAG_KEYWORDS,
    SETTINGS,
    Callbacks,
    DagArguments,
    resolve_dag_aliases,
)
from dag_parser.sdk.dag.schedule import ScheduledContainer
from dag_parser.sdk.deadlines import Deadline
from dag_parser.sdk.definition import checks, keywords
from dag_parser.sdk.definition.collector import record_dag, warn
from dag_parser.sdk.definition.descriptors import OverridableProperty
from dag_parser.sdk.definition.keywords import REFUSED_ON_DAGS, refuse
from dag_parser.sdk.definition.source_locations import LocatedError, SourceLocation, user_location
from dag_parser.sdk.graph.task_graph import Graph
from dag_parser.sdk.graph.task_groups import TaskGroup, root_of
from dag_parser.sdk.params import UNSET, DagParam, ParamsDict
from dag_parser.sdk.schedules.demand import Tide, Wave, Window
from dag_parser.sdk.schedules.partitions import Partition
from dag_parser.sdk.schedules.timing import Schedule, TimingArguments
from dag_parser.sdk.tasks.arguments import TASK_KEYWORDS
from dag_parser.sdk.triggers import Trigger
from dag_parser.spec.dag import DagSpec
from dag_parser.spec.errors import DefinitionError


class DAG(ScheduledContainer):
    """A graph of tasks, and a schedule that says when they run.

        with DAG("sales", schedule="0 6 * * *", start_date="2026-01-01", catchup=False):
            extract = PythonOperator(task_id="extract", python_callable=fetch)
            extract >> BashOperator(task_id="load", bash_command="load.sh")

    Each argument but `dag_id` can also be assigned later, as in `dag.catchup = False`. These are
    the usual ones, and `DagArguments` has the rest. Some defaults differ in Airflow's dialects.

    Args:
        dag_id: The DAG's unique name, of up to 250 characters.
        schedule: A cron, a preset such as "@daily", a `timedelta`, a timetable or datasets.
        start_date, end_date: The first and last logical dates, as datetimes, dates or ISO text.
        timezone: The zone of the schedule, of naive dates and of `ds`. The default is UTC.
        catchup: Which missed ticks run: all (True), the latest (False) or none ("off").
        triggers: Other reasons to run, such as `FileWatch(...)` or `Webhook(...)`.
        max_active_runs: How many runs may be active at once. The default is 16.
        default_args: Arguments for every task. A task's own value wins.
        params: Values for tasks and templates, which a run's conf may replace. See `Param`.
        previous_ids: The ids that it had before a rename, whose history it keeps.
    """

    description: str | None
    tags: list[str]
    previous_ids: list[str]
    partitions: tuple[Partition, ...]
    repair_within: timedelta | None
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
    _has_plugin_links = False
    _listeners: Sequence[object] = ()
    _listener_callbacks: Mapping[str, Sequence[Callable[..., Any]]] = {}  # by type of callback

    _param_annotations: Mapping[str, object] = {}  # those of its `@dag` function

    # Older providers read these. dagbeat has no SubDAGs.
    is_subdag, parent_dag = False, None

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
        location: SourceLocation,
        dag_id: str,
        description: str | None,
        arguments: Mapping[str, Any],
    ) -> Self:
        """Make a DAG for a decorator, with any error located at the decorator's line."""
        made = cls.__new__(cls)
        try:
            made._define(location, dag_id, description, arguments)
        except DefinitionError as error:
            raise LocatedError(str(error), *location) from None
        return made

    def _define(
        self,
        location: SourceLocation,
        dag_id: str,
        description: str | None,
        arguments: Mapping[str, Any],
    ) -> None:
        self._dag_id = checks.identifier("dag_id", dag_id)
        previous_ids = checks.names("previous_ids", arguments.get("previous_ids"))
        self.dialect_name = current.dialect_of(self._dag_id, *previous_ids)
        self.dialect = current.dialects[self.dialect_name]
        self.source_location = location
        self.fileloc = location.file
        self.file = ""  # as a POSIX path below its source's folder, once loaded from one
        self.graph = Graph(self._dag_id)
        self.task_dict = {}

        unless_given = {"schedule": UNSET, "max_active_tasks": self.dialect.max_active_tasks}
        given = unless_given | resolve_dag_aliases(arguments)
        given |= {"description": description, "previous_ids": previous_ids}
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
                warn(keywords.unknown_keyword(name, "DAG", DAG_KEYWORDS), location)
        self._set_timing(TimingArguments(**timing))
        own_start = timing["start_date"] is not None
        self._check_moving_start(
            ("start_date",) if own_start else ("default_args", "start_date"), location
        )
        self._check_date_order()
        record_dag(self)

    def __setattr__(self, name: str, value: Any) -> None:
        name = DAG_ALIASES.get(name, name)
        if name == "dag_id":
            raise DefinitionError("dag_id cannot be changed later. Pass it to DAG(...).")
        if name in TimingArguments._fields:
            self._set_timing(self._given._replace(**{name: value}))
            if name == "start_date":
                self._check_moving_start((), user_location())
            self._check_date_order()
            return
        if name in REFUSED_ON_DAGS:
            refuse(name, value, REFUSED_ON_DAGS[name])
        super().__setattr__(name, SETTINGS[name][0](name, value) if name in SETTINGS else value)
        if name == "default_args":
            self.start_date = self._given.start_date  # type: ignore[assignment]

    @property
    def concurrency(self) -> int | None:
        """Airflow 2's name for `max_active_tasks`."""
        return self.max_active_tasks

    @property
    def folder(self) -> str:
        """The folder that holds the DAG's file."""
        return os.path.dirname(self.fileloc)

    @OverridableProperty
    def relative_fileloc(self) -> str:
        """The path of the DAG's file below its source's folder, if it was loaded from one."""
        return self.file or self.fileloc

    filepath = relative_fileloc

    @OverridableProperty
    def safe_dag_id(self) -> str:
        """The DAG's id with each "." written as "__dot__", as in Airflow."""
        return self.dag_id.replace(".", "__dot__")

    @property
    def owner(self) -> str:
        """The owners of its tasks, joined by commas."""
        return ", ".join(sorted({str(task.owner) for task in self.task_dict.values()}))

    @property
    def task_group(self) -> TaskGroup:
        """The root group, which holds all other groups and tasks."""
        return root_of(self)

    @property
    def task_group_dict(self) -> dict[str, TaskGroup]:
        """A new dict of all the DAG's groups, at any depth, by their full ids."""
        return dict(self.task_group.all_groups)

    def has_task_group(self, task_group_id: str) -> bool:
        """Return whether a group at any depth has this full id, such as "load.eu"."""
        return task_group_id in self.task_group.all_groups

    @property
    def task(self) -> Any:
        """`@dag.task`, which is `@task` with this DAG as `dag=`."""
        from dag_parser.sdk.task_decorators import BoundTasks

        return BoundTasks(self)

    def param(self, name: str, default: Any = UNSET) -> DagParam:
        """Declare a param, and return an object that stands for its value in a task's arguments."""
        if default is not UNSET:
            self.params[name] = default
        return DagParam(name)

    def validate(self) -> None:
        """Raise `DefinitionError` for anything that ingest would refuse."""
        self.spec()

    def get_template_env(self, *, force_sandboxed: bool = False) -> Any:
        """Return a Jinja environment for this DAG. With `force_sandboxed`, it gives only text."""
        from dag_parser.sdk.templates.rendering import environment_for

        return environment_for(None if force_sandboxed else self, self)

    def get_last_dagrun(
        self, session: object = None, include_externally_triggered: bool = False
    ) -> Any:
        """In a task, return the latest run by logical date. Manual runs count only on request."""
        return running_context("get_last_dagrun").last_run(
            self.dag_id, include_externally_triggered
        )

    def get_dagrun(self, execution_date: Any = None, run_id: str | None = None) -> Any:
        """In a task, return the run with that logical date or id, or None."""
        return running_context("DagRun.find").find_run(self.dag_id, run_id, execution_date)

    def get_is_paused(self) -> bool | None:
        """In a task, return whether the DAG is paused, or None if it is unknown."""
        from dag_parser.spec.task_requests import GetDag

        view = running_context("DagModel.get_dagmodel").supervisor.ask(GetDag(self.dag_id))
        return None if view is None else view.paused

    def test(self, *positional: Any, **options: Any) -> Any:
        """Run the DAG once in this process, with no scheduler, and return the outcome.

        Args:
            logical_date: The run's date. Airflow's `execution_date` and `run_after` work too.
            run_conf: The run's conf, as a dict.
            conn_file_path, variable_file_path: Files of connections and variables for the run.
            mark_success_pattern: Tasks whose ids match this pattern succeed without running.
        """
        return extension_points.run_dag_test(self, *positional, **options)

    def spec(self) -> DagSpec:
        """Return the description of the DAG that ingest stores, or raise `DefinitionError`."""
        from dag_parser.sdk.dag.dag_spec import dag_spec

        return dag_spec(self)

    def unused_default_args(self) -> list[str]:
        """Return a warning for each key of `default_args` that none of the tasks takes."""
        known = {*TASK_KEYWORDS, "provide_context"}
        unknown = self.default_args.keys() - known - keywords.UNSUPPORTED_ON_TASKS
        for task in self.task_dict.values() if unknown else ():
            known |= task._accepted_keywords_()
        return [
            f"{name!r} in default_args has no effect. Pass it to DAG(...) itself."
            if name in DAG_KEYWORDS
            else keywords.unknown_keyword(name, f"any task of DAG {self.dag_id!r}", sorted(known))
            for name in self.default_args
            if name in unknown and name not in known
        ]

    def __repr__(self) -> str:
        return f"<DAG {self.dag_id}>"


keywords.declare_signature(DAG.__init__, ["self", "dag_id"], DAG_KEYWORDS[1:])
