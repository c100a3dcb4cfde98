"""Carries what an attempt set on its operator or in its context, such as a job's id, to callbacks.

Only a value that can be copied exactly is carried. A hook with its password masked would be worse
than none, since the callback could have made its own.
"""

from contextlib import suppress
from itertools import islice
from typing import Any, NoReturn

from dag_parser.runtime.context.task_context import TaskContext
from dag_parser.sdk.context import CONTEXT_KEYS
from dag_parser.spec.attempt import AssignedLiterals

_CALLBACKS = tuple(f"on_{moment}_callback" for moment in ("success", "failure", "retry", "skipped"))
_MOST_VALUES = 32  # of the operator, and of the context


class AssignedValues:
    """Remembers an operator's attributes before the task runs, to record those that it changes."""

    def __init__(self, context: TaskContext) -> None:
        self._context = context
        self._before = {name: (held, _size(held)) for name, held in vars(context.task).items()}

    @classmethod
    def if_wanted(cls, context: TaskContext) -> "AssignedValues | None":
        """Start tracking the task's values, or return None if it has no callback to get them."""
        return cls(context) if any(getattr(context.task, n, None) for n in _CALLBACKS) else None

    def record(self) -> AssignedLiterals:
        """Return the attributes that the task has changed, and the context keys it has added."""
        context = self._context
        attributes = {
            name: held
            for name, held in list(vars(context.task).items())
            if (old := self._before.get(name)) is None
            or old[0] is not held
            or old[1] != _size(held)
        }
        keys = {key: context[key] for key in list(context) if key not in CONTEXT_KEYS}
        return AssignedLiterals(_literals(attributes), _literals(keys))


def restore(assigned: AssignedLiterals, context: TaskContext) -> None:
    """Set the recorded values on a callback's operator and context."""
    from dag_parser.runtime.callbacks.literals import from_literal

    for values, literals in ((vars(context.task), assigned.task), (context, assigned.context)):
        for name, text in literals.items():
            with suppress(Exception):
                values[name] = from_literal(text, _refuse)


def _size(value: object) -> int | None:
    return len(value) if isinstance(value, list | dict | set) else None


def _literals(values: dict[str, Any]) -> dict[str, str]:
    from dag_parser.runtime.callbacks.literals import from_literal, to_literal

    found = {}
    for name, value in islice(values.items(), _MOST_VALUES):
        with suppress(Exception):  # as when comparing arrays
            text = to_literal(value, name, lambda _: None)
            copy = from_literal(text, _refuse)
            if type(name) is str and type(copy) is type(value) and copy == value:
                found[name] = text
    return found


def _refuse(record: object) -> NoReturn:
    raise TypeError("An exception cannot be copied exactly, so it is not carried.")
