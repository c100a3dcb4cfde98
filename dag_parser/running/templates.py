"""Renders a task's templated fields, once: what a template inserts is never read as one."""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dag_parser.dynamic import BaseOperator, current
from dag_parser.dynamic.exceptions import TaskFailure
from dag_parser.dynamic.shaping import fields
from dag_parser.running.context import TaskContext
from dag_parser.running.template_files import text_of
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.questions import ReadFile

if TYPE_CHECKING:
    from jinja2 import Environment


def render_fields(names: Mapping[str, Any]) -> None:
    """`names` is the context, or a copy that the operator has changed."""
    context = _context_behind(names)
    task, objects = context.task, dict[int, object]()
    for name in dict.fromkeys(fields.field_names(task)):
        value = _field_of(task, name)
        if value is None or (isinstance(value, fields.CONTAINERS) and not value):
            continue
        native = _is_native(task, context) and name not in ("env", *task._text_fields_)
        renderer = _Renderer(context, names, fields.suffixes_of(task, name), native, objects)
        if (rendered := renderer.field(name, value)) is not value:
            setattr(task, name, rendered)


def render_value(
    value: Any, names: Mapping[str, Any], suffixes: tuple[str, ...] = (), what: str = "the template"
) -> Any:
    """For a template that is no field of the task. It gives text."""
    return _Renderer(_context_behind(names), names, suffixes, False, {}).field(what, value)


def _context_behind(names: Mapping[str, Any]) -> TaskContext:
    context = names if isinstance(names, TaskContext) else current.context
    if not isinstance(context, TaskContext):
        raise DefinitionError("A template can be rendered only in a task or a callback.")
    return context


def _is_native(task: BaseOperator, context: TaskContext) -> bool:
    own = task.render_template_as_native_obj
    return context.dag.render_template_as_native_obj if own is None else own


def _field_of(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name)
    except AttributeError:
        raise TaskFailure(
            f"template_fields names {name!r}, but {type(owner).__name__} has no such "
            f"attribute. Set self.{name} in its __init__."
        ) from None


class _Renderer:
    def __init__(
        self,
        context: TaskContext,
        names: Mapping[str, Any],
        suffixes: tuple[str, ...],
        native: bool,
        objects: dict[int, object],
    ) -> None:
        self._context = context
        self._names = names
        self._suffixes = suffixes
        self._native = native
        self._objects = objects  # rendered in place, perhaps as part of another field
        self._environment: Environment | None = None
        # By identity: a container may contain itself. Keeping it keeps its id from being reused.
        self._containers: dict[int, tuple[object, Any]] = {}

    def field(self, name: str, value: Any) -> Any:
        try:
            return self._render(value)
        except (DefinitionError, UnicodeDecodeError) as error:
            raise TaskFailure(f"Cannot render {name}: {error}") from None

    def _render(self, value: Any) -> Any:
        """A value with no template in it comes back as the same object."""
        if fields.is_reference(value):
            return value.resolve(self._names)
        if isinstance(value, str):
            if value.endswith(self._suffixes):
                value = text_of(self._context.dag, value, self._read_pinned)
            return self._text(value)
        if not isinstance(value, fields.CONTAINERS):
            self._object(value)
            return value
        if id(value) not in self._containers:
            self._containers[id(value)] = value, value
            self._containers[id(value)] = value, self._container(value)
        return self._containers[id(value)][1]

    def _object(self, value: object) -> None:
        if (names := fields.nested_fields(value)) and id(value) not in self._objects:
            self._objects[id(value)] = value
            for name in dict.fromkeys(names):
                before = _field_of(value, name)
                if (after := self._render(before)) is not before:
                    object.__setattr__(value, name, after)  # it may be a frozen dataclass

    def _container(self, value: Any) -> Any:
        before = list(value.values() if isinstance(value, dict) else value)
        after = [self._render(item) for item in before]
        if all(new is old for new, old in zip(after, before, strict=True)):
            return value
        if isinstance(value, dict):
            changed = copy.copy(value)
            changed.update(zip(value, after, strict=True))
            return changed
        return getattr(value, "_make", type(value))(after)  # `_make` builds a named tuple

    def _read_pinned(self, path: str) -> bytes | None:
        return self._context.supervisor.ask(ReadFile(path))

    def _text(self, text: str) -> Any:
        dag = self._context.dag
        if not fields.has_markers(text, dag):
            return text
        from dag_parser.running import jinja

        if self._environment is None:
            self._environment = jinja.environment_of(dag, self._read_pinned, self._native)
        return jinja.render(self._environment, text, dag.user_defined_macros, self._names)
