"""The fault suite's invariants, as they hold after every pass. Each yields its breaches."""

from collections import Counter

from tests.histories import workload
from tests.histories.workload import STEADY

FREE_INTERRUPTIONS = 3
_WITHOUT_A_RUN = "missed", "skipped", "refused", "folded", "failed"


def _clocks(e):
    """Each clock whose ticks are known: its DAG, its name, its first tick and its period."""
    for dag_id in e.after.dags.keys() & workload.SCHEDULES.keys():
        yield dag_id, "schedule", *workload.SCHEDULES[dag_id]
    for trigger in e.after.triggers.values():
        if trigger.kind == "cron" and trigger.dag_id in workload.CRON_TRIGGERS:
            yield trigger.dag_id, trigger.id, *workload.CRON_TRIGGERS[trigger.dag_id]


def every_tick_has_one_run_or_a_reason(e):
    for dag_id, clock, first, minutes in _clocks(e):
        due = workload.ticks(first, minutes, e.now)
        ticks = workload.ticks(first, minutes, max(e.now, e.skipped_through.get(dag_id, e.now)))
        decided = Counter(
            run.tick
            for run in e.all_runs.values()
            if (run.dag_id, run.clock, run.run_type) == (dag_id, clock, "scheduled")
        )
        yield from (f"{dag_id} has a run at {at}, no due tick" for at in decided if at not in due)
        for row in e.all_history.values():
            is_own = (row.dag_id, row.trigger_id) == (dag_id, clock)
            if is_own and row.first_tick and row.outcome in _WITHOUT_A_RUN:
                decided.update(span := [t for t in ticks if row.first_tick <= t <= row.last_tick])
                if len(span) != row.count or not (row.reason or row.run_id):
                    yield f"{row} does not account for its {len(span)} ticks"
        yield from (f"{dag_id} {at} is decided {n} times" for at, n in decided.items() if n > 1)
        # A trigger that is off, or that an edit has replaced, lets its ticks pass unrecorded.
        if (clock != "schedule" and dag_id in e.interrupted_triggers) or e.is_set_aside(dag_id):
            continue
        undecided = [at for at in due if at not in decided]
        if undecided and (undecided[0] < max(decided, default=first) or _is_free(e, dag_id)):
            yield f"{dag_id} {undecided[0]} has no run and no reason"


def _is_free(e, dag_id):
    """Whether nothing can hold back a tick that is due."""
    dag = e.after.dags[dag_id]
    if not e.is_idle or dag.paused_at or dag.retired_at:
        return False
    head = e.spec(dag.version_id).head
    busy = {run.run_id for run in e.after.runs.values() if run.dag_id == dag_id and _has_place(run)}
    busy |= {each.name[1] for each in e.live.values() if each.dag_id == dag_id}
    return len(busy) < head.max_active_runs and not (head.clock and head.clock.wait)


def _has_place(run):
    return run.state != "queued" and not run.ended_at


def every_event_is_stored_once(e):
    emitted, stored = Counter(), Counter()
    for was, row in e.changed("attempts"):
        if row.state == "success" and not (was and was.state == "success"):
            attempt = e.attempts[row.token]
            emitted.update((*attempt.name, each.uri) for each in attempt.result.events)
    for _, event in e.changed("events"):
        stored[event.dag_id, event.run_id, event.task_id, event.map_index, event.uri] += 1
    marked = {(run.dag_id, run.run_id) for run in map(e.all_runs.get, e.edited)}
    for name, count in emitted.items():
        if stored[name] < count or (stored[name] > count and name[:2] not in marked):
            yield f"{name} was emitted {count} times, and stored {stored[name]} times"
    for name in stored.keys() - emitted.keys():
        is_empty_task = name[0] == "each"
        if name[0] and name[:2] not in marked and not is_empty_task:
            yield f"{name} was stored, and no success emitted it"


def _backfilled(e):
    """The runs whose events may reach no consumer."""
    runs = e.all_runs.values()
    return {
        (run.dag_id, run.run_id) for run in runs if run.backfill_id or run.run_type == "backfill"
    }


def every_event_is_consumed_once(e):
    backfilled = _backfilled(e)
    for dag_id in workload.CONSUMERS.keys() & e.after.dags.keys():
        if not (e.after.dags[dag_id].retired_at or dag_id in e.reloading):
            e.owed[dag_id].update(
                event.id
                for _, event in e.changed("events")
                if event.uri in workload.CONSUMERS[dag_id]
                and (event.dag_id, event.run_id) not in backfilled
            )
        takers = Counter(
            event_id
            for number, event_id in e.all_consumed
            for run in [e.all_runs[number]]
            if (run.dag_id, run.run_type) == (dag_id, "dataset")
            and run.backfill_id is None  # a backfill gives a run its producers' newest events
            and (dag_id == "each" or _uses_up(e, run, event_id))
        )
        had = {event for run, event in e.all_consumed if e.all_runs[run].dag_id == dag_id}
        for event_id in e.owed[dag_id] if not e.is_set_aside(dag_id) else ():
            waits = (event_id, dag_id) in e.after.pending_events
            if not waits and event_id not in had:
                yield f"event {event_id} never reached {dag_id}"
            elif takers[event_id] + waits > 1 and (dag_id == "each" or waits):
                yield f"{dag_id} has consumed event {event_id}, and gets it again"


def _uses_up(e, run, event_id):
    """Under a condition, the events of a run that fails are delivered again."""
    return run.state == "success" and run.ended_at


def every_event_is_heard_once(e):
    """By each `Change` trigger that takes all events one by one. A backfill's may be quiet."""
    if not e.is_idle:
        return
    known = e.recent[0]
    backfilled = _backfilled(e)
    new = [row for id_, row in e.after.events.items() if id_ not in known.events and row.uri == "a"]
    fewest = sum((row.dag_id, row.run_id) not in backfilled for row in new)
    for id_, dag_id, kind in e.after.triggers.values():
        if kind != "change" or dag_id in e.interrupted_triggers or e.is_set_aside(dag_id):
            continue
        spec = e.spec(e.after.dags[dag_id].version_id).head.triggers[0]
        own = (row for row in e.after.history.values() if row.trigger_id == id_)
        heard = sum(row.count for row in own if row.id not in known.history)
        if not (spec.debounce or spec.predicate or fewest <= heard <= len(new)):
            yield f"{id_} of {dag_id} has heard {heard} of {len(new)} events"


def no_accepted_call_is_lost_or_doubled(e):
    for key in {call.key for call in e.calls}:
        promised = {call.promised for call in e.calls if call.key == key} - {None}
        heard = [
            e.all_runs[run].run_id for call in e.calls if call.key == key for run in call.heard
        ]
        if sorted(promised) != heard or len(heard) > 1:
            yield f"call {key} was promised to {sorted(promised)}, and heard by {heard}"


def no_limit_is_exceeded(e):
    """A limit that has just been lowered does not undo what was granted under the old one."""
    for attempt in e.started:
        running = [*attempt.beside, attempt]
        in_slots = [each for each in running if each.kind in ("task", "callback")]
        if attempt in in_slots and len(in_slots) > e.slots:
            yield f"{len(in_slots)} attempts run in {e.slots} slots"
        tasks = {each: spec for each in running if (spec := _limited_task(e, each))}
        if (own := tasks.get(attempt)) is None:
            continue
        of_dag = [spec for each, spec in tasks.items() if each.dag_id == attempt.dag_id]
        sizes = [rows.pools[own.pool].slots for rows in e.recent if own.pool in rows.pools]
        in_pool = sum(spec.pool_slots for spec in tasks.values() if spec.pool == own.pool)
        if own.pool and in_pool > max(sizes, default=0):
            yield f"{attempt.name} starts as {in_pool} slots of a pool of {sizes} are in use"
        # Attempts of a version that had no such limit do not count against it.
        limits = [e.spec(each.code.version_id).head.max_active_tasks for each in tasks]
        limited = sum(
            bool(n) and t.dag_id == attempt.dag_id for n, t in zip(limits, tasks, strict=True)
        )
        if limits[-1] and limited > limits[-1]:
            yield f"{attempt.name} is task {limited} of its DAG, past max_active_tasks"
        same = sum(spec.task_id == own.task_id and bool(spec.max_active) for spec in of_dag)
        if own.max_active and same > own.max_active:
            yield f"{attempt.name} is one of {same}, past max_active_tis_per_dag"
    for was, run in e.changed("runs"):
        if run.state == "running" and not (was and _has_place(was)):
            active = sum(r[1:2] == run[1:2] and r.state == "running" for r in e.after.runs.values())
            versions = {rows.dags[run.dag_id].version_id for rows in e.recent}
            if active > max(e.spec(each).head.max_active_runs for each in versions):
                yield f"{run.dag_id} has {active} runs at once"


def _limited_task(e, attempt):
    """Working out a mapped task's instances takes only a slot."""
    about = attempt.assignment
    spec = attempt.kind == "task" and e.task_spec(attempt.code.version_id, about.task_id)
    return None if not spec or (spec.mapped and about.map_index < 0) else spec


def no_successful_task_runs_again(e):
    for was, task in e.changed("tasks"):
        before, run = e.before.runs.get(task.run), e.after.runs[task.run]
        if was and was.state == "success" and (task.state, task.try_number) != was[3:5]:
            is_reprocessed = before.backfill_id != run.backfill_id
            if task.run not in e.edited and not is_reprocessed:
                yield f"{run.run_id} {task.task_id} had succeeded, and is {task.state} uncleared"
    recorded = {row.token: row for row in e.after.attempts.values()} if e.started else {}
    for attempt in (each for each in e.started if each.kind == "task"):
        row = recorded.get(attempt.token)
        if not row or row.state != "running" or e.after.tasks[row[:3]].state != "running":
            yield f"{attempt.name} runs off the record"
        elif (was := e.before.attempts.get(row[:4])) and was.state not in ("waiting", "running"):
            yield f"try {row.try_number} of {attempt.name} had ended, and starts again"


def no_attempts_overlap(e):
    for attempt in e.started:
        same = [each for each in attempt.beside if each.name == attempt.name]
        if attempt.kind == "task" and any(each.kind == "task" for each in same):
            yield f"attempts of {attempt.name} run side by side"


def every_result_is_recorded(e):
    for row in e.after.attempts.values():
        attempt = e.attempts.get(row.token)
        is_out = row.token in e.live or row.token in e.unrecorded or not attempt
        if row.state == "running" and (not is_out or (e.is_idle and row.token not in e.live)):
            yield f"{row} is on record as running, and is not"
    for _, row in e.changed("attempts"):
        attempt = e.attempts.get(row.token)
        reported = attempt and attempt.result and attempt.result.state
        is_refused = row.state == "failed" and e.after.runs[row.run].dag_id in e.awkward
        if row.state in ("success", "failed", "skipped") and not (
            row.state == reported or is_refused
        ):
            yield f"{row} is on record, and its process reported {reported}"
    running = {row.token for row in e.after.attempts.values() if row.state == "running"}
    for token, attempt in e.live.items() if e.is_idle else ():
        if attempt.kind == "task" and (token in running) == attempt.is_stopped:
            yield f"{attempt.name} is stopped and on record as running, or neither"


def only_crashes_interrupt_and_they_use_no_retry(e):
    failures = Counter()
    for _, row in e.changed("attempts"):
        attempt, task = e.attempts.get(row.token), e.after.tasks[row[:3]]
        was_killed = attempt and attempt.result and attempt.result.state == "interrupted"
        if row.state == "interrupted" and not (was_killed or row.token in e.lost):
            yield f"{row} was interrupted, and no crash explains it"
        if row.state == "interrupted":
            spec = e.task_spec(e.before.runs[row.run].version_id, row.task_id)
            is_free = task.interruptions <= FREE_INTERRUPTIONS and spec.rerun_if_interrupted
            failures[row[:3]] += not is_free
        failures[row[:3]] += row.state == "failed"
    for was, task in e.changed("tasks"):
        used = task.failures - (was.failures if was else 0)
        is_refused = e.after.runs[task.run].dag_id in e.awkward and task.state == "failed"
        if used > failures[task[:3]] and not is_refused:
            yield f"{task} has used {used} retries for {failures[task[:3]]} failures"


def the_steady_dag_is_unharmed(e):
    """Its ticks are also checked with all the others."""
    for _, row in e.changed("history"):
        if row.dag_id == STEADY and row.outcome not in ("started", "interrupted"):
            yield f"its history has {row}"
    for _, row in e.changed("attempts"):
        if e.after.runs[row.run].dag_id == STEADY and row.state == "cancelled":
            yield f"it has lost {row}"
    for run in e.after.runs.values():
        if run.dag_id == STEADY and run.state != "success" and (run.ended_at or e.is_final):
            own = [task for task in e.after.tasks.values() if task.run == run.id]
            if not any(task.interruptions > FREE_INTERRUPTIONS for task in own):
                yield f"{run.run_id} is {run.state}"
    if e.is_set_aside(STEADY):
        yield f"it is set aside: {e.after.set_aside}"


CHECKS = [
    every_tick_has_one_run_or_a_reason,
    every_event_is_stored_once,
    every_event_is_consumed_once,
    every_event_is_heard_once,
    no_accepted_call_is_lost_or_doubled,
    no_limit_is_exceeded,
    no_successful_task_runs_again,
    no_attempts_overlap,
    every_result_is_recorded,
    only_crashes_interrupt_and_they_use_no_retry,
    the_steady_dag_is_unharmed,
]
