"""An instance keeps its own value, though the DAG file gives another list at each import."""

import re

from sqlalchemy import update

from scheduler.rules.requests import Clear
from scheduler.store.db import schema
from scheduler.store.db.encryption import Encryptor
from tests.support.live import one_database

# `FILES` is the inbox. `work` notes its arguments, and fails while one is named in the file "bad".
TASKS = """
    import os, pathlib

    HOME = pathlib.Path(HERE)
    FILES = sorted(os.listdir(HOME / "inbox"))

    def note(*words):
        with open(HOME / "notes", "a") as file:
            print(*words, file=file)

    @task
    def work(x, y="", ti=None):
        x = x() if callable(x) else x
        note(ti.task_id, f"{x}{y}")
        assert not set(f"{x}{y}") & set((HOME / "bad").read_text())
        return f"{x}{y}"

    def named(task_id, **arguments):
        return work.override(task_id=task_id, **arguments)
"""


def inbox(live, names, bad=""):
    """Sets the files, and restarts so that the DAG file is imported again."""
    home = live.folder.parent
    (home / "inbox").mkdir(exist_ok=True)
    for path in (home / "inbox").iterdir():
        path.unlink()
    for name in names:
        (home / "inbox" / name).touch()
    (home / "bad").write_text(bad)
    (home / "notes").write_text("")
    live.restart()


def notes(live):
    """Once the run has ended: by task, what its instances noted since `inbox`."""
    live.until(lambda: live.states()[0] in ("success", "failed") and not len(live.engine.slots))
    found = {}
    for line in sorted((live.folder.parent / "notes").read_text().splitlines()):
        name, value = line.split(" ", 1)
        found[name] = f"{found.get(name, '')} {value}".strip()
    return found


def items(live, task_id=None):
    rows = (row for row in live.table("tasks") if task_id in (None, row.task_id))
    return "".join(row.item or "" for row in rows)


def test_each_file_is_loaded_once_though_each_instance_removes_its_own(live):
    inbox(live, "abcd")
    live.define(
        TASKS
        + """
    import threading, time
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()  # so each attempt imports

    @task(max_active_tis_per_dag=1)
    def load(name):
        (HOME / "inbox" / name).unlink()
        note("load", name)

    with DAG("d", schedule=None):
        load.expand(name=FILES) >> named("archive").expand(x=FILES)
    """
    )
    live.trigger()
    assert notes(live) == {"load": "a b c d", "archive": "a b c d"}


def test_a_failed_instance_runs_again_with_its_own_value(live):
    inbox(live, "bcd", bad="c")
    live.define(
        TASKS
        + """
    def tell(context):
        note("callback", context["task"].op_kwargs["x"])

    with DAG("d", schedule=None):
        mark = task(lambda: "!", task_id="mark")()
        name = "{{ task.op_kwargs.x }}"
        plain = named("plain", on_success_callback=tell, map_index_template=name)
        plain.expand(x=FILES) >> named("after").expand(x=FILES)
        named("crossed").expand(y=[1, 2], x=[*FILES])
        named("items").expand(x={name: 1 for name in FILES})
        named("dicts").expand_kwargs([{"x": n + "{{ 1 + 1 }}", "y": mark} for n in FILES])
        named("functions").expand(x=[lambda name=name: name for name in FILES])
        named("in_part").expand_kwargs([{"x": str, "y": name} for name in FILES])
    """
    )
    live.trigger()
    assert notes(live)["plain"] == "b c d"
    inbox(live, "abc")
    live.edit(Clear, failed=True)
    assert notes(live) == {
        **dict.fromkeys(["plain", "callback", "functions", "in_part"], "c"),
        "after": "b c d",
        "crossed": "c1 c2",
        "items": "('c', 1)",
        "dicts": "c2!",
    }
    names = (row for row in live.table("xcoms") if row.key == "rendered_map_index")
    assert sorted((row.map_index, row.value) for row in names) == [
        *enumerate(['"b"', '"c"', '"d"'])
    ]


@one_database
def test_a_value_that_is_gone_is_stored_or_fails_its_instance_and_a_clear_reads_the_list_anew(live):
    inbox(live, "b", bad="b")
    live.define(
        TASKS
        + """
    with DAG("d", schedule=None):
        named("one").expand(x=FILES), named("other").expand(x=FILES)
        named("in_part").expand_kwargs([{"x": str, "y": name} for name in FILES])
        named("functions").expand(x=[lambda name=name: name for name in FILES])
    """
    )
    live.trigger()
    notes(live)
    inbox(live, "a")
    live.edit(Clear, failed=True)
    assert notes(live) == {"one": "b", "other": "b", "in_part": "b"}
    assert "element is no longer in the list for expand(x=)" in live.errors()["functions"]
    live.edit(Clear, task_ids=("one", "functions"))
    assert notes(live) == {"one": "a b", "other": "b", "in_part": "b", "functions": "a"}


GROUPS = """
    @task_group
    def g(x):
        @task_group
        def inner(y):
            named("deep")(x, y)

        first, second = named("first")(x), named("second")(x)
        named("join")(first, second)
        first >> [inner.expand(y=[1, 2]), named("own").partial(x=x).expand(y=["!"])]
"""


def test_the_tasks_of_a_group_agree_on_its_elements(live):
    inbox(live, "bc")
    live.define(TASKS + GROUPS + "\n    with DAG('d', schedule=None):\n        g.expand(x=FILES)")
    live.trigger()
    before = notes(live)
    assert (before["g.join"], before["g.inner.deep"]) == ("bb cc", "b1 b2 c1 c2")
    inbox(live, "")
    live.edit(Clear, task_ids=("g.first",))
    assert notes(live) == {name: value for name, value in before.items() if name != "g.second"}


@one_database
def test_tasks_that_are_expanded_at_once_or_after_an_empty_list_agree(live):
    inbox(live, "")
    live.define(
        TASKS
        + GROUPS
        + """
    import threading, time
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()  # so each attempt imports

    with DAG("d", schedule=None):
        g.expand(x=(own := [f"{os.getpid()}-"])), named("beside").expand(x=own)
        arrives = task(lambda: (HOME / "inbox/a").touch(), task_id="new", trigger_rule="all_done")
        named("none").expand(x=FILES) >> arrives() >> named("later").expand(x=FILES)
    """
    )
    live.trigger()
    found = notes(live)
    assert len(set(re.findall(r"\d+-", str(found)))) == 1 and len(found) == 6
    assert live.tasks()["later"] == "skipped"


@one_database
def test_an_instance_keeps_its_element_when_the_xcom_has_changed(live):
    inbox(live, "bcd", bad="c")
    live.define(
        TASKS
        + """
    class Backend:
        store = staticmethod(lambda value, key, task: value)
        load = staticmethod(lambda value: value)

    @task_group
    def g(x):
        named("first")(x) >> named("own").partial(x=x).expand(y=["!"])

    with DAG("d", schedule=None) as dag:
        dag._xcom_backend = Backend if (HOME / "backend").exists() else None
        names = task(lambda: FILES, task_id="names")()
        named("plain").expand(x=names)
        named("derived").expand(x=names.concat(names.map(str.upper)).zip(names).map("".join))
        g.expand(x=names)
    """
    )
    live.trigger()
    again = {"plain": "c", "derived": "cc"}
    for has_backend, now, expected in [(False, "a", again), (True, "abc", again), (True, "a", {})]:
        if has_backend:
            (live.folder.parent / "backend").touch()
            inbox(live, "bcd", bad="c")
            live.edit(Clear)
        notes(live)
        assert ('"c"' in items(live)) != has_backend
        inbox(live, now)
        live.edit(Clear, task_ids=("names",), only=True)
        notes(live)
        live.edit(Clear, failed=True)
        found = notes(live)
        assert {name: found[name] for name in found.keys() & again.keys()} == expected
        assert ("c!" in found.get("g.own", "")) == bool(expected) and "a" not in str(
            [*found.values()]
        )


def test_secrets_are_not_stored_and_their_digests_need_the_key(live, monkeypatch):
    def use(key):
        monkeypatch.setenv("DAGBEAT_KEY", key * 42 + "A=")
        live.database.encryptor = Encryptor(None)
        inbox(live, "")

    monkeypatch.setenv("AIRFLOW_VAR_API_TOKEN", "hunter1")
    monkeypatch.setenv("AIRFLOW_VAR_PIN_SECRET", "731")
    monkeypatch.setenv("AIRFLOW_CONN_DB", "postgres://me:hunter2@host")
    monkeypatch.setenv("SHOP_PASSWORD", "hunter3")
    use("+")
    live.define(
        TASKS
        + """
    from collections import namedtuple
    from dataclasses import make_dataclass

    Login, Box = namedtuple("Login", "user password"), make_dataclass("Box", ["content"])
    token = Variable.get("api_token")
    VALUES = [
        f"Bearer {token}", token.encode(), HOME / token, {token: 1}, Variable.get("pin_secret"),
        BaseHook.get_connection("db").password, BaseHook.get_connection("db").get_uri(),
        os.environ["SHOP_PASSWORD"], {"table": "orders", "password": "hunter4"},
        Box([Login("me", "hunter5")]), "ftp://me:hunter6@host", '{"api_key": "hunter7"}',
        {"name": "DB_PASSWORD", "value": "hunter"}, ["--token", "hunter"], "db password=hunter",
    ]

    @task(map_index_template="{{ task.op_kwargs.x if ti.map_index == 0 else '' }}")
    def check(x, map_index):
        assert x == VALUES[map_index]

    with DAG("d", schedule=None):
        check.expand(x=VALUES)
        task(lambda x: None, task_id="items").expand(x={"password": "hunter8"})
        task(lambda password: None, task_id="by_name").expand(password=["hunter9"])
    """
    )
    live.trigger()
    notes(live)
    assert live.states() == ["success"], live.errors()
    stored = items(live) + str(live.table("xcoms"))
    assert "orders" in stored and "Bearer ***" in stored
    assert not re.search(f'hunter|{b"hunter".hex()}|"731"', stored)
    before = items(live, "by_name")
    for key, is_same in (("+", True), ("B", False)):
        use(key)
        live.edit(Clear, task_ids=("by_name",))
        notes(live)
        assert (items(live, "by_name") == before) == is_same


@one_database
def test_positions_of_the_first_release_and_edited_keys(live):
    source = TASKS + "\n    with DAG('d', schedule=None):\n        named('t').expand(%s)"

    def rerun(arguments):
        live.define(source % arguments)
        inbox(live, "", bad="a")
        live.edit(Clear, failed=True)
        return notes(live)

    inbox(live, "", bad="a")
    live.define(source % "x=['a'], y=[1]")
    live.trigger()
    notes(live)
    assert rerun("y=[2], x=['b']") == {"t": "a1"}
    assert rerun("x=['b']") == {} and "arguments of expand() have changed" in live.errors()["t"]
    with live.database.write() as conn:
        conn.execute(update(schema.tasks).filter_by(map_index=0).values(item="[1,0]"))
    assert rerun("x=['b', 'a'], y=[3]") == {"t": "a3"}


@one_database
def test_an_instance_is_not_named_after_a_secret(live):
    live.start("""
        import os
        os.environ["SHOP_API_TOKEN"] = "t0ken-value"
        values = [os.environ["SHOP_API_TOKEN"], "mysql://u:pw@h", {"password": "pw"}, "plain"]
        with DAG("d", schedule=None):
            name = "{{ task.op_kwargs.x }}"
            task(lambda x: None, task_id="t", map_index_template=name).expand(x=values)
    """)
    names = sorted(row.value for row in live.table("xcoms") if row.key == "rendered_map_index")
    assert names == ['"***"'] * 3 + ['"plain"']
