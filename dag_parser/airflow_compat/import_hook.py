"""Finds the modules below `airflow`: an installed provider's own, or else a stand-in.

A stand-in looks each name up only when it is asked for it.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FrameType, ModuleType
from typing import Any

from dag_parser.airflow_compat import installed, name_table
from dag_parser.airflow_compat.unsupported.hints import remedy_for
from dag_parser.airflow_compat.unsupported.placeholders import (
    is_importing,
    placeholder,
    wants_placeholder,
)

_IMPORT_SYSTEM = (
    "_find_spec",
    "_find_and_load",
    "_find_and_load_unlocked",
    "_call_with_frames_removed",
)


class Unsupported(ModuleNotFoundError):
    """Of the class that `try: import ...` expects, where a file allows for several Airflows."""


@cache
def name_locations() -> dict[str, dict[str, str]]:
    """{module: {name: where it lies, as `module:attribute`}}, with every package above them."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    elsewhere = {
        name: f"{home}:{attribute or name}"
        for home, entries in name_table.ELSEWHERE.items()
        for name, _, attribute in (entry.partition("=") for entry in entries.split())
    }
    for paths, names in name_table.NAMES.items():
        for path in paths.split():
            found[f"airflow.{path}".rstrip(".")].update(
                (name, elsewhere.get(name, f"{name_table.SDK}:{name}")) for name in names.split()
            )
    for paths, home in name_table.WHOLE.items():
        for path in paths.split():
            found[f"airflow.{path}"]["*"] = home
    return _with_packages(found)


@cache
def moved() -> dict[str, dict[str, str]]:
    """As `homes`, for Airflow 2's old paths to providers. `*` is where any other name lies."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    path = os.path.join(os.path.dirname(__file__), "moved_to_providers.txt")
    with open(path, encoding="utf-8") as file:
        for old, new, *entries in (line.split() for line in file if not line.startswith("#")):
            names, home = found[f"airflow.{old}"], f"airflow.providers.{new}"
            names.setdefault("*", home)
            for name, _, attribute in (entry.partition("=") for entry in entries):
                names[name] = f"{home}:{attribute or name}"
    return _with_packages(found)


def _with_packages(modules: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    packages = {name.rsplit(".", up)[0] for name in modules for up in range(name.count(".") + 1)}
    return {name: modules.get(name, {}) for name in packages}


def present_name(name: str) -> str:
    """The provider's name for what an old path names. Any other name comes back as it is."""
    parts = name.split(".")
    if parts[-1] in name_locations().get(name.rpartition(".")[0], ()):
        return name  # as most are, for which the old paths need not be read
    for depth in range(len(parts), 2, -1):
        if (module := ".".join(parts[:depth])) in name_locations():
            break
        if names := moved().get(module):
            rest = parts[depth:]
            if rest and rest[0] in names:
                return ".".join([names[rest[0]].replace(":", "."), *rest[1:]])
            return ".".join([names["*"], *rest])
    return name


def spec_of(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    if name.startswith("airflow.macros."):
        from dag_parser.airflow_compat.plugins import macros_of

        if macros := macros_of(name.removeprefix("airflow.macros.")):
            return ModuleSpec(name, _StandInLoader(macros))  # type: ignore[arg-type]
    if f"{name}.".startswith("airflow.kubernetes.") and installed.folders("kubernetes/secret.py"):
        # Before Airflow 2.7, this part of the Kubernetes provider was shipped with the core.
        return PathFinder.find_spec(name, path or installed.folders())
    folders = installed.folders("providers") if name == "airflow.providers" else []
    if installed.is_providers_name(name) and (real := PathFinder.find_spec(name, path or [])):
        if real.origin:
            if name in name_locations() and type(real.loader) is SourceFileLoader:
                real.loader = _ProviderLoader(name, real.origin)
            return real
        folders = list(real.submodule_search_locations or ())  # such as `providers/microsoft`
    if not (folders or name in name_locations() or name in installed.NAMESPACES or name in moved()):
        asker = _asker()
        if asker.f_code.co_name == "find_spec":  # `importlib.util`'s, which expects no error
            return None
        if not _is_put_off(asker, name):
            raise Unsupported(refusal(name), name=name)
        return ModuleSpec(name, _StandInLoader(Lacking(name)), is_package=True)  # type: ignore[arg-type]
    spec = ModuleSpec(name, _StandInLoader())  # type: ignore[arg-type]
    spec.submodule_search_locations = folders
    return spec


def _asker() -> FrameType:
    """The code that has set the import system looking for a module."""
    frame = sys._getframe(3)  # above `spec_of` and the finder
    while frame.f_back and frame.f_code.co_name in _IMPORT_SYSTEM:
        frame = frame.f_back
    return frame


def _is_put_off(frame: FrameType, name: str) -> bool:
    """Whether the import is to succeed for now. A provider's never does: pip can mend that."""
    return wants_placeholder(frame, name) and not installed.is_providers_name(present_name(name))


def refusal(name: str) -> str:
    """Why the name cannot be imported, and what to do."""
    name = present_name(name)
    if distribution := installed.missing_provider(name):
        return f"{name} needs a provider that is not installed: pip install {distribution}"
    if provider := installed.provider_of(name):
        return (
            f"The installed {installed.distribution_of(provider)} has no {name}. "
            "Install the version that this code was written for."
        )
    needs = f", which {asker} needs" if (asker := _asking_library()) else ""
    return f"dagbeat does not support {name}{needs}. {remedy_for(name, name_locations())}"


def _asking_library() -> str | None:
    """The installed module whose import statement is running, if it is one."""
    from dag_parser.sdk.definition.source_locations import is_installed, user_frames

    for frame in user_frames():
        if not (file := frame.f_code.co_filename).startswith("<frozen"):
            return frame.f_globals.get("__name__") if is_installed(file) else None
    return None


class _ProviderLoader(SourceFileLoader):
    """Loads a provider's module for which dagbeat has built-in classes too."""

    def exec_module(self, module: ModuleType) -> None:
        from dag_parser.airflow_compat.providers.built_in_fallback import keep_built_ins

        super().exec_module(module)
        keep_built_ins(module, name_locations()[module.__name__])


class _StandInLoader:
    def __init__(self, module: ModuleType | None = None) -> None:
        self._module = module

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._module or StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def resolve(home: str) -> Any:
    module, _, attribute = home.partition(":")
    return getattr(import_module(module), attribute)


class StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [public for public in dir(self) if not public.startswith("_")]
        full, names = f"{self.__name__}.{name}", self._names()
        if name.startswith("__") and name not in names:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        try:
            if name in names:
                return resolve(names[name])
            if full not in name_locations() and "*" in names:
                return getattr(import_module(names["*"]), name)
            return import_module(full)
        except AttributeError:
            pass
        except Unsupported as error:
            if error.name != full and not installed.missing_provider(present_name(full)):
                raise  # a provider's module lacks something else
        # Python would replace an AttributeError's message with "cannot import name".
        caller = sys._getframe(1)
        if _is_put_off(caller, full):
            return placeholder(name, lambda: Unsupported(refusal(full), name=full))
        if is_importing(caller):
            raise Unsupported(refusal(full), name=full)
        raise _Absent(full)

    def _names(self) -> dict[str, str]:
        names = name_locations().get(self.__name__)
        return moved().get(self.__name__, {}) if names is None else names

    def __dir__(self) -> list[str]:
        names = dict(self._names())
        whole = import_module(names.pop("*")) if "*" in names else None
        public = (name for name in dir(whole) if not name.startswith("_"))
        return [*names, *getattr(whole, "__all__", public)]


class Lacking(StandIn):
    """A module that dagbeat does not have, which a user's file has imported all the same."""


class _Absent(AttributeError):
    """Its message is made only if it is shown, as most are raised for `hasattr`."""

    def __str__(self) -> str:
        return refusal(self.args[0])
