"""How `why` prints its reasons."""

from tests.support.commands import Dagbeat

DAGS = """\
from dag_parser.dynamic import DAG, Dataset, EmptyOperator

with DAG("load", schedule="@daily", start_date="2020-01-01", catchup=False):
    EmptyOperator(task_id="t", outlets=["sales"])
with DAG("report", schedule=[Dataset("sales")]):
    EmptyOperator(task_id="t")
"""


def test_a_producers_reasons_are_indented_only_under_the_dags_own(tmp_path):
    dagbeat = Dagbeat(tmp_path)  # it starts no process, so needs no `with`
    dagbeat.write({"d.py": DAGS})
    dagbeat.call("ingest")
    assert "\n  The tick of load" in dagbeat.call("why", "report").out
    assert dagbeat.call("why", "report", "--at", "2020-06-01").out.startswith("report has no run")
