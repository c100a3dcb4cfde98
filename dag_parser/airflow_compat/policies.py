"""Applies cluster policies, from `airflow_local_settings` and the entry point `airflow.policy`."""

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any

from dag_parser.airflow_compat import installed, search_path
from dag_parser.airflow_compat.plugins import hooks_named
from dag_parser.airflow_compat.shims.exceptions import (
    AirflowClusterPolicySkipDag,
    AirflowClusterPolicyViolation,
)
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.definition.collector import FileWarning
from dag_parser.sdk.definition.source_locations import LocatedError

LOCAL_SETTINGS = "airflow_local_settings"
_NOT_CALLED = {
    "task_instance_mutation_hook": "Change the task in task_policy.",
    "get_airflow_context_vars": "Set the variables in task_policy, with a pre_execute.",
    "get_dagbag_import_timeout": "Use --parse-timeout.",
}


def _modules() -> list[Any]:
    # A failed import would make every DAG file depend on each folder that was searched. Ingest
    # records this one check instead, and parses the files again when the module appears there.
    if search_path.dag_folder:
        os.path.exists(f"{os.path.dirname(search_path.dag_folder)}/config/{LOCAL_SETTINGS}.py")
    folders = [*sys.path, *search_path.extra_folders_for(LOCAL_SETTINGS)]
    has_local = PathFinder.find_spec(LOCAL_SETTINGS, folders)
    local = [import_module(LOCAL_SETTINGS)] if has_local else []
    return local + [point.load() for point in installed.entry_points("airflow.policy")]


def apply(dags: dict[str, DAG]) -> list[FileWarning]:
    """Let the policies change each DAG and task, and remove skipped DAGs. Return warnings."""
    if not (modules := _modules()):
        return []
    for_dags, for_tasks = hooks_named(modules, "dag_policy"), hooks_named(modules, "task_policy")
    for dag in [dag for dag in dags.values() if dag.dialect_name != "dagbeat"]:
        location = dag.source_location
        try:
            for policy in for_dags:
                policy(dag)
            for task in dag.tasks:
                location = task._location_
                for policy in for_tasks:
                    policy(task)
        except AirflowClusterPolicySkipDag:
            del dags[dag.dag_id]
        except AirflowClusterPolicyViolation as error:
            message = f"A cluster policy refuses DAG {dag.dag_id!r}: {error}"
            raise LocatedError(message, *location) from None
    return [
        FileWarning(code.co_filename, code.co_firstlineno, f"{name} is never called. {hint}")
        for name, hint in _NOT_CALLED.items()
        for code in (function.__code__ for function in hooks_named(modules, name))
    ]


def pod_mutation_hook(pod: object) -> None:
    """Apply the policies to a pod that the Kubernetes provider is about to start."""
    for policy in hooks_named(_modules(), "pod_mutation_hook"):
        policy(pod)
