"""Flow control: TaskFlow, groups, mapping, branching, setup and teardown."""

from dag_parser.dynamic.edges import chain_linear
from dag_parser.dynamic.empty_operator import EmptyOperator as DummyOperator
from dag_parser.dynamic.flow.branching import (
    BaseBranchOperator,
    BranchExternalPythonOperator,
    BranchMixIn,
    BranchPythonOperator,
    BranchPythonVirtualenvOperator,
    ShortCircuitOperator,
    SkipMixin,
)
from dag_parser.dynamic.flow.contexts import get_current_context, get_parsing_context
from dag_parser.dynamic.flow.decorators import setup, task, task_decorator, task_group, teardown
from dag_parser.dynamic.flow.fixtures import Scope as context_wrapper
from dag_parser.dynamic.flow.groups import TaskGroup
from dag_parser.dynamic.flow.mapping import MappedOperator
from dag_parser.dynamic.flow.states import (
    DagRunState,
    DagRunType,
    State,
    TaskInstanceState,
    WeightRule,
)
from dag_parser.dynamic.flow.xcom_arg import XComArg
from dag_parser.spec.task import TriggerRule

__all__ = [
    "BaseBranchOperator",
    "BranchExternalPythonOperator",
    "BranchMixIn",
    "BranchPythonOperator",
    "BranchPythonVirtualenvOperator",
    "DagRunState",
    "DagRunType",
    "DummyOperator",
    "MappedOperator",
    "ShortCircuitOperator",
    "SkipMixin",
    "State",
    "TaskGroup",
    "TaskInstanceState",
    "TriggerRule",
    "WeightRule",
    "XComArg",
    "chain_linear",
    "context_wrapper",
    "get_current_context",
    "get_parsing_context",
    "setup",
    "task",
    "task_decorator",
    "task_group",
    "teardown",
]
