"""Renders a task's templated fields, once: what a template inserts is never read as one."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dag_parser.dynamic.exceptions import TaskFailure
from dag_parser.running.context import TaskContext
from dag_parser.running.template_files import read_template
from dag_parser.spec.errors import DefinitionError

if TYPE_CHECKING:
    from dag_parser.running.jinja import Jinja


_TEMPLATED = (str, dict, list, tuple, set)


def render_fields(context: TaskContext) -> None:
    task = context.task
    rendered = set()
    for name in (*_listed(task.template_fields), "env"):
        try:
            value = getattr(task, name)
        except AttributeError:
            raise TaskFailure(
                f"template_fields names {name!r}, but {type(task).__name__} has no such "
                f"attribute. Set self.{name} in its __init__."
            ) from None
        if isinstance(value, _TEMPLATED) and value and name not in rendered:
            rendered.add(name)
            _render_field(context, name, value)


def _listed(names: Sequence[str]) -> Sequence[str]:
    # `("sql")` is a common slip for `("sql",)`.
    return (names,) if isinstance(names, str) else names


def _render_field(context: TaskContext, name: str, value: object) -> None:
    task = context.task
    suffixes = () if name == "env" else tuple(_listed(task.template_ext))
    native = context.dag.render_template_as_native_obj and name not in ("env", *task._text_fields)
    try:
        rendered = _Field(context, suffixes, native).render(value)
    except (DefinitionError, UnicodeDecodeError) as error:
        raise TaskFailure(f"Cannot render {name}: {error}") from None
    if rendered is not value:
        setattr(task, name, rendered)


class _Field:
    def __init__(self, context: TaskContext, suffixes: tuple[str, ...], native: bool) -> None:
        self._context = context
        self._suffixes = suffixes
        self._native = native
        self._jinja: Jinja | None = None
        self._rendered: dict[int, Any] = {}  # by identity: a container may contain itself

    def render(self, value: Any) -> Any:
        """A value with no template in it comes back as the same object."""
        if isinstance(value, str):
            return self._text(
                self._file_or_text(value) if value.endswith(self._suffixes) else value
            )
        if not isinstance(value, _TEMPLATED):
            return value
        if id(value) not in self._rendered:
            self._rendered[id(value)] = value
            self._rendered[id(value)] = self._container(value)
        return self._rendered[id(value)]

    def _container(self, value: Any) -> Any:
        before = list(value.values() if isinstance(value, dict) else value)
        after = [self.render(item) for item in before]
        if all(new is old for new, old in zip(after, before, strict=True)):
            return value
        if isinstance(value, dict):
            changed = copy.copy(value)
            changed.update(zip(value, after, strict=True))
            return changed
        return getattr(value, "_make", type(value))(after)  # `_make` builds a named tuple

    def _file_or_text(self, value: str) -> str:
        if "\n" in value or value.startswith(("/", "~", "$")) or _has_markers(value):
            return value
        if (text := read_template(self._context, value)) is not None:
            return text
        if " " in value:  # a command, such as `bash /opt/load.sh`
            return value
        raise DefinitionError(
            f"there is no file {value!r} beside the DAG file or in its source's folder. "
            "Add the file, or end the text with a space if it is not the name of a template."
        )

    def _text(self, text: str) -> Any:
        if not _has_markers(text):
            return text
        if self._jinja is None:
            from dag_parser.running.jinja import Jinja

            self._jinja = Jinja(self._context, self._native)
        return self._jinja.render(text)


def _has_markers(text: str) -> bool:
    return "{{" in text or "{%" in text or ("{#" in text and "#}" in text)
