"""Getting things done by the leader, and standing in for it when there is none."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from scheduler.actions.installation import Installation
from scheduler.errors import UserError
from scheduler.loop.leadership.shutdown import ShutdownSignals
from scheduler.rules.requests import AnyRequest
from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.leadership import inbox, stalls
from scheduler.store.leadership.election import Holder, Leadership, LeadershipLost, serving

if TYPE_CHECKING:
    from scheduler.loop.engine import Engine


log = logging.getLogger("dagbeat")

LOOK_SECONDS = 0.1
CLAIM_SECONDS = 0.5
SLOW_SECONDS = 10


def ask(installation: Installation, request: AnyRequest) -> Any:
    """Have the leader grant a request, and return its answer."""
    from scheduler.loop.leadership.candidacy import candidate

    database, lead = installation.database, candidate(installation.database, "command")
    is_stalled = _warn_of_stall(
        installation
    )  # first, as on SQLite a stalled pass blocks every write
    with database.write() as conn:
        request_id = inbox.post(database, conn, request, installation.clock.now(), awaited=True)
    began = claim_at = time.monotonic()
    pause, warned = 0.002, False
    while True:
        if time.monotonic() >= claim_at:
            claim_at = time.monotonic() + CLAIM_SECONDS
            is_stalled = is_stalled or _warn_of_stall(installation)
            if lead.acquire():
                _answer_inbox(installation, lead)
        with database.read() as conn:
            answer = inbox.answer_to(conn, request_id)
        if answer:
            break
        if not warned and time.monotonic() - began > SLOW_SECONDS and lead.incumbent:
            warned = True
            log.warning("The request is stored, and waits for the scheduler (%s).", lead.incumbent)
        time.sleep(pause)
        pause = min(pause * 1.5, LOOK_SECONDS)
    with database.write() as conn:
        inbox.forget(conn, request_id)
    return answer.result()


def _answer_inbox(installation: Installation, lead: Leadership) -> None:
    """Tasks that other schedulers have started go on, and their results are recorded."""
    from scheduler.actions import executors
    from scheduler.executors.local.executor import LocalExecutor
    from scheduler.loop.engine import Engine
    from scheduler.loop.state import CommandScope

    with (
        lead.held(),
        executors.supervisors_of(installation) as supervisors,
        suppress(LeadershipLost),
    ):
        executor = executors.for_term(
            installation, LocalExecutor(supervisors), CommandScope(), offers=False
        )
        with installation.database.engine.connect() as conn:
            Engine(lead, installation.clock, executor, 0, CommandScope()).answer_inbox(conn)


def running_scheduler(installation: Installation) -> Holder | None:
    from scheduler.executors.supervisor.process_identity import has_died

    with installation.database.read() as conn:
        holder = serving(conn)
    return None if holder is None or has_died(holder) else holder


def scheduler_is_running(installation: Installation) -> bool:
    return running_scheduler(installation) is not None


def describe_stall(installation: Installation, *, of_parent: bool = False) -> str | None:
    """What the leader is stuck in, as a sentence, if it has stalled and runs on this host.

    `of_parent` is for its listener, which reports the stall even once another process leads.
    """
    from scheduler.loop.leadership.watchdog import stalled_here

    for status in stalled_here(installation.database, installation.home):
        is_parent = of_parent and status.leader.pid == os.getppid()
        if is_parent or stalls.leads(installation.database, status.leader):
            return status.stall()
    return None


def _warn_of_stall(installation: Installation) -> bool:
    if said := describe_stall(installation):
        log.warning("%s", said)
    return said is not None


def _foreign_host(installation: Installation) -> str | None:
    from scheduler.executors.supervisor.protocol import HOST

    with installation.database.read() as conn:
        host = stored_settings.read(conn, StoredSetting.SERVING_HOST)
    return None if host == HOST else host


def check_can_execute(installation: Installation, *, local: bool) -> None:
    from scheduler.actions import executors

    if scheduler_is_running(installation):
        return
    executors.check_can_lead(installation)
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
    from scheduler.actions import executors
    from scheduler.executors.local.executor import LocalExecutor
    from scheduler.loop.leadership.candidacy import candidate
    from scheduler.loop.leadership.shutdown import ExitReason
    from scheduler.loop.leadership.standby import HANDOVER_SECONDS, Standby
    from scheduler.loop.leadership.term import LeaderTerm
    from scheduler.loop.leadership.watchdog import Watchdog
    from scheduler.loop.state import CommandScope

    lead, scope = (
        candidate(installation.database, "command"),
        CommandScope({run} if run else set(), backfill_id),
    )
    claim_at = look_at = 0.0
    is_stalled = False

    def idle(engine: "Engine") -> bool:
        nonlocal look_at
        if time.monotonic() >= look_at:
            look_at = time.monotonic() + LOOK_SECONDS
            finished()  # which reports progress
        return engine.idle()

    with (
        ShutdownSignals().caught() as signals,
        executors.supervisors_of(installation) as supervisors,
    ):
        standby = Standby(installation.database, supervisors, signals)
        # Tasks that it started while it led need it, whoever leads now.
        while not (finished() or signals.count) or standby.must_stay():
            if time.monotonic() < claim_at:
                standby.sleep(LOOK_SECONDS)
                continue
            claim_at = time.monotonic() + CLAIM_SECONDS
            is_stalled = is_stalled or _warn_of_stall(installation)
            if (
                local or supervisors.in_use() or not _foreign_host(installation)
            ) and lead.acquire():
                with lead.held():
                    here = LocalExecutor(supervisors, installation.log_folder())
                    executor = executors.for_term(installation, here, scope)
                    term = LeaderTerm(
                        lead, installation.clock, executor, supervisors, slots, signals, scope
                    )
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
    url: str | None = None
    problem: str | None = None
    pages: bool = False


def listener_status(installation: Installation) -> ListenerStatus:
    with installation.database.read() as conn:
        return msgspec.json.decode(
            stored_settings.read(conn, StoredSetting.LISTENER) or "{}", type=ListenerStatus
        )
