"""The triggerer: the process that runs the deferral triggers of one version of a DAG.

Each trigger has its own thread and event loop, so one that blocks holds up no other.
"""

import asyncio
import inspect
import math
import resource
import threading
import time
import traceback
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from dag_parser.runtime import log
from dag_parser.runtime.context.task_context import TaskContext
from dag_parser.runtime.context.task_instance import TaskInstance
from dag_parser.sdk.dag.dag import DAG
from dag_parser.sdk.deferral.base_trigger import (
    BaseTaskEndEvent,
    BaseTrigger,
    TriggerEvent,
    unpack_trigger,
)
from dag_parser.sdk.deferral.packing import MAX_PACKED_BYTES, pack
from dag_parser.sdk.definition.source_locations import is_dagbeat_file
from dag_parser.sdk.states import TaskInstanceState
from dag_parser.spec.attempt import TRIGGERS_PER_EXCHANGE, Assignment, Result, WaitEvent, json_text
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.limits import MAX_TASK_REQUEST_BYTES
from dag_parser.spec.task_requests import (
    ExchangeTriggers,
    FindRuns,
    PullXComs,
    Supervisor,
    TaskRequest,
)

T = TypeVar("T")

EXCHANGE_SECONDS = 1
_CLEANUP_SECONDS = 2  # for the last triggers to clean up, before the process ends
_ON_KILL_SECONDS = 30
_OPEN_FILES = 2**16  # an event loop takes three

_Reports = SimpleQueue[tuple["_TriggerThread", str]]


def run_triggerer(dag: DAG, assignment: Assignment, supervisor: Supervisor) -> Result:
    """Start and stop triggers as the scheduler says, reporting their events, until none is left."""
    log.capture_logging()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    running: dict[str, _TriggerThread] = {}
    reports: _Reports = SimpleQueue()
    fired: dict[str, str] = {}
    ending: list[_TriggerThread] = []  # killed, and still inside `on_kill` or `cleanup`
    while True:
        update = supervisor.ask(ExchangeTriggers(tuple(running), fired))
        for id_ in update.stop:
            ending.append(running.pop(id_))
            ending[-1].cancel(update.now)
        ending = [each for each in ending if each.is_running_on_kill()]
        for id_, deferred in update.start.items():
            running[id_] = _TriggerThread(id_, deferred, dag, supervisor, reports)
        if not running and not ending:
            break
        fired, size = {}, 0
        with suppress(Empty):
            while len(fired) < TRIGGERS_PER_EXCHANGE and size < MAX_TASK_REQUEST_BYTES // 4:
                busy = fired or update.start  # the scheduler may have more to start
                trigger, report = reports.get(timeout=0 if busy else EXCHANGE_SECONDS)
                if running.get(trigger.id) is trigger:
                    fired[running.pop(trigger.id).id] = report
                    size += len(report)
    deadline = time.monotonic() + _CLEANUP_SECONDS
    for thread in threading.enumerate():
        if isinstance(thread, _TriggerThread):
            thread.join(max(0, deadline - time.monotonic()))
    log.flush()
    return Result("success")


class _RunSupervisor:
    """Makes requests on behalf of one run, since the triggerer serves many and belongs to none."""

    def __init__(self, deferred: Assignment, supervisor: Supervisor) -> None:
        self._run, self._supervisor = deferred.run, supervisor

    @cached_property
    def _number(self) -> int:
        runs = self._supervisor.ask(FindRuns(dag_id=self._run.dag_id, run_id=self._run.run_id))
        return runs[0].number if runs else 0

    def ask(self, request: TaskRequest[T]) -> T:
        if isinstance(request, PullXComs) and request.run is None:
            return cast(T, self._supervisor.ask(replace(request, run=self._number)))
        return self._supervisor.ask(request)


class _TriggerThread(threading.Thread):
    def __init__(
        self, id_: str, deferred: Assignment, dag: DAG, supervisor: Supervisor, reports: _Reports
    ) -> None:
        super().__init__(name=f"trigger of {deferred.task_id}", daemon=True)
        assert deferred.waited and deferred.waited.trigger
        self.id, self._packed, self._reports = id_, deferred.waited.trigger, reports
        self._deferred, self._dag, self._supervisor = deferred, dag, supervisor
        self._until = deferred.waited.until
        self._xcoms: dict[str, str] = {}
        self._trigger: BaseTrigger | None = None
        self._task: asyncio.Task[None] | None = None
        self._cancelled = False
        self._killed_at: float | None = None
        try:
            self.start()
        except RuntimeError as error:  # the system's limit on threads
            self._fail(error)

    def cancel(self, now: datetime | None) -> None:
        """Stop the trigger. If its task stopped waiting before its timeout, `on_kill` is called."""
        self._cancelled = True
        if now and (self._until is None or now < self._until):
            self._killed_at = time.monotonic()
            if self._trigger:
                self._trigger.task_instance.state = TaskInstanceState.FAILED
        if self._task:
            with suppress(RuntimeError):  # its loop has closed
                self._task.get_loop().call_soon_threadsafe(self._task.cancel)

    def is_running_on_kill(self) -> bool:
        killed_at = self._killed_at
        return self.is_alive() and time.monotonic() < (killed_at or -math.inf) + _ON_KILL_SECONDS

    def run(self) -> None:
        try:
            asyncio.run(self._watch())
        except BaseException as error:
            self._fail(error)

    async def _watch(self) -> None:
        self._task = asyncio.current_task()
        if self._cancelled and self._killed_at is None:
            return
        self._trigger = trigger = self._make_trigger()
        try:
            await asyncio.sleep(0)  # a cancel that came meanwhile must not cut `on_kill` short
            if not self._cancelled:
                self._reports.put((self, json_text(self._report(await _first_event(trigger)))))
        except BaseException as error:
            self._fail(error)
        try:
            if self._killed_at is not None:
                await asyncio.wait_for(_awaited(trigger.on_kill()), _ON_KILL_SECONDS)
        finally:
            await _awaited(trigger.cleanup())

    def _make_trigger(self) -> BaseTrigger:
        trigger, deferred = unpack_trigger(self._packed), self._deferred
        task = self._dag.task_dict[deferred.task_id]
        supervisor = _RunSupervisor(deferred, self._supervisor)
        instance = TaskInstance(deferred, task, supervisor, self._xcoms)
        instance.state = TaskInstanceState.DEFERRED
        # The process's current context belongs to none of the runs that it serves.
        context = TaskContext(self._dag, task, deferred, supervisor)
        vars(instance)["get_template_context"] = lambda: context
        trigger.task_instance = context["ti"] = instance
        # The trigger's own arguments may have these names.
        vars(trigger).setdefault("task_id", deferred.task_id)
        vars(trigger).setdefault("trigger_id", self.id)
        if hasattr(trigger, "get_task_instance"):  # which reads Airflow 2's database in providers
            vars(trigger)["get_task_instance"] = lambda *_, **__: instance
        return trigger

    def _report(self, event: TriggerEvent) -> WaitEvent:
        assert self._trigger
        ends = None
        if isinstance(event, BaseTaskEndEvent):
            ends = event.task_instance_state.value
            for key, value in event.xcoms.items():
                self._trigger.task_instance.xcom_push(key, value)
        if sum(map(len, self._xcoms.values())) > MAX_PACKED_BYTES:
            raise DefinitionError(
                f"A trigger's XComs may take {MAX_PACKED_BYTES:,} bytes together. "
                "Put the data in a file or table, and push its location."
            )
        return WaitEvent(pack(event.payload, "The trigger's event"), ends=ends, xcoms=self._xcoms)

    def _fail(self, error: BaseException) -> None:
        """Report a failure. Only a trigger's first report counts, and none after a cancel."""
        if self._cancelled and isinstance(error, asyncio.CancelledError):
            return
        summary, trace = str(error), ""
        if not isinstance(error, DefinitionError):
            frames = traceback.extract_tb(error.__traceback__)
            trace = "".join(
                traceback.format_list([f for f in frames if not is_dagbeat_file(f.filename)])
            )
            summary = log.describe(error)
        log.write(f"The {self.name} failed: {summary}")
        trace = trace[-10_000:].encode(errors="backslashreplace").decode()
        self._reports.put((self, json_text(WaitEvent(None, log.summary(summary), trace))))


async def _awaited(result: object) -> None:
    """Await a result if need be: a trigger's `cleanup` and `on_kill` may be plain methods."""
    if inspect.isawaitable(result):
        await result


async def _first_event(trigger: BaseTrigger) -> TriggerEvent:
    events: Any = trigger.run()
    if inspect.isawaitable(events):  # it returns its event
        event = await events
    elif inspect.isgenerator(events):
        event = next(events, None)
    else:
        event = await anext(events, None) if hasattr(events, "__anext__") else events
    if not isinstance(event, TriggerEvent):
        raise DefinitionError(
            f"{type(trigger).__name__}.run() gave {event!r:.100}. Make it yield a TriggerEvent."
        )
    return event
