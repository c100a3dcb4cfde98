"""Names the task, firing, run, trigger or DAG that is blamed when a step of a pass fails."""

from collections.abc import Hashable
from datetime import datetime
from typing import Literal, NamedTuple

from scheduler.rules.reasons import command, instance_label
from scheduler.rules.schedules.schedule import SCHEDULE

Kind = Literal[
    "request",
    "question",  # a request from a task process
    "report",  # the recording of a failure in the history
    "task",
    "callback",
    "triggerer",  # the process that runs the deferral triggers of one version of a DAG
    "firing",
    "run",
    "backfill",
    "trigger",
    "dag",
    "definition",  # a DAG's stored settings, without which nothing is known of it but its id
]

# The ids in the history of the triggers that are part of a DAG's settings.
DATASETS, DEMAND, DEADLINE = "datasets", "demand", "deadline"
BUILT_IN = (SCHEDULE, DATASETS, DEMAND, DEADLINE)

_NAMELESS = {
    "dag": "the DAG",
    "definition": "the DAG",
    "question": "a task's request",
    "callback": "a callback",
    "triggerer": "its triggerer",
}


class Owner(NamedTuple):
    """What a step of a pass is done for.

    It is the same in each try of a pass, although the rows that the pass creates get new ids.
    """

    kind: Kind
    dag_id: str
    name: str = ""  # for a task or its request, the run's id; for a firing, the trigger's
    detail: Hashable = None  # tells apart the tasks of a run, or the firings of a trigger
    unstored: Hashable = None  # in place of a name, if this pass has created the run or callback

    @classmethod
    def trigger(cls, dag_id: str, trigger_id: str) -> "Owner":
        """Return the owner that stands for one trigger of a DAG, which may be one of `BUILT_IN`."""
        return cls("trigger", dag_id, trigger_id)

    @property
    def dag(self) -> "Owner":
        """The owner that stands for this one's whole DAG."""
        return Owner("dag", self.dag_id)

    @property
    def definition(self) -> "Owner":
        """The owner that stands for the stored settings of this one's DAG."""
        return Owner("definition", self.dag_id)

    @property
    def whole(self) -> "Owner":
        """The smallest stored thing that can be ended or set aside in this owner's place."""
        if self.unstored or (self.kind in ("question", "triggerer") and not self.name):
            return self.dag
        if self.kind in ("task", "question", "run"):
            return Owner("run", self.dag_id, self.name)
        return Owner("trigger" if self.kind == "firing" else self.kind, self.dag_id, self.name)

    def covers(self, trigger_id: str | None = None) -> bool:
        """Return whether setting this owner aside stops its whole DAG, or the given trigger."""
        is_that_trigger = self.kind == "trigger" and self.name == trigger_id
        return is_that_trigger or self.kind in ("dag", "definition")

    @property
    def tick(self) -> datetime | None:
        """The tick, if this owner is the firing of one."""
        return self.detail if isinstance(self.detail, datetime) else None

    @property
    def in_words(self) -> str:
        """The owner as a message about its DAG names it, such as "task load[3]"."""
        if self.kind == "trigger" and self.name in BUILT_IN:
            return f"its {self.name} trigger"
        if self.kind == "task":
            assert isinstance(self.detail, tuple)
            return f"task {instance_label(*self.detail)}"
        if self.kind == "firing":
            return f"a firing of {self.name}"
        return _NAMELESS.get(self.kind) or f"{self.kind} {self.name}".strip()

    @property
    def removal(self) -> str:
        """The command that removes this owner once it is set aside."""
        if self.kind == "run":
            return command("runs", "delete", self.dag_id, self.name)
        if self.kind == "backfill":
            return command("backfills", "cancel", self.name)
        if self.kind == "trigger" and self.name not in BUILT_IN:
            return command("triggers", "remove", self.name)
        if self.kind in ("trigger", "callback"):
            return command("dags", "retry", self.dag_id, "--reset")
        return command("dags", "delete", self.dag_id)
