"""A task that starts a run of another DAG."""

import json
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.deferral import clock
from dag_parser.sdk.deferral.exceptions import Waiting
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.definition.keywords import at_most_one
from dag_parser.sdk.exceptions import PiFlowSkip, TaskFailure
from dag_parser.sdk.sensors.other_runs import RUN_STATES, States, When, is_among, states
from dag_parser.sdk.stored_values.secrets import holds_granted_secret
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.attempt import WaitMemo, memo_of
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.json_values import to_json
from dag_parser.spec.limits import MAX_CONF_BYTES
from dag_parser.spec.task_requests import FindRuns, RunView, TriggerRun
from dag_parser.timetables import parse_instant


class TriggerDagRunOperator(BaseOperator):
    """Starts a run of `trigger_dag_id` with `conf`, and pushes its id as the XCom `trigger_run_id`.

    If a run has that `trigger_run_id` or `logical_date`, `reset_dag_run` clears it and
    `skip_when_already_exists` skips this task. With `wait_for_completion` the task holds no slot,
    and ends as soon as the run is in `allowed_states` or `failed_states`.
    For example: `TriggerDagRunOperator(task_id="report", trigger_dag_id="report")`.
    """

    template_fields: Sequence[str] = (
        "trigger_dag_id",
        "trigger_run_id",
        "logical_date",
        "conf",
        "wait_for_completion",
        "skip_when_already_exists",
    )

    def __init__(
        self,
        *,
        trigger_dag_id: str,
        trigger_run_id: str | None = None,
        conf: Mapping[str, Any] | str | None = None,
        logical_date: When = None,
        execution_date: When = None,
        run_after: When = None,
        reset_dag_run: bool = False,
        skip_when_already_exists: bool | str = False,
        wait_for_completion: bool | str = False,
        poke_interval: Duration = 60,
        allowed_states: States = None,
        failed_states: States = None,
        fail_when_dag_is_paused: bool = False,
        note: str | None = None,
        deferrable: bool = False,
        openlineage_inject_parent_info: bool = True,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        super().__init__(**kwargs)
        at_most_one(logical_date=logical_date, execution_date=execution_date)
        if run_after is not None:
            raise DefinitionError(
                "run_after is not supported. Put a DateTimeSensor before this task instead."
            )
        self.fail_when_dag_is_paused = checks.flag(
            "fail_when_dag_is_paused", fail_when_dag_is_paused
        )
        self.trigger_dag_id, self.trigger_run_id = trigger_dag_id, trigger_run_id
        self.conf = dict(conf) if isinstance(conf, Mapping) else conf
        self.logical_date = logical_date or execution_date
        self.reset_dag_run = checks.flag("reset_dag_run", reset_dag_run)
        self.skip_when_already_exists = skip_when_already_exists
        self.wait_for_completion = wait_for_completion
        self.poke_interval = checks.seconds("poke_interval", poke_interval)
        self.allowed_states = states("allowed_states", allowed_states or "success", RUN_STATES)
        failing = "failed" if failed_states is None else failed_states
        self.failed_states = states("failed_states", failing, RUN_STATES)
        self.note, self.deferrable = note, deferrable
        self.openlineage_inject_parent_info = openlineage_inject_parent_info

    def execute(self, context: Context) -> None:
        dag_id = checks.identifier("trigger_dag_id", self.trigger_dag_id)
        own = clock.own_assignment(self)
        if own and (run_id := memo_of(own.waited).run_id):
            run = self._refreshed_(dag_id, run_id)
        else:
            run = self._trigger_(dag_id)
            print(f"Triggered run {run.run_id} of {dag_id}. {self.note or ''}".strip())
            context["ti"].xcom_push("trigger_run_id", run.run_id)
            context["ti"].xcom_push("trigger_logical_date_iso", run.logical_date.isoformat())
        if not checks.flag("wait_for_completion", self.wait_for_completion):
            return
        while not is_among(run.state, self.allowed_states):
            name = f"run {run.run_id} of {dag_id!r}"
            if is_among(run.state, self.failed_states):
                raise TaskFailure(f"The state of {name} is {run.state}.")
            if own:
                # The run's end wakes this task. Any other change of state needs polling.
                polls = run.ended_at or "running" in (*self.allowed_states, *self.failed_states)
                memo = WaitMemo(delay=self.poke_interval if polls else None, run_id=run.run_id)
                ending = None if run.ended_at else (dag_id, run.number)
                raise Waiting(f"Waiting for {name}.", memo, run=ending)
            time.sleep(self.poke_interval)
            run = self._refreshed_(dag_id, run.run_id)

    def _find_(self, request: FindRuns) -> RunView | None:
        return next(iter(clock.supervisor_of(self).ask(request) or ()), None)

    def _refreshed_(self, dag_id: str, run_id: str) -> RunView:
        if run := self._find_(FindRuns(dag_id=dag_id, run_id=run_id)):
            return run
        raise TaskFailure(f"Run {run_id} of {dag_id!r} was pruned while this task waited for it.")

    def _trigger_(self, dag_id: str) -> RunView:
        skips = checks.flag("skip_when_already_exists", self.skip_when_already_exists)
        run_id = checks.optional(checks.identifier)("trigger_run_id", self.trigger_run_id or None)
        zone = clock.context_zone(self)
        date = parse_instant(self.logical_date, zone) if self.logical_date else None
        existing = self._existing_(dag_id, run_id, date) if skips or self.reset_dag_run else None
        request = TriggerRun(
            dag_id=dag_id,
            conf=self._conf_text_(),
            logical_date=date,
            run_id=existing.run_id if existing else run_id,
            reset=self.reset_dag_run,
            unless_paused=self.fail_when_dag_is_paused,
        )
        try:
            # Ask even if the run exists: an interrupted try of this task may have started it.
            return clock.supervisor_of(self).ask(request)
        except DefinitionError as error:
            if existing and skips and not self.reset_dag_run:
                raise PiFlowSkip(f"{dag_id!r} already has the run {existing.run_id}.") from None
            raise TaskFailure(str(error)) from None

    def _existing_(self, dag_id: str, run_id: str | None, date: datetime | None) -> RunView | None:
        if run_id:
            return self._find_(FindRuns(dag_id=dag_id, run_id=run_id))
        return self._find_(FindRuns(dag_id=dag_id, dated=(date, date))) if date else None

    def _conf_text_(self) -> str:
        conf: object = self.conf or None
        if isinstance(conf, str):
            try:
                conf = json.loads(conf)
            except (ValueError, RecursionError):
                raise checks.wrong(
                    "conf", conf, "a dict, or JSON such as `| tojson` writes"
                ) from None
        text = to_json(checks.named_values("conf", conf), "conf", MAX_CONF_BYTES)
        unescaped = json.dumps(json.loads(text), ensure_ascii=False)
        if holds_granted_secret(unescaped.encode(errors="replace")):
            raise DefinitionError("conf would be stored with a secret in it. Pass its name.")
        return text
