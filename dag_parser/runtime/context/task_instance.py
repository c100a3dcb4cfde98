"""The context's `ti`, which identifies the attempt, and pushes and pulls XComs."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any, Literal, TypedDict, Unpack

from dag_parser.runtime.context import run_states
from dag_parser.runtime.context.dag_run import look_up_task
from dag_parser.runtime.context.task_key import BaseTaskInstance
from dag_parser.sdk.context import get_current_context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.mapping.nesting import group_levels, levels_of
from dag_parser.sdk.orm_columns import HasColumns
from dag_parser.sdk.states import TaskInstanceState
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.sdk.xcom import serialization
from dag_parser.sdk.xcom.xcom_arg import RETURN_VALUE
from dag_parser.spec.attempt import Assignment
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_XCOM_BYTES_PER_ATTEMPT, MAX_XCOMS_PER_ATTEMPT
from dag_parser.spec.sizes import format_size
from dag_parser.spec.task import NestedItem, nested_item, shared_depth
from dag_parser.spec.task_requests import (
    FindRuns,
    InstancesWithin,
    PullXComs,
    RunView,
    Supervisor,
    all_xcoms,
)

_SMALL_BYTES = 2**16  # of the XComs that are kept when a limit fails the task
_UNMAPPED = -1
_ABSENT = object()
_PRIOR_RUNS = 1_000  # how far `include_prior_dates` looks back
_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)
_STATES = {
    "success": TaskInstanceState.SUCCESS,
    "failure": TaskInstanceState.FAILED,
    "retry": TaskInstanceState.UP_FOR_RETRY,
    "skipped": TaskInstanceState.SKIPPED,
}
_OF_THE_TASK = (
    *("pool", "pool_slots", "queue", "priority_weight", "task_display_name", "log"),
    *("executor", "executor_config", "operator_name", "is_mapped"),
)

_MapIndexes = int | Iterable[int] | Literal["all"] | None
_XComsByTask = dict[str, dict[int, str]]  # JSON by task and map index


class TooManyXComs(DefinitionError):
    """A push would pass one of the limits for an attempt."""


class PushedXComs(dict[str, str]):
    """An attempt's XComs as JSON, sent when it ends. Setting one may raise `TooManyXComs`."""

    _size = 0

    def __setitem__(self, key: str, text: str) -> None:
        size = self._size - len(self.get(key, "")) + len(text)
        if size > MAX_XCOM_BYTES_PER_ATTEMPT:
            raise TooManyXComs(
                f"With XCom {key!r}, this attempt's XComs would take {format_size(size)}, and the "
                f"limit for one attempt is {format_size(MAX_XCOM_BYTES_PER_ATTEMPT)}. "
                "Put the data in a file or table, and push its location."
            )
        if len(self) >= MAX_XCOMS_PER_ATTEMPT and key not in self:
            raise TooManyXComs(
                f"XCom {key!r} is past the limit of {MAX_XCOMS_PER_ATTEMPT:,} XComs for one "
                "attempt. Push one dict, with multiple_outputs=False."
            )
        super().__setitem__(key, text)
        self._size = size

    def small(self) -> dict[str, str]:
        """Return the small XComs, such as a job's id, to keep when a limit fails the task."""
        kept, room = {}, _SMALL_BYTES
        for key, text in self.items():
            if (size := len(key) + len(text)) <= room:
                kept[key] = text
                room -= size
        return kept


class PullOptions(TypedDict, total=False):
    """The keyword arguments of `xcom_pull`."""

    key: str | None
    dag_id: str | None
    run_id: str | None
    include_prior_dates: bool
    map_indexes: _MapIndexes
    default: Any


class TaskInstance(BaseTaskInstance, metaclass=HasColumns):
    """The running task instance, with the attributes and methods of Airflow's class."""

    def __new__(cls, *arguments: Any, **named: Any) -> Any:
        """Airflow 2's `TaskInstance(task, execution_date)` looks a task up in a run."""
        if not (arguments or named) or (arguments and isinstance(arguments[0], Assignment)):
            return super().__new__(cls)
        return look_up_task(*arguments, **named)

    def __init__(
        self,
        assignment: Assignment,
        task: BaseOperator,
        supervisor: Supervisor,
        pushed: dict[str, str],
    ) -> None:
        self.dag_id = assignment.run.dag_id
        self.run_id = assignment.run.run_id
        self.task_id = assignment.task_id
        self.map_index = assignment.map_index
        self.try_number = assignment.try_number
        self.max_tries = assignment.try_number - 1 + assignment.retries_left
        self.start_date = assignment.started_at
        callback = assignment.callback
        self.end_date = callback.ended_at if callback else None
        self.state = _STATES.get(callback.moment if callback else "", TaskInstanceState.RUNNING)
        self.task = task
        self.item = assignment.item
        self.pulled: list[Any] = []  # what `xcom_pull` has given, which must never be rendered
        self.pulled_by_key: list[dict[str, Any]] = []  # the same, since a key may name a secret
        self.pulled_from_mapped: list[list[Any]] = []
        self._run = assignment.run
        self._supervisor = supervisor
        self._pushed = pushed
        self._backend = task.dag and task.dag._xcom_backend

    def __getattr__(self, name: str) -> Any:
        if name in _OF_THE_TASK:
            return getattr(self.task, name)
        raise AttributeError(f"ti has no {name!r}.")

    @property
    def logical_date(self) -> Any:
        """The run's logical date, as in the context."""
        return self.get_template_context()["logical_date"]

    execution_date = logical_date

    @property
    def operator(self) -> str:
        """The name of the task's class, such as "BashOperator"."""
        return self.task.task_type

    @property
    def hostname(self) -> str:
        """The name of the machine that this process runs on."""
        return os.uname().nodename

    @property
    def unixname(self) -> str:
        """The name of the user that this process runs as."""
        from getpass import getuser

        return getuser()

    @property
    def pid(self) -> int:
        """The id of this process, which in a callback is not the attempt's."""
        return os.getpid()

    job_id = pid  # an attempt's job is its process

    @property
    def id(self) -> Any:
        """A UUID that is the same for every process of this try."""
        from uuid import NAMESPACE_URL, uuid5

        return uuid5(NAMESPACE_URL, repr((*self.key, self._run.started_at)))

    def is_eligible_to_retry(self) -> bool:
        """Return whether the task has a retry left if this try fails."""
        return self.try_number <= self.max_tries

    def get_previous_dagrun(self, state: str | None = None) -> Any:
        """Return the latest run dated before this one, in `state` if that is given, or None."""
        return self.get_dagrun().get_previous_dagrun(state)

    def get_previous_ti(self, state: str | None = None) -> Any:
        """Return this task's record in the previous run, or None. `state` is that of the run."""
        run = self.get_previous_dagrun(state)
        return run and run.get_task_instance(self.task_id, map_index=self.map_index)

    def render_templates(self, context: Any = None, jinja_env: Any = None) -> BaseOperator:
        """Render the task's template fields in place, and return the task."""
        self.task.render_template_fields(context or self.get_template_context(), jinja_env)
        return self.task

    get_task_states = staticmethod(run_states.get_task_states)
    get_ti_count = staticmethod(run_states.get_ti_count)
    get_dr_count = staticmethod(run_states.get_dr_count)
    get_dagrun_state = staticmethod(run_states.get_dagrun_state)

    def get_template_context(self) -> Any:
        """Return the running task's context, as `get_current_context()` does."""
        return get_current_context()

    def get_dagrun(self) -> Any:
        """Return the run that this instance belongs to, which is the context's `dag_run`."""
        return self.get_template_context()["dag_run"]

    dag_run = property(get_dagrun)

    def xcom_push(self, key: str, value: Any, execution_date: datetime | None = None) -> None:
        """Store a value under a key. Other tasks see it once this attempt has ended."""
        if execution_date not in (None, self._run.logical_date):
            raise DefinitionError(
                "An XCom belongs to its own run, so execution_date can only be that run's. "
                "Remove it, and pull with include_prior_dates=True."
            )
        key = checks.identifier("An XCom's key", key)
        if self._backend:
            value = self._backend.store(value, key, self.key)
        self._pushed[key] = serialization.encode(value, f"XCom {key!r}")

    def sees_many(self, other: BaseOperator) -> bool:
        """Return whether pulling from `other` gives a list, with a value from each instance."""
        return len(levels_of(other)) > self._shared_depth(other)

    @cached_property
    def _position(self) -> NestedItem:
        own = () if self.map_index == _UNMAPPED else (self.map_index,)
        return nested_item(self.item) or NestedItem(own, own, ())

    def _shared_depth(self, other: BaseOperator) -> int:
        """Count the mapped groups shared with that task. A task's own mapping does not count."""
        if not (self.task.mapped_group and other.mapped_group):
            return 0
        groups = [[*group_levels(task.mapped_group)] for task in (self.task, other)]
        return min(shared_depth(*groups), len(self._position.path))

    def _related(self, task_id: str) -> int | list[int] | None:
        """Return that task's map indexes within this instance of the groups that both are in."""
        dag = None if self.map_index == _UNMAPPED else self.task.dag
        other = dag.task_dict.get(task_id) if dag else None
        if not other or not (depth := self._shared_depth(other)):
            return None
        if depth == len(levels_of(other)):
            return self._position.indexes[depth - 1]
        return self._supervisor.ask(InstancesWithin(task_id, self._position.path[:depth]))

    def xcom_pull(
        self,
        task_ids: str | Iterable[str] | None = None,
        *positional: Any,
        **options: Unpack[PullOptions],
    ) -> Any:
        """Return one value for one task id, or a list in the same order for several.

        Without `task_ids`, return this task's own value if it has one, and otherwise another's.
        Within a mapped group, a task sees the instance with its own index.
        """
        order = self.task._dialect_.xcom_pull_order
        named = dict(zip(order, positional, strict=False))
        if len(positional) > len(order) or named.keys() & options.keys():
            raise DefinitionError(
                f"xcom_pull takes task_ids, {', '.join(order)} in that order, and each once. "
                "Pass them by name, as in xcom_pull(task_ids='extract', key='rows')."
            )
        return self._pull(task_ids, **named, **options)

    def _pull(
        self,
        task_ids: str | Iterable[str] | None,
        *,
        key: str | None = RETURN_VALUE,
        dag_id: str | None = None,
        run_id: str | None = None,
        include_prior_dates: bool = False,
        map_indexes: _MapIndexes = None,
        default: Any = None,
    ) -> Any:
        key = checks.identifier("An XCom's key", RETURN_VALUE if key is None else key)
        listed = [task_ids] if isinstance(task_ids, str) else task_ids
        wanted = None if listed is None else tuple(checks.text("A task id", t) for t in listed)
        here = dag_id in (None, self.dag_id) and run_id in (None, self.run_id)
        asked = _checked(map_indexes)

        @cache
        def indexes(task_id: str) -> _MapIndexes:
            return self._related(task_id) if asked is None and here else asked

        def entries(task_id: str) -> tuple[list[Any], bool]:
            """Return the task's values, and whether they come from several mapped instances."""
            own, chosen = found.get(task_id, {}), indexes(task_id)
            if asked is None and isinstance(chosen, list):  # as for a whole task: those with one
                chosen = [index for index in chosen if index in own] or _UNMAPPED
            if chosen is None:
                chosen = "all" if own.keys() - {_UNMAPPED} else _UNMAPPED
            listed = sorted(own) if chosen == "all" else chosen
            texts = map(own.get, [listed] if isinstance(listed, int) else listed)
            values = [_ABSENT if text is None else self._value(text) for text in texts]
            return values, not isinstance(listed, int)

        only = _narrowed([indexes(task_id) for task_id in wanted] if wanted else [asked])
        found = self._fetch(PullXComs(key, wanted, only)) if here else {}
        if here and key in self._pushed:
            found.setdefault(self.task_id, {})[self.map_index] = self._pushed[key]
        if include_prior_dates or not here:
            for run in self._other_runs(dag_id or self.dag_id, run_id, include_prior_dates):
                if found and found.keys() >= set(wanted or ()):
                    break
                found = self._fetch(PullXComs(key, wanted, only, run.number)) | found
        sources = wanted
        if sources is None:
            sources = (self.task_id if self.task_id in found else next(reversed(found), ""),)
        is_single = wanted is None or isinstance(task_ids, str)
        shape = "by_task" if is_single else self.task._dialect_.xcom_pull_list
        result: list[Any] = []
        for values, is_mapped in map(entries, sources):
            if shape == "found" and asked is None:
                values = [value for value in values if value is not _ABSENT]
            values = [default if value is _ABSENT else value for value in values]
            self.pulled_from_mapped += [values] * is_mapped
            result += [values] if is_mapped and shape == "by_task" else values
        self.pulled.append(result)
        self.pulled_by_key.append({key: result})
        return result[0] if is_single else result

    def _value(self, text: str) -> Any:
        value = serialization.decode(text)
        return self._backend.load(value) if self._backend else value

    def _fetch(self, request: PullXComs) -> _XComsByTask:
        found: _XComsByTask = {}
        for xcom in all_xcoms(self._supervisor, request):
            found.setdefault(xcom.task_id, {})[xcom.map_index] = xcom.value
        return found

    def _other_runs(self, dag_id: str, run_id: str | None, prior: bool) -> list[RunView]:
        """Return runs, newest first. Without a `run_id`, those of this date, or `prior` to it."""
        date = self._run.logical_date
        dated, limit = (_LONG_AGO if prior else date, date), _PRIOR_RUNS if prior else 1
        runs = self._supervisor.ask(
            FindRuns(dag_id=dag_id, run_id=run_id, dated=dated, limit=limit)
        )
        if runs is None:
            raise DefinitionError(f"xcom_pull names DAG {dag_id!r}, which does not exist.")
        return runs[::-1]

    def __repr__(self) -> str:
        return f"<TaskInstance {self.dag_id}.{self.task_id} {self.run_id}>"


def _checked(indexes: _MapIndexes) -> _MapIndexes:
    if indexes is None or isinstance(indexes, int) or indexes == "all":
        return indexes
    if isinstance(indexes, str) or not isinstance(indexes, Iterable):
        raise checks.wrong("map_indexes", indexes, "an integer, a list of them or 'all'")
    return [checks.count("A map index", index, least=_UNMAPPED) for index in indexes]


def _narrowed(choices: list[_MapIndexes]) -> tuple[int, ...] | None:
    """Return the indexes to ask for, so that an instance that wants one value is not sent all."""
    wanted: set[int] = set()
    for choice in choices:
        if choice is None or isinstance(choice, str):
            return None
        wanted.update([choice] if isinstance(choice, int) else choice)
    return tuple(wanted)
