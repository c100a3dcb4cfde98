"""The steps that the import of a DAG file takes for Airflow's sake, once the file has run.

Each step imports what it needs only for a file that uses Airflow.
"""

import os

from dag_parser.airflow_compat import is_in_use, settings
from dag_parser.airflow_compat.dag_defaults import ignored_settings
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition.collector import FileWarning
from dag_parser.sdk.exceptions import use_airflow_names


def apply_project_config(dags: dict[str, DAG]) -> list[FileWarning]:
    """Apply the project's XCom back end, plugins and policies to the DAGs. Return warnings."""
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

    ignored = [FileWarning(*first.source_location, message) for message in ignored_settings()]
    return [*ignored, *plugins.activate(dags.values()), *policies.apply(dags)]


def check_imports(path: str, source: bytes, failure: Exception | None = None) -> list[FileWarning]:
    """Warn of imports that tasks will miss. Raise `LocatedError` if some explain the `failure`."""
    if not is_in_use() and b"airflow" not in source:
        return []
    from dag_parser.airflow_compat.unsupported.report import report

    return report(path, source, failure)


def missing_distributions(path: str, source: bytes, failure: BaseException | None) -> list[str]:
    """Return what to `pip install` for the file, even for imports that its code did not reach."""
    if failure is None and not is_in_use() and b"airflow" not in source:
        return []
    from dag_parser.airflow_compat.unsupported.report import missing

    return missing(path, source, failure)
