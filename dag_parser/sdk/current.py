"""The state of this process, for the parts of the SDK that are called without a context.

The code that loads a DAG file or runs a task sets these.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from dag_parser.spec.dialects import DIALECTS, Dialect, DialectName

if TYPE_CHECKING:
    from dag_parser.spec.task_requests import Supervisor

supervisor: Supervisor | None = None  # while a file loads, and in an attempt
context: MutableMapping[str, Any] | None = None  # in an attempt or a callback
import_began = float("inf")  # in an attempt: `time.time()` as its DAG file's import began
# The dialect of a DAG that is being made, by its id and any previous ones. Loading replaces this.
dialect_of: Callable[..., DialectName] = lambda *dag_ids: "dagbeat"  # noqa: E731
# What each dialect means. Airflow's settings change some of the defaults.
dialects: Mapping[DialectName, Dialect] = DIALECTS
