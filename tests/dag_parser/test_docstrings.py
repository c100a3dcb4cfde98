"""Every public name says what it is."""

import ast
import inspect
from pathlib import Path

import dag_parser
import dag_parser.dynamic as sdk


def has_own_docstring(value):
    # An instance, such as `task`, is described by its class. `getdoc` would accept a base's.
    described = value if inspect.isclass(value) or inspect.isfunction(value) else type(value)
    return described.__module__.startswith("dag_parser.") and bool(described.__doc__)


def test_each_name_that_the_sdk_exports_has_its_own_docstring():
    lacking = [name for name in sdk.__all__ if not has_own_docstring(getattr(sdk, name))]
    assert lacking == ["Context"]  # a type alias, whose docstring exists only in the source


def test_each_module_and_its_public_classes_and_functions_have_docstrings():
    lacking = []
    for path in Path(dag_parser.__path__[0]).rglob("*.py"):
        module = ast.parse(path.read_bytes())
        # Of a function's overloads, the last is the implementation.
        defined = {node.name: node for node in module.body if hasattr(node, "decorator_list")}
        lacking += [
            f"{path}: {name}"
            for name, node in {"the module": module, **defined}.items()
            if not (name.startswith("_") or ast.get_docstring(node))
        ]
    assert lacking == []
