"""The Rig with real task processes."""

import json
import select
import time

import pytest

from scheduler.executors.supervisor.supervisor import LocalSupervisor
from tests.support.commands import PATIENCE
from tests.support.rig import Rig

# For what task processes decide, where the kind of database makes no difference.
one_database = pytest.mark.parametrize("engine_name", ["sqlite"], indirect=True)


class LiveRig(Rig):
    executor = None

    def restart(self):
        if self.executor:
            self.executor.close()
        self.executor = LocalSupervisor()
        self.new_engine(4)

    def define(self, source, now=None):
        return super().define(source.replace("HERE", repr(str(self.folder.parent))), now)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        self.step()
        while not condition():
            assert time.monotonic() < deadline, self.errors()
            select.select([self.executor], [], [], 0.05)
            self.step()

    def settle(self, now=None):
        """Until no task has a process."""
        self.jump(now)
        self.until(lambda: all(slot.is_slotless for slot in self.engine.slots))
        return self.tasks()

    def start(self, source, now=None):
        self.define(source, now)
        self.trigger()
        return self.settle()

    def host(self):
        return next(
            (s.place.process.pid for s in self.engine.slots if s.is_slotless and s.started), 0
        )

    def errors(self):
        return {task["task_id"]: task["error"] for task in self.show()["tasks"] if task["error"]}

    def xcoms(self, key="return_value"):
        return {row.task_id: json.loads(row.value) for row in self.table("xcoms") if row.key == key}

    def due(self):
        waiting = (row for row in self.table("tasks") if row.state == "waiting")
        return {row.task_id: row.due_at and row.due_at.strftime("%d %H:%M:%S") for row in waiting}
