"""What a mapped task or group is expanded over.

Each instance is stored with its own element of an XCom, so none of them pulls the whole list.
An element that is written in the DAG file may be any object, so only its position is stored.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

from dag_parser.dynamic import checks
from dag_parser.dynamic.exceptions import PiFlowFail, TaskFailure
from dag_parser.dynamic.flow import xcom_values
from dag_parser.dynamic.flow.xcom_arg import NotMappable, XComArg, leaves_of
from dag_parser.dynamic.shaping.fields import is_reference
from dag_parser.dynamic.task_arguments import Context
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task import MAX_INSTANCES, MAX_ITEMS_BYTES

WHOLE = ""  # the one key of `expand_kwargs`, whose elements are dicts of arguments


class TooMany(TaskFailure, PiFlowFail):
    pass


class Expansion:
    def __init__(self, sources: Mapping[str, object]) -> None:
        if not sources:
            raise DefinitionError("expand() needs something to map over, as in expand(x=[1, 2]).")
        self.sources = {key: _source(key, value) for key, value in sources.items()}
        written = [len(source) for source in self.sources.values() if isinstance(source, list)]
        if (count := math.prod(written)) > MAX_INSTANCES:
            raise DefinitionError(_past_the_limit(count))

    def items(self, context: Context) -> tuple[str, ...]:
        columns = [
            [xcom_values.encode(token, "An element to map over") for token in _tokens(s, context)]
            for s in self.sources.values()
        ]
        count = math.prod(map(len, columns))
        check_size(count, sum(sum(map(len, each)) * count // len(each) for each in columns if each))
        return tuple(f"[{','.join(row)}]" for row in product(*columns))

    def arguments(self, item: str, context: Context) -> tuple[dict[str, Any], list[Any]]:
        """One instance's arguments, and those parts of them that came from the run."""
        data: list[Any] = []

        def resolved(value: Any) -> Any:
            if is_reference(value):
                data.append(value := value.resolve(context))
            return value

        values = {}
        for (key, source), token in zip(
            self.sources.items(), xcom_values.decode(item), strict=True
        ):
            if not isinstance(source, list):
                data.append(source.element(token) if isinstance(source, XComArg) else token)
                values[key] = data[-1]
            elif token < len(source):
                values[key] = with_leaves(source[token], resolved)
            else:
                raise TaskFailure(
                    "The list to map over is shorter than when the task was expanded. "
                    "Make it the same on every import, or return it from a task."
                )
        if WHOLE in values:
            values = checks.named_values("Each element for expand_kwargs()", values[WHOLE])
        return values, data


def _source(key: str, value: Any) -> Any:
    value = getattr(value, "output", value)  # a task stands for its result
    if is_reference(value):
        return value
    if isinstance(value, Mapping) and key != WHOLE:
        return list(value.items())
    if not isinstance(value, Sequence) or isinstance(value, str | bytes):
        name = f"expand({key}=)" if key else "expand_kwargs()"
        raise checks.wrong(f"The value for {name}", value, "a list, or a task's result")
    if len(value) > MAX_INSTANCES:
        raise DefinitionError(_past_the_limit(len(value)))
    return list(value)


def _tokens(source: Any, context: Context) -> Sequence[Any]:
    if isinstance(source, list):
        return range(len(source))
    if isinstance(source, XComArg):
        return source.tokens(context)
    value = source.resolve(context)
    if not isinstance(value, Mapping | Sequence) or isinstance(value, str | bytes):
        raise NotMappable(str(checks.wrong("The value to map over", value, "a list or a dict")))
    elements: list[Any] = _source("…", value)
    return elements


def check_size(count: int, size: int) -> None:
    """Of a task's instances, and of their items together."""
    if count > MAX_INSTANCES:
        raise TooMany(_past_the_limit(count))
    if size > MAX_ITEMS_BYTES:
        raise TooMany(
            f"The instances' arguments come to {size:,} bytes, and the limit is "
            f"{MAX_ITEMS_BYTES:,}. Map over names, and pass what is shared to partial()."
        )


def _past_the_limit(count: int) -> str:
    return (
        f"This would make {count:,} instances, and the limit is {MAX_INSTANCES:,}. "
        "Map over batches of elements."
    )


def with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) is dict:
        return {key: with_leaves(item, change) for key, item in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(with_leaves(item, change) for item in value)
    return change(value)


class Data:
    """Text from the run, in a templated field. The renderer unwraps it, and leaves it as it is."""

    def __init__(self, text: str) -> None:
        self._text = text

    def resolve(self, context: Context) -> str:
        return self._text


def shield(data: object) -> Callable[[Any], Any]:
    """Wraps text that is in `data`, or that was built from a part of it which looks templated."""
    texts = {leaf for leaf in leaves_of(data) if isinstance(leaf, str)}
    marked = [text for text in texts if "{{" in text or "{%" in text or "{#" in text]

    def shielded(leaf: Any) -> Any:
        is_data = isinstance(leaf, str) and (leaf in texts or any(t in leaf for t in marked))
        return Data(leaf) if is_data else leaf

    return shielded
