"""Wraps other modules' functions, such as `open`, to observe or replace their calls.

An audit hook would report some calls, but it cannot be removed, and it slows every `id()`.
"""

import builtins
import io
import os
import pkgutil
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import MethodType, ModuleType
from typing import Any

_ABSENT = object()


class Interceptor:
    """Replaces the function `name` of a module, and calls `before` with each call's arguments.

    Libraries keep, compare and pickle such functions, so this behaves as the original in each case.
    """

    def __init__(self, module: ModuleType, name: str, before: Callable[..., None]) -> None:
        *classes, self._attribute = name.split(".")
        self._owner = getattr(module, classes[0]) if classes else module
        self._path = f"{module.__name__}:{name}"
        self._replaced = vars(self._owner).get(self._attribute, _ABSENT)  # or it is inherited
        self._before: Callable[..., None] | None = before
        self.__wrapped__ = getattr(self._owner, self._attribute)
        setattr(self._owner, self._attribute, self)

    def remove(self) -> None:
        """Put the original back. Code that has kept this wrapper gets the original's behaviour."""
        self._before = None
        if vars(self._owner).get(self._attribute) is not self:
            return
        if self._replaced is _ABSENT:
            delattr(self._owner, self._attribute)
        else:
            setattr(self._owner, self._attribute, self._replaced)

    def redirect(self) -> None:
        """Once removed, pass calls on to whatever has replaced the module's function since."""
        now = getattr(self._owner, self._attribute)
        if isinstance(self._owner, ModuleType) and type(now) in (Interceptor, Replacement):
            self.__wrapped__ = now

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        """Call `before`, unless this has been removed, and then the original function."""
        if self._before:
            self._before(*arguments, **options)
        return self.__wrapped__(*arguments, **options)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        binds = instance is not None and hasattr(type(self.__wrapped__), "__get__")
        return MethodType(self, instance) if binds else self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return other is self or bool(self.__wrapped__ == other)

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._path,)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


class Replacement(Interceptor):
    """Replaces a function by `instead`, which gets the original as its first argument."""

    def __init__(self, module: ModuleType, name: str, instead: Callable[..., Any]) -> None:
        self._instead = instead
        super().__init__(module, name, instead)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        """Call `instead`, which decides whether to call the original function."""
        return self._instead(self.__wrapped__, *arguments, **options)


class AfterImport:
    """An import hook that calls `then` with each named module, now or once it is imported."""

    def __init__(self, names: Sequence[str], then: Callable[[ModuleType], object]) -> None:
        self._then = then
        self._awaited = {name for name in names if name not in sys.modules}
        for name in names:
            if module := sys.modules.get(name):
                then(module)
        sys.meta_path.insert(0, self)

    def remove(self) -> None:
        """Stop calling `then`, even for a module whose import has already begun."""
        self._awaited.clear()
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        """Find an awaited module as usual, and make its loader call `then` once it has run."""
        if name not in self._awaited or name in sys.modules:
            return None
        self._awaited.remove(name)  # so that the other finders are asked
        try:
            spec = find_spec(name)
        finally:
            self._awaited.add(name)
        # Only a loader of one file belongs to its module alone.
        if spec and (loader := spec.loader) and hasattr(loader, "path"):

            def exec_module(module: ModuleType) -> None:
                del loader.exec_module
                loader.exec_module(module)
                if name in self._awaited:
                    self._then(module)

            loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def is_write_mode(mode: object) -> bool:
    """Return whether `open` may write to the file in this mode."""
    return isinstance(mode, str) and bool(mode.strip("rbt"))


def intercept_opening_to_write(before: Callable[[Any], None]) -> None:
    """Call `before` with the path of each file that `open` or `os.open` is about to write to."""

    def before_open(file: object = None, mode: object = "r", *_: object, **__: object) -> None:
        if is_write_mode(mode):
            before(file)

    def before_os_open(path: Any = None, flags: object = 0, *_: object, **more: object) -> None:
        is_write = isinstance(flags, int) and flags & os.O_ACCMODE != os.O_RDONLY
        if is_write and (more.get("dir_fd") is None or os.path.isabs(path)):
            before(path)

    builtins.open = Interceptor(io, "open", before_open)
    Interceptor(os, "open", before_os_open)
