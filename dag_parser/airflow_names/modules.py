"""The modules that stand in for Airflow's. Each finds a name only when it is asked for it."""

from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from dag_parser.airflow_names import table
from dag_parser.airflow_names.remedies import remedy_for


class Unsupported(ModuleNotFoundError):
    """Of the class that `try: import ...` expects, where a file allows for several Airflows."""


@cache
def homes() -> dict[str, dict[str, str]]:
    """{module: {name: where it lies, as `module:attribute`}}, with every package above them."""
    found: dict[str, dict[str, str]] = {"airflow": {}}

    def module_at(path: str) -> dict[str, str]:
        parts = ["airflow", *filter(None, path.split("."))]
        for depth in range(2, len(parts) + 1):
            found.setdefault(".".join(parts[:depth]), {})
        return found[".".join(parts)]

    elsewhere = {
        name: f"{home}:{attribute or name}"
        for home, entries in table.ELSEWHERE.items()
        for name, _, attribute in (entry.partition("=") for entry in entries.split())
    }
    for paths, names in table.NAMES.items():
        for path in paths.split():
            module_at(path).update(
                (name, elsewhere.get(name, f"{table.SDK}:{name}")) for name in names.split()
            )
    for paths, home in table.WHOLE.items():
        for path in paths.split():
            module_at(path)["*"] = home
    return found


def spec_of(name: str) -> ModuleSpec:
    # Raising also keeps the search from going on to a real Airflow.
    if name not in homes():
        raise Unsupported(refusal(name))
    return ModuleSpec(name, _Loader(), is_package=True)  # type: ignore[arg-type]


def refusal(name: str) -> str:
    return f"dagbeat does not support {name}. {remedy_for(name, homes())}"


class _Loader:
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


class StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        full, names = f"{self.__name__}.{name}", homes()[self.__name__]
        if name == "__all__":
            return [public for public in dir(self) if not public.startswith("_")]
        if name in names:
            home, _, attribute = names[name].partition(":")
            return getattr(import_module(home), attribute)
        if full in homes():
            return import_module(full)
        if name.startswith("_"):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        if "*" in names and hasattr(whole := import_module(names["*"]), name):
            return getattr(whole, name)
        raise AttributeError(refusal(full))

    def __dir__(self) -> list[str]:
        names = dict(homes()[self.__name__])
        whole = names.pop("*", None)
        return [*names, *(import_module(whole).__all__ if whole else ())]
