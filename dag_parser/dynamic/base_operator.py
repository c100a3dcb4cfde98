"""What all tasks have in common."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from dag_parser.dynamic import checks, current, keywords, task_arguments
from dag_parser.dynamic.dag import DAG, current_dag
from dag_parser.dynamic.dataset import datasets, uris_of
from dag_parser.dynamic.edges import Linkable
from dag_parser.dynamic.harvest import note_stray
from dag_parser.dynamic.places import authors_place
from dag_parser.dynamic.task_arguments import (
    TASK_KEYWORDS,
    Context,
    Setting,
    TaskArguments,
    in_one_spelling,
)
from dag_parser.spec.dialects import DIALECTS, Dialect
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task import TaskSpec

if TYPE_CHECKING:
    from logging import Logger

# Without these, few programs can be found or can read text.
_ALWAYS_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")


class BaseOperator(Linkable):
    """Subclass it and write `execute(self, context)`.

    The attributes named in `template_fields` are rendered first. One whose value ends with a
    suffix in `template_ext` names a file, and is replaced by that file's rendered text.
    """

    template_fields: Sequence[str] = ()
    template_ext: Sequence[str] = ()

    retries = Setting(checks.count, 0)
    retry_delay = Setting(checks.duration, 0)
    retry_exponential_backoff = Setting(task_arguments.backoff, False)
    max_retry_delay = Setting(checks.optional(checks.duration), None)
    execution_timeout = Setting(checks.optional(task_arguments.timeout), None)
    rerun_if_interrupted = Setting(checks.flag, True)
    depends_on_past = Setting(checks.flag, False)
    outlets = Setting(datasets, None)
    inlets = Setting(datasets, None)
    do_xcom_push = Setting(checks.flag, True)
    params = Setting(keywords.plain_params, None)
    env = Setting(checks.optional(task_arguments.environment), None)
    append_env = Setting(checks.flag, False)
    trigger_rule = Setting(keywords.refuse, None)
    on_failure_callback = Setting(keywords.refuse, None)
    on_success_callback = Setting(keywords.refuse, None)

    _keywords: ClassVar[frozenset[str]] = TASK_KEYWORDS  # with those that subclasses add
    _text_fields: ClassVar[Sequence[str]] = ()  # stay text where templates render as objects
    _dag: DAG | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name, setting in _SETTINGS.items():
            # `retries = 3` in a subclass changes the default, and keeps the check.
            if not isinstance(default := vars(cls).get(name, setting), Setting | property):
                setattr(cls, name, setting.with_default(default))
        cls._keywords = frozenset().union(*(getattr(b, "_keywords", ()) for b in cls.__bases__))
        code = getattr(vars(cls).get("__init__"), "__code__", None)
        if code is not None:
            names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
            cls._keywords |= frozenset(names)
            cls.__init__ = _with_default_args(cls.__init__, names, code.co_argcount - 1)  # type: ignore[method-assign]

    def __init__(self, *positional: str, **arguments: Unpack[TaskArguments]) -> None:
        operator = type(self).__name__
        own = in_one_spelling(arguments)
        if len(positional) + ("task_id" in own) != 1:
            raise DefinitionError(f"{operator} needs one task_id, as in task_id='load'.")
        self.task_id = checks.identifier("task_id", own.pop("task_id", *positional))
        if type(self).execute is BaseOperator.execute:
            raise DefinitionError(
                f"{operator} has no execute(self, context) method. Write one, "
                "or use EmptyOperator for a task that does nothing."
            )
        self._place = authors_place()
        dag = _dag_for(own)
        defaults = _defaults_for(own)
        own.pop("dag", None)
        task_defaults = own.pop("default_args", None) or {}
        for name, value in (defaults | own).items():
            if name in _SETTINGS:
                setattr(self, name, value)
        if "params" in defaults:
            self.params = keywords.plain_params("params", defaults["params"]) | self.params
        leftovers = {n: value for n, value in task_defaults.items() if n not in self._keywords}
        leftovers |= {name: value for name, value in own.items() if name not in _SETTINGS}
        keywords.report_leftovers(
            leftovers, operator, self._keywords, keywords.UNSUPPORTED_ON_TASKS
        )
        if dag is None:
            note_stray(self)
        else:
            dag.add_task(self)

    def pre_execute(self, context: Context) -> None:
        """Runs before `execute`."""

    def execute(self, context: Context) -> Any:
        """The task's work. What it returns is pushed as the XCom `return_value`."""
        raise NotImplementedError

    def post_execute(self, context: Context, result: Any = None) -> None:
        """Runs after `execute` has returned."""

    def on_kill(self) -> None:
        """Runs when the attempt times out or is stopped, to end work that it started elsewhere."""

    @property
    def dag(self) -> DAG | None:
        return self._dag

    @property
    def dialect(self) -> Dialect:
        return self._dag.dialect if self._dag else DIALECTS[current.dialect_of("")]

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
    def log(self) -> Logger:
        import logging

        return logging.getLogger(type(self).__name__)

    def _entries(self) -> Sequence[BaseOperator]:
        return (self,)

    def _environment(self) -> dict[str, str] | None:
        """The environment variables to run with, or None for the inherited ones."""
        if not self.env:
            return None
        kept = os.environ if self.append_env else _ALWAYS_INHERITED
        return {name: os.environ[name] for name in kept if name in os.environ} | self.env

    def _has_nothing_to_run(self) -> bool:
        return False

    def _spec(self) -> TaskSpec:
        longest_delay, timeout = self.max_retry_delay, self.execution_timeout
        return TaskSpec(
            task_id=self.task_id,
            operator=type(self).__name__,
            upstream=tuple(sorted(self.upstream_task_ids)),
            outlets=uris_of(self.outlets),
            inlets=uris_of(self.inlets),
            empty=self._has_nothing_to_run(),
            retries=self.retries,
            retry_delay=self.retry_delay.total_seconds(),
            retry_backoff=self.retry_exponential_backoff,
            max_retry_delay=None if longest_delay is None else longest_delay.total_seconds(),
            timeout=None if timeout is None else timeout.total_seconds(),
            rerun_if_interrupted=self.rerun_if_interrupted,
            depends_on_past=self.depends_on_past,
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {vars(self).get('task_id')}>"


_SETTINGS = {name: item for name, item in vars(BaseOperator).items() if isinstance(item, Setting)}


def _dag_for(arguments: Mapping[str, Any]) -> DAG | None:
    dag = arguments.get("dag")
    if dag is not None and not isinstance(dag, DAG):
        raise checks.wrong("dag", dag, "a DAG")
    return dag or current_dag()


def _defaults_for(arguments: Mapping[str, Any]) -> dict[str, Any]:
    dag = _dag_for(arguments)
    own = checks.named_values("default_args", arguments.get("default_args"))
    return in_one_spelling(dag.default_args if dag else {}) | in_one_spelling(own)


def _with_default_args(
    init: Callable[..., None], names: Sequence[str], by_position: int
) -> Callable[..., None]:
    """Lets `default_args` fill a subclass's own parameters, such as a connection's id."""

    @functools.wraps(init)
    def __init__(self: BaseOperator, *args: Any, **kwargs: Any) -> None:
        defaults = _defaults_for(kwargs)
        unfilled = names[min(len(args), by_position) :]
        init(
            self, *args, **{name: defaults[name] for name in unfilled if name in defaults} | kwargs
        )

    return __init__
