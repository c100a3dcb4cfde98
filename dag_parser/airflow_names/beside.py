"""The folders beside the DAGs that an Airflow project imports from.

They are searched only when all of `sys.path` has failed, so other files never pay for them.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

dag_folder: str | None = None


class _LastFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, folders_for(name)) if path is None else None
        if spec and spec.submodule_search_locations:
            # Or a namespace package would look for itself on sys.path again.
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec


def search_beside(folder: str) -> None:
    global dag_folder
    dag_folder = folder
    if _LastFinder not in sys.meta_path:
        sys.meta_path.append(_LastFinder)


def plugin_folders() -> list[str]:
    given = os.environ.get("AIRFLOW__CORE__PLUGINS_FOLDER")
    usual = [f"{os.path.dirname(dag_folder)}/plugins"] if dag_folder else []
    return list(dict.fromkeys([*([os.path.abspath(given)] if given else []), *usual]))


def folders_for(name: str) -> list[str]:
    """Where else the top-level module of this name may lie."""
    if dag_folder is None:
        return []
    project, own_name = os.path.split(dag_folder)
    folders = [dag_folder, f"{dag_folder}/plugins", *plugin_folders(), f"{project}/config"]
    return [*folders, project] if name in (own_name, "plugins", "include", "config") else folders
