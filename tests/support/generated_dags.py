"""Small random DAGs: `generate(seed)` describes one, and `source(dag)` is its Airflow 3 file.

A task's value names the task and what it was given, such as `t3(x=t1()#0, y=b)`. So the XComs of a
run show which element each instance ran with. A task that another maps over returns a list.
"""

import random
import textwrap
from dataclasses import dataclass, field

# Under these rules a task can start before all of its parents have ended.
EAGER_RULES = ("one_success", "one_failed", "one_done", "always")
PATIENT_RULES = (
    "all_success",
    "all_failed",
    "all_done",
    "all_skipped",
    "all_done_min_one_success",
    "all_done_setup_success",
    "none_failed",
    "none_failed_min_one_success",
    "none_skipped",
)
BRANCHING = ("branch", "short_circuit")
INDEXES = range(-1, 9)  # every map index that can occur: the largest product is 3 by 3


@dataclass(frozen=True)
class Result:
    """What another task returned."""

    task_id: str


@dataclass(frozen=True)
class Element:
    """An argument of the mapped group that the task is in."""

    name: str


@dataclass
class Node:
    """What tasks and groups share. `expand` and `expand_kwargs` take lists and `Result`s."""

    id: str  # with the prefixes of its groups
    group: str | None = None
    after: list[str] = field(default_factory=list)  # tasks and groups, joined to it by `>>`
    expand: dict = field(default_factory=dict)
    expand_kwargs: list | Result | None = None

    @property
    def mapped_over(self):
        """Empty unless it is expanded itself."""
        return list(self.expand.values()) if self.expand_kwargs is None else [self.expand_kwargs]

    @property
    def reads(self):
        """The tasks whose results it is given."""
        values = [*self.mapped_over, *getattr(self, "arguments", {}).values()]
        return [value.task_id for value in values if isinstance(value, Result)]


@dataclass
class Group(Node):
    """A task group."""


@dataclass
class Task(Node):
    kind: str = "plain"  # or list, dicts, branch, short_circuit, setup, teardown
    arguments: dict = field(default_factory=dict)  # {name: Result or Element}
    trigger_rule: str = "all_success"
    outcomes: dict = field(default_factory=dict)  # {map index: "fail" or "skip"}
    length: int = 0  # of the result, for the kinds list and dicts
    choices: dict = field(default_factory=dict)  # {map index: what a branching task returns}
    ignore_downstream_trigger_rules: bool = True  # of a short circuit
    setups: list[str] = field(default_factory=list)  # of a teardown
    on_failure_fail_dagrun: bool = False  # of a teardown


@dataclass
class Dag:
    dag_id: str
    nodes: dict = field(default_factory=dict)  # by id, each after all that it depends on

    @property
    def tasks(self):
        return {id_: node for id_, node in self.nodes.items() if isinstance(node, Task)}

    def mapped_group(self, node):
        """The mapped group that a task or group is in, or None. They are never nested."""
        group = self.nodes.get(node.group)
        return group and (group if group.mapped_over else self.mapped_group(group))

    def has_instances(self, task):
        return bool(task.mapped_over or self.mapped_group(task))


def generate(seed):
    return _Generator(seed).build()


class _Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.dag = Dag(f"generated_{seed}")

    def build(self):
        size = self.random.randint(3, 7)
        while len(self.dag.tasks) < size:
            self.add_part(None, [])
        self.choose_outcomes()
        return self.dag

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, ids, *counts):
        """A few of the ids, the later ones more often."""
        if not ids:
            return []
        weights = [position**2 for position in range(1, len(ids) + 1)]
        return list(dict.fromkeys(self.random.choices(ids, weights, k=self.random.choice(counts))))

    def new(self, cls, group, **fields):
        """A node that is not in the DAG yet, so that what it maps over can be put before it."""
        return cls("", group and group.id, **fields)

    def enter(self, node, stem):
        node.id = f"{node.group + '.' if node.group else ''}{stem}{len(self.dag.nodes)}"
        self.dag.nodes[node.id] = node
        return node

    def mapped_group(self, group):
        return group and (group if group.mapped_over else self.dag.mapped_group(group))

    def add_part(self, group, after, depth=0):
        """Adds a task, or several that belong together. Returns the id of the last."""
        roll = self.random.random() if depth < 2 else 1
        if roll < 0.2 and not self.mapped_group(group):
            return self.add_group(group, after, depth)
        if 0.2 <= roll < 0.36:
            return self.add_setups_and_teardowns(group, after, depth)
        if 0.36 <= roll < 0.52:
            branch = self.add_task(group, after, self.random.choice(("branch", *BRANCHING)))
            return [self.add_task(group, [branch]) for _ in range(self.random.randint(1, 2))][-1]
        return self.add_task(group, after)

    def add_group(self, outer, after, depth):
        group = self.new(Group, outer, after=after or self.some(self.parents_for(outer), 0, 0, 1))
        if self.chance(0.8):
            self.map(group, outer)
        self.enter(group, "group")
        last = [self.add_part(group, [], depth + 1) for _ in range(self.random.randint(1, 2))][-1]
        if self.chance(0.4):
            last = self.add_task(group, [last])
        return self.add_task(outer, [group.id]) if self.chance(0.4) else last

    def add_setups_and_teardowns(self, group, after, depth):
        count = self.random.choice((1, 1, 1, 2))
        setups = [self.add_task(group, after, "setup") for _ in range(count)]
        work = self.add_task(group, setups) if self.chance(0.7) else None
        if not work or self.chance(0.4):
            work = self.add_part(group, [work] if work else setups, depth + 1)
        for _ in range(self.random.choice((0, 1, 1, 1, 1, 1, 2))):
            own = self.some(setups, 0, 1, 1, 2, 2, 2, 4, 4)
            teardown = self.add_task(group, [work], "teardown", own)
            if self.chance(0.15):
                work = teardown
        return work

    def parents_for(self, group):
        """Inside a group, these are mostly its own tasks."""
        tasks = [task for task in self.dag.tasks.values() if task.kind != "setup"]
        if group and self.chance(0.8):
            tasks = [task for task in tasks if task.id.startswith(f"{group.id}.")]
        return [task.id for task in tasks]

    def add_task(self, group, after, kind="plain", setups=()):
        task = self.new(Task, group, kind=kind, setups=list(setups))
        counts = (0, 0, 0, 1) if after or kind == "setup" else (0, 1, 1, 1, 2, 2, 3)
        parents = dict.fromkeys([*after, *self.some(self.parents_for(group), *counts)])
        names = ["a", "b", "c"]
        for parent in map(self.dag.nodes.get, parents):
            has_result = isinstance(parent, Task) and parent.kind not in BRANCHING
            if has_result and names and self.chance(0.55):
                task.arguments[names.pop(0)] = Result(parent.id)
            else:
                task.after.append(parent.id)
        if mapped := self.mapped_group(group):
            for name in mapped.expand or "xy":
                if self.chance(0.7):
                    task.arguments[name] = Element(name)
        elif self.chance(0.4 if kind == "plain" else 0.12):
            self.map(task, group)
        task.on_failure_fail_dagrun = kind == "teardown" and self.chance(0.35)
        task.ignore_downstream_trigger_rules = kind != "short_circuit" or self.chance(0.5)
        self.choose_rule(task)
        return self.enter(task, "task" if kind == "plain" else kind).id

    def map(self, node, group):
        if self.chance(0.2):
            node.expand_kwargs = self.values(group, "dicts")
        else:
            names = "xy" if self.chance(0.2) else "x"
            node.expand = {name: self.values(group, "list", len(names) == 1) for name in names}

    def values(self, group, kind, may_chain=False):
        """Something to map over: a literal, a task's list, or the results of a mapped task."""
        tasks = self.dag.tasks.values()
        mapped = [task.id for task in tasks if task.kind == "plain" and task.mapped_over]
        if may_chain and mapped and self.chance(0.5):
            return Result(self.random.choice(mapped))
        length = self.random.choice((0, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3))
        if self.chance(0.45):
            letters = self.random.sample("pqrstuvw", length)
            return letters if kind == "list" else [{"x": x, "y": x.upper()} for x in letters]
        if (known := [task.id for task in tasks if task.kind == kind]) and self.chance(0.5):
            return Result(self.random.choice(known))
        maker = self.new(Task, group, kind=kind, length=length)
        maker.after = self.some(self.parents_for(group), 0, 0, 1)
        self.choose_rule(maker)
        return Result(self.enter(maker, kind).id)

    def choose_rule(self, task):
        """Any rule that Airflow accepts, unless the task's arguments would depend on timing."""
        parents = [self.dag.nodes[id_] for id_ in (*task.after, *task.reads)]
        groups = [g for g in self.dag.nodes.values() if f"{task.group}.".startswith(f"{g.id}.")]
        from_outside = [self.dag.nodes[id_] for g in groups for id_ in (*g.after, *g.reads)]
        kinds = {getattr(parent, "kind", "group") for parent in parents + from_outside}
        if task.kind in ("setup", "teardown") or "setup" in kinds or not kinds or self.chance(0.5):
            return
        rules = PATIENT_RULES
        if not task.reads and not any(group.reads for group in groups):
            rules += EAGER_RULES
        elif not task.reads or (len(parents) == 1 and not self.dag.has_instances(parents[0])):
            rules += () if task.reads and from_outside else EAGER_RULES[:-1]
        task.trigger_rule = self.random.choice(rules)

    def choose_outcomes(self):
        trouble = self.random.choice((0, 0.1, 0.2, 0.3))
        tasks = self.dag.tasks.values()
        for task in tasks:
            indexes = INDEXES[1:] if self.dag.has_instances(task) else INDEXES[:1]
            children = [child.id for child in tasks if task.id in child.after]
            for index in indexes:
                if self.chance(trouble):
                    task.outcomes[index] = self.random.choice(("fail", "fail", "skip"))
                if task.kind == "short_circuit":
                    task.choices[index] = self.chance(0.5)
                elif task.kind == "branch":
                    chosen = self.some(children, 0, 1, 1, 1, 2)
                    task.choices[index] = chosen[0] if len(chosen) == 1 else chosen or None


# Every attempt calls this first. `inputs` is {argument: value}, and `outcome` is what was chosen
# for the instance: "fail", "skip" or None.
PERFORM = """
def perform(ti, inputs, outcome):
    if outcome == "fail":
        raise RuntimeError("This instance was chosen to fail.")
    if outcome == "skip":
        raise AirflowSkipException("This instance was chosen to skip.")
"""

_HEAD = """\
from airflow.sdk import DAG, task, task_group
from airflow.sdk.exceptions import AirflowSkipException
{perform}

def text(value):
    if value is None or isinstance(value, str):
        return str(value)
    if isinstance(value, dict):
        return "{{" + ", ".join(f"{{k}}={{v}}" for k, v in sorted(value.items())) + "}}"
    return "[" + ", ".join(map(text, value)) + "]"


def body(a="", b="", c="", x="", y="", ti=None):
    kind, outcomes, length, choices = PLANS[ti.task_id]
    given = {{name: text(value) for name, value in zip("abcxy", (a, b, c, x, y))}}
    inputs = {{name: value for name, value in given.items() if value}}
    perform(ti, inputs, outcomes.get(ti.map_index))
    value = ti.task_id + "(" + ", ".join(f"{{k}}={{v}}" for k, v in inputs.items()) + ")"
    if kind == "list":
        return [f"{{value}}#{{n}}" for n in range(length)]
    if kind == "dicts":
        return [{{"x": f"{{value}}#{{n}}", "y": str(n)}} for n in range(length)]
    if choices:
        ti.xcom_push(key="value", value=value)
        return choices[ti.map_index]
    return value

"""


def source(dag, perform=PERFORM):
    """The text of the DAG's file. `perform` replaces `PERFORM`, and may import what it needs."""
    plans = "".join(
        f"    {task.id!r}: {(task.kind, task.outcomes, task.length, task.choices)!r},\n"
        for task in dag.tasks.values()
    )
    return (
        _HEAD.format(perform=textwrap.dedent(perform))
        + f"\nPLANS = {{\n{plans}}}\nmade = {{}}\n\n"
        + f"with DAG({dag.dag_id!r}, schedule=None, is_paused_upon_creation=False):\n"
        + _members(dag, None)
    )


def _members(dag, group_id):
    lines = []
    for node in dag.nodes.values():
        if node.group == group_id:
            lines += _task(node) if isinstance(node, Task) else _group(dag, node)
            lines += (f"made[{parent!r}] >> made[{node.id!r}]" for parent in node.after)
    return textwrap.indent("\n".join(lines), "    ") + "\n"


def _group(dag, group):
    name = group.id.rpartition(".")[2]
    parameters = ", ".join(group.expand or "xy") if group.mapped_over else ""
    return [
        "@task_group",
        f"def {name}({parameters}):",
        _members(dag, group.id).rstrip(),
        f"made[{group.id!r}] = {name}{_expansion(group) or '()'}",
    ]


def _task(task):
    options = {"task_id": task.id.rpartition(".")[2]}
    if task.trigger_rule != "all_success":
        options["trigger_rule"] = task.trigger_rule
    if not task.ignore_downstream_trigger_rules:
        options["ignore_downstream_trigger_rules"] = False
    decorator = f"task.{task.kind}" if task.kind in BRANCHING else "task"
    call = f"({_keywords(task.arguments)})"
    if task.mapped_over:
        call = (f".partial{call}" if task.arguments else "") + _expansion(task)
    if task.kind == "setup":
        call += ".as_setup()"
    elif task.kind == "teardown":
        marks = {"setups": list(map(Result, task.setups))} if task.setups else {}
        marks |= {"on_failure_fail_dagrun": True} if task.on_failure_fail_dagrun else {}
        call += f".as_teardown({_keywords(marks)})"
    return [f"made[{task.id!r}] = {decorator}({_keywords(options)})(body){call}"]


def _expansion(node):
    if node.expand_kwargs is not None:
        return f".expand_kwargs({_expression(node.expand_kwargs)})"
    return f".expand({_keywords(node.expand)})" if node.expand else ""


def _keywords(values):
    return ", ".join(f"{name}={_expression(value)}" for name, value in values.items())


def _expression(value):
    match value:
        case Result(task_id):
            return f"made[{task_id!r}]"
        case Element(name):
            return name
        case list():
            return f"[{', '.join(map(_expression, value))}]"
    return repr(value)
