"""Runs whole DAGs: the Rig's engine decides, and each attempt is really performed, in a fork."""

import textwrap

from dag_parser.sdk.xcom import serialization
from dag_parser.spec.task_requests import XComValue
from tests.support import sdk
from tests.support.rig import HEADER


class Flow:
    def __init__(self, rig, body, dag="DAG('d', schedule=None)", now=None):
        source = f"with {dag}:\n" + textwrap.indent(textwrap.dedent(body), "    ")
        self.rig, self.logs = rig, {}
        rig.define(source, now)
        self.dag = sdk.dag_of(HEADER + source)

    def run(self, conf="{}"):
        self.rig.trigger(conf=conf)
        return self.finish()

    def finish(self):
        self.rig.step()
        while self.rig.live():
            for token, assignment in self.rig.live().items():
                outcome = sdk.perform_in_fork(self.dag, assignment, self._answers(assignment))
                self.logs[assignment.task_id] = outcome.log
                self.rig.executor.end(token, outcome.result)
            self.rig.step()
        return self.rig.tasks()

    def _answers(self, assignment):
        run, xcoms = self.rig.run_row(assignment.run.run_id).id, {}
        for row in self.rig.table("xcoms"):
            if row.run == run:
                value = XComValue(row.task_id, row.map_index, row.value)
                xcoms.setdefault(row.key, []).append(value)
        return sdk.Answers(xcoms)

    def values(self, task_id, key="return_value"):
        rows = [row for row in self.rig.table("xcoms") if (row.task_id, row.key) == (task_id, key)]
        assert rows, self.logs
        return [serialization.decode(row.value) for row in sorted(rows, key=lambda r: r.map_index)]
