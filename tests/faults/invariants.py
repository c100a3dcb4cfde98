"""What must hold after a round. Each check yields a sentence for each breach.

The stamps are in the order of their appends to one file, so only the check of the grace relies
on a clock.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from typing import NamedTuple

from tests.faults import expected


class Grace(NamedTuple):
    """One that a fault let pass."""

    attempts: set  # which were held throughout
    ends_at: float  # at the earliest
    given_up_at: float  # when the first of them was seen to be dead, or recorded as interrupted


def names_of(attempts, runs):
    """Each row's attempt, as the stamps name it."""
    ids = {run["id"]: (run["dag_id"], run["run_id"]) for run in runs}
    return [(*ids[row["run"]], row["task_id"], row["try_number"]) for row in attempts]


@dataclass
class Evidence:
    # From the tasks, the operating system and the round itself
    stamps: list
    leftovers: list
    slots: int
    excused: set  # attempts that were killed, or whose supervisor, worker or grace was lost
    stranded: set  # of those, the ones on a host that was cut off. They may have run on
    graces: list
    may_not_begin: int  # how many attempts lost leaders may have committed and never started
    terms_expected: int
    commands: int
    answers: list  # to webhook calls: the key, the status and the run
    largest_log: int
    # From the database. Only the first has anything of the ill-behaved DAGs
    ill_behaved: dict  # the states of each one's runs, and what is on record of it, as text
    runs: list
    history: list
    attempts: list
    tasks: list
    events: list
    consumed: list
    pending: list
    terms: int
    seen_successful: list  # attempts as they were on record before each fault

    def stamped(self, kind):
        return [stamp for stamp in self.stamps if stamp["kind"] == kind]

    def names(self, attempts):
        return names_of(attempts, self.runs)

    def starts(self):
        return {tuple(stamp["attempt"]): stamp for stamp in self.stamped("start")}

    def successes(self):
        rows = [*self.attempts, *self.seen_successful]
        return set(self.names(row for row in rows if row["state"] == "success"))

    def spans(self, depth, but=()):
        """The first and last stamp of each run (depth 2) or attempt (depth 4)."""
        spans = {}
        for place, stamp in enumerate(self.stamps):
            if tuple(stamp["attempt"]) not in but:
                spans.setdefault(tuple(stamp["attempt"][:depth]), [place, place])[1] = place
        return spans


def _most_at_once(spans):
    return max(sum(first <= at <= last for first, last in spans) for at, _ in spans)


def undecided_or_doubled(runs, history):
    made = Counter((run["dag_id"], run["tick"]) for run in runs)
    dropped = [row for row in history if row["outcome"] in ("missed", "skipped") and row["reason"]]
    for dag_id, ticks in expected.TICKS.items():
        for tick in ticks:
            count = made.pop((dag_id, tick), 0)
            reasons = sum(
                row["dag_id"] == dag_id and row["first_tick"] <= tick <= row["last_tick"]
                for row in dropped
            )
            if count + (0 if tick in expected.MUST_RUN[dag_id] else reasons) != 1:
                yield f"{dag_id} {tick} has {count} runs and {reasons} reasons"
    yield from (f"{dag_id} has a run at {tick}, which is no tick" for dag_id, tick in made if tick)


def every_tick_has_one_run_or_a_reason(e):
    yield from undecided_or_doubled(e.runs, e.history)
    recorded = {(run["dag_id"], run["run_id"], run["logical_date"]) for run in e.runs}
    seen = {(*s["attempt"][:2], datetime.fromisoformat(s["date"])) for s in e.stamped("start")}
    yield from (f"{run} ran, and is not on record" for run in seen - recorded)
    yield from (f"{run} is on record, and never ran" for run in recorded - seen)


def every_run_succeeded(e):
    for run in e.runs:
        if run["state"] != "success":
            yield f"{run['dag_id']} {run['run_id']} is {run['state']}"


def every_event_was_consumed_once(e):
    successes = e.successes()
    ends = [stamp for stamp in e.stamped("end") if tuple(stamp["attempt"]) in successes]
    for producer, consumer in expected.CHAIN:
        made = Counter({end["attempt"][1] for end in ends if end["attempt"][0] == producer})
        heard = Counter(s for end in ends if end["attempt"][0] == consumer for s in end["sources"])
        if made != heard:
            yield f"{consumer} missed {[*made - heard]} and had too much of {[*heard - made]}"
    takers = Counter(row["event_id"] for row in e.consumed)
    for event in e.events:
        if takers[event["id"]] != 1:
            yield f"event {event['id']} is on record as consumed {takers[event['id']]} times"
    yield from (f"event {row['event_id']} still waits for {row['dag_id']}" for row in e.pending)


def no_accepted_call_was_lost_or_doubled(e):
    successes, heard, promised = e.successes(), defaultdict(list), defaultdict(set)
    for end in e.stamped("end"):
        if end["attempt"][0] == "hooked" and tuple(end["attempt"]) in successes:
            for key in end["sources"]:
                heard[key].append(end["attempt"][1])
    for key, status, run_id in e.answers:
        if status == 202:
            promised[key].add(run_id)
        else:
            yield f"{key} was answered with {status}: {run_id}"
    for key in sorted(promised.keys() | heard.keys()):
        if len(heard[key]) != 1:
            yield f"{key} was heard {len(heard[key])} times"
        elif promised[key] != set(heard[key]):
            yield f"{key} was promised to {sorted(promised[key])}, and heard by {heard[key]}"


def every_command_made_one_run(e):
    if (made := sum(run["dag_id"] == "asked" for run in e.runs)) != e.commands:
        yield f"{e.commands} commands made {made} runs"


def no_limit_was_exceeded(e):
    by_dag = defaultdict(list)
    for (dag_id, _), span in e.spans(2, but=e.stranded).items():
        by_dag[dag_id].append(span)
    for dag_id, spans in by_dag.items():
        if (most := _most_at_once(spans)) > expected.ACTIVE_RUNS[dag_id]:
            yield f"{dag_id} had {most} runs at once"
    if e.stamps and (most := _most_at_once(e.spans(4, but=e.stranded).values())) > e.slots:
        yield f"{most} attempts ran at once in {e.slots} slots"


def no_successful_task_ran_again(e):
    starts = Counter(tuple(stamp["attempt"]) for stamp in e.stamped("start"))
    ends = {tuple(stamp["attempt"]) for stamp in e.stamped("end")}
    yield from (f"{name} started {count} times" for name, count in starts.items() if count > 1)
    yield from (f"{name} ran off the record" for name in starts.keys() - e.names(e.attempts))
    for name in e.successes():
        if name not in ends:
            yield f"{name} is on record as successful, and never finished"
        if any(other[:3] == name[:3] and other[3] > name[3] for other in starts):
            yield f"{name} succeeded, and the task ran again"


def no_attempts_overlapped(e):
    yield from (f"{s['attempt']} found its task's lock held" for s in e.stamped("locked out"))
    spans, starts = e.spans(4), e.starts()
    for one, later in combinations(sorted(starts), 2):
        if one[:3] == later[:3] and _most_at_once([spans[one], spans[later]]) > 1:
            if starts[one]["host"] == starts[later]["host"]:
                yield f"{one} and {later} ran side by side on one host"
            elif one not in e.stranded:
                yield f"{one} and {later} ran side by side, though no host was cut off"


def no_scheduler_cost_a_running_task(e):
    unexplained = set(e.names(r for r in e.attempts if r["state"] == "interrupted")) - e.excused
    starts = e.starts()
    yield from (f"{name} had begun, and was interrupted" for name in unexplained & starts.keys())
    if len(unstarted := unexplained - starts.keys()) > e.may_not_begin:
        yield f"{sorted(unstarted)} never began; the faults explain {e.may_not_begin}"


def a_grace_was_waited_out_and_then_final(e):
    states = dict(zip(e.names(e.attempts), (row["state"] for row in e.attempts), strict=True))
    for names, ends_at, given_up_at in e.graces:
        if given_up_at < ends_at:
            yield f"an attempt was given up {ends_at - given_up_at:.1f} s early"
        for name in names:
            if states[name] != "interrupted":
                yield f"{name} is on record as {states[name]}, though its grace had passed"
            for other, start in e.starts().items():
                if other[:3] == name[:3] and other[3] > name[3] and start["at"] < ends_at:
                    yield f"{other} started within the grace of the attempt before it"


def no_interruption_used_a_retry(e):
    states = Counter(row["state"] for row in e.attempts)
    for name, row in zip(e.names(e.attempts), e.attempts, strict=True):
        planned = row["state"] == "failed" and "on purpose" in row["error"]
        if row["state"] not in ("success", "interrupted") and not planned:
            yield f"{name} is {row['state']}: {row['error']}"
    if (used := sum(task["failures"] for task in e.tasks)) != states["failed"]:
        yield f"{used} retries were used for {states['failed']} failures"


def unexpected_outcomes(ill_behaved):
    for dag_id, (states, record) in ill_behaved.items():
        state, words = expected.ILL_BEHAVED[dag_id]
        if states != [state]:
            yield f"the runs of {dag_id} are {states}, and not one that is {state}"
        if words not in record:
            yield f"the record of {dag_id} lacks {words!r}: {record}"


def each_ill_behaved_dag_was_contained(e):
    yield from unexpected_outcomes(e.ill_behaved)
    if e.largest_log > expected.LARGEST_LOG:
        yield f"a log has {e.largest_log} bytes"


def the_lead_moved_only_when_a_fault_moved_it(e):
    if e.terms != e.terms_expected:
        yield f"the lead was taken {e.terms} times, and not {e.terms_expected}"


def no_process_was_left(e):
    yield from (f"process left behind: {process}" for process in e.leftovers)


CHECKS = [
    every_tick_has_one_run_or_a_reason,
    every_run_succeeded,
    every_event_was_consumed_once,
    no_accepted_call_was_lost_or_doubled,
    every_command_made_one_run,
    no_limit_was_exceeded,
    no_successful_task_ran_again,
    no_attempts_overlapped,
    no_scheduler_cost_a_running_task,
    a_grace_was_waited_out_and_then_final,
    no_interruption_used_a_retry,
    each_ill_behaved_dag_was_contained,
    the_lead_moved_only_when_a_fault_moved_it,
    no_process_was_left,
]


def breaches(evidence):
    return [f"{check.__name__}: {breach}" for check in CHECKS for breach in check(evidence)]
