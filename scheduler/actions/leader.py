"""Getting things done by the leader, and standing in for it when there is none."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from scheduler.actions.installation import Installation
from scheduler.errors import Refusal
from scheduler.rules.requests import AnyRequest
from scheduler.store import facts, inbox, stalls
from scheduler.store.facts import Fact
from scheduler.store.leadership import Deposed, Holder, Leadership, serving

if TYPE_CHECKING:
    from scheduler.loop.engine import Engine

log = logging.getLogger("dagbeat")

LOOK_SECONDS = 0.1
CLAIM_SECONDS = 0.5
SLOW_SECONDS = 10


def ask(found: Installation, request: AnyRequest) -> Any:
    """Have the leader grant a request, and return its answer."""
    from scheduler.loop.candidacy import candidate

    database, lead = found.database, candidate(found.database, "command")
    is_stalled = _warn_of_stall(found)  # first, as on SQLite a stalled pass blocks every write
    with database.write() as conn:
        request_id = inbox.post(database, conn, request, found.clock.now(), awaited=True)
    began = claim_at = time.monotonic()
    pause, warned = 0.002, False
    while True:
        if time.monotonic() >= claim_at:
            claim_at = time.monotonic() + CLAIM_SECONDS
            is_stalled = is_stalled or _warn_of_stall(found)
            if lead.acquire():
                _answer_inbox(found, lead)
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
    if answer.refusal:
        raise Refusal(answer.refusal)
    return answer.value


def _answer_inbox(found: Installation, lead: Leadership) -> None:
    """Tasks that other schedulers have started go on, and their results are recorded."""
    from scheduler.actions import executors
    from scheduler.executors.local import LocalExecutor
    from scheduler.loop.engine import Engine
    from scheduler.loop.state import Scope

    with lead.held(), executors.supervisors_of(found) as supervisors, suppress(Deposed):
        executor = executors.for_term(found, LocalExecutor(supervisors), Scope(), offers=False)
        with found.database.engine.connect() as conn:
            Engine(lead, found.clock, executor, 0, Scope()).answer_inbox(conn)


def serving_now(found: Installation) -> Holder | None:
    from scheduler.loop.candidacy import has_died

    with found.database.read() as conn:
        holder = serving(conn)
    return None if holder is None or has_died(holder) else holder


def is_served(found: Installation) -> bool:
    return serving_now(found) is not None


def stall(found: Installation, *, of_parent: bool = False) -> str | None:
    """What the leader is stuck in, as a sentence, if it has stalled and runs on this host.

    `of_parent` is for its listener, which reports the stall even once another process leads.
    """
    from scheduler.loop.watchdog import stalled_here

    for status in stalled_here(found.database, found.home):
        is_parent = of_parent and status.leader.pid == os.getppid()
        if is_parent or stalls.leads(found.database, status.leader):
            return status.stall()
    return None


def _warn_of_stall(found: Installation) -> bool:
    if said := stall(found):
        log.warning("%s", said)
    return said is not None


def _foreign_host(found: Installation) -> str | None:
    from scheduler.loop.candidacy import HOST

    with found.database.read() as conn:
        host = facts.read(conn, Fact.SERVING_HOST)
    return None if host == HOST else host


def check_can_execute(found: Installation, *, local: bool) -> None:
    from scheduler.actions import executors

    if is_served(found):
        return
    executors.check(found)
    if not local and (host := _foreign_host(found)):
        raise Refusal(
            f"No scheduler is running, and the last one ran on {host}. Start `dagbeat serve` "
            "there, or add --local to lead from this machine."
        )


def see_through(
    found: Installation,
    finished: Callable[[], bool],
    *,
    run: int | None = None,
    backfill_id: int | None = None,
    slots: int,
    local: bool,
) -> None:
    """Wait for a run or a backfill, and execute it here whenever no scheduler leads."""
    from scheduler.actions import executors
    from scheduler.executors.local import LocalExecutor
    from scheduler.loop.candidacy import candidate
    from scheduler.loop.service import Ending, Signals, Term
    from scheduler.loop.standby import COURTESY_SECONDS, Standby
    from scheduler.loop.state import Scope
    from scheduler.loop.watchdog import Watchdog

    lead, scope = candidate(found.database, "command"), Scope({run} if run else set(), backfill_id)
    claim_at = look_at = 0.0
    is_stalled = False

    def idle(engine: "Engine") -> bool:
        nonlocal look_at
        if time.monotonic() >= look_at:
            look_at = time.monotonic() + LOOK_SECONDS
            finished()  # which reports progress
        return engine.idle()

    with Signals().caught() as signals, executors.supervisors_of(found) as supervisors:
        standby = Standby(found.database, supervisors, signals)
        # Tasks that it started while it led need it, whoever leads now.
        while not (finished() or signals.count) or standby.must_stay():
            if time.monotonic() < claim_at:
                standby.sleep(LOOK_SECONDS)
                continue
            claim_at = time.monotonic() + CLAIM_SECONDS
            is_stalled = is_stalled or _warn_of_stall(found)
            if (local or supervisors.in_use() or not _foreign_host(found)) and lead.acquire():
                with lead.held():
                    here = LocalExecutor(supervisors, found.log_folder())
                    executor = executors.for_term(found, here, scope)
                    term = Term(lead, found.clock, executor, supervisors, slots, signals, scope)
                    with Watchdog(term, lead, signals, found.home).running():
                        ending = term.run(idle)
                if ending == Ending.DONE and not finished():
                    raise Refusal(
                        "What is left waits for other runs, as through depends_on_past. It is "
                        "stored: start `dagbeat serve`, and clear or mark any failed run before it."
                    )
                if ending == Ending.HANDED_OVER:
                    log.info("A scheduler has started, and carries on from here.")
                    claim_at = time.monotonic() + COURTESY_SECONDS
                elif ending != Ending.DEPOSED:
                    break
        if signals.count and not finished():
            raise KeyboardInterrupt
