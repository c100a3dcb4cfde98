"""The sources of a variable or a connection: a secrets back end, the environment, the scheduler.

They are tried in that order.
"""

import sys
from typing import TypeVar

from dag_parser.sdk import current
from dag_parser.sdk.exceptions import TaskFailure
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import TaskRequest
from dag_parser.spec.variables import READ_EVENT, StoredName

T = TypeVar("T")


class NotFound(TaskFailure, DefinitionError, KeyError):
    """There is no such variable or connection. Airflow 2's files catch it as a `KeyError`."""

    __str__ = Exception.__str__  # a KeyError's would quote the message


def not_found(name: StoredName) -> NotFound:
    """Return the error for a name that no source has."""
    return NotFound(f"There is no {name.kind} {name.key!r}. {name.remedy()}")


def environment_override(name: StoredName) -> str | None:
    """Return the name of the environment variable that holds the value, if there is one.

    Every read begins here, and raises an audit event by which ingest learns what a file depends on.
    """
    sys.audit(READ_EVENT, name)
    return name.in_environment()


def ask(request: TaskRequest[T | None]) -> T | None:
    """Ask the scheduler. Return None in a plain script, which has only the environment."""
    return current.supervisor.ask(request) if current.supervisor else None
