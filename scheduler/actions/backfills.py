"""Planning, previewing, starting, waiting for and cancelling backfills."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, cast

from msgspec import structs
from sqlalchemy import Connection
from typing_extensions import TypedDict

from dag_parser.spec.errors import Argument
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader, user_input
from scheduler.actions.access import rights
from scheduler.actions.access.caller import whoami
from scheduler.actions.installation import Installation
from scheduler.actions.results import Result, Unlisted
from scheduler.errors import UserError
from scheduler.loop.backfills.tick_decisions import LaneDecider
from scheduler.rules import backfills as rules
from scheduler.rules.backfills import ExistingRun, Options, Plan, TickAction, TickSeries, TickSource
from scheduler.rules.datasets.lineage import Lineage
from scheduler.rules.requests import CancelBackfill, StartBackfill
from scheduler.rules.schedules.schedule import SCHEDULE, Tick
from scheduler.rules.states import RunState, TaskState
from scheduler.rules.tasks.graph import Graph
from scheduler.store import backfills
from scheduler.store.backfills import BackfillRow
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs import dag_runs

_PAGE = 500
_UNSTORED = -1  # the id of a backfill that is only being previewed


_Range = TypedDict("_Range", {"from": datetime, "to": datetime})


class Backfill(Result, _Range):
    """A backfill's options, and how far it has come."""

    id: int
    state: RunState
    by: str
    total: int
    dag_id: str
    reverse: Unlisted[bool]
    reprocess: rules.Reprocess
    max_active_runs: Unlisted[int | None]
    downstream: Unlisted[bool]
    resume: bool
    succeeded: int
    failed: int
    cancelled: int
    left_alone: int
    blocked: int
    created_at: datetime
    ended_at: datetime | None


class Started(Backfill):
    """A backfill that was asked for. `resumed` says that it is an earlier, unfinished one."""

    resumed: bool


class Proposal(NamedTuple):
    """A backfill's plan, before it is stored."""

    plan: Plan
    left_out: list[str]  # the consumers below the DAG that the plan does not run


class Planned(NamedTuple):
    """What a backfill would do about one tick of one DAG."""

    dag_id: str
    tick: Tick
    step: TickAction
    repeats: list[str]  # the tasks that had succeeded in the tick's run, and would run again


@dataclass
class Totals:
    """The totals of a preview."""

    steps: Counter[TickAction] = field(default_factory=Counter)
    repeating: int = 0  # runs in which tasks that had succeeded would run again
    repeats: set[str] = field(default_factory=set)  # those tasks

    @classmethod
    def of(cls, preview: Iterable[Planned]) -> "Totals":
        totals = cls()
        for planned in preview:
            totals.steps[planned.step] += 1
            totals.repeating += bool(planned.repeats)
            totals.repeats.update(planned.repeats)
        return totals


def parse_range(dag: StoredDag, first: str, last: str) -> tuple[datetime, datetime]:
    """Parse the first and last logical dates of a backfill, in the DAG's time zone."""
    zone, from_, to = dag_actions.zone_of(dag), Argument("--from"), Argument("--to")
    begins = user_input.instant(first, from_, zone)
    ends = user_input.instant(last, to, zone, end_of_day=True)
    if ends < begins:
        remedy = "For newest first, use ", Argument("--reverse"), "."
        raise UserError(to, f" ({last}) is before ", from_, f" ({first}). ", *remedy)
    return begins, ends


def propose(installation: Installation, dag: StoredDag, options: Options) -> Proposal:
    """Plan a backfill without storing it, or refuse options that cannot work."""
    dag_actions.require_live(dag)
    if options.resume and not options.can_resume:
        remedy = "Set ", Argument("--reprocess"), " to failed or failed-only."
        raise UserError(Argument("--resume"), " goes on with runs that failed. ", *remedy)
    dag_id = options.dag_id
    with installation.database.read() as conn:
        live = dags.load(conn, {dag_id, *dags.with_datasets(conn)})
        snapshots = dags.current_snapshots(conn)
        lineage = Lineage({id_: each.head for id_, each in live.items()})
        needs = lineage.lanes(dag_id) if options.downstream else {dag_id: ()}
        versions = dags.load_versions(conn, [live[name].version_id for name in needs])
    if options.reverse and any(t.depends_on_past for v in versions.values() for t in v.spec.tasks):
        cause = "A task has depends_on_past, so its runs go oldest first."
        raise UserError(f"{cause} Drop ", Argument("--reverse"), ".")
    schedules = (live[name].schedule for name in lineage.clocks_above(dag_id))
    sources = tuple(dict.fromkeys(TickSource(s.clock, s.zone, s.anchor) for s in schedules if s))
    if not sources:
        raise UserError(
            f"DAG {dag_id!r} has no ticks to backfill: neither it nor any DAG that feeds it has a "
            f"clock schedule. For one run, use `dagbeat dags trigger {dag_id} --logical-date T`."
        )
    lanes = tuple(
        rules.LanePlan(
            name,
            SCHEDULE if name == dag_id and dag.schedule else rules.BY_DATASETS,
            live[name].version_id,
            snapshots[live[name].source],
            producers,
        )
        for name, producers in needs.items()
    )
    now, identity = installation.clock.now(), rights.own_identity()
    plan = Plan(options, now, sources, lanes, whoami(), identity=identity, by_logical_date=True)
    left_out = [name for name in lineage.below(dag_id) if name not in needs]
    return Proposal(structs.replace(plan, ticks=TickSeries(plan).count()), left_out)


def preview(installation: Installation, plan: Plan) -> Iterator[Planned]:
    """Yield what the backfill would do about each tick of each DAG, if all its runs succeeded."""
    with installation.database.read() as conn:
        versions = dags.load_versions(conn, [lane.version_id for lane in plan.lanes])
    lanes = [
        LaneDecider(_UNSTORED, plan.options, lane, Graph(versions[lane.version_id].spec))
        for lane in plan.lanes
    ]
    series, position = TickSeries(plan), None
    while page := series.page(position, _PAGE):
        position = page[-1].at
        with installation.database.read() as conn:
            planned = _preview_page(conn, lanes, page)
        yield from planned


def _preview_page(conn: Connection, lanes: list[LaneDecider], page: list[Tick]) -> list[Planned]:
    existing = [backfills.existing(conn, decider.lane, page) for decider in lanes]
    planned, reprocessed = [], {}
    for tick in page:
        after: dict[str, ExistingRun | None] = {}  # each DAG's run once the backfill is done
        emits: dict[str, set[str]] = {}
        for decider, own in zip(lanes, (each.get(tick.at) for each in existing), strict=True):
            dag_id, above, tasks = decider.lane.dag_id, decider.lane.producers, decider.graph.tasks
            expected = {uri for name in above for uri in emits[name]}
            step, cleared = decider.decide(conn, own, [after[name] for name in above], expected)
            step = TickAction.REPROCESS if step == TickAction.WAIT else step
            again = {t.task_id for t in cleared} if step == TickAction.RESUME else tasks
            emits[dag_id] = {uri for t in again for uri in tasks[t].outlets} if step.runs else set()
            if step.runs:
                after[dag_id] = ExistingRun(None, own and own.run_id, RunState.SUCCESS, _UNSTORED)
            elif own and not own.state.finished:
                after[dag_id] = own._replace(state=RunState.SUCCESS)
            else:
                after[dag_id] = own
            repeats = sorted({t.task_id for t in cleared if t.state == TaskState.SUCCESS})
            planned.append(Planned(dag_id, tick, step, repeats))
            if step == TickAction.REPROCESS and own and own.id:
                reprocessed[own.id] = repeats, tasks.keys()
    for run, succeeded in backfills.succeeded_tasks(conn, reprocessed).items():
        repeats, present = reprocessed[run]
        repeats += sorted(succeeded & present)
    return planned


def start(installation: Installation, plan: Plan) -> tuple[int, bool]:
    """Store a backfill. Return its id, and whether that is an unfinished one being resumed."""
    for lane in plan.lanes:
        rights.check_acts_as(dag_actions.require(installation, lane.dag_id).head)
    backfill_id, resumed = leader.ask(installation, StartBackfill(plan))
    return backfill_id, resumed


def wait(
    installation: Installation,
    backfill_id: int,
    on_progress: Callable[[BackfillRow], None],
    *,
    slots: int,
    local: bool,
) -> None:
    """Wait until a backfill has finished, executing it here if no scheduler is running."""

    def finished() -> bool:
        backfill = require(installation, backfill_id)
        on_progress(backfill)
        return backfill.state.finished

    leader.wait_or_execute(
        installation, finished, backfill_id=backfill_id, slots=slots, local=local
    )


def require(installation: Installation, backfill_id: int) -> BackfillRow:
    """Return a stored backfill, or refuse an unknown id."""
    with installation.database.read() as conn:
        for backfill in backfills.load(conn, id_=backfill_id):
            return backfill
    raise UserError(
        f"There is no backfill {backfill_id}. `dagbeat backfills list` shows their ids."
    )


def listing(installation: Installation, dag_id: str | None) -> list[Backfill]:
    """Return the backfills of one DAG or of all, oldest first."""
    with installation.database.read() as conn:
        return [summary(backfill) for backfill in backfills.load(conn, dag_id=dag_id)]


def summary(backfill: BackfillRow) -> Backfill:
    """Describe a stored backfill."""
    plan = backfill.plan
    options = structs.asdict(plan.options)
    options["from"], options["to"] = options.pop("first"), options.pop("last")
    own = {"id": backfill.id, "state": backfill.state, "by": plan.by, "total": backfill.total}
    times = {"created_at": plan.made_at, "ended_at": backfill.ended_at}
    return cast(Backfill, own | options | backfill.counts() | times)


def cancel(installation: Installation, backfill_id: int, *, teardown: bool = True) -> int:
    """Cancel a backfill. Return how many of its runs still have teardowns to run."""
    dag_ids = require(installation, backfill_id).lanes
    leader.ask(installation, CancelBackfill(backfill_id, whoami(), teardown))
    with installation.database.read() as conn:
        return sum(run.backfill_id == backfill_id for run in dag_runs.unfinished(conn, dag_ids))
