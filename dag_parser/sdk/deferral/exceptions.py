"""The exceptions by which a task gives up its slot, and those that end a wait."""

from datetime import UTC, datetime

from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.exceptions import SensorTimeout as SensorTimeout
from dag_parser.sdk.exceptions import TaskFailure, TaskSuspended
from dag_parser.spec.attempt import ApprovalPrompt, WaitMemo
from dag_parser.timetables import parse_instant


class TaskDeferralError(TaskFailure):
    """Raised in a deferred task when its trigger has failed."""


class TaskDeferralTimeout(TaskDeferralError):
    """Raised in a deferred task when its trigger did not fire within `timeout`."""


class Waiting(TaskSuspended):
    """Suspends the task until the first of these happens.

    `until` or `memo.delay` passes, `run` ends, `trigger` fires, or `prompt` is answered.
    """

    def __init__(
        self,
        reason: str,
        memo: WaitMemo,
        *,
        until: datetime | None = None,
        run: tuple[str, int] | None = None,
        trigger: str | None = None,
        lacked_run: tuple[str, datetime] | None = None,
        prompt: ApprovalPrompt | None = None,
    ) -> None:
        super().__init__(reason)
        self.reason, self.memo, self.until = reason, memo, until
        self.run, self.packed_trigger = run, trigger
        self.lacked_run, self.prompt = lacked_run, prompt


class PiFlowReschedule(Waiting):
    """Gives up the slot, and runs the task again on the same try after `delay` (a minute).

    `reschedule_date`, which may also be passed in place of the message, gives a time instead.
    For example: `raise PiFlowReschedule("not yet", delay=300)`.
    """

    def __init__(
        self,
        message: str | datetime = "",
        delay: Duration | None = None,
        *,
        reschedule_date: datetime | None = None,
    ) -> None:
        if isinstance(message, datetime):
            reschedule_date = message
            message = ""
        until = parse_instant(reschedule_date, UTC) if reschedule_date else None
        if delay is None and until is None:
            delay = 60
        seconds = None if delay is None else checks.seconds("delay", delay)
        super().__init__(str(message) or "Rescheduled.", WaitMemo(delay=seconds), until=until)
        self.reschedule_date, self.delay = until, seconds
