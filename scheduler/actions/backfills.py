"""Planning, starting, watching and cancelling backfills."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import structs

from scheduler.actions import dags as dag_actions
from scheduler.actions import leader, rights, typed
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import Refusal
from scheduler.rules import backfills as rules
from scheduler.rules.backfills import Existing, LanePlan, Options, Plan, Series, Step, TickSource
from scheduler.rules.lineage import Lineage
from scheduler.rules.requests import CancelBackfill, StartBackfill
from scheduler.rules.schedule import SCHEDULE, Tick
from scheduler.rules.states import RunState
from scheduler.store import backfills, dags
from scheduler.store.backfills import BackfillRow
from scheduler.store.dags import StoredDag

_PAGE = 2_000
_UNSTORED = -1  # the id of a backfill that is only being previewed


class Proposal(NamedTuple):
    plan: Plan
    left_out: list[str]  # the consumers below the DAG that the plan does not run


def span(dag: StoredDag, first: str, last: str) -> tuple[datetime, datetime]:
    zone = dag_actions.zone_of(dag)
    begins = typed.instant(first, "--from", zone)
    ends = typed.instant(last, "--to", zone, end_of_day=True)
    if ends < begins:
        raise Refusal(f"--to ({last}) is before --from ({first}). For newest first, use --reverse.")
    return begins, ends


def propose(found: Installation, dag: StoredDag, options: Options) -> Proposal:
    dag_actions.require_live(dag)
    dag_id = options.dag_id
    with found.database.read() as conn:
        live = dags.load(conn, {dag_id, *dags.linked(conn)})
        snapshots = dags.current_snapshots(conn)
        lineage = Lineage({id_: each.head for id_, each in live.items()})
        needs = lineage.lanes(dag_id) if options.downstream else {dag_id: ()}
        versions = dags.load_versions(conn, [live[name].version_id for name in needs])
    if options.reverse and any(t.depends_on_past for v in versions.values() for t in v.spec.tasks):
        raise Refusal("A task has depends_on_past, so its runs go oldest first. Drop --reverse.")
    schedules = (live[name].schedule for name in lineage.clocks_above(dag_id))
    sources = tuple(dict.fromkeys(TickSource(s.clock, s.zone, s.anchor) for s in schedules if s))
    if not sources:
        raise Refusal(
            f"DAG {dag_id!r} has no ticks to backfill: neither it nor any DAG that feeds it has a "
            f"clock schedule. For one run, use `dagbeat dags trigger {dag_id} --logical-date T`."
        )
    lanes = tuple(
        LanePlan(
            name,
            SCHEDULE if name == dag_id and dag.schedule else rules.BY_DATASETS,
            live[name].version_id,
            snapshots[live[name].source],
            producers,
        )
        for name, producers in needs.items()
    )
    plan = Plan(
        options, found.clock.now(), sources, lanes, whoami(), identity=rights.own_identity()
    )
    left_out = [name for name in lineage.below(dag_id) if name not in needs]
    return Proposal(structs.replace(plan, ticks=Series(plan).count()), left_out)


def preview(found: Installation, plan: Plan) -> Iterator[tuple[str, Tick, Step]]:
    """What the backfill would do about each tick of each lane, if all of its runs succeeded."""
    series, position = Series(plan), None
    ran = Existing(None, None, RunState.SUCCESS, _UNSTORED)
    while page := series.page(position, _PAGE):
        position = page[-1].at
        with found.database.read() as conn:
            runs = {lane.dag_id: backfills.existing(conn, lane, page) for lane in plan.lanes}
        for tick in page:
            after: dict[str, Existing | None] = {}
            for lane in plan.lanes:
                own = runs[lane.dag_id].get(tick.at)
                producers = [after[name] for name in lane.producers]
                done = own if own is None or own.state.finished else own._replace(state=ran.state)
                step = rules.step(_UNSTORED, plan.options.reprocess, own, producers)
                step = Step.REPROCESS if step == Step.WAIT else step
                after[lane.dag_id] = ran if step in (Step.START, Step.REPROCESS) else done
                yield lane.dag_id, tick, step


def start(found: Installation, plan: Plan) -> tuple[int, bool]:
    """Returns the backfill's id, and whether it is an unfinished one that is now resumed."""
    for lane in plan.lanes:
        rights.check_acts_as(dag_actions.require(found, lane.dag_id).head)
    backfill_id, resumed = leader.ask(found, StartBackfill(plan))
    return backfill_id, resumed


def wait(
    found: Installation,
    backfill_id: int,
    on_progress: Callable[[BackfillRow], None],
    *,
    slots: int,
    local: bool,
) -> None:
    def finished() -> bool:
        backfill = require(found, backfill_id)
        on_progress(backfill)
        return backfill.state.finished

    leader.see_through(found, finished, backfill_id=backfill_id, slots=slots, local=local)


def require(found: Installation, backfill_id: int) -> BackfillRow:
    with found.database.read() as conn:
        for backfill in backfills.load(conn, id_=backfill_id):
            return backfill
    raise Refusal(f"There is no backfill {backfill_id}. `dagbeat backfills list` shows their ids.")


def listing(found: Installation, dag_id: str | None) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        return [summary(backfill) for backfill in backfills.load(conn, dag_id=dag_id)]


def summary(backfill: BackfillRow) -> dict[str, Any]:
    plan = backfill.plan
    options = structs.asdict(plan.options)
    options["from"], options["to"] = options.pop("first"), options.pop("last")
    own = {"id": backfill.id, "state": backfill.state, "by": plan.by, "total": backfill.total}
    times = {"created_at": plan.made_at, "ended_at": backfill.ended_at}
    return own | options | backfill.tally() | times


def cancel(found: Installation, backfill_id: int) -> None:
    require(found, backfill_id)
    leader.ask(found, CancelBackfill(backfill_id, whoami()))
