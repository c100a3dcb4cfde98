"""Calls a user's function, filling its parameters by name from the task's context."""

import inspect
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from functools import partial
from typing import Any

from dag_parser.sdk.context import Context


class _AsDict(dict[str, Any]):
    """The context as a real dict, for `json` and `isinstance`. Changes also reach the original."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context

    def __missing__(self, key: str) -> Any:
        return self._context[key]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or key in self._context

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        self._context[key] = value

    def __delitem__(self, key: str) -> None:
        del self._context[key]
        super().pop(key, None)

    def __getattr__(self, name: str) -> Any:
        """Forward to the context, in case the function hands this to an operator's `execute`."""
        return getattr(self._context, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    # dict's versions of these would bypass the methods above.
    get: Any = Mapping.get
    setdefault: Any = MutableMapping.setdefault
    update: Any = MutableMapping.update


class Binding:
    """A function and its signature, which is read at definition so that no attempt pays for it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:  # some built-in functions have no signature
            parameters = []
        self.positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        self.named = [
            p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
        ]
        self._optional = {p.name for p in parameters if p.default is not p.empty}
        self._takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters)
        self._frozen = tuple(function.keywords) if isinstance(function, partial) else ()

    def accepts(self, name: str) -> bool:
        """Return whether the function takes this keyword, by name or through `**kwargs`."""
        return self._takes_all or name in self.named

    def call(self, args: Sequence[Any], kwargs: Mapping[str, Any], context: Context) -> Any:
        """Call the function, filling from the context what `args` and `kwargs` leave open."""
        given = {*self.positional[: len(args)], *self._frozen, *kwargs}
        if self._optional:
            given |= self._optional.intersection(getattr(context, "unknown_to_airflow", ()))
        wanted = context if self._takes_all else self.named
        bound = {name: context[name] for name in wanted if name not in given and name in context}
        if "context" in self.named and "context" not in given:
            bound["context"] = _AsDict(context)
        return self.function(*args, **bound, **kwargs)


def takes_arguments(function: Any, count: int) -> bool | None:
    """Return whether `count` positional arguments suit the function, or None if that is unknown."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        return None
    return True


def run_if_async(value: Any) -> Any:
    """Run a coroutine and return its result. Return any other value as it is."""
    if inspect.iscoroutine(value):
        import asyncio

        return asyncio.run(value)
    return value
