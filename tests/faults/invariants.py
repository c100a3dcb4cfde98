"""What must hold after a round. Each check yields a sentence for each breach.

The stamps are in the order of their appends to one file, so no check relies on a clock.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from tests.faults import expected


@dataclass
class Evidence:
    # From the tasks, the operating system and the round itself
    stamps: list
    leftovers: list
    slots: int
    may_interrupt: int
    terms_expected: int
    answers: list  # to webhook calls: the key, the status and the run
    # From the database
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
        """Each row's attempt, as the stamps name it."""
        runs = {run["id"]: (run["dag_id"], run["run_id"]) for run in self.runs}
        return [(*runs[row["run"]], row["task_id"], row["try_number"]) for row in attempts]

    def successes(self):
        rows = [*self.attempts, *self.seen_successful]
        return set(self.names(row for row in rows if row["state"] == "success"))

    def spans(self, depth):
        """The first and last stamp of each run (depth 2) or attempt (depth 4)."""
        spans = {}
        for place, stamp in enumerate(self.stamps):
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


def no_limit_was_exceeded(e):
    by_dag = defaultdict(list)
    for (dag_id, _), span in e.spans(2).items():
        by_dag[dag_id].append(span)
    for dag_id, spans in by_dag.items():
        if (most := _most_at_once(spans)) > expected.ACTIVE_RUNS[dag_id]:
            yield f"{dag_id} had {most} runs at once"
    if e.stamps and (most := _most_at_once(e.spans(4).values())) > e.slots:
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
    by_task = defaultdict(list)
    for name, span in e.spans(4).items():
        by_task[name[:3]].append(span)
    for task, spans in by_task.items():
        if _most_at_once(spans) > 1:
            yield f"attempts of {task} ran side by side"


def only_crashes_interrupted_and_they_used_no_retry(e):
    states = Counter(row["state"] for row in e.attempts)
    if states["interrupted"] > e.may_interrupt:
        yield f"{states['interrupted']} were interrupted; the faults explain {e.may_interrupt}"
    for name, row in zip(e.names(e.attempts), e.attempts, strict=True):
        planned = row["state"] == "failed" and "on purpose" in row["error"]
        if row["state"] not in ("success", "interrupted") and not planned:
            yield f"{name} is {row['state']}: {row['error']}"
    if (used := sum(task["failures"] for task in e.tasks)) != states["failed"]:
        yield f"{used} retries were used for {states['failed']} failures"


def the_lead_moved_only_from_a_lost_leader(e):
    if e.terms != e.terms_expected:
        yield f"the lead was taken {e.terms} times, and not {e.terms_expected}"


def no_process_was_left(e):
    yield from (f"process left behind: {process}" for process in e.leftovers)


CHECKS = [
    every_tick_has_one_run_or_a_reason,
    every_run_succeeded,
    every_event_was_consumed_once,
    no_accepted_call_was_lost_or_doubled,
    no_limit_was_exceeded,
    no_successful_task_ran_again,
    no_attempts_overlapped,
    only_crashes_interrupted_and_they_used_no_retry,
    the_lead_moved_only_from_a_lost_leader,
    no_process_was_left,
]


def breaches(evidence):
    return [f"{check.__name__}: {breach}" for check in CHECKS for breach in check(evidence)]
