"""What files do as people really write them."""

import json
import os
from datetime import timedelta

import pytest

from dag_parser import dynamic
from dag_parser.dynamic import DAG, BaseOperator, BashOperator, PythonOperator, PythonSensor
from dag_parser.sdk import current
from dag_parser.spec.attempt import Assignment, RunInfo
from tests.support.sdk import END, START, Answers, attempt, load, perform_in_fork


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


def test_a_dag_takes_arguments_as_airflow_does():
    imported = load("""
        DAG("d", "text", "@daily", max_active_runs=None, catchup=" False", access_control={"r": 1})
    """)
    head = imported.specs["d"].head
    assert (str(head.clock), head.clock.catchup, head.max_active_runs) == ("@daily", "once", 16)
    assert ["access_control has no effect" in w.message for w in imported.warnings] == [True]


@pytest.mark.parametrize(("base", "lack"), [("", "no execute"), ("Sensor", "no poke")])
def test_an_unfinished_operator_loads_and_fails_when_run(base, lack):
    imported = load(f"class Todo(Base{base}Operator): ...\nTodo(task_id='t', dag=DAG('d'))")
    assert [lack in w.message for w in imported.warnings] == [True]
    result = attempt(imported.dags["d"].get_task("t")).result
    assert (result.state, lack in result.error) == ("failed", True)


def test_a_subclass_keeps_its_own_attributes():
    class Report(BaseOperator):
        template_fields = ("start_date",)

        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.start_date = "{{ ds }}"
            self._window = self._arguments = self._spec = self._environment = self._group = 3

        def execute(self, context):
            return [self.start_date, self._window]

    with DAG("d") as dag:
        task = Report(task_id="t")
    assert [spec.task_id for spec in dag.spec().tasks] == ["t"]
    assert attempt(task).value == ["2026-03-02", 3]


def test_operators_leave_plain_private_names_to_subclasses():
    kinds = [getattr(dynamic, name) for name in dynamic.__all__ if "Writeback" not in name]
    kinds = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseOperator)]
    taken = {name for kind in kinds for name in dir(kind) if name[0] == "_" != name[-1]}
    airflows = {"_do_render_template_fields", "_render_nested_template_fields"}
    assert taken <= {"_dag", "_rendered", "_writeback_target", *airflows}


def test_a_sole_context_is_a_dict_whose_changes_count():
    def work(context):
        context.update(colour="red")
        context["ti"].xcom_push("k", 1, execution_date=context["logical_date"])
        dumped = json.loads(json.dumps(context, default=str))
        colour = dynamic.get_current_context()["colour"]
        own_job = context["ti"].job_id == os.getpid()
        return [
            isinstance(context, dict),
            dumped["ds"],
            context.get("tomorrow_ds"),
            colour,
            own_job,
        ]

    task = PythonOperator(task_id="t", python_callable=work, dag=DAG("d"))
    assert attempt(task).value == [True, "2026-03-02", "2026-03-03", "red", True]


def test_reschedules_are_counted():
    def work(task_reschedule_count):
        if task_reschedule_count < 2:
            raise dynamic.PiFlowReschedule()

    dag = PythonOperator(task_id="t", python_callable=work, dag=DAG("d")).dag
    run, wait, states = RunInfo("d", "r", "manual", END, START, END, END), None, []
    for _ in range(3):
        result = perform_in_fork(dag, Assignment(run, "t", waited=wait), Answers()).result
        wait, states = result.wait, [*states, result.state]
    assert states == ["waiting", "waiting", "success"]


def test_partial_on_a_task_changes_that_task():
    task = PythonOperator(task_id="t", python_callable=lambda x, y: x + y, dag=DAG("d"))
    assert task.partial(y=1) is task
    task.expand(x=[1])
    assert (task.op_kwargs, task.dag.spec().tasks[0].mapped) == ({"y": 1}, True)


def test_a_callback_may_be_a_notifier_as_data():
    dag = DAG("d", on_failure_callback={"type": "email", "to": ["a@example.com"]})
    assert dag.spec().head.callbacks == ("failure",)
