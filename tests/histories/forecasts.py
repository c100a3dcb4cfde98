"""Holding what `why` and the dry runs say against what is so, and against what then happens."""

from scheduler.actions.triggers.dry_run import dry_run
from scheduler.explain import Code, StoredState, of_dag, runs_and_tasks
from scheduler.store import triggers
from scheduler.store.runs import dag_runs
from tests.histories.evidence import Breach
from tests.histories.workload import first_id

# What may keep a run from ending once every attempt has succeeded.
_OBSTACLES = {
    Code.PAUSED,
    Code.DEPENDS_ON_PAST,
    Code.POOL,
    Code.RETRY_DELAY,
    Code.SENSOR,
    Code.APPROVAL,
}


class Answers:
    """What `why` says of one DAG, and of each of its unfinished runs."""

    def __init__(self, conn, now, dag_id):
        survey = StoredState(conn, now)
        self.dag_id = first_id(dag_id)
        self.of_dag = [reason for reason in of_dag(survey, dag_id) if reason.dag_id == dag_id]
        self.of_runs = {
            run.id: runs_and_tasks.of_run(survey, run)
            for run in dag_runs.unfinished(conn, [dag_id])
        }
        self.codes = {reason.code for reason in self.of_dag}


def why_is_true(e, answers):
    dag, name = e.after.dags[answers.dag_id], answers.dag_id
    if e.is_set_aside(name):
        return
    if not dag.retired_at and (Code.PAUSED in answers.codes) != bool(dag.paused_at):
        yield f"{name} is paused since {dag.paused_at}, and it says {answers.of_dag}"
    for number, reasons in answers.of_runs.items():
        own = [task for task in e.after.tasks.values() if task.run == number and not task.dormant]
        said = [reason.code for reason in reasons if reason.message.startswith("Task ")]
        for code, state in [(Code.RUNNING, "running"), (Code.RETRY_DELAY, "retrying")]:
            if said.count(code) != sum(task.state == state for task in own):
                yield f"run {number} has {own}, and it says {reasons}"


def what_why_expects_has_happened(e, answers):
    """The leader is idle, so nothing may be about to start, or wait for a slot that is free."""
    name = answers.dag_id
    if not e.is_idle or e.is_stopping or e.is_set_aside(name):
        return
    in_slots = [each for each in e.live.values() if each.kind in ("task", "callback")]
    is_full = len(in_slots) >= e.slots
    for reason in answers.of_dag:
        if reason.code == Code.STARTING:
            yield f"nothing starts, and it says {reason.message!r}"
    for number, reasons in answers.of_runs.items():
        run = e.after.runs[number]
        for reason in reasons:
            is_next = "when its turn comes" in reason.message and run.backfill_id is None
            if is_next:
                yield f"nothing starts, and it says {reason.message!r}"
            if reason.code in (Code.SLOTS, Code.STARTING) and not is_full:
                yield f"a slot is free, and of {run.run_id} it says {reason.message!r}"
        for task in e.after.tasks.values():
            is_due = task.run == number and task.due_at and task.due_at <= e.now
            if is_due and run.state != "queued" and not in_slots:
                yield f"{task} is overdue, and it says {reasons}"


def no_run_is_stuck(e, answers):
    """Once every attempt has succeeded, whatever is left has a reason that a person can act on."""
    name = answers.dag_id
    if not e.is_final or e.is_set_aside(name):
        return
    blocked = {
        number
        for number, reasons in answers.of_runs.items()
        if any(reason.code in _OBSTACLES for reason in reasons)
    }
    for number in answers.of_runs.keys() - blocked:
        run = e.after.runs[number]
        is_behind = blocked or e.after.dags[name].retired_at
        if not (run.state == "queued" and is_behind):
            yield f"{name} {run.run_id} is {run.state}, and it says {answers.of_runs[number]}"


CHECKS = [why_is_true, what_why_expects_has_happened, no_run_is_stuck]


def check_ticks(answers, made):
    """`answers` are from before the passes that made these runs, and only time had passed."""
    said = [r for r in answers.of_dag if r.message.startswith(("The tick of", "The next tick of"))]
    if any(reason.code == Code.STARTING for reason in said) and not made:
        raise Breach("why_foretells_ticks", f"no run was made after {said}")
    if any(reason.code == Code.NEXT_TICK for reason in said) and any(
        (run.clock, run.run_type) == ("schedule", "scheduled") for run in made
    ):
        raise Breach("why_foretells_ticks", f"{made} were made after {said}")


def would_fire(installation, trigger_id):
    with installation.database.read() as conn:
        [row] = [row for row in triggers.load(conn) if row.id == trigger_id]
    return dry_run(installation, row)


def check_firing(forecast, entries):
    """`entries` are the trigger's in the history since the dry run."""
    fired = bool(entries) and entries[0].outcome in ("started", "queued", "folded")
    if fired != forecast["would_fire"]:
        raise Breach("a_dry_run_foretells_a_firing", f"{forecast} was followed by {entries}")


def check_backfill(preview, entries, *, has_succeeded):
    """A backfill that could not get to its end has run only some of what was foretold."""
    foretold = {(first_id(each.dag_id), each.tick.at) for each in preview if each.step.runs}
    ran = {(row.dag_id, row.first_tick) for row in entries if row.outcome == "started"}
    if not (ran == foretold if has_succeeded else ran <= foretold):
        raise Breach("a_dry_run_foretells_a_backfill", f"{preview} was followed by {entries}")


def check_ingest(rehearsed, report):
    for name in ("dags", "errors", "added", "changed", "retired", "renamed"):
        if getattr(rehearsed, name) != getattr(report, name):
            raise Breach("a_dry_run_foretells_an_ingest", f"{rehearsed} was followed by {report}")


def check_prune(foretold, gone, *, some_are_needed):
    """The dry run counts the runs that are old enough, of which the leader may keep some."""
    if not (gone <= foretold if some_are_needed else gone == foretold):
        raise Breach("a_dry_run_foretells_a_prune", f"{gone} runs went, and not {foretold}")
