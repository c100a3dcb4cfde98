"""Adding triggers to an installation, and looking after all triggers."""

import json
import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import msgspec

from dag_parser.sdk import triggers as sdk
from dag_parser.spec.errors import did_you_mean
from dag_parser.spec.triggers import ADDABLE_KINDS, AnyTrigger
from dag_parser.timetables.building import check_days
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader
from scheduler.actions.access import rights
from scheduler.actions.dags import set_aside_entries
from scheduler.actions.installation import Installation, whoami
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

log = logging.getLogger("dagbeat")

_COMING = 3


def require(installation: Installation, trigger_id: str) -> TriggerRow:
    name = trigger_id.strip().lower()
    with installation.database.read() as conn:
        for row in triggers.load(conn, id_=name) if name.isprintable() else ():
            return row
        if owner := owners.stored_triggers(conn, None).get(name):
            raise UserError(f"Trigger {name} cannot be read. `{owner.removal}` removes it.")
        hint = did_you_mean(name, (row.id for row in triggers.load(conn)))
    raise UserError(
        f"There is no trigger {name!r}.{hint or ' `dagbeat triggers list` shows them.'}"
    )


def add(
    installation: Installation,
    dag: StoredDag,
    kind: str,
    arguments: Mapping[str, Any],
    *,
    disabled: bool,
) -> dict[str, Any]:
    dag_actions.require_live(dag)
    spec, id_ = _build(installation, dag, kind, arguments), f"{kind}-{os.urandom(6).hex()}"
    token, token_hash = webhooks.new_token() if spec.takes_token else (None, None)
    off_reason = _disabled() if disabled else None
    leader.ask(
        installation, SaveTrigger(dag.head.dag_id, id_, spec, time.time(), token_hash, off_reason)
    )
    return details(installation, id_) | ({"token": token} if token else {})


def update(
    installation: Installation, row: TriggerRow, changes: Mapping[str, Any]
) -> dict[str, Any]:
    """An input that is given joins those that the trigger has."""
    _check_owns(installation, row)
    if not row.spec.starts_runs:
        raise UserError(f"Trigger {row.id} is an asset's watcher. Change it in the DAG's file.")
    kept = row.spec.arguments_kept(changes)
    if row.spec.kind == "cron":
        kept = cron_options.arguments_kept(kept, changes)
    inputs = {"inputs": kept["inputs"] | changes.get("inputs", {})}
    dag = dag_actions.require(installation, row.dag_id)
    spec = _build(installation, dag, row.spec.kind, {**kept, **changes, **inputs})
    leader.ask(installation, SaveTrigger(row.dag_id, row.id, spec, time.time()))
    return details(installation, row.id)


def _build(
    installation: Installation, dag: StoredDag, kind: str, arguments: Mapping[str, Any]
) -> AnyTrigger:
    """Build a spec with the SDK's class, so that added and declared triggers cannot differ."""
    build: Callable[..., sdk.Trigger]
    build = cron_options.cron if kind == "cron" else sdk.class_of(ADDABLE_KINDS[kind])
    spec = build(**arguments).spec
    rights.check_trigger(dag.head, spec)
    if spec.upstream_dag:
        dag_actions.require(installation, spec.upstream_dag)
    if problem := cron_ticks.timetable_problem(spec, dag.head):
        raise UserError(problem)
    if own := spec.clock_in(dag.head.timezone):
        check_days(own[0].timetable, own[1], installation.clock.now())
    for remark in spec.remarks():
        log.warning("%s", remark)
    return spec


def switch(installation: Installation, row: TriggerRow, *, on: bool) -> dict[str, Any]:
    _check_owns(installation, row, to_stop=not on)
    leader.ask(installation, SwitchTrigger(row.dag_id, row.id, None if on else _disabled()))
    return details(installation, row.id)


def remove(installation: Installation, row: TriggerRow) -> None:
    _check_owns(installation, row)
    leader.ask(installation, RemoveTrigger(row.dag_id, row.id, whoami()))


def rotate_token(installation: Installation, row: TriggerRow) -> dict[str, Any]:
    _check_owns(installation, row)
    if not row.spec.takes_token:
        raise UserError(f"Trigger {row.id} takes no token. It fires on: {row.spec.subject}.")
    token, token_hash = webhooks.new_token()
    leader.ask(installation, SetToken(row.dag_id, row.id, token_hash))
    return details(installation, row.id) | {"token": token}


def _check_owns(installation: Installation, row: TriggerRow, *, to_stop: bool = False) -> None:
    head = dag_actions.require(installation, row.dag_id).head
    if to_stop:
        rights.check_acts_as(head, row.spec.runs_as)
    else:
        rights.check_trigger(head, row.spec)


def _disabled() -> str:
    return f"disabled by {whoami()}"


def details(installation: Installation, trigger_id: str) -> dict[str, Any]:
    row = require(installation, trigger_id)
    dag = dag_actions.require(installation, row.dag_id)
    return _summary(row, dag, set_aside_entries(installation, dag), installation.clock.now())


def listing(installation: Installation, dag_id: str | None) -> list[dict[str, Any]]:
    with installation.database.read() as conn:
        rows = triggers.load(conn, None if dag_id is None else [dag_id])
        owners = dags.load(conn, {row.dag_id for row in rows})
        aside = set_aside.by_dag(conn, owners.values())
    now = installation.clock.now()
    return [
        _summary(row, owners[row.dag_id], aside.get(row.dag_id, []), now)
        for row in rows
        if dag_id is not None or not owners[row.dag_id].retired_at
    ]


def _summary(
    row: TriggerRow, dag: StoredDag, aside: Sequence[Entry], now: datetime
) -> dict[str, Any]:
    spec, state = row.spec, row.state
    stopped = next((f"set aside. {e.reason}" for e in aside if e.owner.covers(row.id)), None)
    idle = stopped or row.off_reason or dag.paused_at or dag.retired_at
    coming: list[datetime] = []
    if not idle and (schedule := cron_ticks.schedule_of(spec, dag.head, row.created_at)):
        coming = [tick.at for tick in schedule.upcoming(now, _COMING)]
    summary = {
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
        "next_fire_at": coming[0] if coming else None,
        "next_fire_times": coming,
        "problem": stopped
        or (webhooks.credential_problem(row) if spec.takes_token else state.problem),
        "settings": msgspec.to_builtins(spec.arguments()),
    }
    if spec.takes_calls:
        summary["path"] = f"/hooks/{row.id}"
    if not spec.starts_runs:
        summary["polled_at"] = state.polled_at  # of its last failure
    if spec.poll_seconds:
        at = state.polled_at
        summary["polled_at"] = at
        summary["next_poll_at"] = None if idle else at and at + timedelta(seconds=spec.poll_seconds)
    return summary


def firings(
    installation: Installation, name: str | None, *, problems: bool, limit: int | None
) -> list[dict[str, Any]]:
    """Of one trigger, of one DAG's triggers, or of all."""
    with installation.database.read() as conn:
        rows = triggers.load(conn)
        if name is not None:
            rows = [row for row in rows if row.dag_id == name.strip()] or [
                require(installation, name)
            ]
        dag_id = None if name is None else rows[0].dag_id
        ids = [row.id for row in rows]
        entries = history.recent(conn, dag_id, problems=problems, limit=limit, trigger_ids=ids)
    return [entry._asdict() for entry in entries]


def status(installation: Installation) -> dict[str, Any]:
    holder, listed, logs = (
        leader.running_scheduler(installation),
        listing(installation, None),
        installation.log_folder(),
    )
    listener = leader.listener_status(installation) if holder else leader.ListenerStatus()
    counts = Counter(trigger["enabled"] for trigger in listed)
    return {
        "running": holder is not None,
        "scheduler": holder and str(holder),
        "listener": listener.url,
        "listener_problem": listener.problem,
        "enabled": counts[True],
        "disabled": counts[False],
        "problems": [
            {name: trigger[name] for name in ("id", "dag_id", "problem")} | {"log": kept}
            for trigger in listed
            if trigger["problem"] and trigger["enabled"]
            for path in [poll_log(logs, trigger["dag_id"], trigger["id"])]
            for kept in [str(path) if "polled_at" in trigger else None]
        ],
    }
