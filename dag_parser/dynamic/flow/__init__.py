"""Flow control: TaskFlow, groups, mapping, branching, setup and teardown."""

from dag_parser.sdk.context import get_current_context, get_parsing_context
from dag_parser.sdk.graph.edges import chain_linear
from dag_parser.sdk.graph.setup_teardown import SetupTeardownScope as context_wrapper
from dag_parser.sdk.graph.task_groups import TaskGroup
from dag_parser.sdk.operators.branching import (
    BaseBranchOperator,
    BranchExternalPythonOperator,
    BranchMixIn,
    BranchPythonOperator,
    BranchPythonVirtualenvOperator,
    ShortCircuitOperator,
    SkipMixin,
)
from dag_parser.sdk.operators.empty import EmptyOperator as DummyOperator
from dag_parser.sdk.states import DagRunState, DagRunType, State, TaskInstanceState, WeightRule
from dag_parser.sdk.task_decorators import setup, task, task_decorator, task_group, teardown
from dag_parser.sdk.tasks.base_operator import MappedOperator
from dag_parser.sdk.xcom.xcom_arg import XComArg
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
