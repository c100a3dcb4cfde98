"""Makes `pi_flow`, the name under which some Maestro-Pi files import the SDK, importable."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from dag_parser.dynamic import dag_context

_NAMES = ("pi_flow", "pi_flow.dag_context", "pi_flow.operators", "pi_flow.params")


class _Alias:
    """Finds and loads modules that pass every name on to the SDK."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        # A package of the user's own that has this name keeps its submodules to itself.
        if name not in _NAMES or path:
            return None
        return ModuleSpec(name, self, is_package=name == _NAMES[0])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = vars(dag_context)["__getattr__"]


_ALIAS = _Alias()


def install() -> None:
    """Add the alias as the last finder, so that a real module of that name wins."""
    if _ALIAS not in sys.meta_path:
        sys.meta_path.append(_ALIAS)
