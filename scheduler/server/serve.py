"""`dagbeat serve`: ingests, and then leads or stands by until it is told to stop."""

import logging
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from time import monotonic

from dag_parser import interpreter
from scheduler.actions.alerts import outboxes
from scheduler.actions.alerts.outboxes import AlertSettings
from scheduler.actions.ingest.parse_folder import ParseOptions
from scheduler.actions.ingest.pipeline import (
    IngestReport,
    ingest,
    is_deployed,
    set_failing_source,
    source_name,
    stored_interpreter,
)
from scheduler.actions.ingest.report_text import listed, log_report
from scheduler.actions.installation import Installation
from scheduler.actions.operations import executors
from scheduler.errors import UserError
from scheduler.executors.local.executor import LocalExecutor
from scheduler.executors.local.supervisors import Supervisors
from scheduler.executors.supervisor.protocol import HOST
from scheduler.explain import explainer
from scheduler.loop.leadership.candidacy import candidate
from scheduler.loop.leadership.shutdown import ExitReason, ShutdownSignals
from scheduler.loop.leadership.standby_relay import HANDOVER_SECONDS, Standby, keep_alive
from scheduler.loop.leadership.term import RETRY_SECONDS, LeaderTerm
from scheduler.loop.leadership.watchdog import Watchdog
from scheduler.rules.access.single_sign_on import SignInSettings, SingleSignOn
from scheduler.rules.requests import HandOver
from scheduler.server.alert_sender import AlertSender
from scheduler.server.background_services import BackgroundServices
from scheduler.server.listener import Listener
from scheduler.server.port_handover import PortHandover
from scheduler.server.reingest import Reingester
from scheduler.store import migrate
from scheduler.store.db import stored_settings
from scheduler.store.db.database import OUTAGE
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.ingest import dags
from scheduler.store.leadership.election import Holder, Leadership

log = logging.getLogger("dagbeat")

_EAGER_SECONDS = 0.02  # between tries for the lead, just after asking for it


@dataclass(frozen=True)
class ServeOptions:
    """The options of `dagbeat serve`. Durations are in seconds."""

    folder: Path
    parsing: ParseOptions
    slots: int
    until_idle: bool
    watch: bool
    reingest_every: float
    host: str
    port: int
    web: bool
    base_url: str | None
    stall_timeout: float
    single_sign_on: SingleSignOn | None = None
    alerts: AlertSettings = field(default_factory=AlertSettings)


def serve(
    installation: Installation, supervisors: Supervisors, options: ServeOptions
) -> ExitReason:
    """Schedule until a signal, leading or standing by as other schedulers come and go."""
    watching = options.watch and not options.until_idle
    keep_alive(installation.database, supervisors)
    report = _first_ingest(installation, options, watching)
    lead = candidate(installation.database, "serve")
    port = PortHandover(supervisors.folder, options.host, options.port)
    with ShutdownSignals().caught() as signals, closing(port):
        standby, ending = Standby(installation.database, supervisors, signals), None
        while logs := _stand_by(installation, options, lead, standby, port, ending):
            # A scheduler that leads again only to drain must not ingest over a newer deploy.
            watching = watching and not signals.count
            folder, every = options.folder, options.reingest_every
            reingester = Reingester(installation, folder, options.parsing, every, report)
            reingester.on_failure = partial(_alert_to_failed_ingest, installation, options)
            following = reingester if watching else None
            ending = _lead(installation, options, lead, standby, port, logs, following)
            if ending not in (ExitReason.DEPOSED, ExitReason.HANDED_OVER):
                return ending
            if not signals.count:
                supervisors.prepare()
        return ExitReason.ABORTED if standby.has_aborted else ExitReason.DRAINED


def _lead(
    installation: Installation,
    options: ServeOptions,
    lead: Leadership,
    standby: Standby,
    port: PortHandover,
    logs: Path,
    reingester: Reingester | None,
) -> ExitReason:
    """Lead one term. The lead is released first, so no successor waits for a service to stop."""
    with ExitStack() as services, lead.held(), ExitStack() as before_release:
        _check_writable(logs)
        supervisors, signals, slots = standby.supervisors, standby.signals, options.slots
        local = LocalExecutor(supervisors, logs)
        local.base_url = options.base_url
        clock, executor = installation.clock, executors.for_term(installation, local)
        term = LeaderTerm(lead, clock, executor, supervisors, slots, signals, explain=explainer)
        if reingester:
            services.enter_context(reingester.running())
            term.engine.on_values_changed = reingester.values_changed
        has_workers = isinstance(installation, executors.CeleryInstallation)
        means = "Celery workers" if has_workers else f"{slots} slots"
        log.info("Scheduling from %s with %s. Logs: %s", installation.database, means, logs)
        if options.until_idle:
            port.close()
        else:
            sign_in = SignInSettings(options.base_url, options.single_sign_on)
            listener = Listener(
                installation, options.host, options.port, options.web, port.take(), sign_in
            )
            if options.web and not options.base_url:
                listener.report_address(partial(setattr, local, "base_url"))
            background = BackgroundServices(installation, listener)
            term.engine.on_pass = listener.record_pass
            term.engine.on_triggers_changed = background.triggers_changed
            services.enter_context(background.running())
            before_release.callback(listener.pass_on, port)
        if destinations := options.alerts.destinations:
            log.info("Alerts go to %s.", ", ".join(each.name for each in destinations))
            sender = AlertSender(installation, options.alerts, options.base_url)
            services.enter_context(sender.running(flush=options.until_idle))
        with Watchdog(term, lead, signals, installation.home, options.stall_timeout).running():
            return term.run(lambda engine: options.until_idle and engine.idle())


def _first_ingest(
    installation: Installation, options: ServeOptions, watching: bool
) -> IngestReport | None:
    database, folder, parsing = installation.database, options.folder, options.parsing
    # The folder may be older than the deploy, or hold one that was refused.
    if not options.watch and is_deployed(database, folder, parsing):
        log.info("Scheduling what was last deployed. Only `dagbeat ingest` changes it.")
        set_failing_source(database, None)
        stored = stored_interpreter(database, folder, parsing)
        if interpreter.chosen(parsing.python, stored) != stored:
            log.warning("So --python has no effect here. Give it to `dagbeat ingest`.")
        return None
    if watching:  # a file that hangs must not hold up a restart, and it is tried again later
        parsing = replace(parsing, reparse="changed")
    try:
        report = ingest(database, installation.clock, folder, parsing)
    except UserError as error:
        with database.read() as conn:
            if not dags.names(conn):
                raise
        log.error("%s Scheduling the DAGs that are stored.", error)
        if not watching:  # or it is tried again, and reported then
            set_failing_source(database, source_name(folder, parsing))
            _alert_to_failed_ingest(installation, options, str(error))
        return None
    set_failing_source(database, None)  # an earlier `serve` may have had another
    log_report(report, None)
    with database.read() as conn:
        if paused := sorted({*dags.paused(conn)} - {*report.paused}):
            log.info("Paused until `dagbeat dags unpause DAG`: %s.", listed(paused))
    return report


def _alert_to_failed_ingest(installation: Installation, options: ServeOptions, error: str) -> None:
    if options.alerts.destinations:
        source = source_name(options.folder, options.parsing)
        outboxes.report_failed_ingest(installation, source, error)


def _check_writable(logs: Path) -> None:
    try:
        logs.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        log.warning("Logs of tasks will be lost (%s). Name a folder with --log-folder.", error)


def _stand_by(
    installation: Installation,
    options: ServeOptions,
    lead: Leadership,
    standby: Standby,
    port: PortHandover,
    last_term: ExitReason | None,
) -> Path | None:
    """Wait for the lead, through any outage. Return the log folder, or None if it must exit.

    After a signal it waits only while its own tasks run, in case its successor goes away.
    """
    database = installation.database
    waiting_for: Holder | None = None
    complained = False
    asked_at = claim_at = 0.0
    if last_term == ExitReason.HANDED_OVER:
        log.info("Another scheduler takes the lead. This one stays until its tasks have ended.")
        claim_at = monotonic() + HANDOVER_SECONDS
    while not standby.signals.count or standby.must_stay():
        if standby.signals.count:
            port.close()
        else:
            port.expect()
        try:
            # A draining scheduler must not come between a later leader and its successor.
            delay = HANDOVER_SECONDS if standby.signals.count else 0
            if monotonic() >= claim_at and lead.acquire(delay):
                with database.write() as conn:
                    migrate.check_not_newer(database, migrate.revision(conn))  # since it started
                    stored_settings.write(conn, StoredSetting.SERVING_HOST, HOST)
                    stored_settings.write(conn, StoredSetting.SLOTS, str(options.slots))
                    if not standby.signals.count:  # or it would undo a successor's settings
                        outboxes.register(conn, options.alerts, installation.clock.now())
                return installation.log_folder()
            if (incumbent := lead.incumbent) and not standby.signals.count:
                yields = incumbent.role == "command" or lead.incumbent_drains
                if yields and monotonic() >= asked_at + HANDOVER_SECONDS:
                    with database.write() as conn:
                        installation.post(conn, HandOver(incumbent.holder))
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
