"""Extracts the library imports at the top of a DAG file, which are safe to do before a fork."""

import ast
import sys
from importlib.util import find_spec

from dag_parser.runtime.fork_safety.import_monitor import is_library


def leading_imports(source: bytes) -> bytes:
    """Return the imports before the first other statement, which might affect a later import."""
    kept: list[ast.stmt] = []
    for statement in ast.parse(source).body:
        match statement:
            case ast.Expr(ast.Constant()):  # a docstring
                continue
            case ast.Import(names) if all(_is_library(each.name) for each in names):
                kept.append(statement)
            case ast.ImportFrom(module=str(name), level=0) if _is_library(name):
                kept.append(statement)
            case _:
                break
    return "\n".join(map(ast.unparse, kept)).encode()


def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    if package in ("airflow", "dag_parser", *sys.builtin_module_names):
        return True
    if (spec := find_spec(package)) is None:
        return False
    files = [spec.origin] if spec.origin else list(spec.submodule_search_locations or ())
    return all(file == "frozen" or is_library(file) for file in files)
