"""Deferral triggers that wait for runs of other DAGs, or for their tasks."""

from collections.abc import AsyncIterator, Collection
from datetime import datetime

from dag_parser.sdk.deferral.base_trigger import BaseTrigger, TriggerEvent
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.sensors import other_runs
from dag_parser.sdk.sensors.other_runs import TASK_STATES, States, is_among
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.task_requests import RunView


class WorkflowTrigger(BaseTrigger):
    """A deferral trigger that fires once the named runs, or their tasks, are in `allowed_states`.

    Its payload is `{"status": "success"}`. The status is "failed" or "skipped" as soon as one
    run is in `failed_states` or `skipped_states`. Name the runs by `run_ids` or `logical_dates`.
    """

    def __init__(
        self,
        external_dag_id: str,
        run_ids: list[str] | None = None,
        execution_dates: list[datetime] | None = None,
        logical_dates: list[datetime] | None = None,
        external_task_ids: Collection[str] | None = None,
        external_task_group_id: str | None = None,
        failed_states: States = None,
        skipped_states: States = None,
        allowed_states: States = None,
        poke_interval: Duration = 2,
        soft_fail: bool = False,
    ) -> None:
        self.external_dag_id, self.run_ids = external_dag_id, run_ids
        self.logical_dates = self.execution_dates = logical_dates or execution_dates
        _require_runs(self, run_ids or self.logical_dates)
        self.external_task_ids = external_task_ids
        self.external_task_group_id = external_task_group_id
        self.failed_states = other_runs.states("failed_states", failed_states, TASK_STATES)
        self.skipped_states = other_runs.states("skipped_states", skipped_states, TASK_STATES)
        self.allowed_states = other_runs.states("allowed_states", allowed_states, TASK_STATES)
        self.poke_interval = checks.seconds("poke_interval", poke_interval)
        self.soft_fail = soft_fail  # for the sensor that reads the event

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio

        while (status := self._status_()) is None:
            await asyncio.sleep(self.poke_interval)
        yield TriggerEvent({"status": status})

    def _status_(self) -> str | None:
        task_ids, group = self.external_task_ids, self.external_task_group_id
        runs = other_runs.find(
            self.external_dag_id, self.run_ids, self.logical_dates, bool(task_ids or group)
        )

        def is_in(run: RunView, wanted: list[str]) -> bool:
            seen = other_runs.tasks_of(run, task_ids, group) if task_ids or group else [run]
            return bool(seen) and all(is_among(each.state, wanted) for each in seen)

        for status, wanted in (("failed", self.failed_states), ("skipped", self.skipped_states)):
            if any(is_in(run, wanted) for run in runs):
                return status
        done = sum(is_in(run, self.allowed_states or [*TASK_STATES]) for run in runs)
        return "success" if done == len(self.run_ids or self.logical_dates or ()) else None


class DagStateTrigger(BaseTrigger):
    """A deferral trigger that fires once the named runs of `dag_id` are in `states`.

    Name them by `run_ids` or `execution_dates`. Its payload is what `serialize` returns, with each
    run's state added under the run's id.
    """

    def __init__(
        self,
        dag_id: str,
        states: States,
        run_ids: list[str] | None = None,
        execution_dates: list[datetime] | None = None,
        poll_interval: Duration = 5,
    ) -> None:
        _require_runs(self, run_ids or execution_dates)
        self.dag_id, self.states = dag_id, other_runs.states("states", states, TASK_STATES)
        self.run_ids, self.execution_dates = run_ids, execution_dates
        self.poll_interval = checks.seconds("poll_interval", poll_interval)

    async def run(self) -> AsyncIterator[TriggerEvent]:
        import asyncio

        while True:
            runs = other_runs.find(self.dag_id, self.run_ids, self.execution_dates)
            done = {
                run.run_id: other_runs.airflow_state(run.state)
                for run in runs
                if is_among(run.state, self.states)
            }
            if len(done) == len(self.run_ids or self.execution_dates or ()):
                break
            await asyncio.sleep(self.poll_interval)
        path, arguments = self.serialize()
        named = {"run_ids": self.run_ids, "execution_dates": self.execution_dates}
        yield TriggerEvent((path, arguments | named | done))


def _require_runs(trigger: BaseTrigger, named: object) -> None:
    if not named:
        raise DefinitionError(
            f"{type(trigger).__name__} is not told which runs to wait for. Give their ids or dates."
        )
