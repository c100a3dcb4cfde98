"""A public import path for the whole SDK."""

from dag_parser.dynamic import *  # noqa: F403
from dag_parser.dynamic import __all__ as __all__

# Type checkers cannot follow how that `__all__` is added up.
from dag_parser.dynamic.flow import *  # noqa: F403
from dag_parser.dynamic.services import *  # noqa: F403
from dag_parser.dynamic.shaping import *  # noqa: F403
from dag_parser.dynamic.stored import *  # noqa: F403
from dag_parser.dynamic.waiting import *  # noqa: F403
