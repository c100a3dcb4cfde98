"""A public import path for the whole SDK."""

from dag_parser.dynamic import *  # noqa: F403
from dag_parser.dynamic import __all__ as __all__
