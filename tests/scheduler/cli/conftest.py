import pytest

from tests.support.commands import Dagbeat, is_alive

HELD = """\
import os, time
from pathlib import Path
from dag_parser.dynamic.dag_context import DAG, PythonOperator

DOOR = Path({door!r})

def hold(ds, try_number):
    print("holding", try_number)
    (DOOR / f"{{ds}} {{try_number}} {{os.getpid()}}").touch()
    while not (DOOR / "open").exists():
        time.sleep(0.02)
    print("released")

def after():
    import edition
    print({edition!r}, edition.NAME)

with DAG("held", schedule="@daily", start_date="2100-01-01"):
    PythonOperator(task_id="hold", python_callable=hold) >> PythonOperator(
        task_id="after", python_callable=after
    )
"""


class Held:
    """The DAG `held`, whose first task runs until the test releases it. No tick of it is due."""

    def __init__(self, dagbeat):
        self._dagbeat, self._door = dagbeat, dagbeat.folder / "door"
        self._door.mkdir()
        self.edit("first")

    def edit(self, edition):
        source = HELD.format(door=str(self._door), edition=edition)
        self._dagbeat.write({"edition.py": f"NAME = {edition!r}", "held.py": source})

    def pid(self, day="*", try_number=1):
        """Waits for that attempt to begin."""
        marker = self._dagbeat.until(lambda: next(self._door.glob(f"{day} {try_number} *"), None))
        return int(marker.name.split()[-1])

    def ends(self, pid):
        self._dagbeat.until(lambda: not is_alive(pid))

    def release(self):
        (self._door / "open").touch()

    def tasks(self, run="latest"):
        shown = self._dagbeat.json("runs", "show", "held", run)
        return {task["task_id"]: (task["state"], task["try_number"]) for task in shown["tasks"]}


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "mes données 100%"
    path.mkdir()
    return path


@pytest.fixture
def dagbeat(folder, database_url):
    with Dagbeat(folder, database_url, now="2026-01-03 12:00") as made:
        yield made


@pytest.fixture
def embedded(folder):
    """With no setting at all, and nothing set up."""
    with Dagbeat(folder) as made:
        yield made


@pytest.fixture
def held(dagbeat):
    return Held(dagbeat)
