"""Named values that live outside DAG files."""

import json
import os
from typing import Any, Literal

from dag_parser.sdk import current, extension_points
from dag_parser.sdk.orm_columns import HasColumns
from dag_parser.sdk.stored_values import lookup
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.masking import mask_secret
from dag_parser.spec.task_requests import GetVariable, SetVariable
from dag_parser.spec.variables import StoredName, check_text, checked_name

_UNSET: Any = object()


class Variable(metaclass=HasColumns):
    """A named value that is stored outside DAG files: `Variable.get("region", default="us")`.

    It can be read in a task or at a file's top level. `dagbeat variables set` stores one, and the
    environment variables `DAGBEAT_VAR_NAME` and `AIRFLOW_VAR_NAME` override it.
    """

    @staticmethod
    def get(
        key: str,
        default: Any = _UNSET,
        deserialize_json: bool = False,
        *,
        default_var: Any = _UNSET,
    ) -> Any:
        """Return the value as text or, with `deserialize_json`, as what that JSON holds.

        Raise `NotFound` unless there is a `default`, which Airflow 2 calls `default_var`.
        """
        name = checked_name("variable", key)
        env_name = lookup.environment_override(name)
        text = extension_points.from_secrets_backend("get_variable", name.key)
        if text is None:
            text = os.environ[env_name] if env_name else lookup.ask(GetVariable(name.key))
        if text is not None:
            return _value(name, text, deserialize_json)
        if default is _UNSET and default_var is _UNSET:
            raise lookup.not_found(name)
        return default_var if default is _UNSET else default

    @staticmethod
    def set(
        key: str, value: Any, description: str | None = None, serialize_json: bool = False
    ) -> None:
        """Store the value as text or as JSON. It is stored at once, even if the task then fails."""
        name = checked_name("variable", key)
        _write(name, _text(name, value, serialize_json), description)

    @staticmethod
    def update(key: str, value: Any, serialize_json: bool = False) -> None:
        """Like `set`, but raise `NotFound` for a variable that is not stored."""
        name = checked_name("variable", key)
        if _write(name, _text(name, value, serialize_json), only_if="present") is None:
            raise lookup.not_found(name)

    @staticmethod
    def delete(key: str) -> int:
        """Remove the variable, and return how many were removed: 1 or 0."""
        return int(_write(checked_name("variable", key), None) is not None)

    @staticmethod
    def setdefault(
        key: str, default: Any, description: str | None = None, deserialize_json: bool = False
    ) -> Any:
        """Return the value, storing `default` if there is none. Concurrent callers agree."""
        missing = object()
        if (value := Variable.get(key, missing, deserialize_json)) is not missing:
            return value
        name = checked_name("variable", key)
        if default is None:
            raise DefinitionError(f"The variable {key!r} cannot default to None. Give a value.")
        before = _write(name, _text(name, default, deserialize_json), description, "absent")
        return default if before is None else _value(name, before, deserialize_json)


def _value(name: StoredName, text: Any, is_json: bool) -> Any:
    """Mask and decode a value. A back end that reads JSON or YAML may give one that is not text."""
    mask_secret(text, name.key)
    try:
        return json.loads(text) if is_json and isinstance(text, str) else text
    except (ValueError, RecursionError) as error:
        raise DefinitionError(
            f"The variable {name.key!r} is not JSON: {error}. Correct it, or read it as text."
        ) from None


def _text(name: StoredName, value: Any, as_json: bool) -> str:
    what = f"The value for the variable {name.key!r}"
    try:
        text = json.dumps(value, indent=2) if as_json else str(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise DefinitionError(f"{what} is not JSON: {error}. Convert it first.") from None
    check_text(text, what)
    mask_secret(text, name.key)
    return text


def _write(
    name: StoredName,
    text: str | None,
    description: str | None = None,
    only_if: Literal["present", "absent"] | None = None,
) -> str | None:
    if current.supervisor is None:
        raise DefinitionError(f"Only code that dagbeat runs can change a variable. {name.remedy()}")
    description = None if description is None else str(description)
    check_text(description, f"The description of the variable {name.key!r}")
    if env_name := name.in_environment():
        from logging import getLogger

        getLogger("dagbeat").warning("%s is set, and hides the stored %r.", env_name, name.key)
    return current.supervisor.ask(SetVariable(name.key, text, description, only_if))
