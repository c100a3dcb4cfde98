"""A run keeps the configuration files, modules and templates of its version, in real processes."""

import json
import shutil
from textwrap import dedent

import pytest

from scheduler.actions.ingest import rollback
from scheduler.actions.ingest.pipeline import ingest
from scheduler.rules.requests import Clear
from tests.support.folders import write
from tests.support.live import one_database

TOP = """
import configparser, csv, glob, json, os, runpy, tomllib, yaml
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from dag_parser.dynamic.dag_context import *

HERE = Path(__file__).resolve().parent
HOME = os.environ.get("AIRFLOW_HOME", HERE.parent)

def step(name, function, **more):
    return PythonOperator(task_id=name, python_callable=function, **more)
"""

CONFIGURED = """
ini = configparser.ConfigParser()
ini.read(f"{HOME}/config/site.ini")
spec = spec_from_file_location("by_path", HERE / "scripts/by_path.py")
spec.loader.exec_module(by_path := module_from_spec(spec))
SEEN = {
    "relative": json.load(open("include/relative.json")),
    "absolute": tomllib.load(open(ABSOLUTE, "rb"))["v"],
    "home": ini["site"]["v"],
    "table": next(csv.DictReader((HERE / "table.csv").open(encoding="utf-8-sig")))["v"],
    "sql": (HERE / "../include/sql/read.sql").read_text(),
    "by_path": by_path.V * runpy.run_path(HERE / "scripts/by_path.py")["V"],
    "override": (HERE / "local.yaml").exists(),
    "globbed": sorted(map(os.path.basename, glob.glob(f"{HERE}/jobs/*.y*ml"))),
    "walked": sorted(name for *_, names in os.walk(HERE / "jobs") for name in names),
}

AGAIN = "include/relative.json", HERE / "jobs/a.yaml"

def late():
    import flows.sibling, include.tools.late, plugged
    try:
        import include.newer
    except ImportError:
        return [flows.sibling.V, include.tools.late.V, plugged.V]

with DAG("d", schedule=None, template_searchpath=[f"{HOME}/include/sql"]):
    for path in (HERE / "jobs").rglob("*.y*ml"):
        step(path.stem, lambda v: v, op_args=[yaml.safe_load(path.read_text())["v"]])
    step("seen", lambda: SEEN)
    step("reread", lambda: [open(p).read() for p in AGAIN])
    step("late", late)
    step("sql", lambda templates_dict: templates_dict["q"], templates_dict={"q": "q.sql"},
         templates_exts=[".sql"])
"""


def project(v):
    return {
        "flows/jobs/a.yaml": f"v: {v}",
        "flows/table.csv": f"\ufeffv\r\n{v}\r\n",
        "flows/scripts/by_path.py": f"V = {v}",
        "flows/sibling.py": f"V = {v}",
        "config/site.ini": f"[site]\nv = {v}",
        "settings/all.toml": f"v = {v}",
        "include/relative.json": f"{v}",
        "include/__init__.py": "",
        "include/tools/late.py": f"V = {v}",
        "include/sql/read.sql": f"select {v}",
        "include/sql/q.sql": f"{v} {{% include 'part.sql' %}}",
        "include/sql/part.sql": f"part {v}",
        "plugins/plugged.py": f"V = {v}",
    }


def results(v, jobs, globbed, walked, *, is_extended):
    seen = {"relative": v, "absolute": v, "home": str(v), "table": str(v), "sql": f"select {v}"}
    seen |= {"by_path": v * v, "override": is_extended, "globbed": globbed, "walked": walked}
    return (
        dict.fromkeys(jobs, v)
        | {"seen": seen, "reread": [str(v), f"v: {v}"], "sql": f"{v} part {v}"}
        | ({} if is_extended else {"late": [v] * 3})
    )


def deploy(live, files):
    write(live.folder.parent, files)
    report = ingest(live.database, live.clock, live.folder)
    assert not report.errors
    live.step()
    return report


def outcome(live):
    assert set(live.settle().values()) == {"success"}, live.errors()
    run = live.run_row().id
    return {row.task_id: json.loads(row.value) for row in live.table("xcoms") if row.run == run}


def run(live):
    live.jump(live.clock.now().resolution)
    live.trigger()
    return outcome(live)


@pytest.fixture
def in_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_version_keeps_its_files_through_edits_a_rollback_and_a_move_to_a_worker(
    in_project, live, tmp_path, monkeypatch
):
    live.folder = tmp_path / "flows"  # a checkout's own `dags` may be on sys.path
    source = TOP + CONFIGURED.replace("ABSOLUTE", repr(f"{tmp_path}/settings/all.toml"))
    first = project(1) | {"flows/d.py": source, "flows/jobs/team/b.yaml": "v: 1"}
    assert not deploy(live, first).warnings
    old = results(1, "ab", ["a.yaml"], ["a.yaml", "b.yaml"], is_extended=False)
    new = results(2, "ace", ["a.yaml", "c.yml"], ["a.yaml", "c.yml", "e.yaml"], is_extended=True)

    live.trigger()  # and before any task has started:
    shutil.rmtree(live.folder / "jobs/team")
    added = dict.fromkeys(["flows/jobs/c.yml", "flows/jobs/new/e.yaml", "flows/local.yaml"], "v: 2")
    assert deploy(live, project(2) | added | {"include/newer.py": ""}).changed == ["d"]
    live.restart()
    assert outcome(live) == old
    logs = "".join(path.read_text() for path in (tmp_path / "logs").rglob("*.log"))
    assert "include/relative.json has changed on the disk" in logs
    live.edit(Clear, same_code=True)
    assert outcome(live) == old
    assert run(live) == new

    (tmp_path / "include/newer.py").unlink()
    deploy(live, {})
    rollback.roll_back(live.installation, live.dag(), None)
    assert deploy(live, {"flows/out.txt": "", "flows/other.py": ""}).rolled_back == ["d"]
    assert run(live) == old

    for name in ("flows", "include", "plugins", "config", "settings"):
        shutil.rmtree(tmp_path / name)
    (tmp_path / "worker").mkdir()
    monkeypatch.chdir(tmp_path / "worker")
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path / "absent"))
    live.restart()
    assert run(live) == old


WRITING = """
STATE, LOG = HERE / "state.json", HERE / "log.txt"
AT_TOP = [json.loads(STATE.read_text()), LOG.read_text(), (HERE / ".env").read_text()]
AT_TOP += [(HERE / "first.json").exists(), sorted(os.listdir(HERE / "inbox"))]
SETTINGS = (HERE / "conf/fixed.yaml").read_text()

def change():
    count = json.loads(STATE.read_text()) + 1
    (HERE / "state.tmp").write_text(str(count))
    os.replace(HERE / "state.tmp", STATE)
    (HERE / "first.json").touch()
    (HERE / "conf/out").mkdir(exist_ok=True)
    (HERE.parent / "include/made.sql").write_text(f"select {count} -- by a task")
    (HERE.parent / "include/made.py").write_text(f"V = {count}".ljust(count))  # or a .pyc may do
    return AT_TOP

def read(templates_dict):
    from include.made import V
    assert V == json.loads(STATE.read_text())
    listed = sorted(os.listdir(HERE / "conf"))
    return [STATE.read_text(), LOG.read_text(), templates_dict["q"], listed]

with DAG("d", schedule=None, template_searchpath="include"):
    (
        step("change", change)
        >> BashOperator(task_id="bash", bash_command=f"printf x >> {LOG}", do_xcom_push=False)
        >> step("read", read, templates_dict={"q": "made.sql"}, templates_exts=[".sql"])
    )
"""


def test_what_tasks_write_stays_live_and_is_not_copied(live, tmp_path):
    files = {"d.py": TOP + WRITING, "state.json": "100", "log.txt": "", ".env": "A=1"}
    files |= {"conf/fixed.yaml": "", "inbox/one.csv": "", "../include/made.sql": "seed"}
    write(live.folder, files)
    deploy(live, {})
    for count in range(3):
        inbox = ["one.csv", "two.csv"][: count + 1]
        made = f"select {101 + count} -- by a task"
        assert run(live) == {
            "change": [100 + count, "x" * count, "A=2" if count else "A=1", bool(count), inbox],
            "read": [str(101 + count), "x" * (count + 1), made, ["fixed.yaml", "out"]],
        }
        write(live.folder, {".env": "A=2", "inbox/two.csv": ""})
        live.restart()
        if count:  # so the second run is on the version that pinned the files' first content
            assert deploy(live, {}).changed == ["d"] * (count == 1)
    stored = {row.content for row in live.table("blobs")}
    assert b"V = 103".ljust(103) not in stored
    assert not stored & {b"101", b"102", b"103", b"xx", b"xxx", b"A=1", b"A=2", made.encode()}


PROGRAMS = """
import fcntl, shutil, subprocess
FILES = [HERE / f"{name}.json" for name in ("script", "variable", "child", "edited")]
FILES.append(HERE / "edited.yaml")
AT_TOP = [path.read_text() for path in FILES] + [(HERE / "done.txt").exists()]
BOXES = [HERE / name for name in ("globbed", "tree", "moved")]
AT_TOP += [path.read_text() for box in BOXES for path in box.glob("*.json")]
(HERE / "native.csv").read_text()

def write():
    import pyarrow.csv, pytest
    pyarrow.csv.write_csv(pyarrow.table({"new": [1]}), str(HERE / "native.csv"))
    assert "new" in (HERE / "native.csv").read_text()
    if not AT_TOP[0]:  # so it is as at ingest
        fcntl.flock(holder := open(FILES[4]), fcntl.LOCK_EX)
        pytest.raises(OSError, fcntl.flock, open(FILES[4]), fcntl.LOCK_EX | fcntl.LOCK_NB)
    subprocess.run(["python3", "-c", f"open('{FILES[2]}', 'a').write('+')"], check=True)
    assert FILES[2].read_text().endswith("+")
    shutil.rmtree(HERE / "tree")
    shutil.move(HERE / "moved", HERE / f"moved{os.getpid()}")
    (HERE.parent / "include/made.py").write_text("V = 'new'")
    return AT_TOP

def read(templates_dict):
    from include.made import V
    return [V, templates_dict["q"], [p.name for box in BOXES for p in box.glob("*")]]

with DAG("d", schedule=None, template_searchpath="include"):
    command = f'''cd {HERE}; bash bump.sh; printf + >> $OUT; touch done.txt; rm globbed/*.json
        printf new > ../include/made.sql; cat edited.yaml; for f in edi*; do printf + >> $f; done'''
    (
        step("write", write)
        >> BashOperator(task_id="bash", bash_command=command, env={"OUT": str(FILES[1])},
                        append_env=True, do_xcom_push=False)
        >> step("read", read, templates_dict={"q": "made.sql"}, templates_exts=[".sql"])
    )
"""


@one_database
def test_what_subprocesses_write_and_what_goes_with_a_folder_is_live(in_project, live, tmp_path):
    """The command does not say that it writes the `edited` files, as if someone else did."""
    files = {f"{name}.json": "" for name in ("script", "variable", "child", "edited")}
    files |= {"edited.yaml": "", "bump.sh": "printf + >> script.json", "d.py": TOP + PROGRAMS}
    files |= {"../include/made.sql": "old", "../include/made.py": "V = 'old'", "native.csv": ""}
    boxes = "globbed", "tree", "moved"
    write(live.folder, files | {f"{box}/a.json": "a" for box in boxes})
    deploy(live, {})
    read = ["new", "new", []]
    assert run(live) == {"write": ["", "", "", "", "", False, *"aaa"], "read": read}
    write(live.folder, {f"{box}/b.json": "b" for box in boxes})
    assert run(live) == {"write": ["+", "+", "+", "", "", True, *"bbb"], "read": read}
    logs = "".join(path.read_text() for path in (tmp_path / "logs").rglob("*.log"))
    assert logs.count("list it in .dagbeatlive as !script.json") == 1
    deploy(live, {"dags/.dagbeatlive": "!script.json"})
    write(live.folder, {"script.json": "edited", "variable.json": "edited"})
    write(live.folder, {f"{box}/c.json": "c" for box in boxes})
    assert run(live)["write"][:2] == ["++", "edited"]


@one_database
def test_what_dbt_writes_is_live(live):
    source = """
        MANIFEST = HERE / "shop/target/manifest.json"
        MANIFEST.read_text()
        with DAG("d", schedule=None):
            compile_ = BashOperator(task_id="compile", bash_command=f"cd {HERE}/shop; bash ../dbt")
            compile_ >> step("read", lambda: MANIFEST.read_text())
    """
    files = {"d.py": TOP + dedent(source), "shop/target/manifest.json": "old"}
    write(live.folder, files | {"dbt": "printf newer > target/manifest.json"})
    deploy(live, {})
    assert run(live)["read"] == "newer"


@one_database
def test_a_deployment_under_a_command_that_reads_a_file_does_not_unpin_it(live, tmp_path):
    source = """
        (HERE / "job.json").read_text()
        with DAG("d", schedule=None):
            checkout = BashOperator(task_id="a", bash_command=f"touch {HERE}/job.json")
            checkout >> BashOperator(task_id="b", cwd=str(HERE.parent),
                bash_command="cat dags/job.json; mv dags old; mv next dags")
            step("c", lambda: (HERE / "job.json").read_text()) << checkout.downstream_list
    """
    deploy(live, {"dags/d.py": TOP + dedent(source), "dags/job.json": "1", "next/job.json": "2"})
    assert run(live)["c"] == "1"


INBOXES = """
def take(path):
    os.remove(path)
    return os.path.basename(path)

with DAG("d", schedule=None):
    for box in ("sql", "csv"):
        paths = [[str(path)] for path in sorted((HERE / box).iterdir())]
        PythonOperator.partial(task_id=f"{box}_orders", python_callable=take).expand(op_args=paths)
"""


@one_database
def test_an_inbox_is_live_whatever_its_files_are_called(live):
    deploy(live, {"dags/d.py": TOP + INBOXES, "dags/sql/a.sql": "", "dags/csv/orders.csv": ""})
    assert run(live) == {"sql_orders": "a.sql", "csv_orders": "orders.csv"}
    write(live.folder, {"sql/b.sql": "", "csv/b.csv": ""})
    assert run(live) == {"sql_orders": "b.sql", "csv_orders": "b.csv"}


@one_database
def test_a_module_that_ingest_only_checks_makes_no_version(rig):
    source = """
        from airflow.sdk import DAG, task

        @task
        def work():
            import include.late

        with DAG("d"):
            work()
    """
    modules = "plugins/helper.py", "include/late.py"
    deploy(rig, {"dags/d.py": dedent(source)} | dict.fromkeys(modules, "V = 1"))
    report = deploy(rig, dict.fromkeys(modules, "V = 2"))
    assert (report.parsed, report.changed) == (1, [])
    assert [list(json.loads(row.files)) for row in rig.table("versions")] == [["d.py"]]


@one_database
def test_airflow_plugins_and_package_data_reach_a_worker_whose_writes_land(live, tmp_path):
    plugin = """
        from airflow.plugins_manager import AirflowPlugin
        def shout(): return "old"
        class Own(AirflowPlugin):
            name, macros = "own", [shout]
    """
    source = """
        import os, pickle, pkgutil, pathlib, airflow
        from importlib.resources import files
        from airflow.operators.python import PythonOperator
        here = pathlib.Path(__file__).parent
        data = [pkgutil.get_data("kit", "a.txt").decode(), (files("kit") / "b.txt").read_text()]
        data += [os.read(os.open(here / "c.csv", os.O_RDONLY), 1).decode()]
        def work(said):
            os.makedirs(here / "kit/out", exist_ok=True)
            (here / "kit/out/done").write_text(said)
            assert pickle.loads(pickle.dumps([open, os.stat])) == [open, os.stat]
            return [*data, os.path.getsize(here / "c.csv")]
        with airflow.DAG("d", schedule=None):
            PythonOperator(task_id="t", python_callable=work, op_args=["{{ macros.own.shout() }}"])
    """
    files = {"dags/kit/__init__.py": "", "dags/kit/a.txt": "a", "dags/kit/b.txt": "b"}
    files |= {"dags/c.csv": "c\n1", "plugins/own.py": dedent(plugin), "dags/d.py": dedent(source)}
    deploy(live, files)
    live.pause(False)
    for name in ("dags", "plugins"):
        shutil.rmtree(tmp_path / name)
    assert run(live) == {"t": ["a", "b", "c", 3]}
    assert (live.folder / "kit/out/done").read_text() == "old"


@one_database
def test_a_file_that_another_dags_task_writes_is_live_without_an_ingest(live):
    files = {
        "dags/w.py": TOP + "with DAG('w'): step('w', lambda: (HERE / 'n.txt').write_text('2'))",
        "dags/d.py": TOP + "N = (HERE / 'n.txt').read_text()\nwith DAG('d'): step('n', lambda: N)",
    }
    deploy(live, files | {"dags/n.txt": "1"})
    assert run(live) == {"n": "1"}
    live.trigger("w")
    live.settle()
    assert run(live) == {"n": "2"}


IGNORING = """
READ = (HERE / f"lib/{'re' + 'ad'}.{'sql'}").read_text()

def late():
    from lib import helper
    return helper.V

def rendered(name, text):
    step(name, lambda templates_dict: templates_dict["q"], templates_dict={"q": text},
         templates_exts=[".sql"])

with DAG("d", schedule=None, template_searchpath=["queries"], params={"n": "any." + "sql"}):
    step("read", lambda: READ)
    step("late", late)
    rendered("named", "lib/named." + "sql")
    rendered("inline", "{% include 'reports/layout.html' %}")
    rendered("computed", "{% include 'parts/' ~ params.n %}")
    rendered("searched", "{% include params.n %}")
    rendered("configured", yaml.safe_load((HERE / "job.yaml").read_text())["q"])
"""


@one_database
def test_of_ignored_templates_only_those_in_use_are_stored_and_those_stay_pinned(live):
    def files(v):
        plain = "lib/read.sql lib/inner.sql reports/layout.html parts/any.sql queries/any.sql"
        made = dict.fromkeys([*plain.split(), "lib/yaml.sql", "reports/asked.html"], f"{v}")
        made |= {"lib/helper.py": f"V = '{v}'", "lib/named.sql": '{% include "lib/inner.sql" %}'}
        return {f"dags/{path}": text for path, text in made.items()}

    def output(v):
        names = "reports/1.html", "reports/old/2.html", "lib/dump.sql", "queries/out/3.sql", "4.htm"
        return {f"dags/{name}": f"output {v} {name}" for name in names}

    fixed = {
        "dags/d.py": TOP + IGNORING,
        "dags/job.yaml": """q: "{% include 'lib/yaml.sql' %}" """,
        "dags/.dagbeatignore": "reports/\nlib/\nparts/\nout/\n*.htm\n*.sql",
        "dags/.dagbeatlive": "!asked.html",
    }
    report = deploy(live, fixed | files(1) | output(1))
    assert not any(b"output" in row.content for row in live.table("blobs"))
    (snapshot,) = live.table("snapshots")
    assert {f"dags/{path}" for path in json.loads(snapshot.manifest)} > files(1).keys()
    assert not any(path.endswith(("1.html", "dump.sql")) for path in report.used_paths)
    assert str(live.folder / "reports/layout.html") in report.used_paths

    assert deploy(live, output(2)).parsed == 0
    assert live.table("snapshots") == [snapshot]

    live.trigger()
    deploy(live, files(2))
    live.restart()
    tasks = "read", "late", "named", "inline", "computed", "searched", "configured"
    assert outcome(live) == dict.fromkeys(tasks, "1")
    assert run(live) == dict.fromkeys(tasks, "2")
