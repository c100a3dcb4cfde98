"""Each check can fail: the evidence of a real round passes, and doctored copies of it do not."""

import copy
import subprocess
import sys
from datetime import timedelta

import pytest

from tests.faults import invariants
from tests.faults.plans import Plan
from tests.faults.rounds import Databases, Round
from tests.faults.stage import WORKLOAD, Stage
from tests.support.commands import until


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    databases = Databases(tmp_path_factory.mktemp("templates"), None)
    plan = Plan(False, [], ill_behaved=("ill_error",))
    return Round(plan, databases, tmp_path_factory.mktemp("round")).play()


def first(rows, **like):
    return next(row for row in rows if like.items() <= row.items())


def stamps_of(e, dag_id, kind):
    return [stamp for stamp in e.stamped(kind) if stamp["attempt"][0] == dag_id]


def next_try(e, kind):
    """A stamp by a further attempt of a task that has succeeded."""
    stamp = stamps_of(e, "archive", "start")[0]
    return stamp | {"kind": kind, "attempt": [*stamp["attempt"][:3], 2]}


def forget_a_success(e):
    """The record was successful once, was overwritten, and the task ran again."""
    name = tuple(stamps_of(e, "archive", "start")[0]["attempt"])
    row = e.attempts[e.names(e.attempts).index(name)]
    e.seen_successful.append(dict(row))
    row["state"] = "interrupted"
    e.stamps.append(next_try(e, "start"))


def drop_reasons(e):
    e.history[:] = [row for row in e.history if row["outcome"] != "missed"]


def shift_a_tick(e):
    first(e.runs, dag_id="feed")["tick"] += timedelta(hours=1)


def interleave(e, stranded=False, **place):
    stamp = stamps_of(e, "archive", "start")[0]
    e.stamps += [next_try(e, "start") | place, stamp | {"kind": "beat"}]
    e.stranded |= {tuple(stamp["attempt"])} if stranded else set()


def interrupt_before_it_begins(e):
    e.attempts.append(e.attempts[0] | {"try_number": 9, "state": "interrupted"})


def pass_a_grace(e, early=0):
    """It ends just after the attempt's start, when a second one has started too."""
    stamp = stamps_of(e, "archive", "start")[0]
    ends_at = stamp["at"] + 1
    e.graces.append(invariants.Grace({tuple(stamp["attempt"])}, ends_at, ends_at - early))
    e.stamps.append(next_try(e, "start"))


def run_unrecorded(e):
    e.stamps.append(e.stamps[0] | {"attempt": ["feed", "ghost", "extract", 1]})


DOCTORED = {
    invariants.every_tick_has_one_run_or_a_reason: {
        "has 2 runs": lambda e: e.runs.append(first(e.runs, dag_id="feed")),
        "has 0 runs and 0 reasons": drop_reasons,
        "and 2 reasons": lambda e: e.history.extend(list(e.history)),
        "which is no tick": shift_a_tick,
        "is not on record": run_unrecorded,
        "never ran": lambda e: e.stamps.remove(stamps_of(e, "archive", "start")[0]),
    },
    invariants.every_run_succeeded: {"is running": lambda e: e.runs[0].update(state="running")},
    invariants.every_event_was_consumed_once: {
        "refine missed ['scheduled": lambda e: stamps_of(e, "refine", "end")[0]["sources"].clear(),
        "too much of ['dataset": lambda e: e.stamps.append(stamps_of(e, "report", "end")[0]),
        "consumed 0 times": lambda e: e.consumed.pop(),
        "still waits": lambda e: e.pending.append({"event_id": 1, "dag_id": "refine"}),
    },
    invariants.no_accepted_call_was_lost_or_doubled: {
        "heard 0 times": lambda e: stamps_of(e, "hooked", "end")[0]["sources"].clear(),
        "heard 2 times": lambda e: e.stamps.append(stamps_of(e, "hooked", "end")[0]),
        "promised to ['another": lambda e: e.answers.append(("call-0", 202, "another")),
        "promised to []": lambda e: e.answers.clear(),
        "answered with 500": lambda e: e.answers.append(("call-0", 500, "")),
    },
    invariants.every_command_made_one_run: {
        "1 commands made 0 runs": lambda e: setattr(e, "commands", 1),
        "0 commands made 1 runs": lambda e: e.runs[0].update(dag_id="asked"),
    },
    invariants.no_limit_was_exceeded: {
        "feed had 5 runs at once": lambda e: e.stamps.extend(stamps_of(e, "feed", "end")),
        "at once in 3 slots": lambda e: e.stamps.extend(e.stamped("end")),
    },
    invariants.no_successful_task_ran_again: {
        "succeeded, and the task ran again": forget_a_success,
        "started 2 times": lambda e: e.stamps.append(e.stamps[0]),
        "ran off the record": lambda e: e.attempts.pop(),
        "never finished": lambda e: e.stamps.remove(stamps_of(e, "archive", "end")[0]),
    },
    invariants.no_attempts_overlapped: {
        "side by side on one host": lambda e: interleave(e, stranded=True),
        "no host was cut off": lambda e: interleave(e, host="another"),
        "lock held": lambda e: e.stamps.append(next_try(e, "locked out")),
    },
    invariants.no_scheduler_cost_a_running_task: {
        "had begun, and was interrupted": lambda e: e.attempts[0].update(state="interrupted"),
        "never began; the faults explain 0": interrupt_before_it_begins,
    },
    invariants.a_grace_was_waited_out_and_then_final: {
        "given up 0.5 s early": lambda e: pass_a_grace(e, early=0.5),
        "on record as success, though": pass_a_grace,
        "started within the grace": pass_a_grace,
    },
    invariants.no_interruption_used_a_retry: {
        "is failed: no space": lambda e: e.attempts[0].update(state="failed", error="no space"),
        "2 retries were used": lambda e: first(e.tasks, failures=0).update(failures=1),
    },
    invariants.each_ill_behaved_dag_was_contained: {
        "are ['success'], and not": lambda e: e.ill_behaved.update(ill_error=(["success"], "")),
        "lacks 'ValueError: NUL'": lambda e: e.ill_behaved.update(ill_error=(["failed"], "")),
        "a log has": lambda e: setattr(e, "largest_log", 30 * 2**20),
    },
    invariants.the_lead_moved_only_when_a_fault_moved_it: {
        "taken 2 times": lambda e: setattr(e, "terms", 2)
    },
    invariants.no_process_was_left: {"left behind": lambda e: e.leftovers.append("sleep")},
}


def test_every_check_notices_doctored_evidence(honest):
    assert list(DOCTORED) == invariants.CHECKS
    for check, cases in DOCTORED.items():
        for complaint, doctor in cases.items():
            evidence = copy.deepcopy(honest)
            doctor(evidence)
            assert complaint in "\n".join(check(evidence))


def test_a_child_that_outlives_its_task_is_seen_and_locks_out_the_next_attempt(tmp_path):
    def attempt(number):
        command = [sys.executable, WORKLOAD / "witness.py", "d", "r", "t", number, "2026-01-01"]
        environment = {"FAULT_SERVE": "0"}
        subprocess.run(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, check=True)

    with Stage(tmp_path, f"sqlite:///{tmp_path}/unused.db") as stage:
        stage.allow()
        attempt("1")
        assert len(stage.processes()) == 1
        attempt("2")
        assert [stamp["attempt"][3] for stamp in stage.stamps("locked out")] == [2]
    until(lambda: not stage.processes())
