"""Imports libraries in a layer: a process from which those that load DAG files are then forked.

Each of those files would have begun with the same imports, in the same environment. So a fork sees
what it would have seen anyway, unless a library does one of the things that are looked for here.
"""

import ast
import os
import posix
import random
import sys
import time
import uuid
import zoneinfo
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module, machinery
from inspect import CO_OPTIMIZED
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NoReturn

from dag_parser import airflow_compat
from dag_parser.airflow_compat import installed, settings
from dag_parser.intercepting import AfterImport, Interceptor, Replacement
from dag_parser.parsing import fingerprints
from dag_parser.parsing.pinning.live_files import CREDENTIAL_READERS
from dag_parser.project_paths import ProjectPaths
from dag_parser.runtime.fork_safety import import_monitor as monitor
from dag_parser.runtime.fork_safety import inherited_libraries as inherited
from dag_parser.runtime.fork_safety.shared_resources import find_obstacle, open_descriptors
from dag_parser.sdk import current
from dag_parser.sdk.definition.source_locations import is_dagbeat_file, is_installed

# Each import takes these anew or does without. Any other unrepeatable call rules a library out.
_HARMLESS_CALLS = ("socket.__init__", "urandom", "getrandom", "_urandom")
_NETWORK = {"socket.connect", "socket.connect_ex", "socket.sendto"}
# Besides the monitor's, the functions that a task's snapshot replaces.
_REPLACED_LATER = {"io": ("open_code",), "os": ("chdir",)}
_CLOCK_READS = frozenset(("now", "today", "utcnow"))
# These look in the project for packages, settings or credentials, of which a run has no copy.
_SEARCHERS = (
    *("importlib.metadata", "importlib_metadata", "pkg_resources"),
    *(installed.__name__, settings.__name__, *CREDENTIAL_READERS),
)
# The search for a temporary folder, and ingest's own record of what is used.
_NO_INPUT = ("_get_default_tempdir", fingerprints.__name__)
_SYSTEM = ("/proc/", "/sys/", "/dev/", *zoneinfo.TZPATH)


class Unshareable(BaseException):
    """A library cannot be shared. No `except Exception` of that library's catches this."""


def import_libraries(
    folder: str, imports: Sequence[str], on_import: Callable[[int], None]
) -> str | None:
    """Make those of these imports that this process has not made, for the DAG files in `folder`.

    `on_import` is told the index of each one beforehand. Return None, or else why the last one
    cannot be shared, in which case the process must not be used.
    """
    watch = _Watch(folder)
    try:
        for index in range(len(inherited.imports), len(imports)):
            on_import(index)
            watch.run(imports[index])
    except BaseException as error:
        return watch.obstacle or f"it raises {type(error).__name__}: {error}"[:300]
    watch.finish()
    for packages in installed.folders() if airflow_compat.is_in_use() else ():
        installed.declarations(packages)  # or each file reads them all, to look for plugins
    return None


class _Watch:
    """Watches the imports of one layer, and adds what they depend on to `inherited`."""

    def __init__(self, folder: str) -> None:
        self.obstacle: str | None = None
        self._began = time.time()
        self._project = ProjectPaths(folder)
        self._files: dict[str, int] = {}  # the stamp of each, from before it was used
        self._interceptors: list[Interceptor] = []
        self._busy = False
        if not inherited.imports:  # installing or removing a package changes its folder
            inherited.inputs |= {entry: inherited.stamp(entry, settled=True) for entry in sys.path}
        if folder not in sys.path:
            sys.path.append(folder)
        airflow_compat.install(folder)
        self._replaced = current.supervisor, current.dialect_of
        current.supervisor = self
        current.dialect_of = lambda *ids: self._refuse("it makes a DAG, or reads the dialect")
        self._setting = sys.path.copy(), os.getcwd()
        self._descriptors = open_descriptors()
        self._loader = Replacement(machinery, "SourceFileLoader.get_code", self._get_code)
        self._hooks = AfterImport([*{**monitor.UNREPEATABLE, **monitor.OF_A_PATH}], self._intercept)
        self._modules = dict(sys.modules)
        self._standard = {name: _names(each).copy() for name, each in _standard_modules()}
        sys.meta_path.insert(0, self)

    def run(self, step: str) -> None:
        """Make one import. Raise `Unshareable`, or the library's own error."""
        name, _, attribute = step.partition(":")
        module = import_module(name)
        if attribute:
            __import__(name, fromlist=[attribute])
        if attribute not in ("", "*"):
            getattr(module, attribute)
        names = _names(module)
        public = (each for each in names if not each.startswith("_"))
        for each in names.get("__all__", public) if attribute == "*" else [attribute]:
            if each in names:
                inherited.bound.setdefault(f"{name}:{each}", (names, names[each]))
        self._busy = True
        if obstacle := self.obstacle or self._find_obstacle():
            self._refuse(obstacle)
        self._busy = False
        inherited.imports.append(step)

    def finish(self) -> None:
        """Stop watching."""
        sys.meta_path.remove(self)
        self._hooks.remove()
        for interceptor in (self._loader, *self._interceptors):
            interceptor.remove()
        inherited.wrappers += self._interceptors
        current.supervisor, current.dialect_of = self._replaced

    def ask(self, request: object) -> NoReturn:
        """Refuse, in place of the scheduler, since its answers change."""
        self._refuse("it asks the scheduler for a variable, a connection or the like")

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> machinery.ModuleSpec | None:
        """Find a module as usual, unless it is users' own code, of which a run has its own copy."""
        if name.startswith(
            "airflow."
        ):  # whose finder looks at its caller. `_get_code` checks these
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if spec := finder.find_spec(name, path, target):  # type: ignore[arg-type]
                places = [spec.origin] if spec.has_location else spec.submodule_search_locations
                for place in places or ():
                    if place and not monitor.is_library(f"{place}/"):
                        self._refuse(f"it imports {place}, which is not in site-packages")
                return spec
        if path is None:
            inherited.absent.add(name)
        return None

    def _refuse(self, obstacle: str) -> NoReturn:
        self.obstacle = self.obstacle or obstacle
        raise Unshareable

    def _get_code(self, original: Any, loader: Any, name: str) -> CodeType | None:
        if not monitor.is_library(loader.path):
            self._refuse(f"it imports {loader.path}, which is not in site-packages")
        code: CodeType | None = original(loader, name)
        may_read = code and is_installed(loader.path) and _names_clock(code)
        if may_read and _reads_clock(ast.parse(loader.get_data(loader.path))):
            self._refuse(f"{name} reads the clock as it loads")
        return code

    def _intercept(self, module: ModuleType) -> None:
        """Wrap all that is wrapped later, so that a library's own copies can be redirected."""
        name = module.__name__
        recorders: dict[str, Callable[..., None]] = dict.fromkeys(
            _REPLACED_LATER.get(name, ()), _ignore
        )
        for call, what in monitor.UNREPEATABLE.get(name, {}).items():
            is_harmless = call in _HARMLESS_CALLS or name == "random"
            recorders[call] = _ignore if is_harmless else partial(self._on_call, what)
        for call in monitor.OF_A_PATH.get(name, ()):
            recorders[call] = partial(self._on_path, call)
        if module is random:
            recorders["Random.seed"] = monitor.record_seed
            recorders["seed"] = partial(self._on_call, "seeds the generator of `random`")
        if name == "socket":
            recorders |= dict.fromkeys(_NETWORK, partial(self._on_call, "uses the network"))
        for call, recorder in recorders.items():
            with suppress(AttributeError):  # not on this system, or in this version
                self._interceptors.append(Interceptor(module, call, recorder))
        inherited.redirect()

    def _on_call(self, what: str, /, *_: object, **__: object) -> None:
        if not self._busy:
            self._refuse(f"it {what}")

    def _on_path(self, function: str, /, *arguments: Any, **options: Any) -> None:
        given = arguments[0] if arguments else options.get("file", options.get("path"))
        if self._busy or options.get("dir_fd") is not None or isinstance(given, int):
            return
        try:
            path = os.path.abspath(os.fsdecode("." if given is None else given))
        except TypeError:
            return
        if monitor.is_library(f"{path}/"):
            if function == "open" and is_installed(path):
                inherited.modules.setdefault(path, inherited.stamp(path, settled=True))
            return
        callers = set(_callers(sys._getframe()))
        if path.startswith(_SYSTEM) or not callers.isdisjoint(_NO_INPUT) or path in sys.path[:-1]:
            return
        if function not in monitor.LISTINGS and _is_folder(path):
            return
        if self._project.in_project(path) is not None:
            if not any(caller.startswith(_SEARCHERS) for caller in callers):
                self._refuse(f"it uses {path}, of which a run may have its own copy")
            if _is_folder(path):
                return
        if path not in inherited.inputs:
            inherited.inputs[path] = inherited.stamp(path, settled=True)
            self._files[path] = inherited.stamp(path)

    def _find_obstacle(self) -> str | None:
        new = {name: each for name, each in sys.modules.copy().items() if name not in self._modules}
        self._modules |= new
        if (sys.path, os.getcwd()) != self._setting:
            return "it changes sys.path or the working folder"
        for path, before in self._files.items():
            if inherited.stamp(path) != before:
                return f"it writes to {path}"
        for step, (names, value) in inherited.bound.items():
            if names.get(step.partition(":")[2]) is not value:
                return f"it replaces {step.replace(':', '.')}"
        if not new:
            return None
        for name, module in new.items():
            if isinstance(file := _names(module).get("__file__"), str) and is_installed(file):
                stamp = inherited.stamp(file)
                inherited.modules[file] = (
                    stamp if stamp < self._began * 10**9 else inherited.UNSETTLED
                )
                if kept := self._varying_value(module):
                    return f"{name}.{kept} is another value at each import"
        if replaced := self._replaced_function():
            return f"it replaces {replaced}"
        return monitor.use_of_numpy() or find_obstacle(self._descriptors, ())

    def _varying_value(self, module: object) -> str | None:
        """Name a global that holds the time of the import, or something random."""
        now = time.time()
        for name, value in _names(module).items():
            kind = type(value)
            if kind is float and self._began <= value <= now:
                return name
            if kind is uuid.UUID and value.version == 4:
                return name
            if kind.__name__ == "Generator" and kind.__module__.startswith("numpy."):
                return name
        return None

    def _replaced_function(self) -> str | None:
        """Name a standard function that is now another. A file may have imported it earlier."""
        for module, each in _standard_modules():
            before = self._standard.get(module, {})
            for name, value in _names(each).items():
                if name[:1] == "_" or value is before.get(name) or type(value) is Interceptor:
                    continue
                if callable(before.get(name)) or (
                    type(value) is FunctionType
                    and is_installed(value.__code__.co_filename)
                    and not is_dagbeat_file(value.__code__.co_filename)
                ):
                    return f"{module}.{name}"
        return None


def _ignore(*_: object, **__: object) -> None:
    pass


def _names(module: object) -> dict[str, Any]:
    """Return a module's globals without `getattr`, which would make a lazy module load."""
    try:
        return object.__getattribute__(module, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


def _standard_modules() -> Iterator[tuple[str, object]]:
    """Yield the modules whose imports `leading_imports` passes over."""
    for name, module in sys.modules.copy().items():
        package = name.partition(".")[0]
        is_shim = package == "airflow" and "__file__" not in _names(module)
        if package in sys.stdlib_module_names or is_shim or name.startswith("dag_parser.dynamic"):
            yield name, module


def _callers(frame: FrameType | None) -> Iterator[str]:
    """Yield the functions and modules that are running, out to the module that is loading."""
    while frame:
        yield frame.f_code.co_name
        yield str(frame.f_globals.get("__name__"))
        frame = None if frame.f_code.co_name == "<module>" else frame.f_back


def _is_folder(path: str) -> bool:
    return posix.access(f"{path}/.", os.F_OK)


def _names_clock(code: CodeType) -> bool:
    """Return whether a module or its classes name such a call, which is quick to tell."""
    inner = (each for each in code.co_consts if type(each) is CodeType)
    classes = (each for each in inner if not each.co_flags & CO_OPTIMIZED)
    return not _CLOCK_READS.isdisjoint(code.co_names) or any(map(_names_clock, classes))


def _reads_clock(node: ast.AST) -> bool:
    """Return whether importing this code calls something like `datetime.now()`."""
    match node:
        case ast.Call(ast.Attribute(attr=name)) if name in _CLOCK_READS:
            return True
        case ast.FunctionDef(args=args) | ast.AsyncFunctionDef(args=args) | ast.Lambda(args):
            return _reads_clock(args)
        case ast.If(ast.Compare(ast.Name("__name__"))):
            return False
    return any(map(_reads_clock, ast.iter_child_nodes(node)))
