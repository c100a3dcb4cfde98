"""Finds the templates in a task's fields. Rendering and the checks at ingest both use this."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any, NamedTuple

from dag_parser.sdk.definition.source_locations import SourceLocation

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG


CONTAINERS = (dict, list, tuple, set)
_PLAIN = frozenset({str, *CONTAINERS})
_OWN_MARKERS = (
    "block_start_string",
    "variable_start_string",
    "comment_start_string",
    "line_statement_prefix",
    "line_comment_prefix",
)


def field_names(task: Any) -> Sequence[str]:
    """Return the names of the templated fields of a task, an operator class or a notifier."""
    names = _listed(task.template_fields)
    # An operator whose class has `env = None` keeps that name for a purpose of its own.
    has_env = getattr(task if isinstance(task, type) else type(task), "env", None) is not None
    return (*names, "env") if has_env and "env" not in names else names


def suffixes_of(task: Any, field: str) -> tuple[str, ...]:
    """Return the endings that make a value of this field the name of a template file."""
    # A notifier's `files` are attachments, which are sent as they are.
    is_plain = field == "env" or (field == "files" and hasattr(task, "notify"))
    return () if is_plain else tuple(_listed(task.template_ext))


def nested_fields(value: object) -> Sequence[str]:
    """Return the `template_fields` of an object inside a field, unless it is a task or a class."""
    if isinstance(value, type) or hasattr(type(value), "execute"):
        return ()  # a task renders its own fields when it runs
    own = getattr(value, "__dict__", {})
    return _listed(own.get("template_fields") or getattr(type(value), "template_fields", ()))


def _listed(names: Sequence[str]) -> Sequence[str]:
    # `("sql")` is a common slip for `("sql",)`.
    return (names,) if isinstance(names, str) else names


def is_reference(value: object) -> bool:
    """Return whether the value has `resolve(context)`, as an `XComArg` does and a path does not."""
    if value is None or type(value) in _PLAIN:  # a look-up that fails on a class is slow
        return False
    code = getattr(getattr(type(value), "resolve", None), "__code__", None)
    return code is not None and code.co_varnames[1:2] == ("context",)


def is_field_function(value: object) -> bool:
    """Return whether the value is a function of `(context, jinja_env)` that computes a field."""
    if not callable(value):
        return False
    try:
        bound = signature(value).bind(context=None, jinja_env=None)
    except (TypeError, ValueError):
        return False
    # A function of `**context` binds too, but is for its operator to call.
    return "jinja_env" in bound.signature.parameters


def is_resolved_later(value: object) -> bool:
    """Return whether a field that holds this gets its real value only when it is rendered."""
    return is_reference(value) or is_field_function(value)


def leaves_of(value: object, is_leaf: Callable[[object], bool] | None = None) -> Iterator[object]:
    """Yield the values inside containers and objects with `template_fields`, at any depth."""
    waiting, seen = [value], set()
    while waiting:
        item = waiting.pop()
        is_whole = item is None or isinstance(item, str) or (is_leaf and is_leaf(item))
        if not is_whole and isinstance(item, CONTAINERS):
            parts = item.values() if isinstance(item, dict) else item
        elif not is_whole and (names := nested_fields(item)):
            parts = [getattr(item, name, None) for name in names]
        else:
            yield item
            continue
        if parts and id(item) not in seen:
            seen.add(id(item))
            waiting += parts


def texts_in(value: object) -> Iterator[str]:
    """Yield the strings that rendering the value would read, at any depth."""
    return (leaf for leaf in leaves_of(value, is_reference) if isinstance(leaf, str))


def has_markers(text: str, dag: DAG) -> bool:
    """Return whether the text has any of Jinja's delimiters, or those that the DAG has chosen."""
    if "{{" in text or "{%" in text or ("{#" in text and "#}" in text):
        return True
    options = dag.jinja_environment_kwargs
    return bool(options) and any(options[o] in text for o in _OWN_MARKERS if options.get(o))


def source_folder(dag: DAG) -> str:
    """Return the DAG folder that the DAG was loaded from, or else its file's folder."""
    return os.path.normpath(dag.fileloc.removesuffix(dag.file)) if dag.file else dag.folder


def search_folders(dag: DAG, entry: str) -> list[str]:
    """Return the folders that an entry of `template_searchpath` may mean.

    A file written for Airflow often gives one relative to Airflow's home, above the DAG folder.
    """
    root = source_folder(dag)
    bases = dag.folder, root, os.path.dirname(root)
    return list(dict.fromkeys(os.path.normpath(os.path.join(base, entry)) for base in bases))


class FieldTemplate(NamedTuple):
    """A text that will be rendered, and the field that holds it, for the checks at ingest."""

    owner: Any  # a notifier, a task, or a mapped task's class
    field: str
    text: str
    owner_name: str
    location: SourceLocation
    names: frozenset[str] = frozenset()  # the names that it may use besides the context's keys
    only_warns: bool = False
