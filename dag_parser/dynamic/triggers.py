"""A public import path for triggers, demand and deadlines."""

from dag_parser.sdk.triggers import *  # noqa: F403
from dag_parser.sdk.triggers import __all__ as __all__
