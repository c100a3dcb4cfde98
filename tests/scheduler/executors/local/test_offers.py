"""The spare process that a supervisor offers with an attempt's end."""

import time

import pytest

from scheduler.actions import stored_values
from scheduler.executors.local import client as client_module
from scheduler.executors.local.executor import LocalExecutor
from scheduler.executors.local.supervisors import Supervisors
from scheduler.loop.engine import Engine
from scheduler.settings import ProcessSettings
from tests.support.commands import PATIENCE
from tests.support.live import LiveRig, one_database

pytestmark = one_database

CHAIN = """
    WORD = Variable.get("word", "old")
    with DAG("d"):
        chain(*(PythonOperator(task_id=f"t{n}", python_callable=lambda: WORD) for n in range(200)))
"""


class SupervisedRig(LiveRig):
    def restart(self):
        self.executor = Supervisors(self.folder.parent / "sockets", None, ProcessSettings())
        local = LocalExecutor(self.executor, self.folder.parent / "logs")
        self.engine = Engine(self.lead, self.clock, local, 1)

    def run_until_offer(self):
        """Stop between two passes, with a task's end and an offer waiting for the second."""
        deadline = time.monotonic() + PATIENCE
        self.step()
        [client] = self.executor.in_use()
        while not (client.offers and client.reports):
            assert time.monotonic() < deadline
            self.engine.run_pass(self.conn)
            self.executor.poll(0.05)
        [offer] = client.offers.values()
        return offer

    def next_attempt(self):
        """Run the next task to its end. Return its process id and its result."""
        task_id = f"t{len(self.table('attempts'))}"
        self.until(lambda: task_id in self.xcoms())
        [attempt] = [row for row in self.table("attempts") if row.task_id == task_id]
        return attempt.pid, self.xcoms()[task_id]


@pytest.fixture
def rig(database, tmp_path, monkeypatch):
    monkeypatch.setattr(client_module, "monotonic", lambda: 0)  # so that no offer expires
    monkeypatch.setattr(client_module.Client, "seconds_silent", lambda _: 0)
    made = SupervisedRig(database, tmp_path)
    made.define(CHAIN)
    made.trigger()
    yield made
    made.executor.close()
    made.close()


def test_the_next_task_takes_the_offered_process(rig):
    offer = rig.run_until_offer()
    assert rig.next_attempt() == (offer.process.pid, "old")


def test_an_offer_that_has_expired_is_not_taken(rig, monkeypatch):
    offer = rig.run_until_offer()
    [client] = rig.executor.in_use()
    monkeypatch.setattr(client_module, "monotonic", lambda: offer.until)
    assert client.take_offer(offer.pin) is None


def test_an_offer_is_not_taken_once_a_variable_that_its_import_read_has_changed(rig):
    rig.run_until_offer()
    stored_values.set_variables(rig.installation, {"word": stored_values.Described("new")})
    assert rig.next_attempt()[1] == "new"
