"""Renders a task's template fields. What a template inserts is never rendered again."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from dag_parser.sdk import current
from dag_parser.sdk.context import BaseTaskContext
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.sdk.object_storage.lazy_path import ObjectStoragePath
from dag_parser.sdk.templates import fields
from dag_parser.sdk.templates.template_files import (
    ReadPinned,
    disk_reader,
    read_template,
    snapshot_reader,
    template_text,
)
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from jinja2 import Environment

    from dag_parser.sdk.dag.dag import DAG
    from dag_parser.sdk.templates.templater import Templater

_SCALARS = frozenset({int, float, bool, type(None)})


def render_fields(
    owner: Templater,
    parent: object,
    field_names: Iterable[str],
    names: Mapping[str, Any],
    environment: Environment | None,
    seen: set[int],
) -> None:
    """Render attributes of `parent`, which is `owner` or an object inside one of its fields.

    `names` is the context, or a copy that the operator has changed. `seen` holds the ids of the
    objects that have been rendered in place.
    """
    context = _context_behind(names)
    is_native, delegates = _is_native(owner, context.dag), owner._overrides_("render_template")
    for name in dict.fromkeys(field_names):
        value = _field_of(parent, name)
        if value is None or (isinstance(value, fields.CONTAINERS) and not value):
            continue
        if callable(value) and fields.is_field_function(value):
            rendered = value(context=names, jinja_env=environment or owner.get_template_env())
        elif delegates:
            rendered = owner.render_template(
                value, names, environment or owner.get_template_env(), seen
            )
        else:
            is_text = parent is owner and name in ("env", *getattr(owner, "_text_fields_", ()))
            suffixes, given = fields.suffixes_of(owner, name), None if is_text else environment
            renderer = _Renderer(owner, names, suffixes, is_native and not is_text, given, seen)
            rendered = renderer.field(name, value)
        if rendered is not value:
            object.__setattr__(parent, name, rendered)  # it may be a frozen dataclass


def render_value(
    value: Any,
    names: Mapping[str, Any],
    suffixes: tuple[str, ...],
    what: str,
    owner: Templater,
    environment: Environment | None = None,
    seen: set[int] | None = None,
) -> Any:
    """Render a value that is not a field of the task. Without an `environment` it gives text."""
    seen = set() if seen is None else seen
    return _Renderer(owner, names, suffixes, False, environment, seen).field(what, value)


def environment_for(owner: object, dag: DAG | None) -> Environment:
    """Return an environment for code that renders by itself, with the DAG's macros as globals."""
    from dag_parser.sdk.templates import jinja

    dag = dag or getattr(owner, "dag", None) or _context_behind({}).dag
    environment = jinja.environment_of(dag, _file_reader(dag), _is_native(owner, dag))
    environment.globals.update(dag.user_defined_macros)
    return environment


def read_template_files(owner: Templater) -> None:
    """Replace each field that names a template file by that file's text. Other names stay."""
    dag = getattr(owner, "dag", None) or (current.context and current.context["dag"])
    if not (dag and (suffixes := fields.suffixes_of(owner, ""))):
        return

    def text(value: Any) -> Any:
        is_name = isinstance(value, str) and value.endswith(suffixes)
        return (is_name and read_template(dag, value, _file_reader(dag))) or value

    for name in fields.field_names(owner):
        if isinstance(value := getattr(owner, name, None), str | list):
            setattr(owner, name, text(value) if isinstance(value, str) else [*map(text, value)])


def _file_reader(dag: DAG) -> ReadPinned:
    """Return a reader of the run's snapshot in a task, and of the disk while the DAG file loads."""
    if isinstance(context := current.context, BaseTaskContext):
        return snapshot_reader(context.supervisor)
    return disk_reader(dag)


def _context_behind(names: Mapping[str, Any]) -> BaseTaskContext:
    context = names if isinstance(names, BaseTaskContext) else current.context
    if not isinstance(context, BaseTaskContext):
        raise DefinitionError("A template can be rendered only in a task or a callback.")
    return context


def _is_native(owner: object, dag: DAG) -> bool:
    """Return whether to render Python objects. A notifier has no such setting, and gives text."""
    own = getattr(owner, "render_template_as_native_obj", False)
    return dag.render_template_as_native_obj if own is None else own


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
        owner: Templater,
        names: Mapping[str, Any],
        suffixes: tuple[str, ...],
        native: bool,
        environment: Environment | None,
        seen: set[int],
    ) -> None:
        self._owner = owner
        self._context = _context_behind(names)
        self._read_pinned = snapshot_reader(self._context.supervisor)
        self._names = names
        self._suffixes = suffixes
        self._native = native
        self._given = self._environment = environment
        self._seen = seen
        # By identity: a container may contain itself. Keeping it keeps its id from being reused.
        self._containers: dict[int, tuple[object, Any]] = {}

    def field(self, name: str, value: Any) -> Any:
        try:
            return self._render(value)
        except (DefinitionError, UnicodeDecodeError) as error:
            raise TaskFailure(f"Cannot render {name}: {error}") from None

    def _render(self, value: Any) -> Any:
        """Render a value. One with no template in it comes back as the same object."""
        if type(value) in _SCALARS:
            return value
        if fields.is_reference(value):
            return value.resolve(self._names)
        if isinstance(value, str):
            if value.endswith(self._suffixes):
                value = template_text(self._context.dag, value, self._read_pinned)
            return self._text(value)
        if isinstance(value, ObjectStoragePath):
            return self._path(value)
        if not isinstance(value, fields.CONTAINERS):
            self._owner._render_nested_template_fields(value, self._names, self._given, self._seen)
            return value
        if id(value) not in self._containers:
            self._containers[id(value)] = value, value
            self._containers[id(value)] = value, self._container(value)
        return self._containers[id(value)][1]

    def _path(self, path: Any) -> Any:
        rendered = str(self._text(str(path)))
        return path if rendered == str(path) else path.with_segments(rendered)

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

    def _text(self, text: str) -> Any:
        dag = self._context.dag
        if not fields.has_markers(text, dag):
            # What Jinja would do, which is not imported for plain text.
            usual = dag.dialect.keep_trailing_newline
            keeps = dag.jinja_environment_kwargs.get("keep_trailing_newline", usual)
            return text if keeps or not text.endswith("\n") else text[:-1].removesuffix("\r")
        from dag_parser.sdk.templates import jinja

        if self._environment is None:
            self._environment = jinja.environment_of(dag, self._read_pinned, self._native)
        return jinja.render(self._environment, text, dag.user_defined_macros, self._names)
