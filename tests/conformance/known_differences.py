"""How two runs of a generated DAG differ, and the known differences, which the docs list.

Each task instance is judged on its own. One that differs only after something that it depends on
has differed is a consequence, and needs no rule.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from tests.support.generated_dags import BRANCHING, EAGER_RULES, Dag, Result, Task

UNEXPLAINED, CONSEQUENCE = "unexplained", "consequence"
ONE_ROW = "A mapped task that never ran has one row on one side, and all instances on the other"
BRANCH_RESULT = "A branch or short circuit pushes its result, which Airflow drops"
HARMLESS = {ONE_ROW, BRANCH_RESULT}  # no task depends on either
IGNORED_TEARDOWN = "Airflow ignores on_failure_fail_dagrun on an expanded teardown"
RAN = {"success", "failed"}
BROKEN = {"failed", "upstream_failed"}
PASS_ON_FAILURE = ("all_success", "none_failed", "none_failed_min_one_success")  # and at once


@dataclass
class Run:
    state: str
    parents: dict  # {task id: sorted task ids}
    states: dict = field(default_factory=dict)  # {task id: {map index: state}}
    xcoms: dict = field(default_factory=dict)  # {task id: {map index: {key: value}}}

    def add(self, task_id, index, state):
        self.states.setdefault(task_id, {})[index] = state
        self.xcoms.setdefault(task_id, {})[index] = {}

    def state_of(self, task_id, index):
        """A task that was not expanded stands for each of its instances."""
        states = self.states[task_id]
        return states.get(index, states.get(-1, "absent"))

    def ancestors(self, task_id):
        parents = self.parents[task_id]
        return {*parents, *(above for parent in parents for above in self.ancestors(parent))}


class Difference(NamedTuple):
    rule: str
    detail: str


@dataclass
class Instance:
    """One task instance, on Airflow (theirs) and on dagbeat (ours)."""

    dag: Dag
    theirs: Run
    ours: Run
    task: Task
    index: int

    @property
    def states(self):
        return tuple(run.state_of(self.task.id, self.index) for run in (self.theirs, self.ours))

    @property
    def xcoms(self):
        return [run.xcoms[self.task.id].get(self.index, {}) for run in (self.theirs, self.ours)]

    @property
    def parents(self):
        return [self.dag.tasks[id_] for id_ in self.ours.parents[self.task.id]]

    @property
    def ancestors(self):
        return [self.dag.tasks[id_] for id_ in self.ours.ancestors(self.task.id)]

    @property
    def sources(self):
        """The tasks that it, or its group, is mapped over."""
        values = (self.dag.mapped_group(self.task) or self.task).mapped_over
        return [self.dag.tasks[value.task_id] for value in values if isinstance(value, Result)]

    @property
    def awaited(self):
        """The tasks whose states its own follows from."""
        setups = [task for task in self.ancestors if task.kind == "setup"]
        return [*self.parents, *self.sources, *(setups if self.task.kind != "teardown" else ())]

    def is_peer(self, other):
        group = self.dag.mapped_group(self.task)
        return group is not None and group is self.dag.mapped_group(other)

    def related(self, other):
        """The indexes of another task that concern it."""
        if self.is_peer(other) and self.index >= 0:
            return {self.index}
        return {*self.theirs.states[other.id], *self.ours.states[other.id]}

    def states_of(self, tasks):
        return {self.ours.state_of(t.id, index) for t in tasks for index in self.related(t)}

    def is_ruled_out_by(self, branch, index):
        """Whether that instance of a branch or short circuit chose not to run this task."""
        if branch.kind not in BRANCHING or self.task.kind == "teardown":
            return False
        if self.ours.state_of(branch.id, index) != "success":
            return False
        choice, is_parent = branch.choices[index], branch in self.parents
        if branch.kind == "short_circuit":
            return not choice and (is_parent or branch.ignore_downstream_trigger_rules)
        chosen = {choice} if isinstance(choice, str) else set(choice or ())
        return is_parent and chosen.isdisjoint({self.task.id, *self.ours.ancestors(self.task.id)})


def branch_in_mapped_group(it):
    """Airflow ignores a branch or short circuit inside a mapped group"""
    peers = filter(it.is_peer, it.ancestors)
    return it.states[1] == "skipped" and any(it.is_ruled_out_by(p, it.index) for p in peers)


def expanded_branch(it):
    """Airflow ignores an expanded @task.branch or @task.short_circuit"""
    expanded = (parent for parent in it.parents if parent.mapped_over and it.index >= 0)
    return it.states[1] == "skipped" and any(it.is_ruled_out_by(p, it.index) for p in expanded)


def early_expansion(it):
    """Airflow fails a mapped task whose rule is met before what it maps over has ended"""
    is_eager = it.task.trigger_rule in EAGER_RULES and len({t.id for t in it.awaited}) > 1
    is_unexpanded = it.theirs.states[it.task.id] == {-1: "upstream_failed"}
    return is_eager and is_unexpanded and "success" in it.states_of(it.sources)


def rule_over_whole_group(it):
    """Airflow applies some trigger rules to all of a mapped group's instances together"""
    rules = ("all_done_min_one_success", "none_failed_min_one_success", "one_success")
    has_expanded_peer = any(it.is_peer(p) and -1 not in it.theirs.states[p.id] for p in it.parents)
    is_unexpanded = it.theirs.states[it.task.id] == {-1: "upstream_failed"}
    return it.task.trigger_rule in rules and has_expanded_peer and is_unexpanded


def results_of_task_that_never_ran(it):
    """Airflow skips a task that is mapped over the results of one that is upstream_failed"""
    return it.states == ("skipped", "upstream_failed") and any(
        it.ours.states[source.id] == {-1: "upstream_failed"} and 0 in it.theirs.states[source.id]
        for source in it.sources
    )


def failure_or_skip_first(it):
    """Timing: a task has cause both to be skipped and to be upstream_failed"""
    above = it.states_of(it.awaited)
    is_ruled_out = any(it.is_ruled_out_by(task, -1) for task in it.ancestors)
    is_skipped_by_rule = it.task.trigger_rule == "all_skipped" or (
        it.task.trigger_rule == "all_failed" and "success" in it.states_of(it.parents)
    )
    may_skip = "skipped" in above or is_ruled_out or is_skipped_by_rule
    needs = [*it.sources, *(task for task in it.awaited if task.kind == "setup")]
    failing = it.states_of(it.awaited if it.task.trigger_rule in PASS_ON_FAILURE else needs)
    return set(it.states) == {"skipped", "upstream_failed"} and may_skip and failing & BROKEN


def start_or_skip_first(it):
    """Timing: a task that need not wait for a branch starts before the branch skips it"""
    is_eager = any(task.trigger_rule in EAGER_RULES for task in (it.task, *it.ancestors))
    is_ruled_out = any(it.is_ruled_out_by(task, -1) for task in it.ancestors)
    return is_eager and is_ruled_out and "skipped" in it.states and RAN.intersection(it.states)


def short_list_from_group(it):
    """Airflow hands on a mapped group's one result bare, and no result as None"""
    key = "value" if it.task.kind in BRANCHING else "return_value"
    theirs, ours = (str(xcoms.get(key)) for xcoms in it.xcoms)
    for name, value in it.task.arguments.items():
        read = it.dag.tasks[value.task_id] if isinstance(value, Result) else None
        if read and it.dag.mapped_group(read) and not it.is_peer(read):
            results = [own["return_value"] for own in it.ours.xcoms[read.id].values() if own]
            if len(results) < 2:
                here, there = (f"[{results[0]}]", results[0]) if results else ("[]", None)
                ours = ours.replace(f"{name}={here}", f"{name}={there}")
    return theirs == ours


STATE_RULES = (
    branch_in_mapped_group,
    expanded_branch,
    early_expansion,
    rule_over_whole_group,
    results_of_task_that_never_ran,
    failure_or_skip_first,
    start_or_skip_first,
)
XCOM_RULES = (short_list_from_group,)


def differences(dag, theirs, ours):
    if theirs.parents != ours.parents:
        return [Difference(UNEXPLAINED, f"edges {theirs.parents} on Airflow, {ours.parents} here")]
    found, other_state, other_value = [], set(), set()

    def follows(differing, it, tasks):
        return any((task.id, index) in differing for task in tasks for index in it.related(task))

    def explain(it, rules, is_consequence, values):
        matching = (rule.__doc__ for rule in rules if rule(it))
        rule = CONSEQUENCE if is_consequence else next(matching, UNEXPLAINED)
        detail = f"{it.task.id}[{it.index}] has {values[0]} on Airflow, and {values[1]} here"
        found.append(Difference(rule, detail))

    for task in dag.tasks.values():
        indexes = {*theirs.states[task.id], *ours.states[task.id]}
        for index in sorted(indexes - {-1} or indexes):
            it = Instance(dag, theirs, ours, task, index)
            if len(set(it.states)) > 1:
                branches = [above for above in it.ancestors if above.kind == "short_circuit"]
                explain(it, STATE_RULES, follows(other_state, it, it.awaited + branches), it.states)
                other_state.update({(task.id, index), (task.id, -1)})
                continue
            if -1 in indexes and index >= 0:
                found.append(Difference(ONE_ROW, task.id))
            their, our = map(dict, it.xcoms)
            if task.kind in BRANCHING and "return_value" in our.keys() - their.keys():
                is_right = our.pop("return_value") == task.choices[index]
                found.append(Difference(BRANCH_RESULT if is_right else UNEXPLAINED, task.id))
            if their != our:
                read = [*it.sources, *map(dag.tasks.get, task.reads)]
                explain(it, XCOM_RULES, follows(other_state | other_value, it, read), (their, our))
                other_value.add((task.id, index))
    if theirs.state != ours.state:
        detail = f"the run has {theirs.state} on Airflow, and {ours.state} here"
        rule = IGNORED_TEARDOWN if _fails_by_expanded_teardown(dag, ours) else UNEXPLAINED
        found.append(Difference(CONSEQUENCE if other_state else rule, detail))
    return found


def _fails_by_expanded_teardown(dag, ours):
    teardowns = (t for t in dag.tasks.values() if t.on_failure_fail_dagrun and t.mapped_over)
    return ours.state == "failed" and any(BROKEN & {*ours.states[t.id].values()} for t in teardowns)
