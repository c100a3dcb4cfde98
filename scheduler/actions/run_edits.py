"""Previews clears, marks and cancels, and makes them on many runs at once."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import structs

from dag_parser.spec.errors import Argument
from scheduler.actions import leader, runs
from scheduler.actions.ingest import stale_code
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Masked, Result, from_attributes
from scheduler.actions.run_filter import TypedFilter
from scheduler.actions.runs import MakeEdit
from scheduler.errors import Conflict, UserError
from scheduler.explain import StoredState
from scheduler.loop import budget
from scheduler.rules.containment import Owner
from scheduler.rules.fingerprints import digest
from scheduler.rules.reasons import command
from scheduler.rules.requests import Clear, Edit
from scheduler.rules.runs import edit_plans
from scheduler.rules.runs.edit_plans import Code, EditPlan, Effect
from scheduler.rules.states import RunState
from scheduler.rules.tasks.progress import RunProgress
from scheduler.store.containment import set_aside
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag
from scheduler.store.runs import dag_runs
from scheduler.store.runs.dag_runs import RunRow
from scheduler.store.tasks import task_instances

MAX_RUNS, MAX_TASKS = 1_000, 200_000  # in one edit of many runs
RUNS_AT_ONCE = 100  # that the leader is asked to edit; others' requests get in between

_NARROW = "Narrow it with a DAG, ", Argument("--since"), " or ", Argument("--tag"), "."


class Needless(UserError):
    """Why a run is left alone, if that is because the edit would change nothing."""


class TaskChange(Result):
    """The task instances of a run that an edit treats alike."""

    effect: Effect
    heading: Annotated[str, Doc("The effect, in words.")]
    tasks: Annotated[list[str], Doc("Each task, with any map indexes, as in `send[0-2, 7]`.")]
    instances: int


class NamedRun(Result):
    """Which run of which DAG."""

    dag_id: str
    run_id: str


class PlannedEdit(NamedRun):
    """What an edit would do to one run."""

    state: Annotated[RunState, Doc("Before the edit.")]
    changes: list[TaskChange]
    outcome: Annotated[Masked[str], Doc("What becomes of the run, in words.")]
    fingerprint: Annotated[str, Doc("Of this run's plan alone, to send back with it in `runs`.")]


class LeftRun(NamedRun):
    """A run that was chosen, and that the edit cannot or need not change."""

    reason: Masked[str]


class EditPreview(Result):
    """What a clear, a mark or a cancel would do."""

    runs: list[PlannedEdit]
    left_alone: list[LeftRun]
    warnings: Masked[list[str]]
    fingerprint: Annotated[str, Doc("Send it back to make this edit and no other.")]


class RunOutcome(NamedRun):
    """What became of one of the runs that an edit chose."""

    outcome: Annotated[
        Literal["done", "refused", "left_alone"],
        Doc("A run is `refused` if it was in the plan, and changed before its turn."),
    ]
    reason: Masked[str | None]


class EditReport(Result):
    """What became of each run that an edit chose."""

    runs: list[RunOutcome]


class _Step(NamedTuple):
    run: RunRow
    request: Edit  # with the plan's fingerprint
    plan: EditPlan
    size: int  # how many task instances the run has


class Proposal(NamedTuple):
    """An edit of many runs that has been planned, and not made."""

    steps: list[_Step]
    left_alone: list[tuple[RunRow, UserError]]
    warnings: list[str]

    @property
    def fingerprint(self) -> str:
        """A digest of which runs it edits, and how."""
        return digest([step.plan.fingerprint for step in self.steps])

    def held_to(self, previewed: Mapping[tuple[str, str], str | None]) -> "Proposal":
        """Return it without the runs whose own fingerprints differ from these, by their names."""
        held = Proposal([], [*self.left_alone], self.warnings)
        for step in self.steps:
            if previewed.get((step.run.dag_id, step.run.run_id)) in (None, step.plan.fingerprint):
                held.steps.append(step)
            else:
                held.left_alone.append((step.run, edit_plans.changed_error(step.run)))
        return held

    def preview(self, *, for_api: bool) -> EditPreview:
        """Describe it. With `for_api`, reasons name the API's fields in place of flags."""
        left_alone: list[LeftRun] = [
            {"dag_id": run.dag_id, "run_id": run.run_id, "reason": _words(error, for_api)}
            for run, error in self.left_alone
        ]
        return {
            "runs": [_planned(step) for step in self.steps],
            "left_alone": left_alone,
            "warnings": self.warnings,
            "fingerprint": self.fingerprint,
        }


def preview_one(
    installation: Installation, dag: StoredDag, run: RunRow, make: MakeEdit
) -> EditPreview:
    """Say what `runs.edit` would do, or refuse as it would."""
    runs.check_options(make)
    [(_, step)] = _steps(installation, [run], {run.dag_id: dag}, make)
    if isinstance(step, UserError):
        raise step
    warnings = []
    if isinstance(request := step.request, Clear):
        warnings += [] if request.same_code else stale_code.warnings(installation, dag)
        warnings += runs.left_stale(installation, dag, run, request)
    fingerprint = step.plan.fingerprint
    return EditPreview(
        runs=[_planned(step)], left_alone=[], warnings=warnings, fingerprint=fingerprint
    )


def matching(installation: Installation, typed: TypedFilter) -> list[RunRow]:
    """Return the runs that pass a filter, or refuse if one edit cannot take them all."""
    chosen = typed.parse(installation)
    with installation.database.read() as conn:
        rows = dag_runs.matching(conn, chosen, MAX_RUNS + 1)
    if len(rows) > MAX_RUNS:
        raise UserError(
            f"More than {MAX_RUNS:,} runs match, which one edit cannot take. ", *_NARROW
        )
    return rows


def named(installation: Installation, names: Collection[tuple[str, str]]) -> list[RunRow]:
    """Return runs by their DAGs' ids and their own, or refuse if one is not there."""
    with installation.database.read() as conn:
        found = {name: dag_runs.find(conn, *name) for name in names}
    for (dag_id, run_id), run in found.items():
        if run is None:
            raise UserError(f"DAG {dag_id!r} has no run {run_id!r}. It may have been deleted.")
    return sorted(filter(None, found.values()), key=lambda run: (run.logical_date, run.id))


def propose(installation: Installation, rows: Sequence[RunRow], make: MakeEdit) -> Proposal:
    """Plan the same edit for each of these runs, which are given oldest first."""
    request = runs.check_options(make)
    with installation.database.read() as conn:
        if dag_runs.count_tasks(conn, [run.id for run in rows], MAX_TASKS + 1) > MAX_TASKS:
            limit = f"These runs have more than {MAX_TASKS:,} tasks, which one edit cannot take. "
            raise UserError(limit, *_NARROW)
        stored = dags.load(conn, {run.dag_id for run in rows})
    proposal = Proposal([], [], [])
    for run, step in _steps(installation, rows, stored, make):
        if isinstance(step, UserError):
            proposal.left_alone.append((run, step))
        elif step.plan.is_needed:
            proposal.steps.append(step)
        else:
            proposal.left_alone.append((run, Needless(step.plan.outcome)))
    if isinstance(request, Clear) and not request.same_code:
        with installation.database.read() as conn:
            for dag_id in sorted({step.run.dag_id for step in proposal.steps}):
                said = stale_code.known_at_ingest(conn, stored[dag_id])
                proposal.warnings.extend(f"{dag_id}: {warning}" for warning in said)
    return proposal


def _steps(
    installation: Installation, rows: Sequence[RunRow], stored: dict[str, StoredDag], make: MakeEdit
) -> list[tuple[RunRow, _Step | UserError]]:
    """Return each run with its plan, or with the reason why the edit would be refused."""
    ids, now = [run.id for run in rows], installation.clock.now()
    with installation.database.read() as conn:
        state, edits = StoredState(conn, now), dag_runs.count_edits(conn, ids)
        tasks, entries = (
            task_instances.load_tasks(conn, ids),
            set_aside.by_dag(conn, stored.values()),
        )
        aside = {entry.owner for own in entries.values() for entry in own}

        def step(run: RunRow) -> _Step:
            dag = stored[run.dag_id]
            if dag.unreadable or Owner("run", run.dag_id, run.run_id) in aside:
                why = command("why", run.dag_id)
                raise UserError(f"Run {run.run_id} or its DAG is set aside. `{why}` says why.")
            own = run.version_id or dag.version_id
            progress = RunProgress(state.graph(own), tasks[run.id])
            request = runs.request_for(installation, dag, run, make, lambda: progress)
            after = runs.version_after(dag, run, request)
            code, earlier = Code(after, state.graph(after)), edits[run.id]
            plan = edit_plans.plan(
                run, progress, request, now, own_version=own, code=code, earlier_edits=earlier
            )
            request = structs.replace(request, fingerprint=plan.fingerprint)
            return _Step(run, request, plan, sum(map(len, progress.tasks.values())))

        def step_or_refusal(run: RunRow) -> _Step | UserError:
            try:
                return step(run)
            except UserError as refusal:
                return refusal

        return [(run, step_or_refusal(run)) for run in rows]


def _planned(step: _Step) -> PlannedEdit:
    return {
        "dag_id": step.run.dag_id,
        "run_id": step.run.run_id,
        "state": step.run.state,
        "changes": [from_attributes(TaskChange, change) for change in step.plan.changes],
        "outcome": step.plan.outcome,
        "fingerprint": step.plan.fingerprint,
    }


def apply(installation: Installation, proposal: Proposal, *, for_api: bool) -> EditReport:
    """Make the planned edits. A run that has changed since it was planned is left as it is."""
    refusals: dict[int, UserError] = {}
    for lot in lots(proposal.steps):
        refusals |= apply_lot(installation, lot)
    return report(proposal, refusals, for_api=for_api)


def apply_lot(installation: Installation, lot: list[_Step]) -> dict[int, UserError]:
    """Make some of the planned edits, and return the leader's refusals by the ids of their runs."""
    refusals = {}
    answers = leader.ask_all(installation, [step.request for step in lot])
    for step, answer in zip(lot, answers, strict=True):
        try:
            answer.result()
        except UserError as refusal:
            refusals[step.run.id] = refusal
    return refusals


def report(proposal: Proposal, refusals: Mapping[int, UserError], *, for_api: bool) -> EditReport:
    """Say what became of each run, once every lot has been applied."""

    def outcome(run: RunRow, error: UserError | None) -> RunOutcome:
        is_refused = run.id in refusals or isinstance(error, Conflict)
        return {
            "dag_id": run.dag_id,
            "run_id": run.run_id,
            "outcome": "refused" if is_refused else "left_alone" if error else "done",
            "reason": _words(error, for_api) if error else None,
        }

    made = [outcome(step.run, refusals.get(step.run.id)) for step in proposal.steps]
    return {"runs": made + [outcome(*each) for each in proposal.left_alone]}


def lots(steps: list[_Step]) -> Iterator[list[_Step]]:
    """Split the steps into lots that one pass has room for. A very large run is a lot by itself.

    Clears go oldest first, as the runs will. Otherwise queued runs go first, newest first, so
    that none of them starts in the place that another has just given up.
    """
    if steps and not isinstance(steps[0].request, Clear):
        steps = sorted(steps, key=lambda step: (step.run.holds_run_slot, -step.run.id))
    lot, size = list[_Step](), 0
    for step in steps:
        if lot and (len(lot) == RUNS_AT_ONCE or size + step.size > budget.TASKS):
            yield lot
            lot, size = [], 0
        lot.append(step)
        size += step.size
    if lot:
        yield lot


def _words(error: UserError, for_api: bool) -> str:
    return error.with_fields() if for_api else str(error)
