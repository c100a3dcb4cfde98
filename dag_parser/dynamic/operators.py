"""A public import path for the whole SDK."""

from dag_parser.dynamic import __all__ as __all__
from dag_parser.dynamic.dag_context import *  # noqa: F403
