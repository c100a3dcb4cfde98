"""`dags trigger --wait` with no scheduler, and the logs that it leaves."""

from signal import SIGINT

import pytest

TASKS = """\
import time
from dag_parser.dynamic.dag_context import DAG, BashOperator, PythonOperator

def flaky(try_number, conf):
    print("try", try_number)
    assert try_number > 1, "not yet"
    return {"city": conf["city"]}

with DAG("../../équipe/x"):
    PythonOperator(
        task_id="../flaky", python_callable=flaky, retries=1, retry_delay="50ms"
    ) >> BashOperator(task_id="/tell", bash_command="echo {{ ti.xcom_pull('../flaky').city }}")

with DAG("slow"):
    PythonOperator(
        task_id="sleep", python_callable=lambda: time.sleep(600), execution_timeout="100ms"
    ) >> BashOperator(task_id="never", bash_command="true")
"""
ODD = "../../équipe/x"


def test_retries_xcoms_timeouts_and_their_logs(dagbeat):
    dagbeat.write({"mes tâches.py": b"\xef\xbb\xbf" + TASKS.replace("\n", "\r\n").encode()})
    dagbeat.call("ingest")

    conf = '{"city": "Zürich"}'
    run = dagbeat.run("dags", "trigger", ODD, "--conf", conf, "--wait", "--json").json
    assert (run["state"], run["run_type"], run["conf"]) == ("success", "manual", {"city": "Zürich"})
    tasks = [(t["task_id"], t["map_index"], t["state"], t["try_number"]) for t in run["tasks"]]
    assert tasks == [("../flaky", -1, "success", 2), ("/tell", -1, "success", 1)]
    logs = "logs", ODD, run["run_id"]
    assert dagbeat.call(*logs, "../flaky").out == "try 2\n"
    assert "AssertionError: not yet" in dagbeat.call(*logs, "../flaky", "--try", 1).out
    assert "Its last is 2" in dagbeat.call(*logs, "../flaky", "--try", 3, status=1).err
    assert dagbeat.call(*logs, "/tell").out.endswith("Zürich\n")
    root = dagbeat.folder / ".dagbeat/logs"
    assert [path.parents[2] for path in dagbeat.folder.parent.rglob("*.log")] == [root] * 3

    shown = dagbeat.run("dags", "trigger", "slow", "--wait", status=1).out
    assert "Timed out" in shown and "upstream_failed" in shown
    assert "has no log" in dagbeat.call("logs", "slow", "latest", "never", "-f", status=1).err


@pytest.mark.parametrize("engine_name", ["sqlite"])
def test_ctrl_c_leaves_the_run_stored(dagbeat, held):
    dagbeat.call("ingest")
    waiting = dagbeat.start("dags", "trigger", "held", "--wait")
    held.pid()
    waiting.signal(SIGINT).says("Signal again")
    held.release()
    assert "`dagbeat serve` carries on with it" in waiting.wait(1).err
    assert held.tasks() == {"hold": ("success", 1), "after": ("queued", 0)}
