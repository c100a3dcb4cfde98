"""`XComArg`, which stands in a DAG file for what a task will return."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NoReturn, Self

from dag_parser.sdk.context import Context, get_current_context
from dag_parser.sdk.definition import checks
from dag_parser.sdk.exceptions import PiFlowFail, TaskFailure
from dag_parser.sdk.graph.edges import Linkable, Linkables
from dag_parser.sdk.graph.task_groups import enclosing_group
from dag_parser.sdk.templates.fields import is_resolved_later
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.sdk.graph.setup_teardown import SetupTeardownScope
    from dag_parser.sdk.tasks.base_operator import BaseOperator

RETURN_VALUE = "return_value"
_POSITION = "__position_in_xcom__"  # in items of the first release, under an XCom back end
_ABSENT: Any = object()


class NotMappable(TaskFailure, PiFlowFail):
    """A value to map over is missing, or is no list or dict. A retry would find the same."""


class XComArg(Linkable):
    """Stands for a task's result while the DAG is defined. Passing it to a task makes an edge.

        rows = extract()  # a `@task` function; `operator.output` gives the same
        load(rows["count"])

    Args:
        operator: The task, or its id. `task_id=` also takes the id.
        key: Which of the task's XComs it stands for. The default is the return value.
    """

    def __init__(
        self, operator: BaseOperator | XComArg | str | None = None, key: str = RETURN_VALUE,
        *, task_id: str | None = None,
    ) -> None:  # fmt: skip
        source = operator.operator if isinstance(operator, XComArg) else operator or task_id
        if source is None or not (isinstance(source, str) or hasattr(source, "task_id")):
            raise checks.wrong("XComArg's first argument", source, "a task or a task id")
        self._source: BaseOperator | str = source
        self._group_ = enclosing_group(None, None) if isinstance(source, str) else None
        self.key = checks.identifier("An XCom's key", key)

    @property
    def operator(self) -> BaseOperator:
        """The task whose XCom this stands for."""
        if not isinstance(self._source, str):
            return self._source
        if self._group_ is None:
            raise DefinitionError(
                f"XComArg({self._source!r}) is outside any DAG. Pass the task in place of its id."
            )
        dag, near = self._group_.dag, self._group_.child_id(self._source)
        return dag.get_task(near if near in dag.task_dict else self._source)

    def _entries_(self) -> Sequence[BaseOperator]:
        return (self.operator,)

    def _can_link(self, task: BaseOperator) -> bool:
        """Return whether the edge can be made yet. A task named by its id may be defined later."""
        if isinstance(self._source, str) and task.dag is not None:
            self._group_ = self._group_ or task.task_group
            return self._source in task.dag.task_dict
        return task.dag is not None

    def resolve(self, context: Context) -> Any:
        """In a running task, pull and return the value."""
        task, ti = self.operator, context["ti"]
        value = ti.xcom_pull(task.task_id, key=self.key, default=_ABSENT)
        if value is not _ABSENT:
            return value
        if self.key == RETURN_VALUE:
            return [] if ti.sees_many(task) else None
        whole = ti.xcom_pull(task.task_id)
        if ti.sees_many(task):
            return [self._part(each) for each in whole or ()]
        return None if whole is None else self._part(whole)

    def _part(self, whole: object) -> Any:
        if isinstance(whole, Mapping) and self.key in whole:
            return whole[self.key]
        raise TaskFailure(
            f"Task {self.operator.task_id!r} has no XCom {self.key!r}, and returned no such key. "
            "Return a dict that has it, or push it with ti.xcom_push."
        )

    def tokens(self, context: Context) -> list[Any]:
        """Return a value to store for each element, from which `element` rebuilds it."""
        value = self.resolve(context)
        if isinstance(value, Mapping):
            return list(value.items())
        if value is None:
            raise NotMappable(
                f"Task {self.operator.task_id!r} gave nothing to map over. "
                "Return a list or a dict from it. An empty one skips the mapped task."
            )
        if not isinstance(value, list | tuple):
            raise NotMappable(
                f"Cannot map over the {type(value).__name__} that task "
                f"{self.operator.task_id!r} gave. Return a list or a dict."
            )
        return list(value)

    def element(self, token: Any) -> Any:
        """Return the element that one of `tokens` stands for."""
        if type(token) is dict and _POSITION in token:
            return self.tokens(get_current_context())[token[_POSITION]]
        return token

    def _layout_(self) -> str:
        """Describe the shape of its tokens, so that stored ones can be checked to fit."""
        return ""

    def _identity_(self) -> Sequence[object]:
        return self.operator.task_id, self.key

    def map(self, f: Callable[[Any], Any]) -> XComArg:
        """Apply `f` to each element. `f` runs in the task that receives the result."""
        if not callable(f) or hasattr(f, "expand_kwargs"):
            raise checks.wrong("map()'s argument", f, "a plain function, without @task")
        return _Mapped((self,), f)

    def zip(self, *others: XComArg, fillvalue: Any = _ABSENT) -> XComArg:
        """Pair the elements of several results, up to the shortest unless given `fillvalue`."""
        return _Zipped((self, *others), fillvalue)

    def concat(self, *others: XComArg) -> XComArg:
        """Join the elements of several results into one list."""
        return _Joined((self, *others), None)

    def as_setup(self) -> Self:
        """Call `as_setup` on each task that this result comes from, and return this result."""
        for task in self._entries_():
            task.as_setup()
        return self

    def as_teardown(
        self, *, setups: Linkables | None = None, on_failure_fail_dagrun: bool | None = None
    ) -> Self:
        """Call `as_teardown` on each task that this result comes from, and return this result."""
        for task in self._entries_():
            task.as_teardown(setups=setups, on_failure_fail_dagrun=on_failure_fail_dagrun)
        return self

    def __enter__(self) -> SetupTeardownScope:
        return self.operator.__enter__()

    def __exit__(self, *exception: object) -> None:
        self.operator.__exit__(*exception)

    def __getitem__(self, key: str | int) -> XComArg:
        if type(self) is XComArg and self.key == RETURN_VALUE and isinstance(key, str):
            return XComArg(self._source, key)
        return _Indexed((self,), key)

    def __iter__(self) -> NoReturn:
        raise DefinitionError(
            "A task's result is not known until it runs, so it cannot be looped over or unpacked "
            "here. Use .expand() for a task per element, or result['key'] for one part."
        )

    def __str__(self) -> str:
        name = self._source if isinstance(self._source, str) else self._source.task_id
        return f"{{{{ task_instance.xcom_pull(task_ids={name!r}, key={self.key!r}) }}}}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._source!r}, {self.key!r})"


class _Derived(XComArg):
    """An `XComArg` made from others. `detail` is the key, the function or the fill value."""

    def __init__(self, parts: Sequence[XComArg], detail: Any) -> None:
        for part in parts:
            if not isinstance(part, XComArg):
                raise checks.wrong("Each argument", part, "a task's result, such as task.output")
        super().__init__(parts[0]._source, parts[0].key)
        self._parts, self._detail = parts, detail

    def _entries_(self) -> Sequence[BaseOperator]:
        return [task for part in self._parts for task in part._entries_()]

    def _can_link(self, task: BaseOperator) -> bool:
        return all(part._can_link(task) for part in self._parts)

    def resolve(self, context: Context) -> Any:
        return [self.element(token) for token in self.tokens(context)]

    def _identity_(self) -> Sequence[object]:
        return *self._parts, *(() if self._detail is _ABSENT else [self._detail])

    def _layout_of_parts(self) -> str:
        return ",".join(part._layout_() for part in self._parts)

    def __str__(self) -> str:
        raise DefinitionError(
            "The result of .map(), .zip() or .concat() cannot be put into text. "
            "Pass it as an argument."
        )


class _Indexed(_Derived):
    def resolve(self, context: Context) -> Any:
        whole = self._parts[0].resolve(context)
        try:
            return None if whole is None else whole[self._detail]
        except (LookupError, TypeError):
            raise TaskFailure(
                f"The result of task {self.operator.task_id!r} has no [{self._detail!r}]. "
                "Return a value that has it."
            ) from None

    def __str__(self) -> str:
        return f"{str(self._parts[0]).removesuffix(' }}')}[{self._detail!r}] }}}}"


class _Mapped(_Derived):
    def tokens(self, context: Context) -> list[Any]:
        return self._parts[0].tokens(context)

    def element(self, token: Any) -> Any:
        return self._detail(self._parts[0].element(token))

    def _layout_(self) -> str:
        return self._layout_of_parts()


class _Zipped(_Derived):
    def tokens(self, context: Context) -> list[Any]:
        # Each in a list of its own, so that an empty list can stand for the filler.
        columns = [[[token] for token in part.tokens(context)] for part in self._parts]
        if self._detail is _ABSENT:
            return list(zip(*columns, strict=False))
        return list(zip_longest(*columns, fillvalue=[]))

    def element(self, token: Any) -> Any:
        pairs = zip(self._parts, token, strict=True)
        return tuple(part.element(held[0]) if held else self._detail for part, held in pairs)

    def _layout_(self) -> str:
        return f"zip({self._layout_of_parts()})"


class _Joined(_Derived):
    def tokens(self, context: Context) -> list[Any]:
        return [[n, token] for n, part in enumerate(self._parts) for token in part.tokens(context)]

    def element(self, token: Any) -> Any:
        return self._parts[token[0]].element(token[1])

    def _layout_(self) -> str:
        return f"concat({self._layout_of_parts()})"


def or_resolved_later(check: checks.Check[Any]) -> checks.Check[Any]:
    """Return a check that also accepts a value that is resolved at run time, as `XComArg` is."""
    return lambda name, value: value if is_resolved_later(value) else check(name, value)
