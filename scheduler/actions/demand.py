"""Asking for a DAG to be fresh (tap, pulse, wave, tide), its windows, and the state of demand."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from dag_parser.sdk.schedules import demand as sdk
from dag_parser.spec.demand import WEEKDAYS, WindowSpec
from dag_parser.timetables.demand_windows import opening
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader
from scheduler.actions.installation import Installation
from scheduler.actions.results import (
    Doc,
    Masked,
    Remarks,
    Result,
    from_attributes,
    masked,
    with_remarks,
)
from scheduler.errors import Conflict, UserError
from scheduler.explain.stored_state import StoredState
from scheduler.rules.access.grants import identity_of
from scheduler.rules.containment import DEMAND
from scheduler.rules.demand.blockers import blocker
from scheduler.rules.demand.graph import DemandNode
from scheduler.rules.demand.propagation import tide_due
from scheduler.rules.demand.pulse import Outcome, plan_pulse
from scheduler.rules.fingerprints import digest
from scheduler.rules.ingest.cross_dag_checks import unreached_by_demand
from scheduler.rules.requests import ChangeDemand, SetWindow
from scheduler.rules.schedules.descriptions import format_seconds
from scheduler.store.access import grants
from scheduler.store.containment import set_aside
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag

Verb = Literal["tap", "pulse", "wave", "tide", "remove", "sleep", "wake"]


class Window(Result):
    """A recurring time in which a DAG's source has new data, with its present or next opening."""

    name: str
    every: str
    start: str
    duration: str
    on: list[str]
    timezone: str
    declared: bool
    opens_at: datetime | None
    closes_at: datetime | None


class Blocker(Result):
    """What keeps a DAG's demand from being met."""

    code: str
    dag_id: str
    message: str
    remedy: str | None
    until: datetime | None


class Demand(Remarks):
    """How fresh a DAG is, and what demand it holds."""

    dag_id: str
    freshness: datetime | None
    standing: str | None
    asleep: bool
    pull: bool
    targets: Sequence[datetime]
    next_target_at: datetime | None
    sources: list[str]
    windows: list[Window]
    blocker: Blocker | None


class PulsedDag(Result):
    """What a pulse would do about one DAG."""

    dag_id: str
    outcome: Outcome
    reason: Masked[str | None]


class PulsePreview(Result):
    """What a pulse would run, with sources before their consumers."""

    steps: list[PulsedDag]
    refusal: Annotated[Masked[str | None], Doc("Why it could not make the DAG fresh.")]
    remarks: Annotated[Masked[list[str]], Doc("Producers that it does not reach.")]
    fingerprint: Annotated[str, Doc("Send it back to run these DAGs and no others.")]


def preview_pulse(installation: Installation, dag: StoredDag) -> PulsePreview:
    """Say what a pulse would run, and change nothing."""
    dag_actions.require_live(dag)
    with installation.database.read() as conn:
        stored = StoredState(conn, installation.clock.now())
        nodes = stored.demand([dag.head.dag_id]).nodes
        stored.load(nodes)
        aside = set_aside.by_dag(conn, [stored.dag(name).stored for name in nodes])

        def refusal(node: DemandNode) -> str | None:
            for entry in aside.get(node.dag_id, ()):
                if entry.owner.covers(DEMAND):
                    return f"it is set aside: {entry.reason}"
            review = grants.review(conn, node.head, identity_of(node.head, None))
            return str(review.obstacles[0]) if review and review.obstacles else None

        steps = plan_pulse(nodes[dag.head.dag_id], stored.now, stored.demand_block_reason, refusal)
    refused = (f"DAG {s.dag_id!r} is refused: {s.reason}" for s in steps if s.outcome == "refused")
    return {
        "steps": [from_attributes(PulsedDag, step) for step in steps],
        "refusal": next(refused, None),
        "remarks": [text for s in steps for text in unreached_by_demand(nodes[s.dag_id].head)],
        "fingerprint": digest([step.dag_id for step in steps]),
    }


def check_pulse(installation: Installation, dag: StoredDag, fingerprint: str) -> None:
    """Refuse a pulse that cannot make the DAG fresh, or that differs from its preview."""
    preview = preview_pulse(installation, dag)
    if preview["refusal"]:
        raise UserError(masked(preview["refusal"]))
    if preview["fingerprint"] != fingerprint:
        raise Conflict("What it would run has changed since its preview, so nothing was started.")


def send(installation: Installation, dag: StoredDag, verb: Verb, limit: str = "") -> list[Demand]:
    """Change a DAG's demand, and return its `status`. Only a tide takes a `limit`."""
    dag_id, adds_demand = dag.head.dag_id, verb not in ("remove", "sleep")
    if adds_demand:
        dag_actions.require_live(dag)
    if verb == "tide":
        request = ChangeDemand(dag_id, "stand", sdk.Tide(limit).spec)
    elif verb == "wave" or verb == "remove":
        request = ChangeDemand(dag_id, "stand", sdk.Wave.spec if verb == "wave" else None)
    else:
        request = ChangeDemand(dag_id, verb)
    leader.ask(installation, request)
    return status(installation, dag_id, remarks=adds_demand)


def add_window(installation: Installation, dag: StoredDag, arguments: Mapping[str, Any]) -> Window:
    """Add a window to a DAG, given the arguments of the SDK's `Window`."""
    window = sdk.Window(**arguments).spec(dag.head.timezone)
    leader.ask(installation, SetWindow(dag.head.dag_id, window.name, window))
    return _window(window, installation.clock.now(), declared=False)


def remove_window(installation: Installation, dag: StoredDag, name: str) -> None:
    """Remove a window that `add_window` added."""
    leader.ask(installation, SetWindow(dag.head.dag_id, name.strip(), None))


def status(
    installation: Installation, dag_id: str | None, *, remarks: bool = False
) -> list[Demand]:
    """Return the demand of every DAG, or of one and those upstream of it. Sources come first.

    With `remarks`, the row of `dag_id` names the producers that its demand does not reach.
    """
    with installation.database.read() as conn:
        stored = StoredState(conn, installation.clock.now())
        nodes = stored.demand([dag_id] if dag_id else dags.names(conn)).nodes
        stored.load(nodes)
        unreached = (remark for node in nodes.values() for remark in unreached_by_demand(node.head))
        rows = [
            _summary(node, stored)
            for node in sorted(nodes.values(), key=lambda node: (node.depth, node.dag_id))
            if node.dag_id == dag_id or not stored.dag(node.dag_id).stored.retired_at
        ]
    return [with_remarks(r, unreached) if remarks and r["dag_id"] == dag_id else r for r in rows]


def row_of(dag: StoredDag, rows: list[Demand]) -> Demand:
    """Pick a DAG's own row from its `status`."""
    return next(row for row in rows if row["dag_id"] == dag.head.dag_id)


def _summary(node: DemandNode, stored: StoredState) -> Demand:
    state, now = node.state, stored.now
    blocked = blocker(node, now, stored.demand_block_reason)
    standing = state.standing
    return {
        "dag_id": node.dag_id,
        "freshness": state.succeeded.at if state.succeeded else None,
        "standing": dag_actions.describe_standing_trigger(standing) if standing else None,
        "asleep": state.slept is not None,
        "pull": state.pull,
        "targets": state.targets,
        "next_target_at": tide_due(node, now),
        "sources": sorted(source.dag_id for source in node.sources),
        "windows": [_window(w, now, declared=w in node.spec.windows) for w in node.windows],
        "blocker": from_attributes(Blocker, blocked) if blocked else None,
    }


def _window(window: WindowSpec, now: datetime, *, declared: bool) -> Window:
    opens, closes, _ = opening(window, now) or (None, None, None)
    return {
        "name": window.name,
        "every": format_seconds(window.every),
        "start": window.start.time().isoformat(),
        "duration": format_seconds(window.duration),
        "on": [WEEKDAYS[day] for day in window.on],
        "timezone": window.timezone,
        "declared": declared,
        "opens_at": opens,
        "closes_at": closes,
    }
