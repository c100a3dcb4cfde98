"""Random clears, marks, cancels and restarts of generated DAGs, with real task processes.

A longer run: EDIT_SEEDS=0-500 pytest tests/scheduler/loop/runs/test_random_edits.py
"""

import itertools
import json
import os
import random
import re
from collections import defaultdict
from functools import partial

import pytest

from dag_parser.spec.attempt import Result
from scheduler.actions import run_edits
from scheduler.errors import UserError
from scheduler.executors.supervisor.protocol import Ended
from scheduler.executors.supervisor.supervisor import LocalSupervisor
from scheduler.rules.requests import Cancel, Clear, Mark
from tests.support import generated_dags
from tests.support.live import LiveRig

FIRST, LAST = map(int, os.environ.get("EDIT_SEEDS", "0-8").split("-"))
SEEDS_A_TEST, STEPS = 2, 30
ENDED = ("success", "failed", "skipped", "upstream_failed", "cancelled")

# A chosen failure or skip happens on every other try, so that a clear can mend it.
PERFORM = """
import json

def perform(ti, inputs, outcome):
    with open(HERE + "/inputs", "w") as file:
        json.dump(inputs, file)
    if outcome and ti.try_number % 2:
        raise (RuntimeError if outcome == "fail" else AirflowSkipException)("Chosen.")
"""


def keys_in(label):
    task_id, _, ranges = label.rstrip("]").partition("[")
    ends = [[*map(int, each.split("-"))] for each in ranges.split(", ") if each] or [[-1]]
    return [(task_id, index) for own in ends for index in range(own[0], own[-1] + 1)]


class HeldExecutor(LocalSupervisor):
    """Runs an attempt only when the test lets it, so that a seed decides the order of events."""

    def __init__(self, on_start):
        super().__init__()
        self.held, self.stopping, self._on_start = {}, set(), on_start

    def start(self, token, assignment, log, timeout):
        self._on_start(assignment)
        self.held[token] = assignment, log, timeout

    def stop(self, token, *, at_once=False):
        self.stopping.add(token)

    def let_end(self, token):
        arguments = self.held.pop(token)
        if token in self.stopping:
            self.release(token)
            self._reports.append(Ended(token, Result("interrupted")))
        else:
            super().start(token, *arguments)


class History(LiveRig):
    """One run of one DAG, beside a model of what may run again and what must be torn down."""

    def restart(self):
        if self.executor:
            self.executor.close()
        self.executor = HeldExecutor(self.check_start)
        self.new_engine(3)

    def play(self, seed):
        self.random, self.model = random.Random(seed), generated_dags.generate(seed)
        self.name, self.events = self.model.dag_id, []
        self.done, self.owed, self.marked, self.results = set(), set(), set(), defaultdict(set)
        self.define(generated_dags.source(self.model, PERFORM))
        self.trigger(self.name)
        self.specs = next(iter(self.engine.memory.state.runs.values())).progress.graph.tasks
        for _ in range(STEPS):
            self.rest()
            if self.executor.held and self.random.random() < 0.7:
                self.end_one()
            else:
                self.random.choice([self.clear] * 4 + [self.mark] * 3 + [self.cancel, self.crash])()
        while self.rest():
            self.end_one()
        assert self.show(dag_id=self.name)["ended_at"]
        assert set(self.now().values()) <= set(ENDED)
        assert not self.owed

    def rest(self):
        """Until every slot's attempt is held. Returns those."""
        self.until(lambda: all(slot.token in self.executor.held for slot in self.engine.slots))
        return self.executor.held

    def now(self):
        tasks = self.show(dag_id=self.name)["tasks"]
        return {(task["task_id"], task["map_index"]): task["state"] for task in tasks}

    def is_expansion(self, assignment):
        return self.specs[assignment.task_id].mapped and assignment.map_index < 0

    # What happens

    def end_one(self):
        token = self.random.choice(list(self.executor.held))
        assignment, inputs = self.executor.held[token][0], self.folder.parent / "inputs"
        key = assignment.task_id, assignment.map_index
        self.events.append(("end", key, token in self.executor.stopping))
        inputs.unlink(missing_ok=True)
        self.executor.let_end(token)
        self.until(lambda: not self.engine.slots.get(token))
        if token in self.executor.stopping or self.is_expansion(assignment):
            return
        self.note_end(*key)
        if inputs.exists():
            self.check_element(*key, json.loads(inputs.read_text()))
        for row in self.table("xcoms"):
            self.results[row.task_id].add(row.value)
        if self.now()[key] == "success":
            self.note_set_up(*key)

    def request(self, kind, **fields):
        self.events.append((kind.__name__, fields))
        before = self.now()
        self.edit_as_previewed(kind, fields)
        for token in self.executor.stopping & self.executor.held.keys():
            cut_off = self.executor.held[token][0]
            key = cut_off.task_id, cut_off.map_index
            if before.get(key) == "running" and not self.is_expansion(cut_off):
                self.note_set_up(*key)

    def edit_as_previewed(self, kind, fields):
        """The leader agrees with the preview, and does to the tasks what that has said."""
        edit = partial(self.edit, kind, dag_id=self.name, **fields)
        run, before = self.run_row(dag_id=self.name), self.now()
        try:
            preview = run_edits.preview_one(
                self.installation, self.dag(self.name), run, partial(kind, **fields)
            )
        except UserError as refusal:
            with pytest.raises(UserError, match=re.escape(str(refusal))):
                edit()
            return
        edit(fingerprint=preview["fingerprint"])
        after, shown = self.now(), {}
        for change in preview["runs"][0]["changes"]:
            shown |= {key: change["effect"] for label in change["tasks"] for key in keys_in(label)}
        for key, state in after.items():
            if shown.get(key) in ("stop", "end", "mark"):
                assert state == fields.get("state", "cancelled"), key
            elif before.get(key) in ENDED[:2] and key not in shown:
                assert state == before[key], key

    def choose(self):
        """The fields that name a whole run, a task or an instance, and the instances they mean."""
        now = self.now()
        task_id, index = self.random.choice(list(now))
        if (roll := self.random.random()) < 0.25:
            return {}, now
        if roll < 0.65 and index >= 0:
            return {"task_ids": (task_id,), "map_indexes": (index,)}, {
                (task_id, index): now[task_id, index]
            }
        return {"task_ids": (task_id,)}, {key: now[key] for key in now if key[0] == task_id}

    def clear(self):
        fields, named = self.choose()
        fields |= {"failed": self.random.random() < 0.4, "only": self.random.random() < 0.3}
        if fields["failed"]:
            broken = "failed", "upstream_failed", "cancelled"
            named = [key for key, state in named.items() if state in broken]
        elif "map_indexes" not in fields:
            named = [(task_id, -1) for task_id, _ in named]
        self.allow(self.with_fixtures(named if fields["only"] else self.downstream(named)))
        self.request(Clear, **fields)

    def mark(self):
        fields, named = self.choose()
        state = self.random.choice(("success", "failed", "skipped"))
        if fields:  # what it releases has not run, but may need a setup to run again
            below = self.downstream(named)
            unrun = [key for key, was in self.now().items() if was in ENDED[2:]]
            released = [key for key in unrun if any(self.covers(*each, key) for each in below)]
            self.allow(self.with_fixtures(released) - {*released})
        self.request(Mark, state=state, **fields)
        if fields:  # a person may say that a teardown is done
            self.marked.update(fields["task_ids"])
            self.owed = {owed for owed in self.owed if owed[0] not in fields["task_ids"]}

    def cancel(self):
        teardown, was = self.random.random() < 0.85, self.states(self.name)
        self.request(Cancel, teardown=teardown)
        assert self.states(self.name) == (was if was[0] in ENDED else ["cancelled"])
        if not teardown:
            self.owed.clear()

    def crash(self):
        self.events.append("restart")
        for token, (assignment, *_) in self.executor.held.items():
            if not (self.is_expansion(assignment) or token in self.executor.stopping):
                self.note_end(assignment.task_id, assignment.map_index)
                self.note_set_up(assignment.task_id, assignment.map_index)
        self.restart()

    # The model. An index of -1 stands for all instances of a task.

    def covers(self, task_id, index, key):
        return task_id == key[0] and index in (-1, key[1])

    def towards(self, task_id, index, other):
        groups = [self.model.mapped_group(self.model.tasks[each]) for each in (task_id, other)]
        return other, index if groups[0] and groups[0] is groups[1] else -1

    def children(self, task_id):
        return [name for name, spec in self.specs.items() if task_id in spec.upstream]

    def reach(self, keys, step):
        found = list(keys)
        for task_id, index in found:
            found += {self.towards(task_id, index, other) for other in step(task_id)} - {*found}
        return set(found)

    def downstream(self, keys):
        return self.reach(keys, self.children)

    def teardowns(self, task_id):
        below = self.children(task_id) if self.specs[task_id].is_setup else ()
        return [name for name in below if self.specs[name].is_teardown]

    def with_fixtures(self, keys):
        def fixtures(task_id):
            spec = self.specs[task_id]
            above = () if spec.is_teardown else (*spec.upstream, *spec.needs_setups)
            return [
                *(name for name in above if self.specs[name].is_setup),
                *self.teardowns(task_id),
            ]

        return self.reach(keys, fixtures)

    def allow(self, scopes):
        self.done = {key for key in self.done if not any(self.covers(*s, key) for s in scopes)}

    def note_end(self, *key):
        """Also of a try that a restart has cut off, which fails in a file written for Airflow."""
        self.done.add(key)
        self.owed = {scope for scope in self.owed if not self.covers(*scope, key)}

    def note_set_up(self, task_id, index):
        """Nothing is owed by a teardown that a person has marked, or whose list may be missing."""
        tasks = self.show(dag_id=self.name)["tasks"] if self.teardowns(task_id) else ()
        marked = {task["task_id"] for task in tasks if task["error"]} & self.marked
        for teardown, own in (self.towards(task_id, index, t) for t in self.teardowns(task_id)):
            if teardown not in marked and (own >= 0 or not self.specs[teardown].mapped):
                self.owed.add((teardown, own))

    # What must hold

    def check_start(self, assignment):
        key = assignment.task_id, assignment.map_index
        self.events.append(("start", key))
        assert key not in self.done, f"{key} runs again, and no request covered it"
        if self.model.tasks[assignment.task_id].kind == "teardown":
            assert self.executor.stopping.isdisjoint(self.executor.held), f"{key} starts too soon"

    def check_element(self, task_id, index, inputs):
        task = self.model.tasks[task_id]
        node = self.model.mapped_group(task) or task
        sources = node.expand if node.expand_kwargs is None else {"x": node.expand_kwargs}
        columns = [self.elements(source) for source in sources.values()]
        if None in columns:  # the results of a mapped task, which has only this one list
            assert (
                "x" not in inputs or json.dumps(inputs["x"]) in self.results[sources["x"].task_id]
            )
        elif columns:
            expected = dict(zip(sources, list(itertools.product(*columns))[index], strict=True))
            for name in expected.keys() & inputs.keys():
                assert inputs[name].endswith(expected[name]), (task_id, index, inputs)

    def elements(self, source):
        """How each element's text ends."""
        if isinstance(source, list):
            return [each if isinstance(each, str) else each["x"] for each in source]
        maker = self.model.tasks[source.task_id]
        return None if maker.kind == "plain" else [f"#{n}" for n in range(maker.length)]


@pytest.mark.parametrize("first", range(FIRST, LAST, SEEDS_A_TEST))
def test_edits_rerun_only_what_they_cover_keep_elements_and_tear_down(database, tmp_path, first):
    history = History(database, tmp_path)
    try:
        for seed in range(first, first + SEEDS_A_TEST):
            history.play(seed)
    except BaseException:
        print(f"Seed {seed}:", generated_dags.source(history.model, ""), *history.events, sep="\n")
        raise
    finally:
        history.executor.close()
        history.close()
