"""Sends requests to the leader, reports on it, and takes the lead when no scheduler runs."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.rules.requests import Answer, AnyRequest
from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.leadership import inbox, stalls
from scheduler.store.leadership.election import Holder, Leadership, LeadershipLost, serving

if TYPE_CHECKING:
    from scheduler.loop.engine import Engine


log = logging.getLogger("dagbeat")

POLL_SECONDS = 0.1
CLAIM_SECONDS = 0.5
SLOW_SECONDS = 10
GIVE_UP_SECONDS = 20  # for a process that may not take the lead


def ask(installation: Installation, request: AnyRequest) -> Any:
    """Post a request, and return its answer. With no leader, take the lead to answer it."""
    return ask_all(installation, [request])[0].result()


def ask_all(installation: Installation, requests: Sequence[AnyRequest]) -> list[Answer]:
    """Post requests together, and return their answers in the same order."""
    from scheduler.loop.leadership.candidacy import candidate

    database, lead = installation.database, candidate(installation.database, "command")
    # This comes first, since on SQLite a stalled pass blocks every write.
    is_stalled = _warn_of_stall(installation)
    if not installation.may_lead and (is_stalled or not scheduler_is_running(installation)):
        problem = "The scheduler has stalled" if is_stalled else "No scheduler is running"
        raise UserError(f"{problem}, so this change was not made. It needs `dagbeat serve`.")
    with database.write() as conn:
        ids = [installation.post(conn, request, awaited=True) for request in requests]
    began = claim_at = time.monotonic()
    pause, warned = 0.002, False
    while True:
        if time.monotonic() >= claim_at:
            claim_at = time.monotonic() + CLAIM_SECONDS
            is_stalled = is_stalled or _warn_of_stall(installation)
            if installation.may_lead and lead.acquire():
                _answer_inbox(installation, lead)
        with database.read() as conn:
            answers = inbox.answers_to(conn, ids)
        if len(answers) == len(ids):
            break
        if not installation.may_lead and time.monotonic() - began > GIVE_UP_SECONDS:
            raise UserError(
                "The scheduler has not answered. The request is stored, and takes effect when a "
                "scheduler reads it, so do not send it again."
            )
        if not warned and time.monotonic() - began > SLOW_SECONDS and lead.incumbent:
            warned = True
            log.warning("The request is stored, and waits for the scheduler (%s).", lead.incumbent)
        time.sleep(pause)
        pause = min(pause * 1.5, POLL_SECONDS)
    with database.write() as conn:
        for request_id in ids:
            inbox.forget(conn, request_id)
    return [answers[request_id] for request_id in ids]


def _answer_inbox(installation: Installation, lead: Leadership) -> None:
    """Lead for one pass. Tasks that other schedulers started go on, and results are recorded."""
    from scheduler.actions.operations import executors
    from scheduler.executors.local.executor import LocalExecutor
    from scheduler.loop.engine import Engine
    from scheduler.loop.state import CommandScope

    with lead.held(), executors.supervisors_of(installation) as supervisors:
        local, scope = LocalExecutor(supervisors), CommandScope()
        executor = executors.for_term(installation, local, scope, offers=False)
        with suppress(LeadershipLost), installation.database.engine.connect() as conn:
            Engine(lead, installation.clock, executor, 0, scope).answer_inbox(conn)


def running_scheduler(installation: Installation) -> Holder | None:
    """Return the `serve` process that leads, if there is one."""
    from scheduler.executors.supervisor.process_identity import has_died

    with installation.database.read() as conn:
        holder = serving(conn)
    return None if holder is None or has_died(holder) else holder


def scheduler_is_running(installation: Installation) -> bool:
    """Return whether a `serve` process leads."""
    return running_scheduler(installation) is not None


def describe_stall(installation: Installation, *, of_parent: bool = False) -> str | None:
    """Say what the leader is stuck in, if it has stalled and runs on this host.

    `of_parent` is for the listener, which reports its `serve`'s stall even once another leads.
    """
    from scheduler.loop.leadership.watchdog import stalled_here

    for status in stalled_here(installation.database, installation.home):
        is_parent = of_parent and status.leader.pid == os.getppid()
        if is_parent or stalls.leads(installation.database, status.leader):
            return status.stall()
    return None


def _warn_of_stall(installation: Installation) -> bool:
    if stall := describe_stall(installation):
        log.warning("%s", stall)
    return stall is not None


def _foreign_host(installation: Installation) -> str | None:
    from scheduler.executors.supervisor.protocol import HOST

    with installation.database.read() as conn:
        host = stored_settings.read(conn, StoredSetting.SERVING_HOST)
    return None if host == HOST else host


def check_can_execute(installation: Installation, *, local: bool) -> None:
    """Refuse if no scheduler runs and this process could not, or should not, execute tasks."""
    from scheduler.actions.operations import executors

    if scheduler_is_running(installation):
        return
    executors.check_broker(installation)
    installation.database.check_sessions()
    if not local and (host := _foreign_host(installation)):
        raise UserError(
            f"No scheduler is running, and the last one ran on {host}. Start `dagbeat serve` "
            "there, or add --local to lead from this machine."
        )


def wait_or_execute(
    installation: Installation,
    finished: Callable[[], bool],
    *,
    run: int | None = None,
    backfill_id: int | None = None,
    slots: int,
    local: bool,
) -> None:
    """Wait for a run or a backfill, and execute it here whenever no scheduler leads."""
    from scheduler.actions.operations import executors
    from scheduler.executors.local.executor import LocalExecutor
    from scheduler.loop.leadership.candidacy import candidate
    from scheduler.loop.leadership.shutdown import ExitReason, ShutdownSignals
    from scheduler.loop.leadership.standby_relay import HANDOVER_SECONDS, Standby
    from scheduler.loop.leadership.term import LeaderTerm
    from scheduler.loop.leadership.watchdog import Watchdog
    from scheduler.loop.state import CommandScope

    lead, clock = candidate(installation.database, "command"), installation.clock
    scope = CommandScope({run} if run else set(), backfill_id)
    claim_at = poll_at = 0.0
    is_stalled = False

    def idle(engine: "Engine") -> bool:
        nonlocal poll_at
        if time.monotonic() >= poll_at:
            poll_at = time.monotonic() + POLL_SECONDS
            finished()  # which reports progress
        return engine.idle()

    with (
        ShutdownSignals().caught() as signals,
        executors.supervisors_of(installation) as supervisors,
    ):
        standby = Standby(installation.database, supervisors, signals)
        # Tasks that this process started while it led still need it, whoever leads now.
        while not (finished() or signals.count) or standby.must_stay():
            if time.monotonic() < claim_at:
                standby.sleep(POLL_SECONDS)
                continue
            claim_at = time.monotonic() + CLAIM_SECONDS
            is_stalled = is_stalled or _warn_of_stall(installation)
            may_lead = local or supervisors.in_use() or not _foreign_host(installation)
            if may_lead and lead.acquire():
                with lead.held():
                    here = LocalExecutor(supervisors, installation.log_folder())
                    executor = executors.for_term(installation, here, scope)
                    term = LeaderTerm(lead, clock, executor, supervisors, slots, signals, scope)
                    with Watchdog(term, lead, signals, installation.home).running():
                        ending = term.run(idle)
                if ending == ExitReason.DONE and not finished():
                    raise UserError(
                        "What is left waits for other runs, as through depends_on_past. It is "
                        "stored: start `dagbeat serve`, and clear or mark any failed run before it."
                    )
                if ending == ExitReason.HANDED_OVER:
                    log.info("A scheduler has started, and carries on from here.")
                    claim_at = time.monotonic() + HANDOVER_SECONDS
                elif ending != ExitReason.DEPOSED:
                    break
        if signals.count and not finished():
            raise KeyboardInterrupt


class ListenerStatus(Struct, frozen=True):
    """Where the leader's HTTP listener is, or why there is none."""

    url: str | None = None
    problem: str | None = None
    pages: bool = False


def listener_status(installation: Installation) -> ListenerStatus:
    """Return the status that the leader's listener last stored."""
    with installation.database.read() as conn:
        return stored_settings.read_json(conn, StoredSetting.LISTENER, ListenerStatus)
