"""`runs cancel`, `clear` and `mark`, beside a real `serve`."""

DAG = """\
import time
from pathlib import Path
from airflow.sdk import DAG, task, task_group

def note(text):
    with Path({notes!r}).open("a") as file:
        print(text, file=file)

@task
def create():
    return "cluster-1"

@task
def work(name, ti):
    note(f"work {{name}}")
    while name == "b" and ti.try_number == 1:
        time.sleep(0.02)

@task
def delete(cluster):
    note(f"delete {{cluster}}")

with DAG("d", is_paused_upon_creation=False):
    cluster = create()
    cluster >> work.expand(name=["a", "b"]) >> delete(cluster).as_teardown(setups=cluster)
"""


def test_a_cancel_tears_down_and_one_instance_then_runs_again(dagbeat, tmp_path):
    notes = tmp_path / "notes"
    notes.touch()
    dagbeat.write({"d.py": DAG.format(notes=str(notes))})
    dagbeat.serve()
    dagbeat.call("dags", "trigger", "d")

    def run():
        return dagbeat.json("runs", "show", "d", "latest")

    def noted_by_the_end():
        dagbeat.until(lambda: run()["ended_at"])
        lines = notes.read_text().splitlines()
        notes.write_text("")
        return lines

    dagbeat.until(lambda: "work b" in notes.read_text() and run()["tasks"][1]["state"] == "success")
    assert dagbeat.json("runs", "cancel", "d", "latest")["state"] == "cancelled"
    assert noted_by_the_end()[2:] == ["delete cluster-1"]
    shown = dagbeat.call("runs", "clear", "d", "latest", "--task", "work", "--map-index", "1").out
    assert "version 1" in " ".join(shown.split())
    assert (noted_by_the_end(), run()["state"]) == (["work b", "delete cluster-1"], "success")

    def refusal(*words):
        return dagbeat.call("runs", words[0], "d", "latest", *words[1:], status=1).err

    assert "--map-index needs --task" in refusal("clear", "--map-index", "0")
    assert "no effect with --task" in refusal("mark", "failed", "--task", "work", "--no-teardown")
