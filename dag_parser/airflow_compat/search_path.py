"""Finds the modules that a DAG file imports from its project's folders, such as `plugins`.

Those folders are searched only after all of `sys.path`, so other imports never pay for them.
"""

import os
import site
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

dag_folder: str | None = None
file_folder: str | None = None  # the folder of the loaded DAG file, which is last on `sys.path`
version_files: Mapping[str, bytes] = {}  # in a task process: pinned files, by relative path


class _OwnModulesFinder:
    """Runs just before the search of `sys.path`, to correct three cases that it gets wrong."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if path is not None or dag_folder is None:
            return None
        if name == "scheduler":  # which is also the name of dagbeat's own package
            own = _find(name, [*extra_folders_for(name), file_folder or dag_folder])
            return own if own and own.origin else None
        if name == "dags" and (spec := PathFinder.find_spec(name)) and not spec.origin:
            # An editable install puts dagbeat's checkout on `sys.path`, with its example DAGs.
            places = map(Path, spec.submodule_search_locations or ())
            is_examples = all(place.with_name("dag_parser").is_dir() for place in places)
            if is_examples and (own := _find(name, extra_folders_for(name))):
                return own
        if file_folder in (None, dag_folder):
            return None
        # Python prefers `sales/sales.py` to the folder `sales` if that has no `__init__.py`.
        spec = PathFinder.find_spec(name)
        if spec and (spec.origin or "").startswith(f"{file_folder}/"):
            folder = Path(dag_folder, name)
            if Path(spec.origin or "").is_relative_to(folder) or any(folder.glob("*.py")):
                return _find(name, [dag_folder])
        return spec


class _LastFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return _find(name, extra_folders_for(name)) if path is None else None


def _find(name: str, folders: list[str]) -> ModuleSpec | None:
    spec = PathFinder.find_spec(name, folders)
    if spec and spec.submodule_search_locations:
        # Otherwise a namespace package would search `sys.path` for itself again.
        spec.submodule_search_locations = list(spec.submodule_search_locations)
    return spec


def set_dag_folder(folder: str) -> None:
    """Make modules importable from this DAG folder and from the project's folders next to it."""
    global dag_folder
    dag_folder = folder
    if _LastFinder not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _OwnModulesFinder)
        sys.meta_path.append(_LastFinder)


def package_folders() -> list[str]:
    """Return the folders of installed packages, each with a closing slash.

    `site` lists only this environment's. PYTHONPATH or a .pth file may have added another's.
    """
    added = (p for p in sys.path if Path(p).name in ("site-packages", "dist-packages"))
    folders = (*site.getsitepackages(), site.getusersitepackages(), *added)
    return list(dict.fromkeys(os.path.join(folder, "") for folder in folders))


def plugin_folders(folder: str | None = None) -> list[str]:
    """Return the folders that Airflow plugins are loaded from, for this DAG folder or that one."""
    folder = folder or dag_folder
    given = os.environ.get("AIRFLOW__CORE__PLUGINS_FOLDER")
    usual = [f"{os.path.dirname(folder)}/plugins"] if folder else []
    return list(dict.fromkeys([*([os.path.abspath(given)] if given else []), *usual]))


def extra_folders_for(name: str, folder: str | None = None) -> list[str]:
    """Return the folders besides `sys.path` that may hold the top-level module of this name."""
    if (folder := folder or dag_folder) is None:
        return []
    project, own_name = os.path.split(folder)
    folders = [folder, f"{folder}/plugins", *plugin_folders(folder), f"{project}/config"]
    return [*folders, project] if name in (own_name, "plugins", "include", "config") else folders
