"""Planning, previewing, starting, waiting for and cancelling backfills."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated, Literal, NamedTuple, cast

from msgspec import structs
from sqlalchemy import Connection
from typing_extensions import TypedDict

from dag_parser.spec.errors import Argument
from scheduler.actions import dags as dag_actions
from scheduler.actions import leader, runs, user_input
from scheduler.actions.access import rights
from scheduler.actions.access.caller import whoami
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Result, Unlisted
from scheduler.errors import Conflict, UserError
from scheduler.explain import StoredState
from scheduler.explain.intervals import Intervals
from scheduler.loop.backfills.tick_decisions import LaneDecider
from scheduler.rules import backfills as rules
from scheduler.rules.backfills import (
    ExistingRun,
    LanePlan,
    Options,
    Plan,
    TickAction,
    TickSeries,
    TickSource,
)
from scheduler.rules.datasets.lineage import Lineage
from scheduler.rules.fingerprints import digest
from scheduler.rules.intervals.data_graph import DataGraph
from scheduler.rules.intervals.missing import own_grain
from scheduler.rules.intervals.periods import Coverage
from scheduler.rules.intervals.staleness import PAST
from scheduler.rules.requests import CancelBackfill, StartBackfill
from scheduler.rules.schedules.schedule import BY_DATASETS, Tick
from scheduler.rules.spans import END, Span, hull, merged
from scheduler.rules.states import RunState, TaskState
from scheduler.rules.tasks.graph import Graph
from scheduler.store import backfills, intervals
from scheduler.store.backfills import BackfillRow
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.intervals import StoredRecords
from scheduler.store.runs import dag_runs

PREVIEWED = 5_000  # the ticks that a page previews, and that a fingerprint covers
_PAGE = 500
_UNSTORED = -1  # the id of a backfill that is only being previewed


_Range = TypedDict("_Range", {"from": datetime, "to": datetime})


class Backfill(Result, _Range):
    """A backfill's options, and how far it has come."""

    id: int
    kind: Annotated[Literal["backfill", "repair"], Doc("A repair is stored as a backfill.")]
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
    is_uncovered: bool = False  # it is a period that is left alone, as its datasets do not cover it


@dataclass
class Totals:
    """The totals of a preview."""

    steps: Counter[TickAction] = field(default_factory=Counter)
    repeating: int = 0  # runs in which tasks that had succeeded would run again
    repeats: set[str] = field(default_factory=set)  # those tasks
    uncovered: int = 0  # of those left alone
    rerun: dict[str, list[Span]] = field(default_factory=dict)  # by DAG, the times that it runs for

    @classmethod
    def of(cls, preview: Iterable[Planned]) -> "Totals":
        """Add up a preview, without keeping its ticks in memory."""
        totals = cls()
        for planned in preview:
            totals.steps[planned.step] += 1
            totals.repeating += bool(planned.repeats)
            totals.uncovered += planned.is_uncovered
            totals.repeats.update(planned.repeats)
            if planned.step.runs:
                own = totals.rerun.setdefault(planned.dag_id, [])
                own[-1:] = merged([*own[-1:], *planned.tick.spans])  # keeps the list short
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


def propose(
    installation: Installation, dag: StoredDag, options: Options, conf: str | None = None
) -> Proposal:
    """Plan a backfill without storing it, or refuse options that cannot work."""
    dag_actions.require_live(dag)
    if options.resume and not options.can_resume:
        remedy = "Set ", Argument("--reprocess"), " to failed or failed-only."
        in_form = "`resume` goes on with runs that failed. Choose those under `reprocess`."
        raise UserError(
            Argument("--resume"), " goes on with runs that failed. ", *remedy, in_form=in_form
        )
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
    grains = {name: own_grain(each.head, each.schedule) for name, each in live.items()}
    schedules = (grain.schedule for name in lineage.clocks_above(dag_id) if (grain := grains[name]))
    sources = tuple(dict.fromkeys(TickSource(s.clock, s.zone, s.anchor) for s in schedules))
    if not sources:
        raise UserError(
            f"DAG {dag_id!r} has no ticks to backfill: neither it nor any DAG that feeds it has a "
            f"clock schedule. For one run, use `dagbeat dags trigger {dag_id} --logical-date T`."
        )
    now, identity = installation.clock.now(), rights.own_identity()
    plan = Plan(options, now, sources, (), whoami(), identity=identity, by_logical_date=True)
    if conf is not None:
        plan = structs.replace(plan, conf=runs.checked_conf(installation, dag, conf)[0])
    lanes: dict[str, LanePlan] = {}
    for name, producers in needs.items():
        stored, grain = live[name], grains[name]
        own = grain if name == dag_id or stored.head.period else None
        above = [lanes[producer].own_ticks for producer in producers]
        ticks = rules.own_ticks(plan, own and own.schedule, above) if above else None
        clock, snapshot = own.clock if own else BY_DATASETS, snapshots[stored.source]
        lanes[name] = LanePlan(name, clock, stored.version_id, snapshot, producers, ticks)
    left_out = [name for name in lineage.below(dag_id) if name not in needs]
    plan = structs.replace(plan, lanes=tuple(lanes.values()), ticks=TickSeries(plan).count())
    return Proposal(plan, left_out)


def preview(installation: Installation, plan: Plan) -> Iterator[Planned]:
    """Yield what the backfill would do about each tick of each DAG, if all its runs succeeded."""
    with installation.database.read() as conn:
        versions = dags.load_versions(conn, [lane.version_id for lane in plan.lanes])
    lanes = [
        LaneDecider(_UNSTORED, plan.options, lane, Graph(versions[lane.version_id].spec))
        for lane in plan.lanes
    ]
    series = {lane.dag_id: TickSeries(plan, lane.own_ticks) for lane in plan.lanes}
    for pages in _pages(plan, series):
        with installation.database.read() as conn:
            planned = _preview_pages(conn, lanes, series, pages)
        yield from sorted(planned, key=lambda each: each.tick.at, reverse=plan.options.reverse)


def fingerprint_of(plan: Plan, planned: Iterable[Planned]) -> str:
    """Return a digest of a plan's size and versions, and of the start of its `preview`."""
    steps = [(e.dag_id, e.tick.dates, e.step.name, e.repeats) for e in islice(planned, PREVIEWED)]
    return digest([plan.options, plan.total, [lane.version_id for lane in plan.lanes], steps])


def check_unchanged(installation: Installation, plan: Plan, fingerprint: str) -> None:
    """Refuse a plan that is not the one whose preview had this fingerprint."""
    if number := unfinished_like(installation, plan):
        raise Conflict(f"Backfill {number} has this range and these options, and is under way.")
    if fingerprint_of(plan, preview(installation, plan)) != fingerprint:
        changed = "The plan has changed since its preview, so nothing was started."
        raise Conflict(f"{changed} Preview it again.")


def unfinished_like(installation: Installation, plan: Plan) -> int | None:
    """Return the id of the backfill that starting this plan would resume, if there is one."""
    with installation.database.read() as conn:
        running = backfills.load(conn, dag_id=plan.options.dag_id, running=True)
    return next((row.id for row in running if plan.resumes(row.plan)), None)


def _pages(plan: Plan, series: dict[str, TickSeries]) -> Iterator[dict[str, list[Tick]]]:
    """Yield each lane's ticks, a page at a time unless a lane has periods, which span pages."""
    if any(each.own for each in series.values()):
        yield {name: list(each.after(None)) for name, each in series.items()}
        return
    ticks = TickSeries(plan).after(None)
    while page := list(islice(ticks, _PAGE)):
        yield dict.fromkeys(series, page)


def _preview_pages(
    conn: Connection,
    lanes: list[LaneDecider],
    series: dict[str, TickSeries],
    pages: dict[str, list[Tick]],
) -> list[Planned]:
    planned, reprocessed = [], {}
    # By DAG and tick: its run once the backfill is done, and the datasets that it would emit.
    after: dict[tuple[str, datetime], tuple[ExistingRun | None, set[str]]] = {}
    spans = [span for each in series.values() if each.own and (span := each.span())]
    graph = intervals.data_graph(conn) if spans else DataGraph()
    coverage = Coverage(graph, StoredRecords(conn), hull(spans or [(END, END)]))
    for decider in lanes:
        lane, tasks = decider.lane, decider.graph.tasks
        dag_id, page, written = lane.dag_id, pages[lane.dag_id], list[Span]()
        existing = backfills.existing(conn, dag_id, lane.clock, page) if page else {}
        for tick in page:
            above = [
                (name, *after[name, each.at])
                for name in lane.producers
                for each in series[name].feeding(series[dag_id], tick)
            ]
            own, expected = existing.get(tick.at), {uri for *_, uris in above for uri in uris}
            is_covered = partial(decider.is_covered, coverage, tick)
            producers = [(name, run) for name, run, _ in above]
            step, cleared, is_uncovered = decider.decide(conn, own, producers, is_covered, expected)
            step = TickAction.REPROCESS if step == TickAction.WAIT else step
            again = {t.task_id for t in cleared} if step == TickAction.RESUME else tasks
            emits = {uri for name in again for uri in tasks[name].outlets} if step.runs else set()
            then = own._replace(state=RunState.SUCCESS) if own and not own.state.finished else own
            if step.runs:
                then = ExistingRun(None, own and own.run_id, RunState.SUCCESS, _UNSTORED)
            after[dag_id, tick.at] = then, emits
            written += tick.spans if then and then.state == RunState.SUCCESS else ()
            repeats = sorted({t.task_id for t in cleared if t.state == TaskState.SUCCESS})
            planned.append(Planned(dag_id, tick, step, repeats, is_uncovered))
            if step == TickAction.REPROCESS and own and own.id:
                reprocessed[own.id] = repeats, tasks.keys()
        coverage.expect(graph.outlets(dag_id), written)
    for run, succeeded in backfills.succeeded_tasks(conn, reprocessed).items():
        repeats, present = reprocessed[run]
        repeats += sorted(succeeded & present)
    return planned


def left_stale(installation: Installation, plan: Plan, totals: Totals | None = None) -> list[str]:
    """Return a remark on the intervals that a backfill leaves stale, if there are any.

    A caller that has the `totals` of the whole preview saves making it again.
    """
    with installation.database.read() as conn:
        stored = StoredState(conn, installation.clock.now())
        written = {}
        for lane in plan.lanes:
            uris = [uri for uri in stored.data.outlets(lane.dag_id) if stored.data.readers(uri)]
            is_sequential = stored.graph(lane.version_id).looks_at_past
            written[lane.dag_id] = uris + [PAST + lane.dag_id] * is_sequential
    if not any(written.values()):
        return []
    rerun = (totals or Totals.of(preview(installation, plan))).rerun
    writes = [(uri, merged(rerun.get(name, ()))) for name, uris in written.items() for uri in uris]
    with installation.database.read() as conn:
        intervals = Intervals(StoredState(conn, installation.clock.now()))
        return intervals.left_stale_by(writes, is_live=False, rerun=rerun)


def start(installation: Installation, plan: Plan, *, alone: bool = False) -> tuple[int, bool]:
    """Store a backfill. Return its id, and whether that is an unfinished one being resumed.

    With `alone`, an unfinished backfill of the same DAG is a `Conflict`.
    """
    for lane in plan.lanes:
        rights.check_acts_as(dag_actions.require(installation, lane.dag_id).head)
    backfill_id, resumed = leader.ask(installation, StartBackfill(plan, alone))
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
    own = {
        "id": backfill.id,
        "kind": plan.kind,
        "state": backfill.state,
        "by": plan.by,
        "total": backfill.total,
    }
    times = {"created_at": plan.made_at, "ended_at": backfill.ended_at}
    return cast(Backfill, own | options | backfill.counts() | times)


def cancel(installation: Installation, backfill_id: int, *, teardown: bool = True) -> int:
    """Cancel a backfill. Return how many of its runs still have teardowns to run."""
    dag_ids = require(installation, backfill_id).lanes
    leader.ask(installation, CancelBackfill(backfill_id, whoami(), teardown))
    with installation.database.read() as conn:
        return sum(run.backfill_id == backfill_id for run in dag_runs.unfinished(conn, dag_ids))
