"""The SDK's public names for TaskFlow, branches, states and stored values, loaded on first use."""

from dag_parser.sdk.dag.asset_decorator import asset
from dag_parser.sdk.operators.branching import (
    BaseBranchOperator,
    BranchExternalPythonOperator,
    BranchMixIn,
    BranchPythonOperator,
    BranchPythonVirtualenvOperator,
    ShortCircuitOperator,
    SkipMixin,
)
from dag_parser.sdk.states import DagRunState, DagRunType, State, TaskInstanceState, WeightRule
from dag_parser.sdk.stored_values.connections import BaseHook, Connection
from dag_parser.sdk.stored_values.lookup import NotFound
from dag_parser.sdk.stored_values.secrets import Secret
from dag_parser.sdk.stored_values.variables import Variable
from dag_parser.sdk.task_decorators import setup, task, task_decorator, task_group, teardown

__all__ = [
    "BaseBranchOperator",
    "BaseHook",
    "BranchExternalPythonOperator",
    "BranchMixIn",
    "BranchPythonOperator",
    "BranchPythonVirtualenvOperator",
    "Connection",
    "DagRunState",
    "DagRunType",
    "NotFound",
    "Secret",
    "ShortCircuitOperator",
    "SkipMixin",
    "State",
    "TaskInstanceState",
    "Variable",
    "WeightRule",
    "asset",
    "setup",
    "task",
    "task_decorator",
    "task_group",
    "teardown",
]
