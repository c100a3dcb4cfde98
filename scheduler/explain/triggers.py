"""Explains what each of a DAG's declared and added triggers is waiting for."""

from collections.abc import Iterator

from scheduler.explain.obstacles import ingest_command
from scheduler.explain.start_conditions import Awaited, of_data_wait
from scheduler.explain.stored_state import StoredState
from scheduler.loop.runs.starts import block_reason
from scheduler.loop.state import Dag
from scheduler.rules.reasons import Code, Reason, as_sentence, command, counted
from scheduler.rules.schedules.dataset_waits import current_wait
from scheduler.rules.schedules.schedule import Schedule
from scheduler.rules.triggers import cron_ticks
from scheduler.store import triggers
from scheduler.store.datasets import awaited_events
from scheduler.store.db import stored_settings
from scheduler.store.db.stored_settings import StoredSetting
from scheduler.store.ingest import dags
from scheduler.store.triggers import TriggerRow


def of_triggers(s: StoredState, dag: Dag, awaited: Awaited) -> Iterator[Reason]:
    """Yield the reasons for each trigger, and add the DAGs that they wait for to `awaited`."""
    for row in triggers.load(s.conn, [dag.dag_id]):
        if s.is_set_aside(dag.dag_id, row.id):
            continue
        if not row.spec.starts_runs:
            continue  # it is named with the dataset that it watches
        title = f"Trigger {row.id} of {row.dag_id} ({row.spec.subject})"
        yield _problem(s, dag, row, title) or _expectation(s, dag, row, title, awaited)
        if (
            row.spec.consumed_datasets()
            and not row.off_reason
            and (schedule := _schedule(dag, row))
        ):
            arrivals = awaited_events.arrivals(s.conn, row.dag_id, row.state.id)
            if wait := current_wait(schedule, row.state.settled, arrivals, s.now):
                yield from of_data_wait(s, row.dag_id, wait, awaited)
        if line := dag.queued_by_trigger.get(row.id):
            first = next(iter(line.values()))
            held = block_reason(first, dag.run_counts())
            message = f"Trigger {row.id} has {counted(len(line), 'firing')} waiting"
            message += f": {held}." if held else "."
            if len(line) >= row.spec.max_waiting:
                message += " That is its max_waiting, so it takes no more."
            remedy = command("why", row.dag_id, "--run", first.run_id)
            yield Reason(Code.FIRINGS_WAITING, row.dag_id, message, remedy)


def _schedule(dag: Dag, row: TriggerRow) -> Schedule | None:
    return cron_ticks.schedule_of(row.spec, dag.stored.head, row.created_at)


def _problem(s: StoredState, dag: Dag, row: TriggerRow, title: str) -> Reason | None:
    name, spec = row.dag_id, row.spec
    if row.off_reason:
        enable = command("triggers", "enable", row.id)
        remedy = enable if spec.enabled else ingest_command(s, dag.stored.source)
        return Reason(
            Code.TRIGGER_OFF, name, as_sentence(f"{title} is off: {row.off_reason}"), remedy
        )
    if row.state.problem:
        message = as_sentence(f"{title} failed its last poll: {row.state.problem}")
        return Reason(Code.POLL_FAILING, name, message, command("triggers", "status"))
    if not spec.takes_calls:
        return None
    if spec.takes_token and not row.state.token_hash:
        message = f"{title} has no token yet, so nobody can call it."
        return Reason(Code.NO_TOKEN, name, message, command("triggers", "rotate-token", row.id))
    listener = stored_settings.read_json(s.conn, StoredSetting.LISTENER, dict)
    if s.served and (problem := listener.get("problem")):
        message = as_sentence(f"{title} is not heard. {problem}")
        return Reason(Code.NO_LISTENER, name, message, command("serve", "--port", "PORT"))
    return None


def _expectation(s: StoredState, dag: Dag, row: TriggerRow, title: str, awaited: Awaited) -> Reason:
    name, spec = row.dag_id, row.spec
    by_hand = command("dags", "trigger", name)
    if schedule := _schedule(dag, row):
        if at := schedule.next_after(s.now):
            return Reason(Code.NEXT_TICK, name, f"{title} ticks at {s.when(name, at)}.", by_hand)
        return Reason(Code.NO_MORE_TICKS, name, f"{title} has no more ticks.", by_hand)
    if upstream := spec.upstream_dag:
        if not dags.load(s.conn, [upstream]):
            message = f"{title} follows {upstream}, but there is no such DAG."
            return Reason(Code.NO_PRODUCER, name, message, command("dags", "list"))
        awaited.append((upstream, None))
        waits = f"waits for a run of {upstream} to end"
    elif spec.watches_datasets:
        watched = spec.watched_datasets(dag.stored.head.inlets)
        awaited += (
            (by, uri) for uri in watched for by in s.producers(uri) or s.retired_producers(uri)
        )
        due, by_hand = row.state.due_at, command("triggers", "dry-run", row.id)
        waits = f"gathers events until {s.when(name, due)}" if due else "waits for such an event"
    elif spec.poll_seconds:
        at = row.state.polled_at
        waits = f"waits for a change, and last looked at {s.when(name, at)}" if at else "is new"
    elif spec.takes_calls:
        waits = f"waits for a call to {triggers.call_path(row, triggers.load(s.conn, [name]))}"
    else:  # a kind that says nothing more of itself
        waits = "waits to fire"
    return Reason(Code.TRIGGER_WAITING, name, f"{title} {waits}.", by_hand)
