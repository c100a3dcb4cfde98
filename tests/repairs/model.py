"""The states of intervals, and what a repair takes, by brute force from the documented rules.

It uses none of the scheduler's rules. It is told of each read and write as it happens, and of the
stored states of runs and tasks. A set of slots is an integer, with one bit for each.
"""

import re
from dataclasses import dataclass, field
from functools import reduce
from itertools import count
from operator import or_


def slots(spans, lookback=0):
    return union((1 << end) - (1 << max(0, start - lookback)) for start, end in spans)


def union(sets):
    return reduce(or_, sets, 0)


def spans_in(bits):
    return [match.span() for match in re.finditer("1+", f"{bits:b}"[::-1])]


@dataclass(eq=False)
class Run:
    """A run, or with the state `missing` an interval that has none."""

    dag: object = field(repr=False)
    key: tuple  # the DAG's name, and the run's id or the interval
    spans: list
    state: str = "running"
    logical_date: object = field(default=None, repr=False)
    newness: tuple = field(default=(), repr=False)
    done: set = field(default_factory=set)  # the tasks that are stored as successful
    started: dict = field(default_factory=dict)  # by task, the number of its last start
    succeeded: dict = field(default_factory=dict)  # and of its last success
    has_written: bool = False

    def __post_init__(self):
        self.slots = slots(self.spans)
        self.reads = {uri: slots(self.spans, back) for uri, back in self.dag.lookbacks.items()}

    def reads_for(self, own):
        """Return, by dataset, the slots that it reads for these of its own."""
        if own == self.slots:
            return self.reads
        return {uri: slots(spans_in(own), back) for uri, back in self.dag.lookbacks.items()}


class Model:
    def __init__(self, graph):
        self.graph, self._numbers = graph, count(1)
        self.runs = {name: {} for name in graph.dags}
        self._writes = {}  # by dataset, the number and the slots of each

    def run(self, name, run_id, spans):
        if run_id not in self.runs[name]:
            self.runs[name][run_id] = Run(self.graph.dags[name], (name, run_id), spans)
        return self.runs[name][run_id]

    def start(self, run, task):
        run.started[task.name] = next(self._numbers)

    def succeed(self, run, task, writes):
        run.succeeded[task.name] = next(self._numbers)
        if writes:
            run.has_written = True
            self.write(run.dag.name, run.spans)

    def write(self, uri, spans):
        self._writes.setdefault(uri, []).append((next(self._numbers), slots(spans)))

    def written(self, uri, after=0):
        return union(own for number, own in self._writes.get(uri, ()) if number > after)

    def covered(self, uri):
        runs = self.runs.get(uri, {}).values()
        return self.written(uri) | union(run.slots for run in runs if run.state == "success")

    def earlier(self, run):
        return [each for each in self.runs[run.dag.name].values() if each.spans < run.spans]

    def outdated_tasks(self, run, own):
        """Return the tasks whose input for the slots `own` was written after they started."""
        dag, found, reads = run.dag, set(), run.reads_for(own)
        for name, number in run.started.items():
            task = dag.task(name)
            if any(self.written(uri, number) & reads[uri] for uri in dag.reads(task)):
                found.add(name)
            past = self.earlier(run) if task.depends_on_past else ()
            if any(each.succeeded.get(name, 0) > number for each in past):
                found.add(name)
        return found

    def tasks_to_repair(self, run):
        """Return the tasks that have not succeeded, those with new input, and all below them."""
        dag, found = run.dag, {task.name for task in run.dag.tasks} - run.done
        for name in self.outdated_tasks(run, run.slots):
            found.add(name)
            for uri in dag.reads(dag.task(name)):
                if self.written(uri, run.started[name]) & run.reads[uri]:
                    found |= {task.name for task in dag.tasks if uri in dag.reads(task)}
        for task in dag.tasks:
            found |= {task.name} if found & {*task.above} else set()
        return found

    def deciding(self, name):
        """Return the runs that decide the state of some slots, each with those slots."""
        order = {"success": 2, "running": 1, "failed": 0}
        runs, taken, found = self.runs[name].values(), 0, {}
        for run in sorted(runs, key=lambda run: (order[run.state], run.newness), reverse=True):
            if own := run.slots & ~taken:
                found[run], taken = own, taken | own
        return found

    def states(self):
        """Return the state of each run that decides some slots."""
        states, outdated = {}, {}  # the latter has, by dataset, the slots whose rows are not final
        for name, dag in self.graph.dags.items():
            outdated[name], is_past_outdated = 0, False
            for run, own in sorted(self.deciding(name).items(), key=lambda pair: pair[0].spans):
                is_outdated = (
                    is_past_outdated
                    or any(outdated.get(uri, 0) & read for uri, read in run.reads_for(own).items())
                    or bool(self.outdated_tasks(run, own) & run.done)
                )
                is_success = run.state == "success"
                states[run] = ("stale" if is_outdated else "fresh") if is_success else run.state
                # What a run has written stays out of date while it runs again, and if that fails.
                if (is_success or run.has_written) and (is_outdated or dag.writer not in run.done):
                    outdated[name] |= own
                for name_ in (t.name for t in dag.tasks if t.depends_on_past):
                    if name_ in run.succeeded and (is_outdated or name_ not in run.done):
                        is_past_outdated = True
        return states

    def missing(self, name, now):
        dag, has_run = self.graph.dags[name], union(run.slots for run in self.runs[name].values())
        gaps = (span for span in dag.intervals if span[1] <= now and slots([span]) & ~has_run)
        return [Run(dag, (name, span), [span], "missing") for span in gaps]

    def plan(self, ranges, missing=()):
        """Return what a repair of these slots of DAGs takes, each with its reason.

        `missing` has the intervals without a run that it may take too.
        """
        states = self.states() | dict.fromkeys(missing, "missing")
        parts = {run: own for name in self.runs for run, own in self.deciding(name).items()}
        parts |= {run: run.slots for run in missing}

        def feeds(one, other, own):
            if one.dag is other.dag:
                return one.dag.is_sequential and one.spans < other.spans
            return other.reads.get(one.dag.name, 0) & own

        def would_outdate(one, other):
            back = other.dag.lookbacks.get(one.dag.name, 0)
            is_reached = one.dag is other.dag or slots(spans_in(parts[other]), back) & one.slots
            return feeds(one, other, one.slots) and is_reached

        unfresh = [run for run, state in states.items() if state != "fresh"]
        ahead = [run for run in unfresh if parts[run] & ranges.get(run.dag.name, 0)]
        taken = set(ahead)
        for run in ahead:
            more = [each for each in unfresh if feeds(each, run, parts[each])]
            more += [
                each for each in states if feeds(run, each, run.slots) and would_outdate(run, each)
            ]
            ahead += dict.fromkeys(each for each in more if each not in taken)
            taken.update(more)
        return {run: "stale" if states[run] == "fresh" else states[run] for run in taken}
