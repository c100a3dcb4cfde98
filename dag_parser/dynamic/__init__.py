"""The SDK that DAG files import. `dag_context` and `operators` both export these names."""

from dag_parser.dynamic.base_operator import BaseOperator
from dag_parser.dynamic.bash_operator import BashOperator
from dag_parser.dynamic.dag import DAG
from dag_parser.dynamic.dataset import Dataset
from dag_parser.dynamic.edges import Label, chain, cross_downstream
from dag_parser.dynamic.empty_operator import EmptyOperator
from dag_parser.dynamic.exceptions import PiFlowSkip
from dag_parser.dynamic.python_operator import PythonOperator
from dag_parser.dynamic.task_arguments import Context, TaskArguments

__all__ = [
    "DAG",
    "BaseOperator",
    "BashOperator",
    "Context",
    "Dataset",
    "EmptyOperator",
    "Label",
    "PiFlowSkip",
    "PythonOperator",
    "TaskArguments",
    "chain",
    "cross_downstream",
]
