"""A public import path for the whole SDK."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dag_parser.dynamic.dag_context import *  # noqa: F403
else:
    from dag_parser.dynamic.dag_context import __dir__, __getattr__  # noqa: F401
