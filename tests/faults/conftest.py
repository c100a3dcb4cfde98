"""Tests here stop the shared cluster. Each pytest process has its own, and one test at a time."""

import pytest

from scheduler.store.db import schema
from tests.faults.stage import WORKLOAD, Stage

_ONE_RUN = """
from witness import AS_SCRIPT, work
from dag_parser.dynamic.dag_context import DAG, BashOperator, PythonOperator
with DAG("one", schedule="@once", start_date="2026-01-01"):
    {tasks}
"""
TWO_TASKS = (
    "PythonOperator(task_id='a', python_callable=work)"
    " >> PythonOperator(task_id='b', python_callable=work)"
)


class OneRun(Stage):
    """A single run, whose tasks are held until they are allowed."""

    def define(self, tasks="PythonOperator(task_id='a', python_callable=work)"):
        witness = (WORKLOAD / "witness.py").read_text()
        self.write({"one.py": _ONE_RUN.format(tasks=tasks), "witness.py": witness})

    def scheduler(self, *flags):
        return self.start_serve("dags", "--no-watch", *flags)

    def await_task(self, serve):
        return self.until(lambda: self.held_under(serve))[-1]

    def column(self, table, name):
        return [row[name] for row in self.rows(table)]

    def finish(self):
        """Returns the run's last state."""
        self.allow()
        self.until(lambda: any(self.column(schema.runs, "ended_at")))
        return self.rows(schema.runs)[0]["state"]


@pytest.fixture
def stage(tmp_path, database_url):
    with OneRun(tmp_path, database_url) as made:
        made.define()
        yield made


@pytest.fixture
def stoppable(cluster, stage):
    """The cluster, which is running again afterwards however the test ends."""
    yield cluster
    if not (cluster.data / "postmaster.pid").exists():
        cluster.start()
