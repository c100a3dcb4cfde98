"""Lets files written for Airflow run on the SDK, together with their providers and plugins.

`install` makes `import airflow` go to `import_hook`, which looks names up in `name_table`: start
there. `shims` holds what the SDK has no equivalent of, `providers` runs installed providers, and
`unsupported` reports the rest. Until a file imports `airflow`, almost none of this is loaded.
"""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any

from dag_parser.airflow_compat import search_path, settings
from dag_parser.airflow_compat.dag_defaults import ConfiguredDialects
from dag_parser.sdk import current
from dag_parser.spec.dialects import DialectName


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != "airflow":
            return None
        from dag_parser.airflow_compat.import_hook import spec_of

        return spec_of(name, path)


def install(folder: str | os.PathLike[str] | None = None) -> None:
    """Make `import airflow` give the SDK in this process, as loading a DAG file does.

    Call it at the top of a project's `conftest.py`, as in `install("dags")`. Given the DAG folder,
    it also makes that folder's modules and the `plugins` next to it importable.
    """
    if folder is not None:
        search_path.set_dag_folder(os.path.abspath(folder))
        settings.from_file.cache_clear()
    if _Finder in sys.meta_path:
        return
    if is_in_use():
        raise ImportError(
            "Airflow itself is already imported, so dagbeat cannot stand in for it. "
            "Call install() before anything imports airflow, such as at the top of conftest.py."
        )
    sys.meta_path.insert(0, _Finder)
    choose_dialects({})


def is_in_use() -> bool:
    """Return whether this process has imported `airflow`."""
    return "airflow" in sys.modules


def choose_dialects(
    pinned: Mapping[str, DialectName], path: str | None = None, source: bytes = b""
) -> None:
    """Choose the dialect of later DAGs by the file at `path`, or else by the file that makes each.

    `pinned` overrides that by DAG id. Its key "*" overrides the choice between Airflow's versions.
    """

    def dialect_of(*dag_ids: str) -> DialectName:
        dialect = next((pinned[dag_id] for dag_id in dag_ids if dag_id in pinned), None)
        if dialect is None and is_in_use():
            from dag_parser.airflow_compat.dialect_inference import infer

            dialect = infer(path, source)
        return "dagbeat" if dialect in (None, "dagbeat") else pinned.get("*", dialect)

    current.dialect_of, current.dialects = dialect_of, ConfiguredDialects()


def from_provider(module: str, name: str) -> Any:
    """Import a name from a module under `airflow.providers`, or say which provider to install."""
    install()
    return getattr(import_module(f"airflow.providers.{module}"), name)


def from_secrets_backend(method: str, key: str) -> Any:
    """Call a method of the secrets back end. Return None if Airflow's settings name none."""
    if not (settings.option("secrets", "backend") or settings.option("workers", "secrets_backend")):
        return None
    install()
    return settings.ask_backend(method, key)
