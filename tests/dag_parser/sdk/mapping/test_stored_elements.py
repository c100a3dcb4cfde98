"""Which elements of a list are stored and which are digested, between two real interpreters."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from random import Random
from types import SimpleNamespace

import pytest

from dag_parser.sdk import current
from dag_parser.sdk.mapping.stored_elements import (
    ElementLost,
    ElementReader,
    Elements,
    ElementWriter,
)
from dag_parser.spec.attempt import Assignment, RunInfo
from dag_parser.spec.task_requests import XComValue
from tests.support import sdk

CONTEXT = SimpleNamespace(run=SimpleNamespace(made_under="d", run_id="r"), digest_key=b"")
SCRIPT = """
import collections, dataclasses, datetime, decimal, enum, functools, json, pathlib, re, sqlite3, sys
import os, random, threading, time, types, uuid, zoneinfo
import pendulum, requests
from dag_parser.sdk import current
from dag_parser.sdk.mapping.stored_elements import *

current.import_began = time.time()
Pair = collections.namedtuple("Pair", "a b")
Colour = enum.Enum("Colour", "RED BLUE" if sys.argv[1] == "write" else "BLUE RED")
Record = dataclasses.make_dataclass("Record", ["name", "tags"])
class Text(str): pass
class Client:
    def __init__(self, name):
        self.name, self.itself, self.tags = name, self, {"x", "y", "z", name}
        self.lock, self.session = threading.Lock(), requests.Session()
    def send(self): pass
def closure(name):
    return lambda: name

STORED = [
    None, True, 1, 1.0, float("nan"), "\\ud800\\0", b"\\xff", (1, [2]), {1: "a", (2, 3): {4}},
    {"__type__": "digest"}, frozenset("abcdef"), Pair(1, 2), Colour.RED, Record("a", {"x", "y"}),
    pathlib.Path("/a") / "b", decimal.Decimal("1.10"), uuid.UUID(int=1), datetime.date(2026, 1, 1),
    datetime.datetime(2026, 10, 25, 2, 30, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")),
    pendulum.datetime(2026, 1, 1), datetime.timedelta(1),
]
DIGESTED = [
    Text("a"), collections.OrderedDict(a=1), range(3), 10**5000, "x" * 2000, Client("a"),
    Client("b"), Client("a").send, Client, closure("a"), closure("b"), lambda: 1, lambda: 2,
    lambda x: x in {"a", "b", "c"}, len, json, functools.partial(max, 1), re.compile("a"),
    Record(len, 1), pathlib.PurePosixPath("a"), {name: len for name in {"a", "b", "c"}},
    functools.cache(closure("a")), functools.cache(closure("b")),
    (n for n in "ab"), ("a", sqlite3.connect(":memory:")), ("b", sqlite3.connect(":memory:")),
    collections.defaultdict(list, dict.fromkeys({"a", "b", "c"})), ("a", os.environ),
    *(functools.partial(len, x) for x in ([1, 2], [2, 1], (1, 2), ["1", 2], [1.0, 2], {1: 2})),
    random.Random(1), random.Random(2), {"name": "a", "jitter": random.random},
    *(Record(Client(n), [datetime.datetime.now(), time.time(), random.Random()]) for n in "ab"),
]
ALIKE = [object(), object()]
ALL = STORED + DIGESTED + ALIKE
run = types.SimpleNamespace(made_under="d", run_id="r")
context = types.SimpleNamespace(run=run, digest_key=b"key")

def outcome(stored, expected, now):
    try:
        found = ElementReader(lambda: Elements(now), "it", context).element(json.loads(stored))
    except ElementLost:
        return "-"
    is_equal = type(found) is type(expected) and (found == expected or found != found)
    return "+" if found is expected or is_equal else "!"

if sys.argv[1] == "write":
    writer = ElementWriter(Elements(ALL), "x", 1000, context)
    print(json.dumps([writer.stored(n) for n in range(len(ALL))]))
else:
    pairs = list(zip(json.load(sys.stdin), ALL))
    results = ["".join(outcome(*pair, now) for pair in pairs) for now in (ALL, [0, *ALL[::-1]], [])]
    print(json.dumps([len(STORED), len(DIGESTED), *results]))
"""


def test_each_element_comes_back_as_itself_or_not_at_all():
    def run(step, seed, given=None):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", SCRIPT, step]
        return subprocess.check_output(command, input=given, env=environment)

    stored, digested, same, moved, gone = json.loads(run("read", "2", run("write", "1")))
    assert same == "+" * (stored + digested + 2)
    assert moved == "+" * (stored + digested) + "--"
    assert gone == "+" * stored + "-" * (digested + 2)


def test_an_outline_finds_no_other_element(monkeypatch):
    monkeypatch.setattr(current, "import_began", time.time())
    now, earlier = datetime.now(), datetime.now() - timedelta(minutes=1)
    for before, after in [
        ([Random(1), Random(2)], [Random(2)]),
        ([partial(len, now)], [partial(len, earlier)]),
        ([partial(len, earlier)], [partial(len, now)]),
        ([("a", Random())], [("a", Random()), ("a", Random())]),
    ]:
        stored = json.loads(ElementWriter(Elements(before), "x", 1000, CONTEXT).stored(0))
        with pytest.raises(ElementLost):
            ElementReader(partial(Elements, after), "it", CONTEXT).element(stored)


@pytest.mark.parametrize(
    ("before", "after", "token"),
    [
        ("a1 b1", "b2 a2", "2"),
        ("a1 b1", "b1", "1"),
        ("a1 b1", "b2 c2", None),
        ("a1 b1", "a2 b3", None),
        ("a1 b2", "a3 b3", None),
        ("a1", "a2", None),
    ],
)
def test_only_a_secret_that_all_elements_share_may_be_renewed(before, after, token):
    def elements(text):
        return Elements({"name": name, "http": {"token": n}} for name, n in text.split())

    def first_again():
        stored = ElementWriter(elements(before), "x", 1000, CONTEXT).stored(0)
        with suppress(ElementLost):
            return ElementReader(partial(elements, after), "it", CONTEXT).element(
                json.loads(stored)
            )

    assert first_again() == (token and {"name": "a", "http": {"token": token}})


@pytest.mark.parametrize(
    ("mapping", "count", "length"),
    [
        ("size.expand(x=[[n, BIG] for n in range(20_000)])", 20_000, 2),
        ("size.expand(x=[BIG], y=range(20_000))", 20_000, 50_000),
        ("group.expand(x=[BIG])", 50_000, 50_000),
    ],
)
def test_a_large_value_is_not_repeated_for_each_instance(mapping, count, length):
    dag = sdk.dag_of(f"""
        BIG = list(range(50_000))
        size = task(lambda x, y=0: len(x), task_id="size")
        @task_group
        def group(x):
            size.partial(x=x).expand(y=x)
        with DAG("d"):
            {mapping}
    """)
    (task,) = dag.tasks
    items = sdk.attempt(task).result.items
    assert len(items) == count and max(map(len, items)) < 300
    run = RunInfo("d", "run_1", "manual", *[sdk.END] * 4)
    last = Assignment(run, task.task_id, count - 1, item=items[-1])
    assert sdk.perform_in_fork(dag, last, sdk.Answers()).value == length


def test_an_instance_with_no_element_expands_once_there_is_a_list():
    dag = sdk.dag_of("""
        @task_group
        def group():
            names = task(print, task_id="names")()
            task(lambda x, y: x + y, task_id="each").expand(x=names, y=["!"])
        with DAG("d"):
            task_group(lambda n: group(), group_id="g").expand(n=[1])
    """)
    run = RunInfo("d", "run_1", "manual", *[sdk.END] * 4)

    def attempt(names, own=None):
        answers = sdk.Answers({"return_value": [XComValue("g.group.names", 0, json.dumps(names))]})
        item = json.dumps({"path": [0, 0], "indexes": [0, 0], "items": ["[0]", own]})
        return sdk.perform_in_fork(dag, Assignment(run, "g.group.each", 0, item=item), answers)

    assert [attempt(names).result.state for names in ([], None)] == ["skipped", "failed"]
    assert [attempt([], own).value for own in attempt(["a", "b"]).result.items] == ["a!", "b!"]
