"""`dag.test()` and `dags test`."""

import json
import logging
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from dag_parser.dynamic import (
    DAG,
    BashOperator,
    Param,
    PiFlowReschedule,
    PythonOperator,
    Variable,
    task,
)
from dag_parser.spec.errors import DefinitionError
from scheduler.errors import UserError
from tests.support.commands import Dagbeat


def python(function, **more):
    return PythonOperator(task_id=function.__name__, python_callable=function, **more)


def test_maps_branches_retries_and_calls_back():
    calls = []
    with DAG("d", schedule="@daily", on_success_callback=lambda _: calls.append("run")) as dag:

        @task
        def numbers():
            return [1, 2]

        @task(retries=1, retry_delay=timedelta(days=1), pool="nowhere")
        def double(number, ti):
            calls.append((number, ti.try_number))
            assert (number, ti.try_number) != (2, 1)
            return number * 2

        @task.branch
        def choose(parts):
            return "big" if sum(parts) > 5 else "small"

        ends = [BashOperator(task_id=name, bash_command="echo ok") for name in ("big", "small")]
        choose(double.expand(number=numbers())) >> ends
    run = dag.test(logical_date="2026-03-01")
    assert run.state == "success"
    assert run.states["small"] == "skipped"
    assert run.states["double[1]"] == run.states["big"] == "success"
    assert (run.xcom_pull("double"), run.xcom_pull("big")) == ([2, 4], "ok")
    assert calls == [(1, 1), (2, 1), (2, 2), "run"]
    assert run.data_interval_start == datetime(2026, 2, 28, tzinfo=UTC)


def test_leaves_the_process_and_the_operators_as_they_were(capsys, tmp_path):
    def work(day):
        os.chdir(tmp_path)
        print(day, os.environ["ONLY_IN_THE_TASK"])

    def process():
        handlers = [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)]
        return dict(os.environ), os.getcwd(), handlers, logging.root.level, logging.root.handlers[:]

    with DAG("d") as dag:
        operator = python(
            work, op_args=["{{ ds }}"], env={"ONLY_IN_THE_TASK": "x"}, execution_timeout=60
        )
    dag.spec()  # which fills in lazy defaults
    before = process(), dict(vars(operator))
    for day in ("2026-03-01", "2026-03-02"):
        assert dag.test(execution_date=day).state == "success"
        assert capsys.readouterr().out == f"{day} x\n"
        assert (process(), vars(operator)) == before


def test_a_failure_is_returned_and_a_pattern_passes_over_it():
    def broken():
        raise ValueError("no rows")

    with DAG("d") as dag:
        python(broken) >> BashOperator(task_id="after", bash_command=":")
    run = dag.test()
    assert (run.state, run.states["after"]) == ("failed", "upstream_failed")
    assert run.get_task_instance("broken").error == "ValueError: no rows"
    assert dag.test(mark_success_pattern="brok.*").state == "success"


def test_a_waiting_task_lets_others_run():
    done = []

    def wait():
        if not done:
            raise PiFlowReschedule("not yet", delay=0.01)

    with DAG("d") as dag:
        python(wait, priority_weight=9)
        PythonOperator(task_id="other", python_callable=lambda: done.append(1))
    run = dag.test()
    assert (run.state, run.get_task_instance("wait").try_number) == ("success", 1)


def test_a_deferred_trigger_makes_way_for_tasks(tmp_path):
    from dag_parser.dynamic import FileSensor

    with DAG("d") as dag:
        path = str(tmp_path / "flag")
        FileSensor(task_id="wait", filepath=path, deferrable=True, poke_interval=0.05, timeout=30)
        first = BashOperator(task_id="first", bash_command=":")
        first >> BashOperator(task_id="make", bash_command=f"touch {path}")
    assert dag.test().state == "success"


def test_ctrl_c_ends_the_test_and_is_not_retried():
    tries = []

    def work():
        tries.append(1)
        signal.raise_signal(signal.SIGINT)

    with DAG("d") as dag:
        python(work, retries=3)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            dag.test()
    finally:
        signal.signal(signal.SIGINT, before)
    assert tries == [1]


def test_variables_come_from_a_file_and_last_one_run(tmp_path):
    def work():
        Variable.set("count", int(Variable.get("count", 0)) + 1)
        return Variable.get("shape", deserialize_json=True), Variable.get("count")

    (file := tmp_path / "variables.json").write_text('\ufeff{"shape": {"a": 1}}')
    with DAG("d") as dag:
        python(work)
    for _ in range(2):
        assert dag.test(variable_file_path=file).xcom_pull("work") == ({"a": 1}, "1")
    assert "AIRFLOW_VAR_SHAPE" not in os.environ


def test_refusals():
    dag = DAG("d", params={"n": Param(1, type="integer")})
    with pytest.raises(DefinitionError, match="'n' is invalid"):
        dag.test(run_conf={"n": "x"})
    with pytest.raises(UserError, match="use_executor"):
        dag.test(use_executor=True)
    with pytest.raises(UserError, match="regular expression"):
        dag.test(mark_success_pattern="(")


FILE = """\
import os
from dag_parser.dynamic import DAG, Param, PythonOperator, Variable

REGION = Variable.get("region", "none")

def work(params):
    os.system("echo noise")
    Variable.set("region", "changed")
    if params["stop"]:
        breakpoint()
    return REGION

with DAG("d", params={"stop": Param(False, type="boolean")}) as dag:
    PythonOperator(task_id="work", python_callable=work)
with DAG("bad"):
    PythonOperator(task_id="work", python_callable=lambda: 1 / 0)

if __name__ == "__main__":
    print(dag.test().state)
"""


def test_the_command_reads_an_installation_and_changes_nothing(tmp_path):
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"flow.py": FILE})
        failed = dagbeat.start("dags", "test", "dags/flow.py", "bad")
        failed.says("bad: failed")
        assert failed.popen.wait() == 1
        assert not (tmp_path / ".dagbeat").exists()
        dagbeat.call("ingest")
        dagbeat.call("variables", "set", "region", "eu")
        done = dagbeat.run("dags", "test", "dags/flow.py", "d", "--json")
        assert done.json["tasks"][0]["xcoms"] == {"return_value": "eu"}
        assert "noise" in done.err
        assert dagbeat.call("variables", "get", "region").out.strip() == "eu"
        assert dagbeat.json("runs", "list") == []
        shown = dagbeat.json("dags", "show", "d")
        assert shown["dialect"] == "dagbeat"
        assert [(p["name"], p["default"]) for p in shown["params"]] == [("stop", False)]
        assert "boolean" in dagbeat.call("dags", "show", "d").out


def test_a_debugger_and_a_plain_script(tmp_path):
    (tmp_path / "flow.py").write_text(FILE)

    def run(*args, typed=""):
        command = [sys.executable, *args]
        return subprocess.run(command, cwd=tmp_path, input=typed, capture_output=True, text=True)

    assert run("flow.py").stdout.splitlines() == ["noise", "success"]
    test = "-m", "scheduler.cli", "dags", "test", "flow.py", "d"
    done = run(*test, "--conf", json.dumps({"stop": True}), typed="p REGION * 2\nq\n")
    assert "'nonenone'" in done.stdout
    assert (done.returncode, "ended from the debugger" in done.stderr) == (1, True)


def test_a_file_may_import_its_own_module_named_scheduler(tmp_path):
    (tmp_path / "scheduler.py").write_text("NAME = 'mine'")
    (tmp_path / "flow.py").write_text(
        "from dag_parser.dynamic import DAG, PythonOperator\nfrom scheduler import NAME\n"
        "with DAG('d'): PythonOperator(task_id=NAME, python_callable=lambda: None)"
    )
    command = [sys.executable, "-P", "-m", "scheduler.cli", "dags", "test", "flow.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "mine  success" in done.stdout) == (0, True), done.stderr
