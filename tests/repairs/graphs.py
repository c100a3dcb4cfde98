"""Random graphs of DAGs, their source code, and their intervals by plain calendar arithmetic.

Time is counted in slots of half an hour, since Kolkata's hours begin at half past.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

SLOT, HOUR, DAY = timedelta(minutes=30), 2, 48
SOURCES = ("s0", "s1")  # datasets that only outside writes fill
CRONS = {"hour": "0 * * * *", "day": "0 0 * * *", "month": "0 0 1 * *"}
# The first day of hourly data, and a zone whose clocks change between it and the end of the month.
SEASONS = [("2026-03-29", "Europe/Paris"), ("2026-10-31", "America/New_York")]
HISTORY, FUTURE = 45 * DAY, 6 * DAY  # slots before and after that day begins


@dataclass
class Task:
    name: str
    above: list[str]
    inlets: list[str] = field(default_factory=list)
    depends_on_past: bool = False


@dataclass
class Dag:
    """A DAG that writes the dataset of its own name."""

    name: str
    kind: str  # "clock", "instant" (whose intervals have no length), "period" or "events"
    grain: str
    zone: str
    scheduled_on: list[str]
    lookbacks: dict[str, int]  # for every dataset that it reads
    tasks: list[Task]
    writer: str  # the task with the outlet
    withholds: bool  # it leaves out the outlet if no row has changed
    intervals: list[tuple[int, int]]
    options: dict

    def reads(self, task):
        """A dataset that no task names as an inlet is read by all."""
        named = {uri for each in self.tasks for uri in each.inlets}
        return [uri for uri in self.lookbacks if uri in task.inlets or uri not in named]

    def task(self, name):
        return next(task for task in self.tasks if task.name == name)

    def table(self, task_name):
        return self.name if task_name == self.writer else f"{self.name}_{task_name}"

    @property
    def is_sequential(self):
        return any(task.depends_on_past for task in self.tasks)


class Graph:
    def __init__(self, random):
        day, zone = random.choice(SEASONS)
        self.origin = datetime.fromisoformat(day).replace(tzinfo=UTC) - HISTORY * SLOT
        self._random, self._zones = random, [zone, zone, "UTC", "Asia/Kolkata"]
        # In a plain graph, running any task again ends in a write of its DAG's outlet.
        self.is_plain, self._is_unattended = random.random() < 0.3, random.random() < 0.25
        self.dags = {}  # each after those that it reads
        for number in range(random.randint(3, 6)):
            self.dags[f"d{number}"] = self._dag(f"d{number}")

    def instant(self, slot):
        return self.origin + slot * SLOT

    def slot(self, instant):
        return (instant - self.origin) // SLOT

    def _intervals(self, grain, zone):
        def begins_one(at):
            is_midnight = at.hour == 0 and (grain == "day" or at.day == 1)
            return at.minute == 0 and (grain == "hour" or is_midnight)

        local = (self.instant(n).astimezone(ZoneInfo(zone)) for n in range(HISTORY + FUTURE))
        starts = [n for n, at in enumerate(local) if begins_one(at)]
        first = HISTORY - {"hour": 2 * HOUR, "day": self._random.randint(1, 5) * DAY}.get(grain, 0)
        return [(start, end) for start, end in pairwise(starts) if end > first]

    def _dag(self, name):
        random = self._random
        kind = random.choice(["clock", "clock", "instant", "period", "period", "events"])
        has_hours = sum(dag.grain == "hour" for dag in self.dags.values()) > 1
        grain = random.choice(["hour"] * (0 if has_hours else 2) + ["day"] * 3 + ["month"])
        zone, choices = random.choice(self._zones), [*SOURCES, *self.dags, *self.dags]
        uris = list(dict.fromkeys(random.choices(choices, k=random.choice([1, 1, 2, 3]))))
        scheduled_on = uris[: random.randint(1, 2)] if kind in ("period", "events") else []
        lookbacks = {uri: random.choice([0, 0, 0, HOUR, 3 * HOUR, DAY, 2 * DAY]) for uri in uris}
        tasks = []
        for number in range(random.choice([1, 1, 1, 2, 3])):
            above = [each.name for each in tasks if self.is_plain or random.random() < 0.7]
            on_past = kind != "events" and grain != "hour" and random.random() < 0.15
            tasks.append(Task(f"t{number}", above, depends_on_past=on_past))
        for uri in uris:
            count = random.choice([0, 0, 1] if uri in scheduled_on else [1, 1, 2])
            for task in random.sample(tasks, min(count, len(tasks))):
                task.inlets.append(uri)
        options = {"max_active_runs": random.choice([16, 16, 16 if grain == "hour" else 1])}
        if kind in ("clock", "instant"):
            options["catchup"] = random.random() < 0.8
        if self._is_unattended and random.random() < 0.6:
            options["repair_within"] = random.choice(["1d", "3d", "60d"])
        writer = (tasks[-1] if self.is_plain else random.choice([*tasks, tasks[-1]])).name
        withholds = not self.is_plain and random.random() < 0.3
        intervals = [] if kind == "events" else self._intervals(grain, zone)
        own = scheduled_on, lookbacks, tasks, writer, withholds, intervals, options
        return Dag(name, kind, "" if kind == "events" else grain, zone, *own)

    def source(self):
        return "\n".join(line for dag in self.dags.values() for line in self._lines(dag))

    def _lines(self, dag):
        def listed(uris):
            hours = {uri: dag.lookbacks[uri] // HOUR for uri in uris}
            each = (f"Dataset('{u}')" + f".lookback('{n}h')" * bool(n) for u, n in hours.items())
            return f"[{', '.join(each)}]"

        schedule = {
            "clock": f"'{CRONS.get(dag.grain)}', date_by='interval_start'",
            "instant": f"CronTriggerTimetable('{CRONS.get(dag.grain)}', timezone='{dag.zone}')",
            "period": f"dict(datasets={listed(dag.scheduled_on)}, group_by='{dag.grain}')",
            "events": listed(dag.scheduled_on),
        }[dag.kind]
        options = {"timezone": dag.zone, **dag.options}
        if dag.intervals:
            options["start_date"] = self.logical_date(dag, dag.intervals[0]).isoformat()
        yield f"with DAG('{dag.name}', schedule={schedule}, **{options}):"
        for task in dag.tasks:
            outlets = f", outlets=[Dataset('{dag.name}')]" * (task.name == dag.writer)
            on_past = ", depends_on_past=True" * task.depends_on_past
            arguments = f"inlets={listed(task.inlets)}{outlets}{on_past}"
            yield f"    {task.name} = op('{task.name}', {arguments})"
            yield from (f"    {name} >> {task.name}" for name in task.above)

    def logical_date(self, dag, interval):
        return self.instant(interval[dag.kind == "instant"])
