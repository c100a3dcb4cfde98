"""`BaseOperator`, the base class of all tasks, and `MappedOperator`, which its `partial` makes."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, Unpack, overload

from dag_parser.sdk import current, extension_points
from dag_parser.sdk.context import Context
from dag_parser.sdk.definition import checks, keywords
from dag_parser.sdk.definition.collector import record_unattached_task, warn
from dag_parser.sdk.definition.descriptors import OverridableProperty
from dag_parser.sdk.definition.keywords import resolve_task_aliases
from dag_parser.sdk.definition.source_locations import LocatedError, user_location
from dag_parser.sdk.exceptions import PiFlowFail, TaskFailure
from dag_parser.sdk.graph import edges
from dag_parser.sdk.graph.edges import Linkables, link
from dag_parser.sdk.graph.setup_teardown import SetupTeardownScope
from dag_parser.sdk.graph.task_groups import TaskGroup
from dag_parser.sdk.graph.task_node import TaskNode
from dag_parser.sdk.mapping.partial import (
    GroupArgument,
    Partial,
    assign_arguments,
    route_arguments,
    set_shared_arguments,
)
from dag_parser.sdk.schedules.timing import read_instant
from dag_parser.sdk.tasks.arguments import TASK_KEYWORDS, TaskArguments, memory
from dag_parser.sdk.tasks.default_args import DATE_LIMITS, defaults_for, group_for, replaced_tasks
from dag_parser.sdk.tasks.settings import SETTINGS, TaskSettings
from dag_parser.sdk.tasks.subclassing import prepare_subclass
from dag_parser.sdk.templates import fields
from dag_parser.sdk.templates.fields import leaves_of
from dag_parser.sdk.templates.templater import Templater
from dag_parser.sdk.xcom.xcom_arg import XComArg
from dag_parser.spec.access import WritebackTarget
from dag_parser.spec.dialects import Dialect
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from logging import Logger


# Without these, few programs can be found or can read text.
_ALWAYS_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
# Airflow's base class has neither, so an operator's own `env` may mean anything, such as "prod".
_ENVIRONMENT = ("env", "append_env")
_HOOKS = ("pre_execute", "post_execute")
_NO_EXECUTE = (
    "{} has no execute(self, context) method, so its task fails. Write one, "
    "or use EmptyOperator for a task that does nothing."
)


class _PartialMethod:
    """`partial(**shared)`, which sets the arguments that all mapped instances share.

    It can be called on an operator class or on a task. Follow it with `expand` or `expand_kwargs`.
    """

    @overload
    def __get__(self, task: None, owner: type[BaseOperator]) -> Callable[..., Partial]: ...
    @overload
    def __get__(self, task: BaseOperator, owner: type) -> Callable[..., BaseOperator]: ...
    def __get__(self, task: BaseOperator | None, owner: type[BaseOperator]) -> Any:
        if task is None:
            return Partial(owner, {}).partial
        return functools.partial(set_shared_arguments, task)


class BaseOperator(TaskSettings, TaskNode, Templater):
    """The base class of all tasks. Subclass it and write `execute(self, context)`.

        class Query(BaseOperator):
            template_fields = ("sql",)

            def __init__(self, *, sql, **kwargs):
                super().__init__(**kwargs)
                self.sql = sql

            def execute(self, context):
                self.log.info("running %s", self.sql)

    The attributes named in `template_fields` are rendered before `execute`. A value that ends with
    a suffix in `template_ext` names a file, and is replaced by that file's rendered text.

    Every operator takes the arguments below, and the others in `TaskArguments`. Each can also be
    given in `default_args`, or assigned later. A duration is seconds, a `timedelta` or text: "5m".

    Args:
        task_id: The task's name, which is unique in its DAG.
        dag: The task's DAG, if it is not made inside `with DAG(...):`.
        retries, retry_delay: How many more tries follow a failure, and the wait before each.
        execution_timeout: A try that takes longer fails.
        trigger_rule: How its upstream tasks must end for it to run. See `TriggerRule`.
        depends_on_past: Wait until this task has succeeded or been skipped in the previous run.
        pool, pool_slots: The pool that limits it, and how many of the pool's slots it takes.
        outlets, inlets: The datasets that it writes and reads.
        env, append_env: Its environment variables, and whether all inherited ones are kept.
        on_failure_callback: A function or notifier to call with the context, or a list of them.
    """

    template_fields_renderers: Mapping[str, str] = {}
    operator_extra_links: Iterable[Any] = ()
    shallow_copy_attrs: Sequence[str] = ()

    partial = _PartialMethod()

    # Private names end with an underscore too, here and in every operator, hook and trigger.
    # That leaves `_window`, `_spec` and all the others to users' subclasses.
    _keywords_: ClassVar[frozenset[str]] = TASK_KEYWORDS  # including its bases'
    _text_fields_: ClassVar[Sequence[str]] = ()  # these give text even in native rendering
    _computed_fields_: ClassVar[Sequence[str]] = ()  # set by `execute`, and shown as rendered
    _connection_argument_: ClassVar[str | None] = None  # a provider's name for `connection_id`
    # An operator may have a `max_memory` of its own, such as an option of the program that it runs.
    # Its task is then limited only by what it passes on to this class's constructor.
    _redefines_max_memory_: ClassVar[bool] = False
    _max_memory_: int | None = None
    _shared_keywords_: frozenset[str] = frozenset()  # what `expand_kwargs` may not give again
    _rendered = False
    _skips_: tuple[str, ...] = ()  # the tasks that this attempt skips, if it succeeds

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        prepare_subclass(cls, BaseOperator)

    def __init__(self, *positional: str, **arguments: Unpack[TaskArguments]) -> None:
        operator = type(self).__name__
        own = resolve_task_aliases(arguments)
        if len(positional) + ("task_id" in own) != 1:
            raise DefinitionError(f"{operator} needs one task_id, as in task_id='load'.")
        self.task_id = checks.identifier("task_id", own.pop("task_id", *positional))
        if type(self).execute is BaseOperator.execute:
            warn(_NO_EXECUTE.format(operator))
        self._location_ = user_location()
        group, defaults = group_for(own), dict(defaults_for(own))
        own.pop("dag", None)
        own.pop("task_group", None)
        task_defaults = own.pop("default_args", None) or {}
        task_defaults = resolve_task_aliases(getattr(task_defaults, "of_task", task_defaults))
        if group and group.dag.dialect_name != "dagbeat" and "bash_command" not in self._keywords_:
            defaults = {name: v for name, v in defaults.items() if name not in _ENVIRONMENT}
        if self._redefines_max_memory_:
            defaults.pop("max_memory", None)
            if (limit := own.pop("max_memory", None)) is not None:
                self._max_memory_ = memory("max_memory", limit)
        for name, value in (defaults | own).items():
            if name in SETTINGS or name in _HOOKS:
                setattr(self, f"_{name}_" if name in _HOOKS else name, value)
        if "params" in defaults:
            self.params = checks.named_values("params", defaults["params"]) | self.params
        if replaced_tasks:
            mapped = replaced_tasks[-1]
            self._dag, self._group_ = mapped._dag, mapped._group_
            self._location_ = mapped._location_
            return
        known = self._accepted_keywords_()
        unknown = {
            name: value
            for name, value in task_defaults.items()
            if name not in known and name not in SETTINGS
        }
        unknown |= {n: v for n, v in own.items() if n not in SETTINGS and n not in _HOOKS}
        for name in unknown:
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
        """Override this to do something before `execute`."""

    def execute(self, context: Context) -> Any:
        """Do the task's work. The result is pushed as the XCom `return_value`."""
        raise PiFlowFail(_NO_EXECUTE.format(type(self).__name__))

    def post_execute(self, context: Context, result: Any = None) -> None:
        """Override this to do something after `execute` has returned."""

    def on_kill(self) -> None:
        """Override this to end work started elsewhere, when the attempt times out or is stopped."""

    def defer(self, **arguments: Any) -> NoReturn:
        """Free the slot until `trigger` fires, then resume at `method_name`. See `TaskDeferred`."""
        from dag_parser.sdk.deferral.task_deferred import defer

        defer(self, **arguments)

    def resume_execution(
        self, next_method: str, next_kwargs: Mapping[str, Any] | None, context: Context
    ) -> Any:
        """Call the method at which a deferred task resumes."""
        from dag_parser.sdk.deferral.task_deferred import call_next_method

        return call_next_method(self, next_method, dict(next_kwargs or {}), context)

    def expand(self, **mapped: Any) -> BaseOperator:
        """Run this task once for each element of a list or, given several, for each combination."""
        return self._partial_().expand(**mapped)

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> BaseOperator:
        """Run this task once for each dict of arguments. `strict` forbids repeating shared ones."""
        return self._partial_().expand_kwargs(kwargs, strict=strict)

    def _partial_(self) -> Partial:
        return Partial(self, dict.fromkeys(self._shared_keywords_))

    def as_setup(self) -> Self:
        """Mark this task as a setup. The tasks between it and its teardown need it to succeed."""
        self.is_setup = True
        return self

    def as_teardown(
        self, *, setups: Linkables | None = None, on_failure_fail_dagrun: bool | None = None
    ) -> Self:
        """Mark this task as the teardown of `setups`. It runs however the tasks between them end.

        Its own failure fails the run only with `on_failure_fail_dagrun=True`.
        """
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
        """Store `value` as the running task's XCom `key`, as `context["ti"].xcom_push` does."""
        context["ti"].xcom_push(key, value, **options)

    @staticmethod
    def xcom_pull(context: Context, *arguments: Any, **options: Any) -> Any:
        """Return the XComs that `context["ti"].xcom_pull` gives for the same arguments."""
        return context["ti"].xcom_pull(*arguments, **options)

    def render_template_fields(self, context: Any, jinja_env: Any = None) -> None:
        """Render `template_fields`, only once: a second pass would render the run's data."""
        if self._rendered:
            return
        self._rendered = True
        if self._overrides_("prepare_template", "resolve_template_files") and not self._expansion_:
            self.resolve_template_files()
        if self._overrides_("get_template_env", "_do_render_template_fields"):
            jinja_env = jinja_env or self.get_template_env()
        self._do_render_template_fields(self, fields.field_names(self), context, jinja_env, set())

    def add_inlets(self, inlets: Iterable[Any]) -> None:
        """Add datasets or URIs to those that the task reads."""
        self.inlets = [*self.inlets, *inlets]

    def add_outlets(self, outlets: Iterable[Any]) -> None:
        """Add datasets or URIs to those that the task writes."""
        self.outlets = [*self.outlets, *outlets]

    @OverridableProperty
    def extra_links(self) -> list[str]:
        """The names of the links to outside pages that the operator and plugins offer."""
        return sorted(self._links_())

    def get_extra_links(self, ti: Any, name: str) -> str | None:
        """Return the URL of one of `extra_links` for a task instance, or None if there is none."""
        link = self._links_().get(name)
        return link and link.get_link(self, ti_key=ti.key)

    def _links_(self) -> dict[str, Any]:
        links = (*self.operator_extra_links, *extension_points.plugin_links(self))
        return {link.name: link for link in links}

    @property
    def output(self) -> XComArg:
        """An `XComArg` that stands for this task's result."""
        return XComArg(self)

    @property
    def task_type(self) -> str:
        """The name of the operator's class, which is stored with the task."""
        return type(self).__name__

    @property
    def operator_name(self) -> str:
        """Airflow's display name: the class's `custom_operator_name`, or else `task_type`."""
        return getattr(self, "custom_operator_name", None) or self.task_type

    @property
    def _dialect_(self) -> Dialect:
        """The defaults of the DAG's dialect. The name `dialect` is left to users' SQL operators."""
        return self._dag.dialect if self._dag else current.dialects[current.dialect_of("")]

    @OverridableProperty
    def log(self) -> Logger:
        """A logger that writes to the task's log, named `logger_name` or after the class."""
        import logging

        return logging.getLogger(self.logger_name or type(self).__name__)

    @classmethod
    def _class_for_(cls, arguments: Iterable[str]) -> type[BaseOperator]:
        """Return the class to use for these arguments. `built_in_fallback` overrides this."""
        return cls

    def _accepted_keywords_(self) -> frozenset[str]:
        return self._keywords_

    def _common_keywords_(self) -> frozenset[str]:
        """Return the arguments that mean the same to this task as to every other."""
        return TASK_KEYWORDS - {"max_memory"} if self._redefines_max_memory_ else TASK_KEYWORDS

    @classmethod
    def _mapped_(cls, shared: Mapping[str, Any]) -> BaseOperator:
        return MappedOperator(cls, shared)

    def _function_(self) -> object:
        return getattr(self, "python_callable", None)

    def _instance_(self, values: Mapping[str, Any]) -> BaseOperator:
        """Return the operator that runs one mapped instance, which has these arguments."""
        assign_arguments(self, values)
        return self

    def _identity_(self) -> Sequence[object]:
        return [self.task_id]

    def _arguments_(self) -> list[object]:
        """Return the values in which another task's result may have been passed."""
        values = [vars(self).get(name) for name in fields.field_names(self)]
        return [*values, self._expansion_ and self._expansion_.sources]

    def _link_arguments_(self, dag_is_complete: bool = False) -> None:
        """Add an edge from each task whose result is among the arguments."""
        arguments = [value for value in self._arguments_() if value is not None]
        if self.mapped_group and self.mapped_group.dag.dialect_name != "dagbeat":
            # As in Airflow, a task that takes its group's argument follows what is mapped over.
            taken = [leaf for leaf in leaves_of(arguments) if isinstance(leaf, GroupArgument)]
            arguments += [leaf._expansion.sources for leaf in taken]
        for leaf in leaves_of(arguments):
            if isinstance(leaf, XComArg) and (leaf._can_link(self) or dag_is_complete):
                try:
                    link(leaf, self)
                except DefinitionError as error:
                    raise LocatedError(str(error), *self._location_) from None

    @contextmanager
    def _standing_in_(self) -> Iterator[None]:
        """Let an operator that is made in the block take this task's place in its DAG and group."""
        replaced_tasks.append(self)
        try:
            yield
        finally:
            replaced_tasks.pop()

    def _window_(self) -> tuple[datetime | None, datetime | None]:
        """Return the task's own first and last logical dates, where narrower than its DAG's."""
        own, dag = vars(self), self._dag
        if dag is None or own.keys().isdisjoint(DATE_LIMITS):
            return None, None
        # A subclass may keep a template under either name, for a purpose of its own.
        templated = fields.field_names(self)
        own = {
            name: own.get(name)
            for name in DATE_LIMITS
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
        """Return the environment variables to run with, or None for the inherited ones."""
        if not self.env or type(self).env is None:
            return None
        kept = os.environ if self.append_env else (*_ALWAYS_INHERITED, "DAGS_REPO_PATH")
        return {**{name: os.environ[name] for name in kept if name in os.environ}, **self.env}

    def _function_globals_(self) -> Mapping[str, Any]:
        """Return the names among which a deferred function finds the function to resume at."""
        return {}

    def _positional_names_(self) -> Sequence[str]:
        """Return the names of the parameters that `op_args` are given to."""
        return ()

    def _skips_on_timeout_(self) -> bool:
        return False

    def _writeback_target(self) -> WritebackTarget | None:
        """Return where the task delivers, if it is a writeback."""
        return None

    def _has_nothing_to_run_(self) -> bool:
        return False

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Return a copy that shares the DAG, which is large, and is not one of its tasks."""
        memo[id(self)] = copied = object.__new__(type(self))
        shared = ("_dag", "_group_", "_expansion_", *self.shallow_copy_attrs)
        vars(copied).update(
            {name: v if name in shared else deepcopy(v, memo) for name, v in vars(self).items()}
        )
        return copied

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {vars(self).get('task_id')}>"


keywords.declare_signature(
    BaseOperator.__init__, ["self"], sorted({*TASK_KEYWORDS, "run_as_user"} - {*_ENVIRONMENT})
)


class MappedOperator(BaseOperator):
    """The task that `Operator.partial(...).expand(...)` makes.

    The operator itself cannot be made until an instance's arguments are known. Until then this
    holds its class, as `operator_class`, and the shared arguments, as `partial_kwargs`.
    """

    def __init__(self, operator_class: type[BaseOperator], shared: Mapping[str, Any], /) -> None:
        self.operator_class = operator_class
        self.keys_are_parameters = False  # under `@task`, mapped keys are the function's
        vars(self)["_redefines_max_memory_"] = operator_class._redefines_max_memory_
        common_keywords = self._common_keywords_()
        self.partial_kwargs = {k: v for k, v in shared.items() if k not in common_keywords}
        for name, setting in SETTINGS.items():
            if (own := getattr(operator_class, name)) is not setting and hasattr(own, "default"):
                setattr(self, name, own.default)
        common: Any = {key: value for key, value in shared.items() if key in common_keywords}
        self._default_args_ = common.get("default_args")
        super().__init__(**common)
        self.partial_kwargs = route_arguments(self, self.partial_kwargs)

    @property
    def task_type(self) -> str:
        """The name of the class that runs each instance, and not "MappedOperator"."""
        return self.operator_class.__name__

    def _accepted_keywords_(self) -> frozenset[str]:
        return self.operator_class._keywords_

    def _arguments_(self) -> list[object]:
        return [*super()._arguments_(), self.partial_kwargs]

    def _function_(self) -> object:
        return self.partial_kwargs.get("python_callable", super()._function_())

    def _instance_(self, values: Mapping[str, Any]) -> BaseOperator:
        return self.unmap(values)

    def execute(self, context: Context) -> None:
        """Always fail, since only the operators that `unmap` makes can run."""
        raise TaskFailure("A mapped task runs only as its instances.")

    def unmap(self, values: Mapping[str, Any]) -> BaseOperator:
        """Return the real operator for the instance that has these arguments."""
        arguments = self.partial_kwargs
        if "op_kwargs" in values:
            values = {**values, "op_kwargs": arguments.get("op_kwargs", {}) | values["op_kwargs"]}
        settings = {name: value for name, value in vars(self).items() if name in SETTINGS}
        given = arguments | dict(values) | {"default_args": self._default_args_}
        with self._standing_in_():
            task = self.operator_class(task_id=self.task_id, **given)
        if "params" in values:
            settings["params"] = self.params | values["params"]
        vars(task).update({k: v for k, v in settings.items() if k == "params" or k not in values})
        task._expansion_ = self._expansion_
        return task
