"""The names with which plugins add pages to Airflow 2's web server.

Those pages are never served. The modules that define them often hold operators too, and must load.
"""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

DagAccessEntity = StrEnum(
    "DagAccessEntity", "AUDIT_LOG CODE DEPENDENCIES RUN TASK TASK_INSTANCE TASK_LOGS XCOM"
)


def has_access(*permissions: object, **options: object) -> Callable[[Any], Any]:
    return lambda view: view
