"""Every public name says what it is."""

import ast
import inspect
from importlib import import_module
from pathlib import Path

import pytest

import dag_parser.dynamic as sdk

ROOT = Path(__file__).parents[1]


def has_own_docstring(value):
    # An instance, such as `task`, is described by its class. `getdoc` would accept a base's.
    described = value if inspect.isclass(value) or inspect.isfunction(value) else type(value)
    return described.__module__.startswith("dag_parser.") and bool(described.__doc__)


def test_each_name_that_the_sdk_exports_has_its_own_docstring():
    lacking = [name for name in sdk.__all__ if not has_own_docstring(getattr(sdk, name))]
    assert lacking == ["Context"]  # a type alias, whose docstring exists only in the source


def undocumented(node):
    """The public names that a module or a class defines without a docstring."""
    named = [each for each in node.body if hasattr(each, "decorator_list")]
    # One docstring serves a function's overloads, or a property and its setter.
    documented = {each.name for each in named if ast.get_docstring(each)}
    return {each.name for each in named if not each.name.startswith("_")} - documented


def inherits_docstring(module, class_name, name):
    bases = getattr(import_module(module), class_name).__mro__[1:]
    return any(vars(base)[name].__doc__ for base in bases if name in vars(base))


@pytest.mark.parametrize("package", ["dag_parser", "scheduler"])
def test_each_module_and_its_public_classes_functions_and_methods_have_docstrings(package):
    lacking = []
    for path in (ROOT / package).rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        lacking += [] if ast.get_docstring(tree) else [module]
        lacking += [f"{module}.{name}" for name in undocumented(tree)]
        lacking += [
            f"{module}.{node.name}.{name}"
            for node in tree.body
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
            for name in undocumented(node)
            if not inherits_docstring(module, node.name, name)
        ]
    assert lacking == []
