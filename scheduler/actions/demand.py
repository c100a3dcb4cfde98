"""Asking for freshness, and seeing how demand stands."""

import logging
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any, Literal

from dag_parser.dynamic.demand import Tide, Wave, Window
from dag_parser.spec.demand import WEEKDAYS, WindowSpec
from dag_parser.timetables import format_duration
from dag_parser.timetables.windows import opening
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader
from scheduler.actions.installation import Installation
from scheduler.loop.why.survey import Survey
from scheduler.rules import gate
from scheduler.rules.blockers import blocker
from scheduler.rules.demand import tide_due
from scheduler.rules.loose_ends import unreached_by_demand
from scheduler.rules.requests import SetWindow, Want
from scheduler.rules.supply import Node
from scheduler.store import dags
from scheduler.store.dags import StoredDag

log = logging.getLogger("dagbeat")

Verb = Literal["tap", "pulse", "wave", "remove", "sleep", "wake"]
Holds = Callable[[str], gate.Hold | None]


def want(found: Installation, dag: StoredDag, verb: Verb) -> None:
    dag_id = dag.head.dag_id
    if verb not in ("remove", "sleep"):
        dag_actions.require_live(dag)
    if verb == "wave" or verb == "remove":
        leader.ask(found, Want(dag_id, "stand", Wave.spec if verb == "wave" else None))
    else:
        leader.ask(found, Want(dag_id, verb))
    if verb not in ("remove", "sleep"):
        _warn_of_unreached(found, dag_id)


def tide(found: Installation, dag: StoredDag, limit: str) -> None:
    dag_actions.require_live(dag)
    leader.ask(found, Want(dag.head.dag_id, "stand", Tide(limit).spec))
    _warn_of_unreached(found, dag.head.dag_id)


def _warn_of_unreached(found: Installation, dag_id: str) -> None:
    with found.database.read() as conn:
        nodes = Survey(conn, found.clock.now()).demand([dag_id]).nodes.values()
    for remark in (remark for node in nodes for remark in unreached_by_demand(node.head)):
        log.warning("%s", remark)


def add_window(found: Installation, dag: StoredDag, arguments: Mapping[str, Any]) -> dict[str, Any]:
    window = Window(**arguments).spec(dag.head.timezone)
    leader.ask(found, SetWindow(dag.head.dag_id, window.name, window))
    return _window(window, found.clock.now(), declared=False)


def remove_window(found: Installation, dag: StoredDag, name: str) -> None:
    leader.ask(found, SetWindow(dag.head.dag_id, name.strip(), None))


def status(found: Installation, dag_id: str | None) -> list[dict[str, Any]]:
    """Of every DAG, or of one and those upstream of it. Sources come first."""
    with found.database.read() as conn:
        survey = Survey(conn, found.clock.now())
        names = [dag_id] if dag_id else dags.names(conn)
        nodes = survey.demand(names).nodes
        survey.load(nodes)
        return [
            summary(node, survey.now, survey.demand_hold)
            for node in sorted(nodes.values(), key=lambda node: (node.depth, node.dag_id))
            if node.dag_id == dag_id or not survey.dag(node.dag_id).stored.retired_at
        ]


def summary(node: Node, now: datetime, hold: Holds) -> dict[str, Any]:
    state, blocked = node.state, blocker(node, now, hold)
    return {
        "dag_id": node.dag_id,
        "freshness": state.succeeded and state.succeeded.at,
        "standing": state.standing and dag_actions.standing_in_words(state.standing),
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
