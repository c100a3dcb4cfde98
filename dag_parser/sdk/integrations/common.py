"""What the integrations share: importing optional libraries, and reading a connection's flags."""

from importlib import import_module
from typing import Any

from dag_parser.sdk.exceptions import TaskFailure


def library(name: str, use: str) -> Any:
    """Import a module whose package has the same name, or say that `use` needs it installed."""
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise TaskFailure(f"{use} needs {name}. Install it: pip install {name}") from None


def is_on(value: object) -> bool:
    """Return whether a flag in a connection's extra is true. From a URI, each value is text."""
    return str(value).strip().lower() in ("true", "1", "yes", "on")
