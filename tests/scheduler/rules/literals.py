"""Short ways to write the times, schedules and runs in the tables of these tests."""

from datetime import UTC, datetime

from dag_parser.spec.dag import DagSettings, DagSpec
from dag_parser.spec.schedule import ClockSpec, TimetableSpec
from dag_parser.spec.task import TaskSpec
from scheduler.rules.schedules.schedule import Schedule
from scheduler.rules.states import TaskState
from scheduler.rules.tasks.graph import Graph
from scheduler.rules.tasks.progress import UNMAPPED, RunProgress, Task

HOURLY, DAILY = "0 * * * *", "0 0 * * *"


def at(text):
    """Read "09:30" (on Monday, March 2), "03-01" or "03-01 09:30" as UTC in 2026. None stays."""
    if text is None:
        return None
    whole = f"2026-{text}" if "-" in text else f"2026-03-02 {text}"
    return datetime.fromisoformat(whole).replace(tzinfo=UTC)


def times(text):
    """Read a list such as "09:00, 10:00"."""
    return [at(each.strip()) for each in text.split(",") if each]


def clock(cron=HOURLY, **options):
    return ClockSpec(TimetableSpec("cron", cron, crons=(cron,)), **options)


def schedule(cron=HOURLY, start="00:00", end=None, zone="UTC", **options):
    return Schedule(clock(cron, **options), zone, at(start), at(start), at(end), "d")


def outcome(step):
    """Say by the hour what became of the due ticks, as in "missed 07-08, run 09"."""
    started = [f"run {tick.at:%H}" for tick in step.fire]
    return ", ".join([f"{d.outcome} {d.first:%H}-{d.last:%H}" for d in step.dropped] + started)


def task(task_id, upstream="", **options):
    return TaskSpec(task_id, "op", tuple(upstream.split()), **options)


def graph(*tasks, **settings):
    return Graph(DagSpec(DagSettings("d", **settings), tasks))


def run(of, states=""):
    """Make a run whose tasks are as in "a=success b[0]=failed". The others are pending."""
    stored = []
    for name, state in (word.split("=") for word in states.split()):
        task_id, _, index = name.rstrip("]").partition("[")
        has_started = state in ("running", "retrying", "waiting", "success", "failed")
        stored.append(
            Task(
                task_id,
                int(index or UNMAPPED),
                TaskState(state),
                item=index or None,
                started_at=at("00:00") if has_started else None,
            )
        )
    return RunProgress(of, stored)


def name_of(instance):
    index = "" if instance.map_index == UNMAPPED else f"[{instance.map_index}]"
    return f"{instance.task_id}{index}"


def names(tasks):
    return " ".join(sorted(map(name_of, tasks)))
