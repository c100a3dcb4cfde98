"""The DAGs behind the fixtures. Airflow 2, Airflow 3 and dagbeat all load this file."""

from datetime import timedelta

import pendulum
from airflow import DAG
from airflow.decorators import task
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator

START = pendulum.datetime(2024, 3, 29, tz="Europe/Berlin")  # the clocks go forward on the 31st

with DAG("daily", schedule="0 6 * * *", start_date=START, end_date=START.add(days=5), catchup=True):
    EmptyOperator(task_id="first") >> EmptyOperator(task_id="second")

with DAG(
    "twice",
    schedule=timedelta(hours=12),
    start_date=START,
    end_date=START.add(days=1),
    catchup=True,
):
    EmptyOperator(task_id="only")

with DAG("once", schedule="@once", start_date=START, catchup=True):
    EmptyOperator(task_id="only")

with DAG("stuck", schedule="@daily", start_date=START, catchup=True, max_active_runs=1):
    EmptyOperator(task_id="first") >> BashOperator(task_id="second", bash_command=":", pool="shut")

with DAG("resting", schedule="@daily", start_date=START, catchup=True):
    EmptyOperator(task_id="only")

with DAG("by_hand", schedule=None, start_date=START):

    @task
    def numbers():
        return [1, 0]

    @task
    def invert(number):
        return 1 / number

    @task
    def total(parts):
        return sum(parts)

    total(invert.expand(number=numbers()))
