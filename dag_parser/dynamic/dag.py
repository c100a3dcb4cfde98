"""A public import path for `DAG`."""

from dag_parser.sdk.dag.dag import DAG

__all__ = ["DAG"]
