"""The long-running scheduler: ingest, then lead or stand by until told to stop."""

import logging
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic

from dag_parser import interpreter
from dag_parser.spec.dialects import DialectName
from scheduler.actions import executors
from scheduler.actions.attendant import Attendant
from scheduler.actions.ingest import Report, deployed, ingest, stored_interpreter
from scheduler.actions.installation import Installation
from scheduler.actions.listening import Listening
from scheduler.actions.reingest import Reingester
from scheduler.actions.reports import listed, log_report
from scheduler.actions.shared_port import SharedPort
from scheduler.errors import Refusal
from scheduler.executors.local import LocalExecutor
from scheduler.loop.candidacy import HOST, candidate
from scheduler.loop.service import RETRY_SECONDS, Ending, Signals, Term
from scheduler.loop.standby import COURTESY_SECONDS, Standby, keep_alive
from scheduler.loop.watchdog import STALL_SECONDS, Watchdog
from scheduler.rules.requests import HandOver
from scheduler.store import dags, facts, inbox, migrate
from scheduler.store.database import OUTAGE
from scheduler.store.facts import Fact
from scheduler.store.leadership import Holder, Leadership

log = logging.getLogger("dagbeat")

_EAGER_SECONDS = 0.02  # between tries for the lead, just after asking for it


@dataclass(frozen=True)
class Options:
    folder: Path
    source: str | None
    slots: int
    until_idle: bool
    watch: bool
    parse_timeout: float
    reingest_every: float
    host: str
    port: int
    pages: bool
    dialect: DialectName | None = None
    python: str | None = None
    base_url: str | None = None
    task_grace: float = 60.0
    stall_timeout: float = STALL_SECONDS


def serve(found: Installation, options: Options) -> Ending:
    executors.check(found)
    watching = options.watch and not options.until_idle
    with executors.supervisors_of(found, options.task_grace) as supervisors:
        supervisors.prepare()  # first, so that it warms up during the ingest or the standby
        keep_alive(found.database, supervisors)
        report = _first_ingest(found, options, watching)
        lead = candidate(found.database, "serve")
        port = SharedPort(supervisors.folder, options.host, options.port)
        with Signals().caught() as signals, closing(port):
            standby, ending = Standby(found.database, supervisors, signals), None
            while logs := _stand_by(found, lead, standby, port, ending):
                # One that leads again only to drain must not ingest over its successor's deploy.
                watching = watching and not signals.count
                ending = _lead(found, options, lead, standby, port, logs, report, watching)
                if ending not in (Ending.DEPOSED, Ending.HANDED_OVER):
                    return ending
                if not signals.count:
                    supervisors.prepare()
            return Ending.ABORTED if standby.has_aborted else Ending.DRAINED


def _lead(
    found: Installation,
    options: Options,
    lead: Leadership,
    standby: Standby,
    port: SharedPort,
    logs: Path,
    report: Report | None,
    watching: bool,
) -> Ending:
    """One term. The lead is released first, so that a successor waits for no service to stop."""
    with ExitStack() as services, lead.held(), ExitStack() as before_release:
        _check_writable(logs)
        supervisors, signals = standby.supervisors, standby.signals
        here = LocalExecutor(supervisors, logs)
        here.base_url = options.base_url
        executor = executors.for_term(found, here)
        term = Term(lead, found.clock, executor, supervisors, options.slots, signals)
        if watching:
            reingester = Reingester(
                found,
                options.folder,
                options.source,
                options.dialect,
                options.python,
                options.parse_timeout,
                options.reingest_every,
                report,
            )
            services.enter_context(reingester.running())
            term.engine.on_values_changed = reingester.notice
        has_workers = isinstance(found, executors.Brokered)
        means = "Celery workers" if has_workers else f"{options.slots} slots"
        log.info("Scheduling from %s with %s. Logs: %s", found.database, means, logs)
        if options.until_idle:
            port.close()
        else:
            listening = Listening(found, options.host, options.port, options.pages, port.take())
            if options.pages and not options.base_url:
                listening.report_address(partial(setattr, here, "base_url"))
            attendant = Attendant(found, listening)
            term.engine.on_pass = attendant.note_pass
            term.engine.on_triggers_changed = attendant.triggers_changed
            services.enter_context(attendant.running())
            before_release.callback(listening.pass_on, port)
        with Watchdog(term, lead, signals, found.home, options.stall_timeout).running():
            return term.run(lambda engine: options.until_idle and engine.idle())


def _first_ingest(found: Installation, options: Options, watching: bool) -> Report | None:
    # The folder may be older than the deploy, or hold one that was refused.
    if not options.watch and deployed(found.database, options.folder, options.source):
        log.info("Scheduling what was last deployed. Only `dagbeat ingest` changes it.")
        stored = stored_interpreter(found.database, options.folder, options.source)
        if interpreter.chosen(options.python, stored) != stored:
            log.warning("So --python has no effect here. Give it to `dagbeat ingest`.")
        return None
    try:
        # A file that hangs must not hold up a restart. When watching, it is tried again later.
        report = ingest(
            found.database,
            found.clock,
            options.folder,
            source=options.source,
            reparse="changed" if watching else "failed",
            timeout=options.parse_timeout,
            dialect=options.dialect,
            python=options.python,
            fresh_interpreters=found.processes.fresh_interpreters,
        )
    except Refusal as refusal:
        with found.database.read() as conn:
            if not dags.names(conn):
                raise
        log.error("%s Scheduling the DAGs that are stored.", refusal)
        return None
    log_report(report, None)
    with found.database.read() as conn:
        if paused := sorted({*dags.paused(conn)} - {*report.paused}):
            log.info("Paused until `dagbeat dags unpause DAG`: %s.", listed(paused))
    return report


def _check_writable(logs: Path) -> None:
    try:
        logs.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        log.warning("Logs of tasks will be lost (%s). Name a folder with --log-folder.", error)


def _stand_by(
    found: Installation,
    lead: Leadership,
    standby: Standby,
    port: SharedPort,
    last_term: Ending | None,
) -> Path | None:
    """Wait for the lead, through any outage. Returns the log folder, or None once it may stop.

    One that has been told to stop waits only while its tasks run, in case its successor goes.
    """
    database = found.database
    waiting_for: Holder | None = None
    complained = False
    asked_at = claim_at = 0.0
    if last_term == Ending.HANDED_OVER:
        log.info("Another scheduler takes the lead. This one stays until its tasks have ended.")
        claim_at = monotonic() + COURTESY_SECONDS
    while not standby.signals.count or standby.must_stay():
        if standby.signals.count:
            port.close()
        else:
            port.expect()
        try:
            # One that would start nothing must not come between a later leader and its successor.
            courtesy = COURTESY_SECONDS if standby.signals.count else 0
            if monotonic() >= claim_at and lead.acquire(courtesy):
                with database.write() as conn:
                    migrate.check_not_newer(database, migrate.revision(conn))  # since it started
                    facts.write(conn, Fact.SERVING_HOST, HOST)
                return found.log_folder()
            if (incumbent := lead.incumbent) and not standby.signals.count:
                yields = incumbent.role == "command" or lead.incumbent_drains
                if yields and monotonic() >= asked_at + COURTESY_SECONDS:
                    with database.write() as conn:
                        inbox.post(database, conn, HandOver(incumbent.holder), found.clock.now())
                    asked_at = monotonic()
                if incumbent != waiting_for:
                    waiting_for = incumbent
                    log.info("Standing by: %s leads.", waiting_for)
            complained = False
        except OUTAGE as error:
            if not complained:
                log.warning("%s. Trying again.", database.explain(error))
            complained = True
            database.close()
        standby.sleep(_EAGER_SECONDS if monotonic() < asked_at + 1 else RETRY_SECONDS)
    return None
