"""The base class of sensors, which check a condition again and again until it holds."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Literal, TypeVar, Unpack

from dag_parser.sdk.context import Context
from dag_parser.sdk.deferral import clock
from dag_parser.sdk.deferral.exceptions import SensorTimeout, TaskDeferralTimeout, Waiting
from dag_parser.sdk.definition import checks
from dag_parser.sdk.definition.checks import Duration
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.exceptions import PiFlowError, PiFlowFail, PiFlowSkip, TaskFailure
from dag_parser.sdk.tasks.arguments import TaskArguments
from dag_parser.sdk.tasks.base_operator import BaseOperator
from dag_parser.spec.attempt import WaitMemo, memo_of
from dag_parser.spec.errors import DefinitionError
from dag_parser.timetables import format_duration

Mode = Literal["poke", "reschedule"]
_MODES: tuple[Mode, ...] = ("poke", "reschedule")
_MAX_DOUBLINGS = 40  # after this many, any interval exceeds any timeout
_NO_POKE = (
    "{} has no poke(self, context) method, so its task fails. "
    "Write one that returns True once the wait is over."
)


class SensorArguments(TaskArguments, total=False):
    """The keywords of every sensor, for a signature: `**kwargs: Unpack[SensorArguments]`."""

    poke_interval: Duration
    timeout: Duration | None
    soft_fail: bool
    silent_fail: bool
    never_fail: bool
    exponential_backoff: bool
    max_wait: Duration | None
    mode: Mode
    deferrable: bool


class PokeReturnValue:
    """What `poke` returns to push an XCom as well, as in `PokeReturnValue(True, rows)`."""

    def __init__(self, is_done: bool, xcom_value: Any = None) -> None:
        self.is_done, self.xcom_value = is_done, xcom_value

    def __bool__(self) -> bool:
        return bool(self.is_done)


class BaseSensorOperator(BaseOperator):
    """A task that waits. Subclass it and write `poke(self, context)`, which returns True when done.

    It pokes every `poke_interval` until `timeout`. `exponential_backoff` doubles the interval, up
    to `max_wait`. `soft_fail` skips the task on a timeout or `PiFlowFail`, and `never_fail` on any
    error. `silent_fail` counts an error in a poke as "not yet".

    `mode="reschedule"` or `deferrable=True` gives up the slot between pokes. Otherwise the sensor
    keeps its process, since it may hold state, unless its class sets `keeps_state = False`.
    """

    keeps_state = True
    valid_modes = _MODES
    _timeout_: Any = None
    _poke_mode_only_ = False
    _waiting_for_ = "its condition"  # completes "Waiting for ..."
    _missing_run_: tuple[str, datetime] | None = None  # see `Wait`
    _wake_at_: datetime | None = None  # when the wait will be over, if that is known

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # Not inherited: a subclass of a built-in sensor may well keep state.
        cls.keeps_state = vars(cls).get("keeps_state", True)

    def __init__(
        self,
        *,
        poke_interval: Duration = 60,
        timeout: Duration | None = None,
        soft_fail: bool = False,
        silent_fail: bool = False,
        never_fail: bool = False,
        exponential_backoff: bool = False,
        max_wait: Duration | None = None,
        mode: Mode = "poke",
        deferrable: bool = False,
        **kwargs: Unpack[TaskArguments],
    ) -> None:
        cls = type(self)
        if cls.poke is BaseSensorOperator.poke and cls.execute is BaseSensorOperator.execute:
            warn(_NO_POKE.format(cls.__name__))
        super().__init__(**kwargs)
        self.poke_interval = checks.seconds("poke_interval", poke_interval)
        self._timeout_ = checks.optional(checks.seconds)("timeout", timeout)
        self.soft_fail = checks.flag("soft_fail", soft_fail)
        self.silent_fail = checks.flag("silent_fail", silent_fail)
        self.never_fail = checks.flag("never_fail", never_fail)
        self.exponential_backoff = checks.flag("exponential_backoff", exponential_backoff)
        self.max_wait = checks.optional(checks.duration)("max_wait", max_wait)
        self.mode = checks.choice("mode", mode, _MODES)
        if self._poke_mode_only_ and self.reschedule:
            raise DefinitionError(f"{cls.__name__} is poke_mode_only. Remove mode='reschedule'.")
        # A subclass may have set `deferrable` before calling this constructor.
        self.deferrable: bool = checks.flag("deferrable", vars(self).get("deferrable", deferrable))

    @property
    def timeout(self) -> float:
        """Seconds from the start of the try or, in the mode "reschedule", of the first try."""
        given: float | None = self._timeout_
        return self._dialect_.sensor_timeout_seconds if given is None else given

    @timeout.setter
    def timeout(self, value: Duration | None) -> None:
        # A subclass reads back the number, timedelta or template that it has put here.
        is_duration = isinstance(value, str) and "{" not in value
        self._timeout_ = checks.seconds("timeout", value) if is_duration else value

    @property
    def reschedule(self) -> bool:
        """Whether `mode` is "reschedule", in which the sensor gives up its slot between pokes."""
        return self.mode == "reschedule"

    def poke(self, context: Context) -> bool | PokeReturnValue:
        """Check once, and return whether the wait is over. A subclass must define this."""
        raise PiFlowFail(_NO_POKE.format(type(self).__name__))

    def execute(self, context: Context) -> Any:
        """Poke until the wait is over or `timeout` passes, and return any `xcom_value`."""
        own = clock.own_assignment(self)
        memo = memo_of(own.waited if own else None)
        now = clock.now()
        first_try = own.first_started_at if own and self.reschedule else None
        deadline = self._deadline_(first_try or (own and own.started_at) or now)
        pokes, self._wake_at_ = memo.pokes, memo.moment
        with self._skipping_on_failure_():
            while not (found := self._poke_once_(context)):
                if clock.now() >= deadline:
                    limit = format_duration(checks.duration("timeout", self.timeout))
                    raise SensorTimeout(
                        f"Timed out after {limit} of waiting for {self._waiting_for_}."
                    )
                until = min(deadline, self._wake_at_ or deadline)
                delay = None if self._wake_at_ else self._interval_(pokes)
                pokes += 1
                gives_up_slot = self.reschedule or self.deferrable or not self.keeps_state
                if own and gives_up_slot and not self._poke_mode_only_:
                    memo = WaitMemo(delay=delay, pokes=pokes, moment=self._wake_at_)
                    reason = f"Waiting for {self._waiting_for_}."
                    raise Waiting(reason, memo, until=until, lacked_run=self._missing_run_)
                left = max(0, (until - clock.now()).total_seconds())
                time.sleep(left if delay is None else min(delay, left))
        return found.xcom_value if isinstance(found, PokeReturnValue) else None

    def _skips_on_timeout_(self) -> bool:
        return self.soft_fail or self.never_fail

    def _deadline_(self, started_at: datetime) -> datetime:
        return started_at + checks.duration("timeout", self.timeout)

    def _interval_(self, earlier_pokes: int) -> float:
        interval = checks.seconds("poke_interval", self.poke_interval)
        if not self.exponential_backoff:
            return interval
        interval *= 2.0 ** min(earlier_pokes, _MAX_DOUBLINGS)
        return min(interval, checks.seconds("max_wait", self.max_wait or self.timeout))

    def _poke_once_(self, context: Context) -> bool | PokeReturnValue:
        try:
            return self.poke(context)
        except (PiFlowSkip, PiFlowFail):
            raise
        except Exception as error:
            if not self.silent_fail:
                raise
            self.log.error("The poke failed, and counts as not done: %r", error)
            return False

    def resume_execution(
        self, next_method: str, next_kwargs: Mapping[str, Any] | None, context: Context
    ) -> Any:
        """Resume after a deferral. `soft_fail` and `never_fail` apply, also to its timeout."""
        with self._skipping_on_failure_(resumed=True):
            try:
                return super().resume_execution(next_method, next_kwargs, context)
            except TaskDeferralTimeout as error:
                raise SensorTimeout(str(error)) from None

    @contextmanager
    def _skipping_on_failure_(self, *, resumed: bool = False) -> Iterator[None]:
        """Turn the failures that `soft_fail` and `never_fail` cover into a skip."""
        try:
            yield
        except PiFlowSkip:
            raise
        except Exception as error:
            # After a deferral, a sensor reports a bad event with any of the SDK's exceptions.
            gave_up = isinstance(error, PiFlowError if resumed else PiFlowFail | SensorFailure)
            if self.never_fail or (self.soft_fail and gave_up):
                raise PiFlowSkip(str(error) or type(error).__name__) from error
            raise


S = TypeVar("S", bound=type[BaseSensorOperator])


def poke_mode_only(cls: S) -> S:
    """Forbid the mode "reschedule" for a sensor class that would lose its state in it."""
    cls._poke_mode_only_ = True
    return cls


class SensorFailure(TaskFailure):
    """What the sensor waits for has gone wrong. `soft_fail` covers this, and a retry may help."""
