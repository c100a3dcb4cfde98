"""Branches whose function runs in another interpreter."""

from dag_parser.dynamic.flow.branching import BranchPythonOperator
from dag_parser.dynamic.services import ExternalPythonOperator, PythonVirtualenvOperator


class BranchPythonVirtualenvOperator(BranchPythonOperator, PythonVirtualenvOperator):
    pass


class BranchExternalPythonOperator(BranchPythonOperator, ExternalPythonOperator):
    pass
