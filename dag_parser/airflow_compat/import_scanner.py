"""Reads what a file and its local modules import from their source, without running them."""

import ast
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from dag_parser.airflow_compat import search_path
from dag_parser.airflow_compat.name_table import UNSUPPORTED_CONTEXT_KEYS

_NEVER_LOCAL = sys.stdlib_module_names | {"airflow", "dag_parser"}
_INSTALLED = (sysconfig.get_path("stdlib"), *search_path.package_folders())
# The forms of `@task` whose function runs in another environment.
_OTHER_ENVIRONMENT = ("virtualenv", "external_python", "task.docker", "task.kubernetes")
_LEAVES = (ast.Constant, ast.expr_context, ast.operator)  # half of all nodes; none has a name
_CATCH_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


class Use(NamedTuple):
    """An import, or an attribute of an imported name, and the conditions under which it runs."""

    name: str  # in full, such as `airflow.models.Variable.get`; a relative one starts with dots
    line: int
    in_function: bool = False
    conditional: bool = False
    optional: bool = False  # the code handles its absence, or never runs in this environment
    unused: bool = False  # an import of a name that the file never refers to
    used_late: bool = False  # an import of a name that no code at the top level refers to

    @property
    def always_runs(self) -> bool:
        """Whether importing its module is sure to run it, with no handler for its failure."""
        return not (self.in_function or self.conditional or self.optional)


class Module(NamedTuple):
    """A DAG file or one of its local modules, with what it imports."""

    path: str
    uses: tuple[Use, ...]
    always_loaded: bool = True


def scan_modules(path: str, source: bytes) -> list[Module]:
    """Return the file and the local modules that it imports, directly or not, nearest first."""
    found = [Module(path, uses_in(source))]
    seen = {path}
    for always in (True, False):
        for module in found:
            names = (use.name for use in module.uses if use.always_runs or not always)
            for name in dict.fromkeys(names):
                for file in _local_files(name, module.path):
                    if file not in seen:
                        seen.add(file)
                        found.append(Module(file, uses_in(source_at(file)), always))
    return found


def source_at(path: str) -> bytes:
    """Return the file's bytes, or none for code that has no file, such as a notebook's."""
    with suppress(OSError):
        return Path(path).read_bytes()
    return b""


def _local_files(name: str, importer: str) -> Iterator[str]:
    parts = name.lstrip(".").split(".")
    if level := len(name) - len(name.lstrip(".")):
        folders = [str(folder) for folder in Path(importer).parents[level - 1 : level]]
    elif parts[0] in _NEVER_LOCAL:
        return
    else:
        folders = [*sys.path, *search_path.extra_folders_for(parts[0])]
        if search_path.dag_folder and Path(importer).is_relative_to(
            Path(search_path.dag_folder, parts[0])
        ):
            folders = [search_path.dag_folder]  # in `sales/sales.py`, `sales` is the folder
    for part in parts:
        spec = PathFinder.find_spec(part, folders)
        if spec is None or (spec.origin or "").startswith(_INSTALLED):
            return
        if spec.origin and spec.origin.endswith(".py"):
            yield spec.origin
        # A namespace package's own list would look itself up again, as a top-level name.
        folders = (
            [] if spec.submodule_search_locations is None else [f"{f}/{part}" for f in folders]
        )


@lru_cache(maxsize=4096)  # more than a project has modules, or each scan would parse them all
def uses_in(source: bytes) -> tuple[Use, ...]:
    """Return each import, and each attribute taken from a name that only an import binds."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ()  # importing the file will report the error
    uses: list[Use] = []
    attributes: list[Use] = []
    meanings: dict[str, set[str | None]] = {}
    walked = list(_walk(tree))
    mentions = [(name, where) for node, where in walked if (name := _mention(node))]
    mentioned = {"*", *(name for name, _ in mentions)}
    mentioned_on_load = {
        "*",
        *(name for name, at in mentions if not (at.in_function or at.optional)),
    }

    def imported(where: Use, name: str, line: int, bound: str) -> Use:
        unused, used_late = bound not in mentioned, bound not in mentioned_on_load
        return where._replace(name=name, line=line, unused=unused, used_late=used_late)

    for node, where in walked:
        if isinstance(node, ast.arg) and node.arg in UNSUPPORTED_CONTEXT_KEYS:
            uses.append(where._replace(name=f"airflow.context.{node.arg}", line=node.lineno))
        match node:
            case ast.Import(names):
                for alias in names:
                    meaning = alias.name if alias.asname else alias.name.partition(".")[0]
                    uses.append(imported(where, alias.name, alias.lineno, alias.asname or meaning))
                    meanings.setdefault(alias.asname or meaning, set()).add(meaning)
            case ast.ImportFrom(module, names, level):
                for alias in names:
                    full = f"{'.' * level}{f'{module}.' if module else ''}{alias.name}"
                    uses.append(imported(where, full, alias.lineno, alias.asname or alias.name))
                    bound = None if where.optional else full
                    meanings.setdefault(alias.asname or alias.name, set()).add(bound)
            case ast.Attribute(ctx=ast.Load()) if dotted := _dotted(node):
                attributes.append(where._replace(name=dotted, line=node.lineno))
            case (
                ast.Name(name, ast.Store())
                | ast.arg(name)
                | ast.FunctionDef(name)
                | ast.ClassDef(name)
            ):
                meanings.setdefault(name, set()).add(None)
    for use in attributes:
        head, _, rest = use.name.partition(".")
        match list(meanings.get(head, ())):
            case [str(meaning)]:
                uses.append(use._replace(name=f"{meaning}.{rest}"))
    return tuple(sorted(uses, key=lambda use: use.line))


def _mention(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute() if dotted := _dotted(node):
            return dotted.partition(".")[0]
    return None


def _dotted(node: ast.expr) -> str | None:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def _walk(tree: ast.AST) -> Iterator[tuple[ast.AST, Use]]:
    """Yield each node, with the conditions under which it runs."""
    waiting = [(tree, Use("", 0))]
    while waiting:
        node, where = waiting.pop()
        yield node, where
        if isinstance(node, ast.Attribute) and _dotted(node):
            continue
        for field, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and not isinstance(child, _LEAVES):
                    waiting.append((child, _within(node, field, where)))


def _within(node: ast.AST, field: str, where: Use) -> Use:
    match node, field:
        case _, "annotation" | "returns":
            return where._replace(optional=True)
        case ast.FunctionDef() | ast.AsyncFunctionDef() as function, "body":
            decorators = " ".join(map(ast.unparse, function.decorator_list))
            elsewhere = any(kind in decorators for kind in _OTHER_ENVIRONMENT)
            return where._replace(in_function=True, optional=where.optional or elsewhere)
        case ast.Lambda(), "body":
            return where._replace(in_function=True)
        case ast.If(test), "body" if (_dotted(test) or "").endswith("TYPE_CHECKING"):
            return where._replace(optional=True)
        case ast.Try(handlers=handlers), "body" if any(map(_catches_import_errors, handlers)):
            return where._replace(optional=True)
        case ast.With(items), "body" if any(map(_suppresses_import_errors, items)):
            return where._replace(optional=True)
        case (ast.If() | ast.IfExp() | ast.match_case() | ast.ExceptHandler(), "body" | "orelse"):
            return where._replace(conditional=True)
    return where


def _suppresses_import_errors(item: ast.withitem) -> bool:
    match item.context_expr:
        case ast.Call(function, kinds) if (_dotted(function) or "").endswith("suppress"):
            return any(_dotted(kind) in _CATCH_IMPORT_ERRORS for kind in kinds)
    return False


def _catches_import_errors(handler: ast.ExceptHandler) -> bool:
    if any(isinstance(statement, ast.Raise) for statement in handler.body):
        return False
    return handler.type is None or any(
        isinstance(node, ast.Name) and node.id in _CATCH_IMPORT_ERRORS
        for node in ast.walk(handler.type)
    )
