import os
import sys
from contextlib import suppress
from signal import SIGKILL

import psutil
import pytest

from tests.support.commands import Dagbeat

DAGS = """\
import fcntl, os, time
from pathlib import Path
from dag_parser.dynamic.dag_context import DAG, PythonOperator, Variable

HERE = Path({here!r})

def hold(try_number):
    lock = open(HERE / "lock", "w")
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # fails beside another attempt
    (HERE / f"started {{try_number}} {{os.getpid()}}").touch()
    while not (HERE / "finish").exists():
        if (HERE / "ask").exists():
            (HERE / "asking").touch()
            (HERE / ("answer " + Variable.get("word", "none"))).touch()
        time.sleep(0.05)
    return "result"

with DAG("long"):
    PythonOperator(task_id="hold", python_callable=hold) >> PythonOperator(
        task_id="after", python_callable=lambda ti: print(ti.xcom_pull("hold"))
    )
with DAG("short"):
    PythonOperator(task_id="t", python_callable=lambda: None)
"""
ON_HOST = "import socket; socket.gethostname = lambda: {!r}; from scheduler.cli import run; run()"


class Site:
    """An installation with a task, `long.hold`, that runs until the test lets it finish."""

    def __init__(self, dagbeat):
        self.dagbeat, self.folder = dagbeat, dagbeat.folder
        dagbeat.write({"dags.py": DAGS.format(here=str(self.folder))})

    def start(self, *args, host=None):
        program = self.dagbeat.program
        if host:
            self.dagbeat.program = [sys.executable, "-P", "-c", ON_HOST.format(host)]
        try:
            return self.dagbeat.start(*args)
        finally:
            self.dagbeat.program = program

    def serve(self, *args, host=None):
        return self.start("serve", "--no-watch", *args, host=host)

    def begin(self, *args):
        """A scheduler, and the process of the task that it has started."""
        serve = self.serve(*args).says("Scheduling from")
        self.dagbeat.call("dags", "trigger", "long")
        return serve, self.pid()

    def pid(self, try_number=1):
        return int(self.wait_for(f"started {try_number} *").name.split()[-1])

    def wait_for(self, pattern):
        return self.dagbeat.until(lambda: next(self.folder.glob(pattern), None))

    def tell(self, word):
        (self.folder / word).touch()

    def answers(self, word):
        """The running task gets an answer from whoever leads."""
        self.tell("ask")
        self.dagbeat.call("variables", "set", "word", word)
        self.wait_for(f"answer {word}")

    def tasks(self, dag_id="long"):
        shown = self.dagbeat.json("runs", "show", dag_id, "latest")
        return {task["task_id"]: (task["state"], task["try_number"]) for task in shown["tasks"]}

    def succeeds(self, try_number=1):
        self.tell("finish")
        self.dagbeat.until(lambda: self.dagbeat.states("long") == ["success"])
        assert self.tasks() == {"hold": ("success", try_number), "after": ("success", 1)}
        assert self.dagbeat.call("logs", "long", "latest", "after").out == "result\n"


@pytest.fixture
def site(tmp_path, database_url):
    folder = tmp_path / ("a path too long for a socket " * 3).strip()
    folder.mkdir()
    with Dagbeat(folder, database_url) as dagbeat:
        yield Site(dagbeat)
    for process in psutil.process_iter(["cwd"]):  # supervisors whose scheduler was killed
        if process.info["cwd"] == str(folder):
            with suppress(ProcessLookupError):
                os.kill(process.pid, SIGKILL)
