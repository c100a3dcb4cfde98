"""Stands for the task with which some of Google's examples check their lineage events."""

from airflow.models import BaseOperator


class OpenLineageTestOperator(BaseOperator):
    def __init__(self, file_path, **arguments):
        super().__init__(**arguments)
        self.file_path = file_path

    def execute(self, context):
        raise NotImplementedError("These helpers only let the examples load.")
