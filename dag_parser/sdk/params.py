"""Params: values that a run's conf may replace, and the rules that they must meet."""

import copy
import json
from collections.abc import ItemsView, Iterable, Iterator, Mapping, MutableMapping, Sequence
from datetime import date
from enum import Enum
from typing import Any

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.source_locations import user_location
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_CONF_BYTES

CALLBACKS = "_callbacks"  # a key of `params` that holds notifiers, and is not a param


class Unset(Enum):
    """The type of `UNSET`, which marks an argument that was not given, where None has a meaning."""

    UNSET = "unset"


UNSET = Unset.UNSET

_FORMATS = {"date": "date", "datetime": "date-time"}
_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}


class Param:
    """A param's default, and the rules for the values that a run's conf may replace it with.

        DAG("sample", params={"rows": Param(100, type="integer", minimum=1)})

    Args:
        default: The value in a run whose conf does not give one.
        description: Help for whoever triggers a run.
        type: "string", "integer", "number", "boolean", "array", "object", "date", "datetime" or
            "null", or a list of them.
        required: Whether a run must give a value if there is no default.
        enum, minimum, maximum, min_length, max_length, pattern: Bounds on the value.
        schema: More rules, as a JSON Schema. Any other keyword is one of that schema's too.
    """

    def __init__(
        self,
        default: Any = UNSET,
        description: str | None = None,
        *,
        type: str | Sequence[str] | None = None,
        required: bool | Sequence[str] | None = None,
        enum: Iterable[Any] | None = None,
        minimum: float | None = None,
        maximum: float | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        pattern: str | None = None,
        schema: Mapping[str, Any] | None = None,
        **keywords: Any,
    ) -> None:
        self.location = user_location()
        self.default = default.isoformat() if isinstance(default, date) else default
        self.description = description
        self.required = required if isinstance(required, bool) else None
        unit = "Items" if type == "array" else "Length"
        named = {
            # A list is JSON Schema's own `required`: the keys that an object must have.
            "required": None if isinstance(required, bool) else required,
            "enum": None if enum is None else _choices(enum),
            "minimum": minimum,
            "maximum": maximum,
            f"min{unit}": min_length,
            f"max{unit}": max_length,
            "pattern": pattern,
            "description": description,
        }
        rules = checks.named_values("schema", schema) | _typed(type) | keywords
        rules |= {name: rule for name, rule in named.items() if rule is not None}
        self.schema: dict[str, Any] = json.loads(to_json(rules, "A Param's rules", MAX_CONF_BYTES))
        to_json(self.value, "A Param's default", MAX_CONF_BYTES)

    @property
    def value(self) -> Any:
        """The default, or None if there is none."""
        return None if self.default is UNSET else self.default

    @property
    def has_value(self) -> bool:
        """Whether the param has a default other than None."""
        return self.value is not None

    def __repr__(self) -> str:
        return f"Param({self.value!r})"


def _choices(enum: Iterable[Any]) -> list[Any]:
    if isinstance(enum, str) or not isinstance(enum, Iterable):
        raise checks.wrong("enum", enum, "a list of values")
    return sorted(enum, key=repr) if isinstance(enum, set | frozenset) else list(enum)


def _typed(given: object) -> dict[str, Any]:
    if given is None:
        return {}
    listed = given if isinstance(given, list | tuple) else [given]
    names = [str(getattr(name, "__name__", name)).strip().lower() for name in listed]
    types = list(dict.fromkeys("string" if n in _FORMATS else _TYPES.get(n, n) for n in names))
    rules = {"type": types[0] if len(types) == 1 else types}
    return rules | next(({"format": _FORMATS[n]} for n in names if n in _FORMATS), {})


class ParamsDict(MutableMapping[str, Any]):
    """A DAG's `params`. Indexing gives a `Param`'s default, while `items()` gives the `Param`."""

    def __init__(self, dict_obj: Mapping[str, Any] | None = None) -> None:
        self._entries = checks.named_values("params", dict_obj)

    def __getitem__(self, name: str) -> Any:
        return _default_of(self._entries[name])

    def __setitem__(self, name: str, value: Any) -> None:
        if isinstance(known := self._entries.get(name), Param) and not isinstance(value, Param):
            known = copy.copy(known)
            known.default, value = value, known
        self._entries[name] = value

    def __delitem__(self, name: str) -> None:
        del self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return self._entries | dict(other.items())

    def items(self) -> ItemsView[str, Any]:
        """Return each name with its entry as it was given, so that a `Param` keeps its rules."""
        return self._entries.items()

    def get_param(self, name: str) -> Param:
        """Return the entry as a `Param`. A plain value is wrapped in a new one with no rules."""
        entry = self._entries[name]
        return entry if isinstance(entry, Param) else Param(entry)

    def dump(self) -> dict[str, Any]:
        """Return the defaults as a plain dict."""
        return defaults_of(self)

    def __repr__(self) -> str:
        return repr(self.dump())


def defaults_of(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return each param's default value."""
    return {name: _default_of(entry) for name, entry in params.items() if name != CALLBACKS}


def _default_of(entry: Any) -> Any:
    return entry.value if isinstance(entry, Param) else entry


class DagParam:
    """Stands in a task's arguments for a param's value in the run. `dag.param()` returns one."""

    def __init__(self, name: str) -> None:
        self.name = name

    def resolve(self, context: Mapping[str, Any]) -> Any:
        """Return the param's value in the running task, or raise if it has none."""
        params = context["params"]
        if self.name not in params:
            raise DefinitionError(f"the param {self.name!r} has no value. Give it in the conf.")
        return params[self.name]

    def __str__(self) -> str:
        return f"{{{{ params[{self.name!r}] }}}}"

    def __repr__(self) -> str:
        return f"DagParam({self.name!r})"
