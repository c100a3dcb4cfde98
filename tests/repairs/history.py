"""Drives the real scheduler through a random history, and compares it with the model."""

from collections import Counter
from contextlib import closing, suppress
from datetime import timedelta

from dag_parser.spec.attempt import EmittedEvent, Result
from dag_parser.timetables import parse_duration
from scheduler.actions import intervals
from scheduler.actions.backfills import preview
from scheduler.errors import UserError
from scheduler.rules.requests import CancelBackfill, Clear, EmitEvent, StartBackfill, StartRun
from scheduler.store import backfills
from scheduler.store.db import span_index
from tests.repairs.graphs import DAY, FUTURE, HISTORY, HOUR, SLOT, SOURCES, Graph
from tests.repairs.model import Model, Run, slots, spans_in, union
from tests.repairs.warehouse import Warehouse

MOMENT = timedelta(milliseconds=1)


class History:
    def __init__(self, rig, random):
        self.rig, self.random, self.graph = rig, random, Graph(random)
        self.model, self.warehouse = Model(self.graph), Warehouse(self.graph)
        self.attempts = {}  # by token, the run, the task and the rows that it is going to write
        self.on_start = None
        self.everything = {"first": self.graph.instant(0).isoformat()}

    @property
    def now(self):
        return self.graph.slot(self.rig.clock.now())

    def say(self, *words):
        """Pytest shows this log of the history if the test fails."""
        print(f"[{self.now}]", *words)

    def begin(self):
        print(self.graph.source())
        self.rig.jump(self.graph.instant(HISTORY + DAY // 2).isoformat())
        self.rig.define(self.graph.source())
        self.step()
        # Earlier times have no rows. Saying so lets the periods that reach back there be covered.
        for dag in self.graph.dags.values():
            if dag.intervals:
                self.emit(dag.name, (0, dag.intervals[0][0]))
        for name in SOURCES:
            self.emit(name, (0, HISTORY - 5 * DAY))
            self.load(name, (HISTORY - 5 * DAY, self.now))
        self.settle()

    # Attempts

    def step(self):
        """Let the scheduler act, and have each attempt that it starts read the warehouse."""
        self.rig.step(MOMENT)
        executor = self.rig.executor
        while executor.stopped:
            if (token := executor.stopped.pop()) in executor.live:
                executor.end(token, Result("failed"))
                self.attempts.pop(token, None)
                self.rig.step()
        for token, assignment in executor.live.items():
            if token not in self.attempts:
                row = self.rig.engine.slots.get(token).workload.run.row
                run = self.run_of(row.dag_id, row.run_id, row.covered)
                task = run.dag.task(assignment.task_id)
                self.say("start", *run.key, task.name, run.spans, "backfill", row.backfill_id)
                if self.on_start:
                    self.on_start(run, task, row.backfill_id)
                self.model.start(run, task)
                self.attempts[token] = run, task, self.warehouse.compute(run.dag, task, run.spans)

    def run_of(self, name, run_id, covered):
        spans = [tuple(map(self.graph.slot, span)) for span in covered]
        run = self.model.run(name, run_id, spans)
        assert run.spans == spans
        assert run.dag.kind == "events" or (len(spans) == 1 and spans[0] in run.dag.intervals)
        return run

    def end_some(self, failures=0.0):
        """End some of the attempts, in any order. Those that succeed write the warehouse."""
        most = len(self.attempts)
        for token in self.random.sample([*self.attempts], self.random.randint(most > 0, most)):
            run, task, rows = self.attempts.pop(token)
            if self.random.random() < failures:
                self.say("fail", *run.key, task.name)
                self.rig.executor.end(token, Result("failed"))
                continue
            has_changed = self.warehouse.replace(run.dag.table(task.name), run.spans, rows)
            writes = task.name == run.dag.writer and (has_changed or not run.dag.withholds)
            self.say("end", *run.key, task.name, "writes" * writes)
            self.model.succeed(run, task, writes)
            events = (EmittedEvent(run.dag.name),) * writes
            self.rig.executor.end(token, Result("success", events=events))
        self.step()

    def settle(self, failures=0.0, restarts=0.0):
        while self.attempts:
            self.end_some(failures)
            if self.random.random() < restarts:
                self.restart()

    # What happens to an installation

    def ask(self, request):
        with suppress(UserError):
            self.say(type(request).__name__, self.rig.ask(request))
        self.step()

    def emit(self, uri, span):
        self.say("write", uri, span)
        self.model.write(uri, [span])
        self.rig.ask(EmitEvent(uri, "{}", None, tuple(map(self.graph.instant, span))))
        self.step()

    def load(self, name, span):
        rows = {slot: self.random.randrange(1, 10**9) for slot in range(*span)}
        self.warehouse.replace(name, [span], rows)
        self.emit(name, span)

    def late_rows(self):
        start = self.random.randrange(HISTORY - self.random.choice([0, 0, 3 * DAY]), self.now)
        end = min(start + self.random.choice([1, 2, 5, DAY]), self.now)
        self.load(self.random.choice(SOURCES), (start, end))

    def time_passes(self):
        before = self.now
        length = self.random.choice([HOUR, 7 * HOUR, DAY, DAY])
        self.rig.jump(min(length, HISTORY + 4 * DAY - before) * SLOT + timedelta(seconds=11))
        self.step()
        for name in SOURCES if self.now > before else ():
            self.load(name, (before, self.now))

    def restart(self):
        self.say("restart")
        self.attempts.clear()
        self.rig.restart()
        self.step()

    def clear(self):
        if rows := self.rig.table("runs"):
            name = self.random.choice(sorted({row.dag_id for row in rows}))
            own = sorted((row for row in rows if row.dag_id == name), key=lambda row: row.id)
            row, task = self.random.choice(own), self.random.choice(self.graph.dags[name].tasks)
            task_ids = self.random.choice([(), (task.name,)])
            self.say("clear", name, row.run_id, task_ids)
            self.ask(Clear(name, row.id, "ann", task_ids))

    def backfill(self):
        dag = self.random.choice([*self.graph.dags.values()])
        if past := [span for span in dag.intervals if span[1] <= self.now]:
            chosen = past[self.random.randrange(len(past)) :][: self.random.randint(1, 4)]
            dates = [self.graph.logical_date(dag, chosen[n]).isoformat() for n in (0, -1)]
            options = {
                "reprocess": self.random.choice(["all", "all", "failed", "none"]),
                "downstream": self.random.random() < 0.4,
            }
            self.say("backfill", dag.name, chosen, options)
            with suppress(UserError):
                plan = self.rig.plan(*dates, dag.name, **options).plan
                if not self.reaches_before_a_start_date(plan):
                    self.ask(StartBackfill(plan))

    def reaches_before_a_start_date(self, plan):
        """A backfill ignores start dates, and the model has no intervals before those."""
        return any(
            own and each.step.runs and self.graph.slot(each.tick.at) <= own[0][0]
            for each in preview(self.rig.installation, plan)
            for own in [self.graph.dags[each.dag_id].intervals]
        )

    def manual_run(self):
        dag = self.random.choice([*self.graph.dags.values()])
        past = [span for span in dag.intervals if span[1] <= self.now]
        if past and dag.kind != "instant" and not dag.is_sequential:
            date = self.graph.instant(self.random.choice(past)[dag.kind == "clock"])
            self.ask(StartRun(dag.name, date, "{}", "ann"))

    def start_repair(self):
        if plan := self.rig.plan_repair(**self.everything, missing=self.random.random() < 0.3).plan:
            self.ask(StartBackfill(plan))

    def unfinished_backfills(self):
        with self.rig.database.read() as conn:
            return [row.id for row in backfills.load(conn, running=True)]

    def cancel(self):
        if numbers := self.unfinished_backfills():
            self.ask(CancelBackfill(self.random.choice(numbers), "ann"))

    def disturb(self, count):
        events = [self.late_rows] * 3 + [self.time_passes] * 3 + [self.clear, self.backfill] * 2
        events += [self.restart, self.start_repair, self.start_repair, self.cancel, self.manual_run]
        for _ in range(count):
            self.random.choice(events)()
            failures = self.random.choice([0, 0, 0.1])
            for _ in range(self.random.choice([0, 1, 3, 10])):
                self.end_some(failures)

    # Checks

    def read_stored_states(self):
        by_id = {}
        for row in self.rig.table("runs"):
            spans = span_index.restored(row.spans, row.data_interval_start, row.data_interval_end)
            run = by_id[row.id] = self.run_of(row.dag_id, row.run_id, spans)
            ended = "success" if row.state == "success" else "failed"
            run.state, run.done = ended if row.ended_at else "running", set()
            run.logical_date, run.newness = row.logical_date, (row.ended_at or 0, row.id)
        for row in self.rig.table("tasks"):
            if row.state == "success":
                by_id[row.run].done.add(row.task_id)

    def check_states(self):
        self.read_stored_states()
        states, shown = self.model.states(), {}
        expected = {run.key: state for run, state in states.items()}
        typed = intervals.TypedRange(
            self.everything["first"], self.graph.instant(HISTORY + FUTURE).isoformat()
        )
        for name, dag in self.graph.dags.items():
            expected |= {run.key: "missing" for run in self.model.missing(name, self.now)}
            for each in intervals.of_dag(self.rig.installation, self.rig.dag(name), typed):
                if each["run_id"] or dag.intervals:
                    shown[name, each["run_id"] or self.span_of(each)] = str(each["state"])
        wrong = differences(shown, expected)
        assert not wrong, f"states (shown, the model's): {wrong}"
        return states

    def span_of(self, interval):
        return tuple(self.graph.slot(interval[f"data_interval_{end}"]) for end in ("start", "end"))

    def is_idle(self):
        self.read_stored_states()
        runs = (run for own in self.model.runs.values() for run in own.values())
        return not (any(run.state == "running" for run in runs) or self.unfinished_backfills())

    def become_idle(self):
        """Only a repair releases the runs that `depends_on_past` holds behind a failure."""
        self.settle()
        for _ in range(len(self.graph.dags) + 1):
            if self.is_idle():
                return
            self.start_repair()
            self.settle()
        assert self.is_idle(), "some runs or backfills never end"

    def check_unattended(self):
        """Once writes have paused, `repair_within` leaves no recent run with unread input."""
        for _ in (dag for dag in self.graph.dags.values() if "repair_within" in dag.options):
            self.rig.jump(timedelta(seconds=11))
            self.step()
            self.settle()
        states = self.check_states()
        for run, state in states.items() if "failed" not in states.values() else ():
            if (age := run.dag.options.get("repair_within")) and state == "stale":
                is_recent = run.spans[-1][1] > self.now - parse_duration(age) // SLOT
                own = self.model.deciding(run.dag.name)[run]
                assert not (is_recent and self.model.outdated_tasks(run, own)), run

    def check_repair(self, names=(), span=None, missing=False, failures=0.0):
        """Run one repair, which only restarts and its own failures disturb."""
        first, last = (self.graph.instant(n).isoformat() for n in span or (0, self.now + 1))
        asked = {"first": first, "last": last, "missing": missing}
        self.say("checked repair", names, span, asked)
        self.read_stored_states()
        proposal = self.rig.plan_repair(*names, **asked)
        planned = [
            (each["dag_id"], each["logical_date"], self.span_of(each), str(each["reason"]))
            for each in proposal.intervals
        ]
        if not missing:
            ranges = dict.fromkeys(names or self.graph.dags, slots([span or (0, self.now + 1)]))
            expected = [(*named(run), why) for run, why in self.model.plan(ranges).items()]
            wrong = differences(Counter(planned), Counter(expected))
            assert not wrong, f"planned (by the dry run, by the model): {wrong}"
        if proposal.plan is None:
            return
        number, ran, allowed = self.rig.ask(StartBackfill(proposal.plan))[0], {}, {}

        def on_start(run, task, backfill_id):
            if backfill_id != number:
                assert "repair_within" in run.dag.options, f"the repair has started {run}"
                return
            if run not in ran:
                ran[run], allowed[run] = dict(run.succeeded), self.model.tasks_to_repair(run)
                if run.state == "failed" and not allowed[run]:  # it was cancelled at the very end
                    allowed[run] = {each.name for each in run.dag.tasks}
            assert task.name in allowed[run], f"{task.name} was fresh in {run}"
            assert run.succeeded.get(task.name) == ran[run].get(task.name), f"{run} ran twice"

        self.on_start = on_start
        self.step()
        self.settle(failures, restarts=0.1)
        self.on_start = None
        after = self.check_states()
        did, listed = Counter(map(named, ran)), Counter(each[:3] for each in planned)
        assert not did - listed, "these ran, and the dry run had not listed them"
        assert "stale" not in map(after.get, ran), "a run has not waited for all that it reads"
        has_failed = any(run.state == "failed" for run in ran)
        assert self.rig.backfill_summary(number)["state"] == ("failed" if has_failed else "success")
        if has_failed:
            return
        if self.graph.is_plain and all(dag.intervals for dag in self.graph.dags.values()):
            assert not listed - did, "the dry run listed these, and they did not run"
        assert not self.rig.plan_repair(*names, **asked).intervals, "a second repair has work"

    def check_tables(self):
        def spans_of(dag):
            has_run = union(run.slots for run in self.model.runs[dag.name].values())
            if dag.kind == "events":
                return spans_in(has_run)
            # A backfill may have run a period that its datasets do not cover.
            covered = [self.model.covered(uri) | has_run for uri in dag.scheduled_on]
            past = [span for span in dag.intervals if span[1] <= self.now]
            return [span for span in past if not any(slots([span]) & ~own for own in covered)]

        with closing(self.warehouse.rebuilt(spans_of)) as rebuilt:
            for name in rebuilt.names:
                wrong = differences(self.warehouse.rows(name), rebuilt.rows(name))
                assert not wrong, f"{name} differs in {spans_in(union(1 << n for n in wrong))}"


def named(run: Run):
    """Return what a dry run shows of an interval."""
    return run.dag.name, run.logical_date, (run.spans[0][0], run.spans[-1][1])


def differences(one, other):
    pairs = {key: (one.get(key), other.get(key)) for key in {*one, *other}}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
