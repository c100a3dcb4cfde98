"""What files do as people really write them."""

import os
from datetime import timedelta

import pytest

from dag_parser.dynamic import DAG, BashOperator, PythonOperator, PythonSensor, current
from tests.support.sdk import attempt


def dag_in(dialect, monkeypatch):
    monkeypatch.setattr(current, "dialect_of", lambda dag_id: dialect)
    return DAG("d", schedule=None)


def test_arguments_may_come_from_variables_and_the_environment(monkeypatch):
    with dag_in("dagbeat", monkeypatch):
        task = BashOperator(
            task_id="t",
            bash_command="true",
            default_args={"retries": " 2", "email_on_retry": "False", "execution_timeout": 5},
            execution_timeout=0,
            env={"A": None, "B": 1},
        )
    assert (task.retries, task.email_on_retry, task.execution_timeout) == (2, False, None)
    assert task.env == {"B": "1"}


def test_airflows_bash_knows_its_run_and_has_a_folder_of_its_own(monkeypatch):
    with dag_in("airflow2", monkeypatch):
        task = BashOperator(task_id="t", bash_command="echo $AIRFLOW_CTX_DAG_RUN_ID $PWD")
    run_id, folder = attempt(task).value.split()
    assert run_id == "run_1"
    assert not os.path.exists(folder)


@pytest.mark.parametrize(("dialect", "rest"), [("dagbeat", ["k"]), ("airflow2", ["d", "k"])])
def test_xcom_pull_takes_its_dialects_order(dialect, rest, monkeypatch):
    def work(ti):
        ti.xcom_push("k", 7)
        return ti.xcom_pull("t", *rest)

    with dag_in(dialect, monkeypatch):
        assert attempt(PythonOperator(task_id="t", python_callable=work)).value == 7


def test_soft_fail_covers_the_execution_timeout(monkeypatch):
    with dag_in("dagbeat", monkeypatch):
        task = PythonSensor(
            task_id="t",
            python_callable=lambda: os.read(os.pipe()[0], 1),
            soft_fail=True,
            execution_timeout=timedelta(milliseconds=50),
        )
    assert attempt(task).result.state == "skipped"


def test_go_style_branches_and_functions(monkeypatch):
    text = '{{ if eq .Conf.n 1 }}a{{ else }}b{{ end }} {{ index .Conf "x-y" }}'
    text += ' {{ .Conf.z | default "q" }}'
    with dag_in("dagbeat", monkeypatch):
        task = PythonOperator(task_id="t", python_callable=lambda x: x, op_args=[text])
    assert attempt(task, {"n": 1, "x-y": "c"}).value == "a c q"
