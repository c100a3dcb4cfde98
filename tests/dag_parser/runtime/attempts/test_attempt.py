import asyncio
import functools
import logging
import multiprocessing
import os
import select
import signal
import subprocess
import sys

import pytest

from dag_parser.dynamic.operators import (
    DAG,
    BaseOperator,
    BashOperator,
    Dataset,
    PiFlowSkip,
    PythonOperator,
)
from dag_parser.sdk.operators import bash_process
from dag_parser.spec.attempt import EmittedEvent
from dag_parser.spec.task_requests import EventInfo, XComValue
from tests.support.sdk import END, START, attempt


def python(function, dag=None, **arguments):
    return PythonOperator(task_id="t", python_callable=function, dag=dag or DAG("d"), **arguments)


def bash(command, **arguments):
    return BashOperator(task_id="t", bash_command=command, dag=DAG("d"), **arguments)


def throw(error):
    raise error


async def later(ds):
    await asyncio.sleep(0)
    return ds


@pytest.mark.parametrize(
    ("function", "arguments", "value"),
    [
        (lambda: None, {}, None),
        (lambda ds, *, run_id, other=1: [ds, run_id, other], {}, ["2026-03-02", "run_1", 1]),
        (lambda ds, ts_nodash: [ds, ts_nodash], {"op_args": [1]}, [1, "20260302T020000"]),
        (lambda **k: [k["ds"], k["try_number"]], {"op_kwargs": {"ds": "own"}}, ["own", 2]),
        (lambda context: [context["ti"].try_number, context.get("nope")], {}, [2, None]),
        (lambda templates_dict: templates_dict, {"templates_dict": {"a": "{{ 1 }}"}}, {"a": "1"}),
        (functools.partial(lambda ds, dag_id: ds + dag_id, ds="own "), {}, "own d"),
        (later, {}, "2026-03-02"),
        (lambda: object(), {"do_xcom_push": False}, None),
        (lambda: sys.exit(0), {}, None),
    ],
)
def test_calling(function, arguments, value):
    assert attempt(python(function, **arguments)).value == value


def test_dates_are_in_the_dag_s_zone():
    def dates(ds, ts, ts_nodash_with_tz, data_interval_start, dag_run):
        tomorrow = dag_run.logical_date.add(days=7)  # across the change to summer time
        return [ds, ts, ts_nodash_with_tz, data_interval_start.isoformat(), tomorrow.isoformat()]

    assert attempt(python(dates, DAG("d", timezone="America/New_York"))).value == [
        "2026-03-01",
        "2026-03-01T21:00:00-05:00",
        "20260301T210000-0500",
        "2026-02-28T21:00:00-05:00",
        "2026-03-08T21:00:00-04:00",
    ]


def test_conf_wins_over_the_task_s_params_and_those_over_the_dag_s():
    task = python(
        lambda params, dag_run: [params, dag_run.conf, dag_run.get("conf")],
        DAG("d", params={"a": 1, "b": 1, "c": 1}),
        params={"b": 2, "c": 2},
    )
    assert attempt(task, {"c": 3}).value == [{"a": 1, "b": 2, "c": 3}, {"c": 3}, {"c": 3}]


@pytest.mark.parametrize(
    ("function", "state", "error"),
    [
        (lambda: throw(ValueError("two\nlines\0")), "failed", "ValueError: two lines"),
        (lambda: throw(KeyboardInterrupt()), "failed", "KeyboardInterrupt"),
        (lambda: throw(PiFlowSkip("no rows")), "skipped", "Skipped: no rows"),
        (lambda: sys.exit(3), "failed", "The task called sys.exit(3)."),
        (lambda: object(), "failed", "XCom 'return_value' is not JSON"),
        (lambda ti: ti.xcom_push("big", "x" * 2**24), "failed", "XCom 'big' is 16,777,218 bytes"),
        (lambda: [sys.stdout.close(), sys.stderr.close(), 1 / 0], "failed", "ZeroDivisionError"),
    ],
)
def test_other_endings_keep_xcoms_and_emit_nothing(function, state, error):
    task = python(function, outlets=["x"])
    task.pre_execute = lambda context: context["ti"].xcom_push("early", 1)
    result = attempt(task).result
    assert (result.state, result.xcoms, result.events) == (state, {"early": "1"}, ())
    assert result.error.startswith(error)


def test_the_log_has_prints_logging_and_only_the_author_s_frames():
    def work():
        print("printed")
        logging.getLogger("mine").info("logged")
        raise ValueError("no")

    log = attempt(python(work)).log
    assert log.index("printed") < log.index("INFO logged") < log.index("Traceback")
    assert log.count('File "') == 1


def test_a_missing_task_fails_by_name():
    task = python(print)
    task.dag.task_dict.clear()
    result = attempt(task).result
    assert (result.state, result.retryable, "task 't'" in result.error) == ("failed", False, True)


def test_pulling_xcoms():
    def pull(ti):
        ti.xcom_push("own", (1, 2))
        return [
            ti.xcom_pull("a"),
            ti.xcom_pull(task_ids=["nope", "a"]),
            ti.xcom_pull(key="own"),
            ti.xcom_pull("a", key="other", default=0),
            [ti.xcom_pull("m", map_indexes=which) for which in (None, "all", 1, [1], -1)],
        ]

    values = [XComValue("a", -1, '{"n":1}'), XComValue("m", 0, "5"), XComValue("m", 1, "6")]
    assert attempt(python(pull), xcoms={"return_value": values}).value == [
        {"n": 1},
        [None, {"n": 1}],
        (1, 2),
        0,
        [[5, 6], [5, 6], 6, [6], None],
    ]


def test_dataset_events():
    def work(triggering_dataset_events, outlet_events):
        [event] = triggering_dataset_events[Dataset("in")]
        outlet_events[Dataset("a")].extra = {**event.extra, "by": event.source_dag_id}
        outlet_events["b"].withhold()

    task = python(work, outlets=["a", "b", Dataset("c", extra={"k": 1}), "d"])
    event = EventInfo(1, "in", '{"n":2}', END, END, START, END, "up", "r", "t")
    assert attempt(task, events=[event]).result.events == (
        EmittedEvent("a", '{"n":2,"by":"up"}'),
        EmittedEvent("c", '{"k":1}'),
        EmittedEvent("d"),
    )


class Stubborn(BaseOperator):
    def execute(self, context):
        try:
            if self.execution_timeout is None:
                os.kill(os.getpid(), signal.SIGTERM)
            signal.pause()
        except self.params["swallows"]:
            return "finished"
        finally:
            print("cleaned up")

    def on_kill(self):
        print("killed")


@pytest.mark.parametrize("swallows", [Exception, BaseException])
@pytest.mark.parametrize(("timeout", "state"), [(0.2, "failed"), (None, "interrupted")])
def test_stopping(swallows, timeout, state):
    params = {"swallows": swallows}
    outcome = attempt(Stubborn(task_id="t", dag=DAG("d"), execution_timeout=timeout, params=params))
    assert (outcome.result.state, outcome.result.retryable) == (state, True)
    assert outcome.log.index("cleaned up") < outcome.log.index("killed")


def test_a_task_s_own_children_neither_report_nor_outlive_sigterm():
    def work():
        forks = multiprocessing.get_context("fork")
        ready = forks.Event()
        child = forks.Process(target=lambda: (ready.set(), os.read(os.pipe()[0], 1)))
        child.start()
        ready.wait()
        child.terminate()
        child.join()
        if not os.fork():
            sys.exit(7)
        return [child.exitcode, os.waitstatus_to_exitcode(os.wait()[1])]

    assert attempt(python(work)).value == [-signal.SIGTERM, 7]


@pytest.mark.parametrize(("append", "seen"), [(True, "kept"), (False, "")])
def test_env(monkeypatch, append, seen):
    monkeypatch.setenv("OUTER", "kept")
    arguments = {"env": {"DAY": "{{ ds }}", "RUN": "x.sh"}, "append_env": append}
    reader = python(lambda: os.environ["DAY"] + os.getenv("OUTER", ""), **arguments)
    assert attempt(reader).value == f"2026-03-02{seen}"
    assert attempt(bash("echo $DAY$OUTER | cat", **arguments)).value == f"2026-03-02{seen}"


@pytest.mark.parametrize(
    ("command", "value"),
    [
        ("echo ' one'; echo noise >&2; echo two", "one\ntwo"),
        (r"printf 'a\377'", "a\ufffd"),
        ("sleep 600 & echo done", "done"),
        ("a=(1 2); echo ${#a[@]} {{ ds }}", "2 2026-03-02"),
        pytest.param("#" + "x" * 200_000 + "\necho long", "long", id="long"),
    ],
)
def test_bash_output(command, value):
    outcome = attempt(bash(command))
    assert outcome.value == value
    assert all(line in outcome.log for line in value.splitlines())  # stderr may come between


@pytest.mark.parametrize("pushes", [True, False])
def test_writing_to_dev_stderr_keeps_the_log(pushes):
    command = "echo first >&2; echo out; echo second > /dev/stderr"
    outcome = attempt(bash(command, do_xcom_push=pushes))
    assert {"first", "out", "second"} <= {*outcome.log.split()}
    assert outcome.value == ("out" if pushes else None)


@pytest.mark.parametrize(
    ("command", "value", "said"),
    [
        ("seq 1000", "1000", "its last line is pushed"),
        ("seq 34", "34", "its last line is pushed"),  # fits, until it is JSON
        ("seq -s, 1000", None, "none is pushed"),
    ],
)
def test_bash_output_past_the_xcom_limit(monkeypatch, command, value, said):
    monkeypatch.setattr(bash_process, "MAX_XCOM_BYTES", 100)
    outcome = attempt(bash(command))
    assert outcome.value == value
    assert said in outcome.log


@pytest.mark.parametrize(
    ("command", "arguments", "error"),
    [
        ("exit 3", {}, "Bash exited with status 3."),
        ("kill -9 $$", {}, "Bash was ended by signal 9"),
        ("sleep 600", {"execution_timeout": 0.1}, "Timed out"),
        ("pwd", {"cwd": "/no/such"}, "cwd '/no/such' is not a folder"),
    ],
)
def test_bash_failures(command, arguments, error):
    result = attempt(bash(command, **arguments)).result
    assert (result.state, result.error[: len(error)]) == ("failed", error)


def test_an_interrupted_script_runs_its_trap():
    # More than a pipe holds, so the signal comes only once the output is being read.
    outcome = attempt(bash("trap 'echo tidied; exit' TERM; seq 300000; kill -TERM 0"))
    assert (outcome.result.state, "tidied" in outcome.log) == ("interrupted", True)


def test_preloading_leaves_no_thread_handler_or_output():
    code = (
        "import psutil, signal, sys;"
        "from dag_parser.runtime.fork_server.warm_up import preload; preload(None);"
        "print(psutil.Process().num_threads(), signal.getsignal(signal.SIGTERM).name,"
        " {'pendulum', 'jinja2'} <= set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], stderr=subprocess.STDOUT)
    assert output == b"1 SIG_DFL True\n"


def test_a_sigterm_just_after_a_fork_ends_the_child():
    def work():
        statuses = set()
        for _ in range(20):
            if not (pid := os.fork()):
                select.select([], [], [], 5)
                os._exit(0)
            os.kill(pid, signal.SIGTERM)
            statuses.add(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            if 0 in statuses:
                break
        return sorted(statuses)

    task = PythonOperator(task_id="t", python_callable=work, dag=DAG("d"))
    assert attempt(task).value == [-signal.SIGTERM]
