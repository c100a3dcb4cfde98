"""Finds each module below `airflow`: an installed provider's own, or else a shim."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FrameType, ModuleType
from typing import Any

from dag_parser.airflow_compat import installed
from dag_parser.airflow_compat.name_lookup import (
    moved_to_providers,
    name_locations,
    provider_path,
    resolve,
)
from dag_parser.airflow_compat.unsupported.hints import hint_for
from dag_parser.airflow_compat.unsupported.placeholders import (
    is_importing,
    placeholder,
    wants_placeholder,
)
from dag_parser.sdk.definition.source_locations import is_installed, user_frames

_IMPORT_SYSTEM = (
    "_find_spec",
    "_find_and_load",
    "_find_and_load_unlocked",
    "_call_with_frames_removed",
)


class Unsupported(ModuleNotFoundError):
    """A name that dagbeat lacks. Its base is what code for several Airflow versions catches."""


def spec_of(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """Return how to import a module below `airflow`. Raise `Unsupported` if there is none."""
    if name.startswith("airflow.macros."):
        from dag_parser.airflow_compat.plugins import macros_of

        if macros := macros_of(name.removeprefix("airflow.macros.")):
            return ModuleSpec(name, _ShimLoader(macros))  # type: ignore[arg-type]
    if f"{name}.".startswith("airflow.kubernetes.") and installed.folders("kubernetes/secret.py"):
        # Before Airflow 2.7, this part of the Kubernetes provider was shipped with the core.
        return PathFinder.find_spec(name, path or installed.folders())
    folders = installed.folders("providers") if name == "airflow.providers" else []
    if installed.is_provider_path(name) and (real := PathFinder.find_spec(name, path or [])):
        if real.origin:
            if name in name_locations() and type(real.loader) is SourceFileLoader:
                real.loader = _ProviderLoader(name, real.origin)
            return real
        folders = list(real.submodule_search_locations or ())  # such as `providers/microsoft`
    is_known = folders or name in name_locations() or name in installed.NAMESPACES
    if not (is_known or name in moved_to_providers()):
        importer = _importing_frame()
        if importer.f_code.co_name == "find_spec":  # `importlib.util`'s, which expects no error
            return None
        if not _gets_placeholder(importer, name):
            raise Unsupported(unsupported_message(name), name=name)
        return ModuleSpec(name, _ShimLoader(UnsupportedModule(name)), is_package=True)  # type: ignore[arg-type]
    spec = ModuleSpec(name, _ShimLoader())  # type: ignore[arg-type]
    spec.submodule_search_locations = folders
    return spec


def _importing_frame() -> FrameType:
    """Return the frame that asked the import system for a module."""
    frame = sys._getframe(3)  # above `spec_of` and the finder
    while frame.f_back and frame.f_code.co_name in _IMPORT_SYSTEM:
        frame = frame.f_back
    return frame


def _gets_placeholder(frame: FrameType, name: str) -> bool:
    """Return whether to put off the error until the name is used. Never for a provider's name."""
    return wants_placeholder(frame, name) and not installed.is_provider_path(provider_path(name))


def unsupported_message(name: str) -> str:
    """Return a message that says why the name cannot be imported, and what to do."""
    name = provider_path(name)
    if distribution := installed.missing_provider(name):
        return f"{name} needs a provider that is not installed: pip install {distribution}"
    if provider := installed.provider_of(name):
        return (
            f"The installed {installed.distribution_of(provider)} has no {name}. "
            "Install the version that this code was written for."
        )
    needs = f", which {importer} needs" if (importer := _importing_library()) else ""
    return f"dagbeat does not support {name}{needs}. {hint_for(name)}"


def _importing_library() -> str | None:
    """Return the name of the module whose import statement is running, if it is a library's."""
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


class _ShimLoader:
    def __init__(self, module: ModuleType | None = None) -> None:
        self._module = module

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._module or ShimModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


class ShimModule(ModuleType):
    """A module below `airflow` that looks each name up in the table when it is first used."""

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
            if error.name != full and not installed.missing_provider(provider_path(full)):
                raise  # a provider's module lacks something else
        # Python would replace an AttributeError's message with "cannot import name".
        caller = sys._getframe(1)
        if _gets_placeholder(caller, full):
            return placeholder(name, lambda: Unsupported(unsupported_message(full), name=full))
        if is_importing(caller):
            raise Unsupported(unsupported_message(full), name=full)
        raise _MissingAttribute(full)

    def _names(self) -> dict[str, str]:
        names = name_locations().get(self.__name__)
        return moved_to_providers().get(self.__name__, {}) if names is None else names

    def __dir__(self) -> list[str]:
        names = dict(self._names())
        whole = import_module(names.pop("*")) if "*" in names else None
        public = (name for name in dir(whole) if not name.startswith("_"))
        return [*names, *getattr(whole, "__all__", public)]


class UnsupportedModule(ShimModule):
    """The placeholder for a module that dagbeat lacks and a user's file imports."""


class _MissingAttribute(AttributeError):
    """An error whose message is built only when shown, since most are raised for `hasattr`."""

    def __str__(self) -> str:
        return unsupported_message(self.args[0])
