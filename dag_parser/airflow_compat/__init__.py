"""Airflow's import paths, mapped onto the SDK, and the loading of installed providers on top of it.

Start at `table`, which lists the names, and `modules`, which finds each module. Until `airflow` is
imported, almost nothing else is loaded.
"""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec

from dag_parser.airflow_compat import search_path, settings
from dag_parser.airflow_compat.dag_defaults import ConfiguredDialects, ignored_settings
from dag_parser.sdk import current
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition.collector import FileWarning
from dag_parser.sdk.exceptions import use_airflow_names
from dag_parser.spec.dialects import DialectName

__all__ = ["check", "choose_dialects", "customise", "install", "missing_distributions"]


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
    """Make `import airflow` give the SDK in this process. For tests: loading a file does it too.

    Given the DAG folder, its modules and the `plugins` beside it become importable as well.
    """
    if folder is not None:
        search_path.set_dag_folder(os.path.abspath(folder))
        settings.from_file.cache_clear()
    if _Finder in sys.meta_path:
        return
    if _is_in_use():
        raise ImportError(
            "Airflow itself is already imported, so dagbeat cannot stand in for it. "
            "Call install() before anything imports airflow, such as at the top of conftest.py."
        )
    sys.meta_path.insert(0, _Finder)
    choose_dialects({})


def _is_in_use() -> bool:
    return "airflow" in sys.modules


def choose_dialects(
    pinned: Mapping[str, DialectName], path: str | None = None, source: bytes = b""
) -> None:
    """Settle the dialect of DAGs made from now on: by the file at `path`, or else by their maker.

    `pinned` is by DAG id. Its key "*" overrides the choice between Airflow's versions.
    """

    def dialect_of(dag_id: str) -> DialectName:
        dialect = pinned.get(dag_id)
        if dialect is None and _is_in_use():
            from dag_parser.airflow_compat.dialect_inference import infer

            dialect = infer(path, source)
        return "dagbeat" if dialect in (None, "dagbeat") else pinned.get("*", dialect)

    current.dialect_of, current.dialects = dialect_of, ConfiguredDialects()


def customise(dags: dict[str, DAG]) -> list[FileWarning]:
    """Applies the project's XCom back end, plugins and policies to the DAGs. Returns warnings."""
    first = next((dag for dag in dags.values() if dag.dialect_name != "dagbeat"), None)
    use_airflow_names(first is not None)
    may_be_set = first or settings.variable_for("core", "xcom_backend") in os.environ
    if may_be_set and settings.option("core", "xcom_backend"):
        from dag_parser.airflow_compat.shims.xcom import configured_backend

        for dag in dags.values():
            dag._xcom_backend = configured_backend()
    if first is None:
        return []
    from dag_parser.airflow_compat import plugins, policies

    ignored = [FileWarning(*first.place, message) for message in ignored_settings()]
    return [*ignored, *plugins.activate(dags.values()), *policies.apply(dags)]


def check(path: str, source: bytes, failure: Exception | None = None) -> list[FileWarning]:
    """Warns of what tasks lack. After a `failure`, raises `PlacedError` for what the file lacks."""
    if not _is_in_use() and b"airflow" not in source:
        return []
    from dag_parser.airflow_compat.unsupported.report import report

    return report(path, source, failure)


def missing_distributions(path: str, source: bytes, failure: BaseException | None) -> list[str]:
    """What to `pip install` for the file, whether or not its code got as far as each import."""
    if failure is None and not _is_in_use() and b"airflow" not in source:
        return []
    from dag_parser.airflow_compat.unsupported.report import missing

    return missing(path, source, failure)
