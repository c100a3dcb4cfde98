"""A worker limits its tasks as the local executor does."""

WORK = """
def hog(): return len(b"x" * 200 * 2**20)
with DAG("greedy"):
    task(hog) >> task(hog, "allowed", max_memory="1GiB", trigger_rule="all_done")
with DAG("quick"):
    task(lambda: print("x" * 10**5, "last"), "loud")
"""
HANGING = """
import os, time
from dag_parser.dynamic.dag_context import *
while "WORKER" in os.environ and not os.path.exists("mended"):
    time.sleep(0.05)
with DAG("hanging"):
    for n in range(8):
        BashOperator(task_id=f"t{n}", bash_command="true")
"""


def test_limits_apply_and_a_hanging_import_leaves_other_dags_a_slot(farm):
    farm.write({"hanging.py": HANGING})
    farm.define(WORK)
    farm.worker("w", "--slots=3", "--max-memory=150MiB", "--max-log-size=8KiB")
    farm.scheduler().says("Scheduling from")
    farm.call("dags", "trigger", "hanging")
    farm.until(lambda: farm.sql("SELECT count(worker) FROM errands") == [(3,)])

    for dag_id in ("quick", "greedy"):
        farm.call("dags", "trigger", dag_id)
        farm.ends(dag_id)
    log = farm.call("logs", "quick", "latest", "loud").out
    assert len(log) <= 8192 and "bytes are left out" in log and log.endswith("x last\n")
    tasks = {
        task["task_id"]: task for task in farm.json("runs", "show", "greedy", "latest")["tasks"]
    }
    assert "the default max_memory is 150 MiB" in tasks["hog"]["error"]
    assert tasks["allowed"]["state"] == "success"
    assert tasks["allowed"]["attempts"][0]["peak_memory"] > 200 * 2**20

    (farm.far.folder / "mended").touch()
    assert farm.ends("hanging") == "success"
