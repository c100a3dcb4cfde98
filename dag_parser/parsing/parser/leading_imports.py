"""Finds the libraries that a DAG file imports before any of its own code has had an effect.

Importing just those ahead of time, in the same order, cannot change what the file sees. Each is
written "module", or "module:name" for `from module import name`.
"""

import ast
import os
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from types import UnionType
from typing import Literal

from msgspec.structs import replace

from dag_parser.airflow_compat import installed, search_path
from dag_parser.parsing.fingerprints import blob_hash
from dag_parser.parsing.parser.messages import Job
from dag_parser.sdk.definition.source_locations import is_installed
from dag_parser.spec.limits import MAX_CODE_FILE_BYTES

MAX_IMPORTS = 64
_MAX_LOCAL_MODULES = 64
# What every process has loaded, or loads at little cost.
_BUILT_IN = {"dag_parser", "pi_flow", "croniter", "dateutil", "jinja2", "msgspec", "pendulum"}
_IMPORT = re.compile(rb"[\n;:][ \t\f]*(?:from[ \t]+([\w.]+)[ \t]+import|import[ \t]+([^#\n;]+))")


class _Stop(Exception):
    """No import from here on is shared. The message says why."""


def with_libraries(job: Job, folder: str) -> Job:
    """Return the job with its file's leading imports, and the reason why any others are not."""
    named = [name for name in _named_in(job.source) if _kind(name) != "built in"]
    if not named:
        return job
    walk, unshared = _Walk(folder, os.path.dirname(os.path.join(folder, job.file))), None
    try:
        walk.module(job.file, job.source, package=None)
    except _Stop as stop:
        named += (name for source in walk.local.values() for name in _named_in(source))
        later = (name for name in named if name not in walk.imports and _kind(name) == "library")
        if names := list(dict.fromkeys(later)):
            unshared = f"{', '.join(names[:3])}{' and others' if names[3:] else ''}: {stop}"
    local = {path: blob_hash(source) for path, source in walk.local.items()}
    return replace(job, libraries=tuple(walk.imports), unshared=unshared, through=local)


def _named_in(source: bytes) -> Iterator[str]:
    """Yield the modules in a file's import statements, which is much quicker than parsing it."""
    lines = source.removeprefix(BOM_UTF8).splitlines()  # at LF, CRLF and CR, as Python does
    for module, modules in _IMPORT.findall(b"\n".join([b"", *lines]).replace(b"\\\n", b" ")):
        for each in (module or modules).split(b","):
            if words := each.split():
                yield words[0].decode(errors="replace")


@cache
def _kind(name: str) -> Literal["built in", "library", "local", "other"]:
    package = name.partition(".")[0]
    if package in sys.stdlib_module_names or package in _BUILT_IN:
        return "built in"
    if package == "airflow":
        from dag_parser.airflow_compat.name_lookup import provider_path

        if installed.is_provider_path(path := provider_path(name)):
            return "library" if installed.folders(f"providers/{path.split('.')[2]}") else "built in"
        # These load plugins, and a provider under another name.
        return "other" if name.startswith(("airflow.macros.", "airflow.kubernetes")) else "built in"
    if package in ("scheduler", "__main__") or not package.isidentifier():
        return "other"
    if package in sys.modules:
        spec = sys.modules[package].__spec__
    elif (spec := find_spec(package)) is None:
        return "local"
    places = [spec.origin] if spec and spec.origin else spec and spec.submodule_search_locations
    return "library" if places and all(map(is_installed, places)) else "other"


@lru_cache(maxsize=256)
def _statements(source: bytes) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _Stop("a module cannot be parsed") from None


class _Walk:
    """Follows a file's statements as Python would run them, and into its local modules."""

    def __init__(self, folder: str, file_folder: str) -> None:
        self.imports: dict[str, None] = {}
        self.local: dict[str, bytes] = {}  # by path from the DAG folder
        self._folder, self._file_folder = folder, file_folder
        self._packages: dict[str, list[str]] = {}  # the folders of each local module seen

    def module(self, file: str, source: bytes, package: str | None) -> None:
        """Collect a module's imports. Raise `_Stop` at a statement that may affect later ones."""
        for statement in _statements(source):
            self._statement(statement, f"line {statement.lineno} of {file}", package)

    def _statement(self, statement: ast.stmt, where: str, package: str | None) -> None:
        match statement:
            case ast.Import(names):
                for each in names:
                    self._import(each.name, [], where)
            case ast.ImportFrom(str(name), names, 0):
                self._import(name, [each.name for each in names], where)
            case ast.ImportFrom(name, names, 1) if package:
                self._import(
                    f"{package}.{name}" if name else package, [n.name for n in names], where
                )
            case ast.Try(body, handlers, [], []) if all(
                _is_built_in_import(each) for handler in handlers for each in handler.body
            ):
                # A library is imported only if nothing before it has failed, so it must be alone.
                match body:
                    case [ast.Import([_]) | ast.ImportFrom() as only] if "local" not in _kinds_in(
                        only
                    ):
                        self._statement(only, where, package)
                    case _ if not all(map(_is_built_in_import, body)):
                        raise _Stop(f"{where} runs first")
            case _ if not _has_no_effect(statement):
                raise _Stop(f"{where} runs first")

    def _import(self, name: str, attributes: list[str], where: str) -> None:
        match _kind(name):
            case "library":
                for each in (name, *(f"{name}:{attribute}" for attribute in attributes)):
                    if len(self.imports) >= MAX_IMPORTS:
                        raise _Stop(f"only a file's first {MAX_IMPORTS} imports are shared")
                    self.imports[each] = None
            case "local":
                parts = name.split(".")
                for depth in range(1, len(parts) + 1):
                    if not self._follow(".".join(parts[:depth]), where):
                        raise _Stop(f"{where} imports {name} first, which was not found")
                for attribute in attributes if self._packages[name] else ():
                    if attribute == "*":
                        raise _Stop(f"{where} runs first")
                    self._follow(f"{name}.{attribute}", where)
            case "other":
                raise _Stop(f"{where} imports {name} first, which is not in site-packages")

    def _follow(self, name: str, where: str) -> bool:
        """Walk a local module, unless that has been done. Return whether there is one."""
        if name in self._packages:
            return True
        parent, _, last = name.rpartition(".")
        nearby = [
            self._folder,
            self._file_folder,
            *search_path.extra_folders_for(name, self._folder),
        ]
        if (
            spec := PathFinder.find_spec(last, self._packages[parent] if parent else nearby)
        ) is None:
            return False
        # A namespace package would search `sys.path` again, if it were asked for its folders.
        folders = spec.submodule_search_locations
        self._packages[name] = list(getattr(folders, "_path", folders) or ())
        if spec.origin:
            if not spec.origin.endswith(".py") or len(self.local) >= _MAX_LOCAL_MODULES:
                raise _Stop(f"{where} runs first")
            try:
                with open(spec.origin, "rb") as file:
                    source = file.read(MAX_CODE_FILE_BYTES)
            except OSError:
                return False
            path = os.path.relpath(spec.origin, self._folder)
            self.local[path] = source
            self.module(path, source, name if self._packages[name] else parent)
        return True


def _kinds_in(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.Import(names):
            return {_kind(each.name) for each in names}
        case ast.ImportFrom(name, _, level):
            return {_kind(name) if name and not level else "local"}
    return set()


def _is_built_in_import(statement: ast.stmt) -> bool:
    return _kinds_in(statement) == {"built in"} or _has_no_effect(statement)


def _has_no_effect(statement: ast.stmt) -> bool:
    """Return whether the statement only gives a name to a literal or a function."""
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"), _, []):
            return True
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, ast.expr() as value):
            return _is_fixed(value)
        case ast.FunctionDef(args=arguments, decorator_list=[]):
            defaults = filter(None, (*arguments.defaults, *arguments.kw_defaults))
            return not _has(arguments, ast.Call) and all(map(_is_fixed, defaults))
    return False


def _is_fixed(value: ast.expr) -> bool:
    """Return whether no later import could change the value, as one could `os.environ["A"]`."""
    return isinstance(value, ast.Name) or not _has(value, ast.Name | ast.Call)


def _has(node: ast.AST, kind: type | UnionType) -> bool:
    return any(isinstance(each, kind) for each in ast.walk(node))
