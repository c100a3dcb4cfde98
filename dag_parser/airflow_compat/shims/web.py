"""Shims for the names with which plugins add pages to Airflow 2's web server.

Those pages are never served, but their modules often define operators too, and must load.
"""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

DagAccessEntity = StrEnum(
    "DagAccessEntity", "AUDIT_LOG CODE DEPENDENCIES RUN TASK TASK_INSTANCE TASK_LOGS XCOM"
)


def has_access(*permissions: object, **options: object) -> Callable[[Any], Any]:
    """Return a decorator that leaves the view unchanged."""
    return lambda view: view


def get_attr_renderer() -> dict[str, Callable[[Any], str]]:
    """Return the renderers that an operator's `template_fields_renderers` may name."""
    names = """
        bash bash_command doc doc_json doc_md doc_rst doc_yaml hql html jinja json md mysql
        postgresql powershell py python_callable rst sql tsql yaml
    """
    return dict.fromkeys(names.split(), str)
