"""The work of one round. tests/faults/expected.py says what must come of it."""

from datetime import datetime, timedelta

from witness import AS_SCRIPT, testify, work

from dag_parser.dynamic.dag_context import DAG, Dataset
from dag_parser.dynamic.operators import BashOperator, PythonOperator
from dag_parser.sdk.triggers import Webhook

START = datetime(2026, 1, 1)
RAW, REFINED, OUTSIDE = Dataset("raw"), Dataset("refined"), Dataset("outside")


def fails_once(dag, run_id, task_id, try_number, ts):
    work(dag, run_id, task_id, try_number, ts, {})
    if try_number == 1 and ts.startswith("2026-01-02"):
        raise RuntimeError("on purpose")


def hears(dag, run_id, task_id, try_number, ts, trigger_events):
    keys = [event["payload"]["key"] for event in trigger_events]
    testify(dag.dag_id, run_id, task_id, try_number, ts, sources=keys)


HOOKS = [Webhook(secret_env="FAULT_WAIT"), Webhook(secret_env="FAULT_QUEUE", overlap="queue")]
with DAG("hooked", triggers=HOOKS):
    PythonOperator(task_id="hear", python_callable=hears)

with DAG("feed", schedule="@daily", start_date=START, max_active_runs=2):
    PythonOperator(
        task_id="extract", python_callable=fails_once, retries=1, retry_delay_seconds=0.05
    ) >> BashOperator(task_id="publish", bash_command=AS_SCRIPT, outlets=[RAW])

with DAG("refine", schedule={"datasets": [RAW], "group_by": "event"}, max_active_runs=2):
    PythonOperator(task_id="refine", python_callable=work, outlets=[REFINED])

with DAG("report", schedule=[REFINED], max_active_runs=1):
    PythonOperator(task_id="report", python_callable=work)

# Only commands run it.
with DAG("asked", schedule={"datasets": [OUTSIDE], "group_by": "event"}, max_active_runs=1):
    PythonOperator(task_id="answer", python_callable=work)

# Only the backfill runs it, under a lower limit than this.
with DAG(
    "archive",
    schedule="@daily",
    start_date=START,
    end_date="2026-01-04",
    catchup=False,
    max_active_runs=3,
):
    PythonOperator(task_id="archive", python_callable=work)

# Some of its ticks are long past, and its last ones fall due while the faults strike.
with DAG(
    "pulse",
    schedule=timedelta(seconds=1),
    start_date=datetime(2026, 1, 5, 11, 58),
    end_date=datetime(2026, 1, 5, 12, 0, 2),
    catchup=False,
    max_active_runs=1,
):
    PythonOperator(task_id="pulse", python_callable=work)
