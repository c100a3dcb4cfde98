"""What all tasks have in common."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from inspect import CO_VARKEYWORDS, unwrap
from types import CodeType
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, Unpack, get_args, overload

from dag_parser.sdk import current, extension_points
from dag_parser.sdk.context import Context
from dag_parser.sdk.dag.dag import DAG, current_dag
from dag_parser.sdk.datasets import uris_of
from dag_parser.sdk.definition import checks, keywords
from dag_parser.sdk.definition.collector import record_unattached_task, warn
from dag_parser.sdk.definition.descriptors import OverridableProperty
from dag_parser.sdk.definition.source_locations import LocatedError, user_location
from dag_parser.sdk.exceptions import PiFlowFail
from dag_parser.sdk.graph import edges
from dag_parser.sdk.graph.edges import Linkable, Linkables, link
from dag_parser.sdk.graph.setup_teardown import SetupTeardownScope
from dag_parser.sdk.graph.task_graph import reachable
from dag_parser.sdk.graph.task_groups import TaskGroup, enclosing_group, root_of
from dag_parser.sdk.schedules.timing import read_instant
from dag_parser.sdk.tasks import arguments as tasks_arguments
from dag_parser.sdk.tasks.arguments import (
    TASK_KEYWORDS,
    Setting,
    TaskArguments,
    anything,
    resolve_task_aliases,
)
from dag_parser.sdk.templates import fields
from dag_parser.sdk.templates.templater import Templater
from dag_parser.sdk.xcom.xcom_arg import XComArg, leaves_of
from dag_parser.spec.access import WritebackTarget
from dag_parser.spec.dialects import Dialect
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task import CallbackType, TaskSpec

if TYPE_CHECKING:
    from logging import Logger

    from dag_parser.sdk.mapping.expansion import Expansion
    from dag_parser.sdk.mapping.partial import Partial

# Without these, few programs can be found or can read text.
_ALWAYS_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
_WINDOW = ("start_date", "end_date")
# Airflow's base class has neither, so an operator's own may mean anything: "prod", say.
_ENVIRONMENT = ("env", "append_env")
_HOOKS = ("pre_execute", "post_execute")
_NO_EXECUTE = (
    "{} has no execute(self, context) method, so its task fails. Write one, "
    "or use EmptyOperator for a task that does nothing."
)

_stood_in_for: list[BaseOperator] = []  # the mapped task whose instance is being made


class _Partially:
    """`partial`, which may be called on an operator class or on a task."""

    @overload
    def __get__(self, task: None, owner: type[BaseOperator]) -> Callable[..., Partial]: ...
    @overload
    def __get__(self, task: BaseOperator, owner: type) -> Callable[..., BaseOperator]: ...
    def __get__(self, task: BaseOperator | None, owner: type[BaseOperator]) -> Any:
        from dag_parser.sdk.mapping.partial import Partial, set_shared_arguments

        return (
            Partial(owner, {}).partial
            if task is None
            else functools.partial(set_shared_arguments, task)
        )


class BaseOperator(Linkable, Templater):
    """Subclass it and write `execute(self, context)`.

    The attributes named in `template_fields` are rendered first. One whose value ends with a
    suffix in `template_ext` names a file, and is replaced by that file's rendered text.
    """

    template_fields_renderers: Mapping[str, str] = {}
    operator_extra_links: Iterable[Any] = ()
    shallow_copy_attrs: Sequence[str] = ()

    retries = Setting(tasks_arguments.retries, by_task=lambda t: t._dialect_.retries)
    retry_delay = Setting(checks.duration, by_task=lambda t: t._dialect_.retry_delay_seconds)
    retry_delay_seconds = retry_delay
    retry_exponential_backoff = Setting(tasks_arguments.backoff, False)
    max_retry_delay = max_retry_delay_seconds = Setting(checks.optional(checks.duration))
    execution_timeout = Setting(tasks_arguments.timeout, by_task=lambda t: t._dialect_.task_timeout)
    max_memory = Setting(checks.optional(tasks_arguments.memory))
    rerun_if_interrupted = Setting(checks.flag, by_task=lambda t: t._dialect_.rerun_if_interrupted)
    sla = Setting(checks.optional(checks.duration))

    trigger_rule = Setting(
        tasks_arguments.trigger_rule,
        by_task=lambda t: "all_done_setup_success" if t.is_teardown else "all_success",
    )
    depends_on_past = Setting(checks.flag, False)
    wait_for_downstream = Setting(checks.flag, False)
    wait_for_past_depends_before_skipping = Setting(checks.optional(checks.flag), False)
    is_setup = Setting(checks.flag, False)
    is_teardown = Setting(checks.flag, False)
    on_failure_fail_dagrun = Setting(checks.flag, False)
    start_date = Setting(anything, by_task=lambda t: t.dag and t.dag.start_date)
    end_date = Setting(anything, by_task=lambda t: t.dag and t.dag.end_date)

    priority_weight = Setting(tasks_arguments.weight, 1)
    weight_rule = Setting(tasks_arguments.weight_rule, by_task=lambda t: t._dialect_.weight_rule)
    pool = Setting(tasks_arguments.pool)
    pool_slots = Setting(tasks_arguments.places, 1)
    max_active_tis_per_dag = task_concurrency = Setting(checks.optional(tasks_arguments.places))
    max_active_tis_per_dagrun = Setting(checks.optional(tasks_arguments.places))

    outlets = Setting(tasks_arguments.lineage)
    inlets = Setting(tasks_arguments.lineage)
    do_xcom_push = Setting(checks.flag, True)
    multiple_outputs = Setting(checks.flag, False)
    params = Setting(checks.named_values)
    env = Setting(checks.optional(tasks_arguments.environment))
    append_env = Setting(checks.flag, False)
    map_index_template = Setting(checks.optional(checks.text))
    render_template_as_native_obj = Setting(checks.optional(checks.flag))
    logger_name = Setting(checks.optional(checks.text))
    _pre_execute_ = Setting(checks.optional(tasks_arguments.function))
    _post_execute_ = Setting(checks.optional(tasks_arguments.function))

    # `services.callbacks` checks these as the spec is made.
    on_execute_callback = Setting(anything)
    on_success_callback = Setting(anything)
    on_failure_callback = Setting(anything)
    on_retry_callback = Setting(anything)
    on_skipped_callback = Setting(anything)
    email = Setting(anything)
    email_on_failure = Setting(checks.flag, True)
    email_on_retry = Setting(checks.flag, True)

    retry_policy = Setting(keywords.refuse_task_argument)
    run_as_user = Setting(keywords.refuse_task_argument)
    ignore_first_depends_on_past = Setting(checks.flag, True)

    queue = Setting(checks.optional(checks.queue))

    # These change nothing here. Ingest warns of the first three.
    executor = Setting(anything)
    executor_config = Setting(anything)
    resources = Setting(anything)
    owner = Setting(anything, "airflow")
    doc = Setting(anything)
    doc_md = Setting(anything)
    doc_json = Setting(anything)
    doc_yaml = Setting(anything)
    doc_rst = Setting(anything)
    task_display_name = Setting(anything, by_task=lambda t: t.task_id)
    ui_color = Setting(anything, "#fff")
    ui_fgcolor = Setting(anything, "#000")
    allow_nested_operators = Setting(anything, True)

    partial = _Partially()

    # Private names end with an underscore too, here and in every operator, hook and trigger.
    # That leaves `_window`, `_spec` and all the others to authors' subclasses.
    _keywords_: ClassVar[frozenset[str]] = TASK_KEYWORDS  # with those that subclasses add
    _text_fields_: ClassVar[Sequence[str]] = ()  # stay text where templates render as objects
    _connection_argument_: ClassVar[str | None] = None  # a provider's name for `connection_id`
    # An operator may have a `max_memory` of its own, such as an option of the program that it runs.
    # Its task is then limited only by what it passes on to this class's constructor.
    _redefines_max_memory_: ClassVar[bool] = False
    _max_memory_: int | None = None
    _dag: DAG | None = None
    _group_: TaskGroup | None = None
    _expansion_: Expansion | None = None
    _fixed_: frozenset[str] = frozenset()  # what `expand_kwargs` may not give again
    _rendered = False
    _skips_: tuple[str, ...] = ()  # the tasks that this attempt rules out, if it succeeds

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name, setting in SETTINGS.items():
            # `retries = 3` in a subclass changes the default, and keeps the check.
            if not isinstance(default := vars(cls).get(name, setting), Setting | property):
                own = setting.with_default(default)
                setattr(cls, name, own)
                setattr(cls, own.name, own)
        mixins = [base for base in cls.__mro__ if not issubclass(base, BaseOperator)]
        inits = [init for each in (cls, *mixins) if (init := _init_code(each))]
        declared = frozenset().union(*map(_parameters, inits))
        cls._keywords_ = declared.union(*(getattr(b, "_keywords_", ()) for b in cls.__bases__))
        if "retry_policy" in declared:  # such as that of a Pub/Sub subscription
            cls.retry_policy = None  # type: ignore[assignment]
        if "max_memory" in declared or any("max_memory" in init.co_names for init in inits):
            cls.max_memory, cls._redefines_max_memory_ = None, True  # type: ignore[assignment]
        assigned = "airflow" in sys.modules and any("env" in init.co_names for init in inits)
        if ("env" in declared or assigned) and _may_redefine_env(cls):
            cls.env = cls.append_env = None  # type: ignore[assignment]
        if _init_code(cls):
            cls.__init__ = _with_default_args(cls)  # type: ignore[method-assign]

    def __init__(self, *positional: str, **arguments: Unpack[TaskArguments]) -> None:
        operator = type(self).__name__
        own = resolve_task_aliases(arguments)
        if len(positional) + ("task_id" in own) != 1:
            raise DefinitionError(f"{operator} needs one task_id, as in task_id='load'.")
        self.task_id = checks.identifier("task_id", own.pop("task_id", *positional))
        if type(self).execute is BaseOperator.execute:
            warn(_NO_EXECUTE.format(operator))
        self._location_ = user_location()
        group, defaults = _group_for(own), dict(defaults_for(own))
        own.pop("dag", None)
        own.pop("task_group", None)
        task_defaults = own.pop("default_args", None) or {}
        task_defaults = resolve_task_aliases(getattr(task_defaults, "of_task", task_defaults))
        if group and group.dag.dialect_name != "dagbeat" and "bash_command" not in self._keywords_:
            defaults = {name: v for name, v in defaults.items() if name not in _ENVIRONMENT}
        if self._redefines_max_memory_:
            defaults.pop("max_memory", None)
            if (limit := own.pop("max_memory", None)) is not None:
                self._max_memory_ = tasks_arguments.memory("max_memory", limit)
        for name, value in (defaults | own).items():
            if name in SETTINGS or name in _HOOKS:
                setattr(self, f"_{name}_" if name in _HOOKS else name, value)
        if "params" in defaults:
            self.params = checks.named_values("params", defaults["params"]) | self.params
        if _stood_in_for:
            mapped = _stood_in_for[-1]
            self._dag, self._group_, self._location_ = (
                mapped._dag,
                mapped._group_,
                mapped._location_,
            )
            return
        known = self._accepted_()
        leftovers = {
            name: value
            for name, value in task_defaults.items()
            if name not in known and name not in SETTINGS
        }
        leftovers |= {n: v for n, v in own.items() if n not in SETTINGS and n not in _HOOKS}
        for name in leftovers:
            warn(keywords.unknown_keyword(name, self.task_type, known))
        if group is None:
            record_unattached_task(self)
        else:
            self._join_(group)

    def _join_(self, group: TaskGroup) -> None:
        self.task_id = checks.identifier("task_id", group.child_id(self.task_id))
        if self.task_id in group.all_groups:
            raise DefinitionError(
                f"DAG {group.dag.dag_id!r} already has a group {self.task_id!r}. "
                "Give the task another id."
            )
        group.add(self)
        for members in edges.open_scopes:
            members[self] = None

    def pre_execute(self, context: Context) -> None:
        """Runs before `execute`."""

    def execute(self, context: Context) -> Any:
        """The task's work. What it returns is pushed as the XCom `return_value`."""
        raise PiFlowFail(_NO_EXECUTE.format(type(self).__name__))

    def post_execute(self, context: Context, result: Any = None) -> None:
        """Runs after `execute` has returned."""

    def on_kill(self) -> None:
        """Runs when the attempt times out or is stopped, to end work that it started elsewhere."""

    def defer(self, **arguments: Any) -> NoReturn:
        """Gives up the slot until `trigger` fires, and goes on at `method_name`."""
        from dag_parser.sdk.deferral.task_deferred import defer

        defer(self, **arguments)

    def resume_execution(
        self, next_method: str, next_kwargs: Mapping[str, Any] | None, context: Context
    ) -> Any:
        """Calls the method at which a deferred task goes on."""
        from dag_parser.sdk.deferral.task_deferred import call_next_method

        return call_next_method(self, next_method, dict(next_kwargs or {}), context)

    def expand(self, **mapped: Any) -> BaseOperator:
        """Makes this task run once for each element; with several keys, each combination."""
        return self._partial_().expand(**mapped)

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> BaseOperator:
        return self._partial_().expand_kwargs(kwargs, strict=strict)

    def _partial_(self) -> Partial:
        from dag_parser.sdk.mapping.partial import Partial

        return Partial(self, dict.fromkeys(self._fixed_))

    def as_setup(self) -> Self:
        self.is_setup = True
        return self

    def as_teardown(
        self, *, setups: Linkables | None = None, on_failure_fail_dagrun: bool | None = None
    ) -> Self:
        self.is_teardown, self.trigger_rule = True, "all_done_setup_success"
        if on_failure_fail_dagrun is not None:
            self.on_failure_fail_dagrun = on_failure_fail_dagrun
        for item in edges.linkable_list(() if setups is None else setups):
            link([task.as_setup() for task in item._entries_()], self)
        return self

    def __enter__(self) -> SetupTeardownScope:
        self._scope_ = SetupTeardownScope([self])
        return self._scope_.__enter__()

    def __exit__(self, *exception: object) -> None:
        self._scope_.__exit__(*exception)

    @staticmethod
    def xcom_push(context: Context, key: str, value: Any, **options: Any) -> None:
        context["ti"].xcom_push(key, value, **options)

    @staticmethod
    def xcom_pull(context: Context, *arguments: Any, **options: Any) -> Any:
        return context["ti"].xcom_pull(*arguments, **options)

    def render_template_fields(self, context: Any, jinja_env: Any = None) -> None:
        """Runs before `execute`. A second call does nothing, as it would render the run's data."""
        if self._rendered:
            return
        self._rendered = True
        if self._overrides_("prepare_template", "resolve_template_files") and not self._expansion_:
            self.resolve_template_files()
        if self._overrides_("get_template_env", "_do_render_template_fields"):
            jinja_env = jinja_env or self.get_template_env()
        self._do_render_template_fields(self, fields.field_names(self), context, jinja_env, set())

    def add_inlets(self, inlets: Iterable[Any]) -> None:
        self.inlets = [*self.inlets, *inlets]

    def add_outlets(self, outlets: Iterable[Any]) -> None:
        self.outlets = [*self.outlets, *outlets]

    @OverridableProperty
    def extra_links(self) -> list[str]:
        """The names of the links to outside pages that the operator and plugins offer."""
        return sorted(self._links_())

    def get_extra_links(self, ti: Any, name: str) -> str | None:
        link = self._links_().get(name)
        return link and link.get_link(self, ti_key=ti.key)

    def _links_(self) -> dict[str, Any]:
        return {
            link.name: link
            for link in (*self.operator_extra_links, *extension_points.airflow().plugin_links(self))
        }

    @OverridableProperty
    def label(self) -> str:
        """Its id without the prefix of its group."""
        prefix = self._group_.child_id("") if self._group_ else ""
        return self.task_id.removeprefix(prefix)

    node_id = OverridableProperty(lambda task: task.task_id)
    roots = leaves = OverridableProperty(lambda task: [task])
    is_mapped = OverridableProperty(lambda task: task._expansion_ is not None)

    def get_closest_mapped_task_group(self) -> TaskGroup | None:
        return self.mapped_group

    def get_needs_expansion(self) -> bool:
        return self.expansion is not None

    @property
    def output(self) -> XComArg:
        return XComArg(self)

    @property
    def task_type(self) -> str:
        return type(self).__name__

    @property
    def operator_name(self) -> str:
        return getattr(self, "custom_operator_name", None) or self.task_type

    @property
    def dag(self) -> DAG | None:
        return self._dag

    @dag.setter
    def dag(self, dag: DAG) -> None:
        dag.add_task(self)

    def has_dag(self) -> bool:
        return self._dag is not None

    def get_dag(self) -> DAG | None:
        return self._dag

    @property
    def task_group(self) -> TaskGroup | None:
        return self._group_ or (root_of(self._dag) if self._dag else None)

    @property
    def mapped_group(self) -> TaskGroup | None:
        return self._group_.mapped_group if self._group_ else None

    @property
    def expansion(self) -> Expansion | None:
        """What it is mapped over, by itself or by its group."""
        return self.mapped_group.expansion if self.mapped_group else self._expansion_

    @property
    def _dialect_(self) -> Dialect:
        """Not `dialect`, which authors' SQL operators keep for themselves."""
        return self._dag.dialect if self._dag else current.dialects[current.dialect_of("")]

    @property
    def dag_id(self) -> str | None:
        return self._dag.dag_id if self._dag else None

    @property
    def upstream_task_ids(self) -> set[str]:
        return set(self._dag.graph.upstream[self.task_id]) if self._dag else set()

    @property
    def downstream_task_ids(self) -> set[str]:
        return set(self._dag.graph.downstream[self.task_id]) if self._dag else set()

    @property
    def upstream_list(self) -> list[BaseOperator]:
        return self._tasks_(self.upstream_task_ids)

    @property
    def downstream_list(self) -> list[BaseOperator]:
        return self._tasks_(self.downstream_task_ids)

    def get_direct_relative_ids(self, upstream: bool = False) -> set[str]:
        return self.upstream_task_ids if upstream else self.downstream_task_ids

    def get_direct_relatives(self, upstream: bool = False) -> list[BaseOperator]:
        return self._tasks_(self.get_direct_relative_ids(upstream))

    def get_flat_relative_ids(self, upstream: bool = False) -> set[str]:
        if self._dag is None:
            return set()
        graph = self._dag.graph
        return reachable(graph.upstream if upstream else graph.downstream, [self.task_id])

    def get_flat_relatives(self, upstream: bool = False) -> list[BaseOperator]:
        return self._tasks_(self.get_flat_relative_ids(upstream))

    def _tasks_(self, task_ids: set[str]) -> list[BaseOperator]:
        return [self._dag.task_dict[name] for name in sorted(task_ids)] if self._dag else []

    @OverridableProperty
    def log(self) -> Logger:
        import logging

        return logging.getLogger(self.logger_name or type(self).__name__)

    @classmethod
    def _class_for_(cls, arguments: Iterable[str]) -> type[BaseOperator]:
        """The class that is made from arguments of these names: see `built_in_fallback`."""
        return cls

    def _accepted_(self) -> frozenset[str]:
        return self._keywords_

    def _arguments_(self) -> list[object]:
        """Wherever another task's result may have been passed."""
        values = [vars(self).get(name) for name in fields.field_names(self)]
        return [*values, self._expansion_ and self._expansion_.sources]

    def _link_arguments_(self, finally_: bool = False) -> None:
        arguments = self._arguments_()
        if self.mapped_group and self.mapped_group.dag.dialect_name != "dagbeat":
            # As in Airflow, a task that takes its group's argument follows what is mapped over.
            from dag_parser.sdk.mapping.partial import GroupArgument

            taken = [leaf for leaf in leaves_of(arguments) if isinstance(leaf, GroupArgument)]
            arguments += [leaf._expansion.sources for leaf in taken]
        for leaf in leaves_of(arguments):
            if isinstance(leaf, XComArg) and (leaf._can_link(self) or finally_):
                try:
                    link(leaf, self)
                except DefinitionError as error:
                    raise LocatedError(str(error), *self._location_) from None

    @contextmanager
    def _standing_in_(self) -> Iterator[None]:
        """An operator that is made meanwhile takes this one's place, and joins no DAG anew."""
        _stood_in_for.append(self)
        try:
            yield
        finally:
            _stood_in_for.pop()

    def _window_(self) -> tuple[datetime | None, datetime | None]:
        """Its own first and last logical dates, where they are narrower than its DAG's."""
        own, dag = vars(self), self._dag
        if dag is None or own.keys().isdisjoint(_WINDOW):
            return None, None
        # A subclass may keep a template under either name, for a purpose of its own.
        templated = fields.field_names(self)
        own = {
            name: own.get(name)
            for name in _WINDOW
            if name not in templated and not fields.has_markers(str(own.get(name)), dag)
        }
        start = read_instant("start_date", own.get("start_date"), dag.timezone)
        end = read_instant("end_date", own.get("end_date"), dag.timezone, end_of_day=True)
        if start and start.microsecond:  # it is the present, which moves with each import
            start = None
        return (
            None if start and dag.start_date and start <= dag.start_date else start,
            None if end and dag.end_date and end >= dag.end_date else end,
        )

    def _entries_(self) -> Sequence[BaseOperator]:
        return (self,)

    def _environment_(self) -> dict[str, str] | None:
        """The environment variables to run with, or None for the inherited ones."""
        if not self.env or type(self).env is None:
            return None
        kept = os.environ if self.append_env else (*_ALWAYS_INHERITED, "DAGS_REPO_PATH")
        return {**{name: os.environ[name] for name in kept if name in os.environ}, **self.env}

    def _function_globals_(self) -> Mapping[str, Any]:
        """Return the names among which a deferred function finds the function to resume at."""
        return {}

    def _skips_on_timeout_(self) -> bool:
        return False

    def _writeback_target(self) -> WritebackTarget | None:
        """Where it delivers, if it is part of a writeback."""
        return None

    def _has_nothing_to_run_(self) -> bool:
        return False

    def _spec_(self) -> TaskSpec:
        """But for what `flow.specs` adds."""
        from dag_parser.sdk.callbacks.lookup import callbacks_for

        if self.is_setup and self.is_teardown:
            raise DefinitionError("A task cannot be both a setup and a teardown. Keep one.")
        if not self.ignore_first_depends_on_past and (
            self.depends_on_past or self.wait_for_downstream
        ):
            raise DefinitionError(
                "ignore_first_depends_on_past=False is not supported. "
                "Remove it: a new task does not wait for runs that lacked it."
            )
        mapped = self.expansion is not None
        hooked = callbacks_for(self, "execute") or self._pre_execute_ or self._post_execute_
        needs_process = any(self._window_()) or mapped or hooked
        return TaskSpec(
            task_id=self.task_id,
            operator=self.task_type,
            upstream=tuple(sorted(self.upstream_task_ids)),
            outlets=uris_of(self.outlets),
            inlets=uris_of(self.inlets),
            empty=not needs_process and self._has_nothing_to_run_(),
            mapped=mapped,
            mapped_group=self.mapped_group.group_id if self.mapped_group else None,
            retries=self.retries,
            retry_delay=self.retry_delay.total_seconds(),
            retry_backoff=self.retry_exponential_backoff,
            max_retry_delay=_seconds(self.max_retry_delay),
            timeout=_seconds(self.execution_timeout),
            max_memory=self._max_memory_ if self._redefines_max_memory_ else self.max_memory,
            rerun_if_interrupted=self.rerun_if_interrupted,
            sla=_seconds(self.sla),
            callbacks=tuple(moment for moment in _MOMENTS if callbacks_for(self, moment)),
            trigger_rule=self.trigger_rule,
            depends_on_past=self.depends_on_past or self.wait_for_downstream,
            wait_for_downstream=self.wait_for_downstream,
            waits_for_past_to_skip=bool(self.wait_for_past_depends_before_skipping),
            is_setup=self.is_setup,
            is_teardown=self.is_teardown,
            teardown_fails_run=self.is_teardown and self.on_failure_fail_dagrun,
            queue=self.queue,
            pool=self.pool,
            pool_slots=self.pool_slots,
            max_active=self.max_active_tis_per_dag,
            max_active_in_run=self.max_active_tis_per_dagrun,
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The copy shares the DAG, which is large, and is not one of its tasks."""
        from copy import deepcopy

        memo[id(self)] = twin = object.__new__(type(self))
        shared = ("_dag", "_group_", "_expansion_", *self.shallow_copy_attrs)
        vars(twin).update(
            {name: v if name in shared else deepcopy(v, memo) for name, v in vars(self).items()}
        )
        return twin

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {vars(self).get('task_id')}>"


SETTINGS = {name: item for name, item in vars(BaseOperator).items() if isinstance(item, Setting)}
keywords.declare_signature(
    BaseOperator.__init__, ["self"], sorted({*TASK_KEYWORDS, "run_as_user"} - {*_ENVIRONMENT})
)

_MOMENTS: tuple[CallbackType, ...] = get_args(CallbackType)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("dag_parser.")


def _may_redefine_env(operator: type) -> bool:
    """Not if it extends one of the SDK's operators, to which it may pass `env` on."""
    return operator.__module__.startswith("airflow.providers.") or all(
        base in BaseOperator.__mro__ or base.__module__.startswith("dag_parser.airflow_compat")
        for base in filter(_is_ours, operator.__mro__)
    )


def _init_code(kind: type) -> CodeType | None:
    """The code of the class's own `__init__`, below any decorators."""
    return getattr(unwrap(vars(kind).get("__init__", len)), "__code__", None)


def _parameters(init: CodeType) -> tuple[str, ...]:
    return init.co_varnames[1 : init.co_argcount + init.co_kwonlyargcount]


def _seconds(length: timedelta | None) -> float | None:
    return None if length is None else length.total_seconds()


def dag_for(dag: object) -> DAG | None:
    if dag is not None and not isinstance(dag, DAG):
        raise checks.wrong("dag", dag, "a DAG")
    return dag or current_dag()


def _group_for(arguments: Mapping[str, Any]) -> TaskGroup | None:
    if _stood_in_for:
        return _stood_in_for[-1].task_group
    return enclosing_group(arguments.get("dag"), arguments.get("task_group"))


class _MergedDefaults(dict[str, Any]):
    """The `default_args` of a DAG, its groups and a task, in one dict."""

    of_task: Mapping[str, Any]


def defaults_for(arguments: Mapping[str, Any]) -> _MergedDefaults:
    if isinstance(given := arguments.get("default_args"), _MergedDefaults):
        return given
    merged, own = (
        _MergedDefaults(),
        resolve_task_aliases(checks.named_values("default_args", given)),
    )
    if (group := _group_for(arguments)) is not None:
        # The dates in a DAG's `default_args` are the DAG's own.
        of_dag = {name: v for name, v in group.dag.default_args.items() if name not in _WINDOW}
        merged.update(resolve_task_aliases(of_dag) | group.default_args)
    merged.update(own)
    merged.of_task = own
    return merged


def _with_default_args(operator: type[BaseOperator]) -> Callable[..., None]:
    """Lets `default_args` fill a subclass's own parameters, such as a connection's id."""
    init, code = operator.__init__, _init_code(operator)
    assert code
    names, by_position = _parameters(code), code.co_argcount - 1
    may_read_kwargs = code.co_flags & CO_VARKEYWORDS and not _is_ours(operator)
    is_providers = operator.__module__.startswith("airflow.providers.")

    @functools.wraps(init)
    def __init__(self: BaseOperator, *args: Any, **kwargs: Any) -> None:
        defaults = defaults_for(kwargs)
        filled = {name: defaults[name] for name in names if name in defaults}
        if is_providers and (theirs := operator._connection_argument_):
            if "connection_id" in kwargs:
                kwargs[theirs] = kwargs.pop("connection_id")
            elif "connection_id" in defaults and theirs not in defaults:
                filled[theirs] = defaults["connection_id"]
        group = _group_for(kwargs) if may_read_kwargs else None
        if group and group.dag.dialect_name != "dagbeat":
            # Airflow passes these to every constructor, and operators look for them in `kwargs`.
            kwargs |= {"dag": group.dag, "task_group": group, "default_args": defaults}
        for name in names[: min(len(args), by_position)]:
            filled.pop(name, None)
        init(self, *args, **filled | kwargs)
        if type(self).__init__ is __init__ and not _stood_in_for:
            self._link_arguments_()

    return __init__
