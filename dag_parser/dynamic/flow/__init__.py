"""Flow control: TaskFlow, groups, mapping, branching, setup and teardown."""

from dag_parser.dynamic.flow.groups import TaskGroup
from dag_parser.dynamic.flow.xcom_arg import XComArg

__all__ = ["TaskGroup", "XComArg"]
