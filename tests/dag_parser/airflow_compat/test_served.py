"""A project written for Airflow, through the real command."""

import sqlite3

from tests.support.commands import Dagbeat
from tests.support.folders import write

OLD = """
import airflow
from airflow.hooks.filesystem import FSHook
from airflow.hooks.subprocess import SubprocessHook
from airflow.operators.generic_transfer import GenericTransfer
from airflow.providers.common.io.operators.file_transfer import FileTransferOperator
from airflow.providers.common.sql.operators.sql import SQLInsertRowsOperator
from airflow.utils.dates import days_ago
from greeting import Greet

with airflow.DAG("old", start_date=days_ago(1), schedule_interval=None):
    @airflow.decorators.task
    def rows(word):
        from airflow.utils.state import State
        ran = SubprocessHook().run_command(["sh", "-c", "echo a; echo b; exit 3"])
        return [[word], [f"{ran.exit_code} {ran.output}"], [State.SUCCESS], [FSHook().get_path()]]

    airflow.utils.helpers.chain(
        SQLInsertRowsOperator(
            task_id="insert", conn_id="db", table_name="a", columns=["x"],
            preoperator="create table a (x)", rows=rows(Greet(task_id="greet").output),
        ),
        GenericTransfer(
            task_id="transfer", source_conn_id="db", destination_conn_id="db",
            sql="select x from a", destination_table="b", preoperator="create table b (x)",
        ),
        FileTransferOperator(
            task_id="copy", src=airflow.settings.AIRFLOW_HOME + "/data.db",
            dst=airflow.settings.AIRFLOW_HOME + "/copy.db",
        ),
    )
"""
PLUGIN = """
from airflow.models import BaseOperator
from airflow.plugins_manager import AirflowPlugin
from airflow.utils.decorators import apply_defaults
from airflow.utils.log.logging_mixin import LoggingMixin

class Greet(BaseOperator, LoggingMixin):
    @apply_defaults
    def __init__(self, word="hello", *args, **kwargs):
        super(Greet, self).__init__(*args, **kwargs)
        self.word = word

    def execute(self, context):
        self.log.info("greeting")
        return self.word

class Greetings(AirflowPlugin):
    name = "greetings"
    operators = [Greet]
"""


def test_an_airflow_2_project_runs_and_keeps_its_dialect(tmp_path):
    write(tmp_path, {"dags/old.py": OLD, "plugins/greeting.py": PLUGIN})
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.environment |= {
            "AIRFLOW_HOME": None,
            "AIRFLOW_CONN_DB": f'{{"conn_type": "sqlite", "host": "{tmp_path}/data.db"}}',
            "AIRFLOW_CONN_FS_DEFAULT": "fs://?path=inbox",
        }
        assert dagbeat.json("ingest", "dags")["paused"] == ["old"]
        dagbeat.write({"old.py": OLD + "import airflow.sdk\n"})
        dagbeat.call("ingest", "dags")
        assert dagbeat.json("dags", "show", "old")["dialect"] == "airflow2"
        dagbeat.run("dags", "trigger", "old", "--wait")
    rows = sqlite3.connect(tmp_path / "copy.db").execute("select x from b").fetchall()
    assert rows == [("hello",), ("3 b",), ("success",), ("inbox",)]


def test_a_dag_that_an_imported_module_makes_counts_once(tmp_path):
    made = (
        "from airflow import DAG\nfrom airflow.operators.bash import BashOperator\n"
        "with DAG({!r}, schedule=None) as dag:\n"
        "    BashOperator(task_id='tell', bash_command='echo from {{{{ dag.dag_id }}}}')"
    )
    files = {
        "include/outside.py": made.format("outside"),
        "dags/lib/hidden.py": made.format("hidden"),
        "dags/plain.py": "import dags.lib.empty\n" + made.format("plain"),
        "dags/lib/empty.py": "",  # not in the checkout's own `dags`, which is on `sys.path`
        "dags/.airflowignore": "lib",
        "dags/loader.py": "import airflow, plain, lib.hidden\nfrom include.outside import dag",
    }
    write(tmp_path, files)
    with Dagbeat(tmp_path) as dagbeat:
        report = dagbeat.json("ingest", "dags", "--strict")
        assert report["files"] == {"loader.py": ["hidden", "outside"], "plain.py": ["plain"]}
        dagbeat.run("dags", "trigger", "hidden", "--wait")
        assert "from hidden" in dagbeat.call("logs", "hidden", "latest", "tell").out
