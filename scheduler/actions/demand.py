"""Asking for freshness, and seeing how demand stands."""

import logging
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any, Literal

from dag_parser.sdk.schedules.demand import Tide, Wave, Window
from dag_parser.spec.demand import WEEKDAYS, WindowSpec
from dag_parser.timetables import format_duration
from dag_parser.timetables.demand_windows import opening
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader
from scheduler.actions.installation import Installation
from scheduler.explain.stored_state import StoredState
from scheduler.rules.demand.blockers import blocker
from scheduler.rules.demand.graph import DemandNode
from scheduler.rules.demand.propagation import tide_due
from scheduler.rules.ingest.cross_dag_checks import unreached_by_demand
from scheduler.rules.requests import ChangeDemand, SetWindow
from scheduler.rules.runs import gate
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag

log = logging.getLogger("dagbeat")

Verb = Literal["tap", "pulse", "wave", "remove", "sleep", "wake"]
Holds = Callable[[str], gate.BlockReason | None]


def send(installation: Installation, dag: StoredDag, verb: Verb) -> None:
    dag_id = dag.head.dag_id
    if verb not in ("remove", "sleep"):
        dag_actions.require_live(dag)
    if verb == "wave" or verb == "remove":
        leader.ask(
            installation, ChangeDemand(dag_id, "stand", Wave.spec if verb == "wave" else None)
        )
    else:
        leader.ask(installation, ChangeDemand(dag_id, verb))
    if verb not in ("remove", "sleep"):
        _warn_of_unreached(installation, dag_id)


def tide(installation: Installation, dag: StoredDag, limit: str) -> None:
    dag_actions.require_live(dag)
    leader.ask(installation, ChangeDemand(dag.head.dag_id, "stand", Tide(limit).spec))
    _warn_of_unreached(installation, dag.head.dag_id)


def _warn_of_unreached(installation: Installation, dag_id: str) -> None:
    with installation.database.read() as conn:
        nodes = StoredState(conn, installation.clock.now()).demand([dag_id]).nodes.values()
    for remark in (remark for node in nodes for remark in unreached_by_demand(node.head)):
        log.warning("%s", remark)


def add_window(
    installation: Installation, dag: StoredDag, arguments: Mapping[str, Any]
) -> dict[str, Any]:
    window = Window(**arguments).spec(dag.head.timezone)
    leader.ask(installation, SetWindow(dag.head.dag_id, window.name, window))
    return _window(window, installation.clock.now(), declared=False)


def remove_window(installation: Installation, dag: StoredDag, name: str) -> None:
    leader.ask(installation, SetWindow(dag.head.dag_id, name.strip(), None))


def status(installation: Installation, dag_id: str | None) -> list[dict[str, Any]]:
    """Of every DAG, or of one and those upstream of it. Sources come first."""
    with installation.database.read() as conn:
        survey = StoredState(conn, installation.clock.now())
        names = [dag_id] if dag_id else dags.names(conn)
        nodes = survey.demand(names).nodes
        survey.load(nodes)
        return [
            summary(node, survey.now, survey.demand_hold)
            for node in sorted(nodes.values(), key=lambda node: (node.depth, node.dag_id))
            if node.dag_id == dag_id or not survey.dag(node.dag_id).stored.retired_at
        ]


def summary(node: DemandNode, now: datetime, hold: Holds) -> dict[str, Any]:
    state, blocked = node.state, blocker(node, now, hold)
    return {
        "dag_id": node.dag_id,
        "freshness": state.succeeded and state.succeeded.at,
        "standing": state.standing and dag_actions.describe_standing_trigger(state.standing),
        "asleep": state.slept is not None,
        "pull": state.pull,
        "targets": state.targets,
        "next_target_at": tide_due(node, now),
        "sources": sorted(source.dag_id for source in node.sources),
        "windows": [_window(w, now, declared=w in node.spec.windows) for w in node.windows],
        "blocker": blocked and blocked._asdict(),
    }


def _length(seconds: float) -> str:
    return format_duration(timedelta(seconds=seconds))


def _window(window: WindowSpec, now: datetime, *, declared: bool) -> dict[str, Any]:
    opens, closes, _ = opening(window, now) or (None, None, None)
    return {
        "name": window.name,
        "every": _length(window.every),
        "start": window.start.time().isoformat(),
        "duration": _length(window.duration),
        "on": [WEEKDAYS[day] for day in window.on],
        "timezone": window.timezone,
        "declared": declared,
        "opens_at": opens,
        "closes_at": closes,
    }
