"""The context, for code that is not handed one."""

from typing import NamedTuple

from dag_parser.dynamic import current
from dag_parser.dynamic.task_arguments import Context
from dag_parser.spec.errors import DefinitionError


def get_current_context() -> Context:
    if current.context is None:
        raise DefinitionError(
            "get_current_context() was called outside a running task. "
            "Call it inside the task's function."
        )
    return current.context


class ParsingContext(NamedTuple):
    dag_id: str | None = None
    task_id: str | None = None


def get_parsing_context() -> ParsingContext:
    """Names no DAG and no task, since one import of a file serves all of its tasks."""
    return ParsingContext()
