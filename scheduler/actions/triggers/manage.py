"""Adds, changes and removes triggers, and reports on both declared and added ones."""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any, NotRequired, cast

import msgspec

from dag_parser.sdk import triggers as sdk
from dag_parser.sdk.definition.collector import collecting_warnings
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.trigger_base import Overlap
from dag_parser.spec.triggers import ADDABLE_KINDS, AnyTrigger
from dag_parser.timetables.building import check_days
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader
from scheduler.actions.access import rights
from scheduler.actions.access.caller import whoami
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Loose, Masked, Result, Unlisted, with_remarks
from scheduler.actions.runs import Firing
from scheduler.actions.triggers import cron_options, webhooks
from scheduler.errors import UserError
from scheduler.executors.log_paths import poll_log
from scheduler.rules.requests import RemoveTrigger, SaveTrigger, SetToken, SwitchTrigger
from scheduler.rules.triggers import cron_ticks
from scheduler.store import triggers
from scheduler.store.containment import owners, set_aside
from scheduler.store.containment.set_aside import Entry
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs import history
from scheduler.store.triggers import TriggerRow

_NEXT_TICKS = 3


class Trigger(Result):
    """A trigger, with its settings and its state."""

    id: str
    kind: str
    dag_id: str
    label: str | None
    on: Masked[str]
    declared: bool
    enabled: bool
    off_reason: str | None
    overlap: Overlap
    runs_as: str | None
    inputs: Masked[dict[str, Any]]
    next_fire_at: Unlisted[datetime | None]
    next_fire_times: list[datetime]
    problem: Masked[str | None]
    settings: Masked[dict[str, Any]]
    path: NotRequired[str | None]
    polled_at: NotRequired[Unlisted[datetime | None]]  # for an asset watcher, its last failure
    next_poll_at: NotRequired[Unlisted[datetime | None]]
    remarks: NotRequired[Masked[Unlisted[list[str]]]]


class TriggerWithToken(Trigger):
    """A trigger that has just been added, or been given a new token."""

    token: NotRequired[Annotated[str | None, Doc("Of a webhook, and only this once.")]]


class _Problem(Result):
    id: str
    dag_id: str
    problem: str
    log: str | None


class Status(Result):
    """Whether a scheduler and its listener are running, and which triggers have problems."""

    running: bool
    scheduler: str | None
    listener: str | None
    listener_problem: Unlisted[str | None]
    enabled: int
    disabled: int
    problems: Masked[list[Loose[_Problem]]]


def require(installation: Installation, trigger_id: str) -> TriggerRow:
    """Return the trigger with this id, or raise `UserError`."""
    name = trigger_id.strip().lower()
    with installation.database.read() as conn:
        for row in triggers.load(conn, id_=name) if name.isprintable() else ():
            return row
        if owner := owners.stored_triggers(conn, None).get(name):
            raise UserError(f"Trigger {name} cannot be read. `{owner.removal}` removes it.")
        hint = did_you_mean(name, (row.id for row in triggers.load(conn)))
    hint = hint or " `dagbeat triggers list` shows them."
    raise UserError(f"There is no trigger {name!r}.{hint}")


def add(
    installation: Installation,
    dag: StoredDag,
    kind: str,
    arguments: Mapping[str, Any],
    *,
    disabled: bool,
) -> TriggerWithToken:
    """Add a trigger to a DAG. `arguments` has the values of the kind's options."""
    dag_actions.require_live(dag)
    spec, remarks = _build(installation, dag, kind, arguments)
    id_ = f"{kind}-{os.urandom(6).hex()}"
    token, token_hash = webhooks.new_token() if spec.takes_token else (None, None)
    off_reason = _disabled() if disabled else None
    request = SaveTrigger(dag.head.dag_id, id_, spec, time.time(), token_hash, off_reason)
    leader.ask(installation, request)
    added = with_remarks(details(installation, id_), remarks)
    return {**added, "token": token} if token else cast(TriggerWithToken, added)


def update(installation: Installation, row: TriggerRow, changes: Mapping[str, Any]) -> Trigger:
    """Change some options of an added trigger. Given inputs join those that it has."""
    dag = _checked_dag(installation, row)
    if not row.spec.starts_runs:
        raise UserError(f"Trigger {row.id} is an asset's watcher. Change it in the DAG's file.")
    kept = row.spec.arguments_kept(changes)
    if row.spec.kind == "cron":
        kept = cron_options.arguments_kept(kept, changes)
    inputs = {"inputs": kept["inputs"] | changes.get("inputs", {})}
    spec, remarks = _build(installation, dag, row.spec.kind, {**kept, **changes, **inputs})
    leader.ask(installation, SaveTrigger(row.dag_id, row.id, spec, time.time()))
    return with_remarks(details(installation, row.id), remarks)


def _build(
    installation: Installation, dag: StoredDag, kind: str, arguments: Mapping[str, Any]
) -> tuple[AnyTrigger, list[str]]:
    """Return a spec and its warnings. The SDK's class builds it, as it does a declared one."""
    build: Callable[..., sdk.Trigger]
    build = cron_options.cron if kind == "cron" else sdk.class_of(ADDABLE_KINDS[kind])
    with collecting_warnings() as warnings:
        spec = build(**arguments).spec
    rights.check_trigger(dag.head, spec)
    if spec.upstream_dag:
        dag_actions.require(installation, spec.upstream_dag)
    if problem := cron_ticks.timetable_problem(spec, dag.head):
        raise UserError(problem)
    if own := spec.clock_in(dag.head.timezone):
        clock, zone = own
        check_days(clock.timetable, zone, installation.clock.now())
    return spec, warnings + spec.remarks()


def switch(installation: Installation, row: TriggerRow, *, on: bool) -> Trigger:
    """Turn a trigger on or off. Turning one off takes fewer rights."""
    if on:
        _checked_dag(installation, row)
    else:
        rights.check_acts_as(dag_actions.require(installation, row.dag_id).head, row.spec.runs_as)
    leader.ask(installation, SwitchTrigger(row.dag_id, row.id, None if on else _disabled()))
    return details(installation, row.id)


def remove(installation: Installation, row: TriggerRow) -> None:
    """Remove an added trigger, and cancel its runs that have yet to begin."""
    _checked_dag(installation, row)
    leader.ask(installation, RemoveTrigger(row.dag_id, row.id, whoami()))


def rotate_token(installation: Installation, row: TriggerRow) -> TriggerWithToken:
    """Give a webhook a new token, which ends the old one."""
    _checked_dag(installation, row)
    if not row.spec.takes_token:
        raise UserError(f"Trigger {row.id} takes no token. It fires on: {row.spec.subject}.")
    token, token_hash = webhooks.new_token()
    leader.ask(installation, SetToken(row.dag_id, row.id, token_hash))
    return {**details(installation, row.id), "token": token}


def _checked_dag(installation: Installation, row: TriggerRow) -> StoredDag:
    """Return the trigger's DAG, if the caller may change the trigger."""
    dag = dag_actions.require(installation, row.dag_id)
    rights.check_trigger(dag.head, row.spec)
    return dag


def _disabled() -> str:
    return f"disabled by {whoami()}"


def details(installation: Installation, trigger_id: str) -> Trigger:
    """Return one trigger."""
    row = require(installation, trigger_id)
    dag = dag_actions.require(installation, row.dag_id)
    with installation.database.read() as conn:
        others = triggers.load(conn, [row.dag_id])
    aside = dag_actions.set_aside_entries(installation, dag)
    return _describe(row, dag, others, aside, installation.clock.now())


def listing(installation: Installation, dag_id: str | None) -> list[Trigger]:
    """Return the triggers of one DAG, or of all that are not retired."""
    with installation.database.read() as conn:
        rows = triggers.load(conn, None if dag_id is None else [dag_id])
        stored = dags.load(conn, {row.dag_id for row in rows})
        aside = set_aside.by_dag(conn, stored.values())
    now, by_dag = installation.clock.now(), dag_actions.triggers_by_dag(rows)
    return [
        _describe(row, stored[row.dag_id], by_dag[row.dag_id], aside.get(row.dag_id, []), now)
        for row in rows
        if dag_id is not None or not stored[row.dag_id].retired_at
    ]


def _describe(
    row: TriggerRow,
    dag: StoredDag,
    others: Sequence[TriggerRow],
    aside: Sequence[Entry],
    now: datetime,
) -> Trigger:
    spec, polled_at = row.spec, row.state.polled_at
    stopped = next((f"set aside. {e.reason}" for e in aside if e.owner.covers(row.id)), None)
    idle = stopped or row.off_reason or dag.paused_at or dag.retired_at
    problem = webhooks.credential_problem(row) if spec.takes_token else row.state.problem
    schedule = None if idle else cron_ticks.schedule_of(spec, dag.head, row.created_at)
    ticks = [tick.at for tick in schedule.upcoming(now, _NEXT_TICKS)] if schedule else []
    trigger: Trigger = {
        "id": row.id,
        "kind": spec.kind,
        "dag_id": row.dag_id,
        "label": spec.label,
        "on": spec.description,
        "declared": row.declared,
        "enabled": row.off_reason is None,
        "off_reason": row.off_reason,
        "overlap": spec.overlap,
        "runs_as": spec.runs_as,
        "inputs": json.loads(spec.inputs),
        "next_fire_at": ticks[0] if ticks else None,
        "next_fire_times": ticks,
        "problem": stopped or problem,
        "settings": msgspec.to_builtins(spec.arguments()),
    }
    if spec.takes_calls:
        trigger["path"] = triggers.call_path(row, others)
    if spec.poll_seconds or not spec.starts_runs:
        trigger["polled_at"] = polled_at
    if spec.poll_seconds:
        next_at = polled_at and polled_at + timedelta(seconds=spec.poll_seconds)
        trigger["next_poll_at"] = None if idle else next_at
    return trigger


def firings(
    installation: Installation, name: str | None, *, problems: bool, limit: int | None
) -> list[Firing]:
    """Return the history of one trigger, of one DAG's triggers, or of all."""
    with installation.database.read() as conn:
        rows = triggers.load(conn)
        if name is not None:
            of_dag = [row for row in rows if row.dag_id == name.strip()]
            rows = of_dag or [require(installation, name)]
        dag_id = None if name is None else rows[0].dag_id
        ids = [row.id for row in rows]
        entries = history.recent(conn, dag_id, problems=problems, limit=limit, trigger_ids=ids)
    return [cast(Firing, entry._asdict()) for entry in entries]


def status(installation: Installation) -> Status:
    """Return whether anything is running the triggers, and the problems of those that are on."""
    scheduler, listed = leader.running_scheduler(installation), listing(installation, None)
    listener = leader.listener_status(installation) if scheduler else leader.ListenerStatus()
    enabled, logs = [each for each in listed if each["enabled"]], installation.log_folder()
    problems: list[_Problem] = []
    for trigger in enabled:
        if problem := trigger["problem"]:
            id_, dag_id = trigger["id"], trigger["dag_id"]
            log = str(poll_log(logs, dag_id, id_)) if "polled_at" in trigger else None
            problems.append({"id": id_, "dag_id": dag_id, "problem": problem, "log": log})
    return {
        "running": scheduler is not None,
        "scheduler": str(scheduler) if scheduler else None,
        "listener": listener.url,
        "listener_problem": listener.problem,
        "enabled": len(enabled),
        "disabled": len(listed) - len(enabled),
        "problems": problems,
    }
