"""The DAG: a schedule and a graph of tasks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, tzinfo
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from dag_parser.dynamic import checks, current, keywords
from dag_parser.dynamic.dataset import uris_of
from dag_parser.dynamic.graph import Graph
from dag_parser.dynamic.harvest import note_dag, warn
from dag_parser.dynamic.moving_start import reads_the_present
from dag_parser.dynamic.places import Place, authors_frames, authors_place, place_of
from dag_parser.dynamic.schedule import Instant, Schedule, read_instant, read_schedule, read_zone
from dag_parser.dynamic.task_arguments import TASK_KEYWORDS
from dag_parser.spec.clock import Catchup, DateBy
from dag_parser.spec.dag import DagHead, DagSpec
from dag_parser.spec.dialects import DIALECTS
from dag_parser.spec.errors import DefinitionError, did_you_mean
from dag_parser.timetables import zone_named

if TYPE_CHECKING:
    from dag_parser.dynamic.base_operator import BaseOperator

_open: list[DAG] = []


def current_dag() -> DAG | None:
    """The DAG of the innermost `with` block."""
    return _open[-1] if _open else None


class DAG:
    """A schedule and a graph of tasks. docs/authoring.md describes each argument."""

    def __init__(
        self,
        dag_id: str,
        description: str | None = None,
        *,
        tags: Iterable[str] | None = None,
        schedule: Schedule | None = None,
        schedule_interval: Schedule | None = None,
        timetable: str | None = None,
        start_date: datetime | date | str | None = None,
        end_date: datetime | date | str | None = None,
        timezone: str | tzinfo | None = None,
        catchup: bool | Catchup = True,
        date_by: DateBy = "tick",
        max_active_runs: int = 16,
        is_paused_upon_creation: bool | None = None,
        default_args: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        user_defined_macros: Mapping[str, Any] | None = None,
        user_defined_filters: Mapping[str, Callable[..., Any]] | None = None,
        render_template_as_native_obj: bool = False,
        **unknown: object,
    ) -> None:
        dag_id = checks.identifier("dag_id", dag_id)
        keywords.report_leftovers(unknown, "DAG", _KEYWORDS, keywords.UNSUPPORTED_ON_DAGS)
        dialect_name = current.dialect_of(dag_id)
        self.dialect = DIALECTS[dialect_name]
        self.place = authors_place()
        self.file = ""  # as a POSIX path below its source's folder, once loaded from one
        self.graph = Graph(dag_id)
        self.task_dict: dict[str, BaseOperator] = {}
        self.params = keywords.plain_params("params", params)
        self.user_defined_macros = checks.named_values("user_defined_macros", user_defined_macros)
        self.user_defined_filters = checks.named_values(
            "user_defined_filters", user_defined_filters
        )
        self.render_template_as_native_obj = checks.flag(
            "render_template_as_native_obj", render_template_as_native_obj
        )
        self.default_args = checks.named_values("default_args", default_args)
        for name, value in self.default_args.items():
            if name in keywords.UNSUPPORTED_ON_TASKS and name not in _WINDOW:
                keywords.refuse(name, value)

        if None not in (schedule, schedule_interval) and schedule != schedule_interval:
            raise DefinitionError("schedule and schedule_interval are one argument. Keep one.")
        clock, datasets = read_schedule(
            schedule_interval if schedule is None else schedule, timetable, catchup, date_by
        )
        start_keys = ("default_args", "start_date") if start_date is None else ("start_date",)
        start_date = self._own_or_default("start_date", start_date)
        zone_name = read_zone(timezone, start_date)
        self.timezone = zone_named(zone_name)
        start = read_instant("start_date", start_date, self.timezone)
        end_date = self._own_or_default("end_date", end_date)
        self._head = DagHead(
            dag_id=dag_id,
            description=checks.optional(checks.text)("description", description),
            tags=_tags(tags),
            timezone=zone_name,
            start_date=start,
            end_date=read_instant("end_date", end_date, self.timezone, end_of_day=True),
            start_moves=start is not None and _moves(start, start_keys),
            clock=clock,
            datasets=datasets,
            max_active_runs=checks.count("max_active_runs", max_active_runs, least=1),
            starts_paused=checks.flag("is_paused_upon_creation", is_paused_upon_creation or False),
            dialect=dialect_name,
        )
        self._check_window(start_date, end_date)
        note_dag(self)

    def _own_or_default(self, name: str, own: Instant | None) -> Instant | None:
        default: Instant | None = self.default_args.get(name)
        if None not in (own, default) and own != default:
            warn(f"The DAG's own {name} is used, and the one in default_args has no effect.")
        return default if own is None else own

    def _check_window(self, start_date: Instant | None, end_date: Instant | None) -> None:
        head = self._head
        # A moving start passes a fixed end in time, but the start that ingest kept does not.
        if head.start_moves:
            warn(
                f"The start_date of DAG {head.dag_id!r} is computed from the present, so the "
                "first value seen is kept. Write a fixed date, such as datetime(2026, 1, 1)."
            )
        elif head.start_date and head.end_date and head.end_date < head.start_date:
            raise DefinitionError(
                f"end_date {end_date} is before start_date {start_date}, "
                "so the DAG could never run. Correct one of them."
            )

    @property
    def dag_id(self) -> str:
        return self._head.dag_id

    @property
    def description(self) -> str | None:
        return self._head.description

    @property
    def tags(self) -> tuple[str, ...]:
        return self._head.tags

    @property
    def start_date(self) -> datetime | None:
        return self._head.start_date

    @property
    def end_date(self) -> datetime | None:
        return self._head.end_date

    @property
    def tasks(self) -> list[BaseOperator]:
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        return list(self.task_dict)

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
                f"{namesake._place.line}. Give each task its own task_id."
            )
        self.graph.add_task(task.task_id)
        self.task_dict[task.task_id] = task
        task._dag = self

    def spec(self) -> DagSpec:
        """Raises `PlacedError` if the graph has a cycle."""
        outlets = uris_of(outlet for task in self.task_dict.values() for outlet in task.outlets)
        tasks = tuple(self.task_dict[task_id]._spec() for task_id in self.graph.order())
        return DagSpec(replace(self._head, outlets=outlets), tasks)

    def unused_default_args(self) -> list[str]:
        """A warning for each key that none of the DAG's operators takes."""
        known = {*TASK_KEYWORDS, *_WINDOW, "provide_context"}
        for operator in {type(task) for task in self.task_dict.values()}:
            known |= operator._keywords
        return [
            keywords.unknown_keyword(name, f"any task of DAG {self.dag_id!r}", sorted(known))
            for name in self.default_args
            if name not in known and name not in keywords.UNSUPPORTED_ON_TASKS
        ]

    def __setattr__(self, name: str, value: object) -> None:
        if name in keywords.UNSUPPORTED_ON_DAGS:
            keywords.refuse(name, value)
        elif name in _KEYWORDS and name not in _ASSIGNABLE and "_head" in vars(self):
            raise DefinitionError(f"{name} cannot be changed later. Pass it to DAG(...).")
        super().__setattr__(name, value)

    def __enter__(self) -> Self:
        _open.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _open.pop()

    def __repr__(self) -> str:
        return f"<DAG {self.dag_id}>"


_WINDOW = ("start_date", "end_date")
_KEYWORDS = tuple(
    name for name in DAG.__init__.__annotations__ if name not in ("unknown", "return")
)
_ASSIGNABLE = (
    "params",
    "user_defined_macros",
    "user_defined_filters",
    "render_template_as_native_obj",
)


def _tags(tags: object) -> tuple[str, ...]:
    listed = [] if tags is None else [tags] if isinstance(tags, str) else tags
    if not isinstance(listed, Iterable):
        raise checks.wrong("tags", tags, "a list of strings")
    names = [checks.identifier("A tag", tag) for tag in listed]
    return tuple(dict.fromkeys(sorted(names) if isinstance(tags, set | frozenset) else names))


def _moves(start: datetime, keys: tuple[str, ...]) -> bool:
    if start.microsecond:
        return True
    calls: list[Place] = []
    for frame in authors_frames():
        calls.append(place_of(frame))
        if frame.f_code.co_name == "<module>":
            break
    return reads_the_present(calls, keys)
