"""Looks up where each of Airflow's names is, in `name_table` and `moved_to_providers.txt`."""

import os
from collections import defaultdict
from functools import cache
from importlib import import_module
from typing import Any

from dag_parser.airflow_compat import name_table


@cache
def name_locations() -> dict[str, dict[str, str]]:
    """Return {Airflow module: {name: "module:attribute"}}, including every parent package."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    located = {
        name: f"{location}:{attribute or name}"
        for location, entries in name_table.LOCATIONS.items()
        for name, _, attribute in (entry.partition("=") for entry in entries.split())
    }
    for paths, names in name_table.NAMES.items():
        for path in paths.split():
            found[f"airflow.{path}".rstrip(".")].update(
                (name, located.get(name, f"{name_table.SDK}:{name}")) for name in names.split()
            )
    for paths, location in name_table.WHOLE_MODULES.items():
        for path in paths.split():
            found[f"airflow.{path}"]["*"] = location
    return _with_packages(found)


@cache
def moved_to_providers() -> dict[str, dict[str, str]]:
    """Return `name_locations` for Airflow 2's old provider paths. `*` is any unlisted name."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    path = os.path.join(os.path.dirname(__file__), "moved_to_providers.txt")
    with open(path, encoding="utf-8") as file:
        for old, new, *entries in (line.split() for line in file if not line.startswith("#")):
            names, location = found[f"airflow.{old}"], f"airflow.providers.{new}"
            names.setdefault("*", location)
            for name, _, attribute in (entry.partition("=") for entry in entries):
                names[name] = f"{location}:{attribute or name}"
    return _with_packages(found)


def _with_packages(modules: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    packages = {name.rsplit(".", up)[0] for name in modules for up in range(name.count(".") + 1)}
    return {name: modules.get(name, {}) for name in packages}


def provider_path(name: str) -> str:
    """Return the provider's path for one of Airflow 2's old paths, and any other unchanged."""
    parts = name.split(".")
    if parts[-1] in name_locations().get(name.rpartition(".")[0], ()):
        return name  # the usual case, which saves reading the file of old paths
    for depth in range(len(parts), 2, -1):
        if (module := ".".join(parts[:depth])) in name_locations():
            break
        if names := moved_to_providers().get(module):
            rest = parts[depth:]
            if rest and rest[0] in names:
                return ".".join([names[rest[0]].replace(":", "."), *rest[1:]])
            return ".".join([names["*"], *rest])
    return name


def resolve(location: str) -> Any:
    """Import the object at a location of the form "module:attribute"."""
    module, _, attribute = location.partition(":")
    return getattr(import_module(module), attribute)
