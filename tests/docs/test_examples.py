"""The reference's Python blocks make one DAG folder, so no two may use the same DAG id."""

import ast
import os
import re
import shutil
import sys

import pytest

from dag_parser.dynamic import dag_context
from dag_parser.sdk import triggers
from tests.docs.manual import REFERENCE, ROOT, blocks
from tests.docs.shell import NOW, commands, shell_blocks, type_command
from tests.support.commands import Dagbeat, Process
from tests.support.folders import write

# In the words of docs/reference/authoring.md, what an example without imports may use.
PRELUDE = {
    "datetime": ["date", "datetime", "timedelta"],
    triggers.__name__: triggers.__all__,
    dag_context.__name__: dag_context.__all__,
}
EXAMPLES = blocks("python", pages=[ROOT / "README.md", *REFERENCE])
AWAITED = {"incoming/2026-03-01/a.csv": "", "incoming/2026-03-01/b.csv": "", "export.done": ""}
TESTING = ROOT / "docs/reference/testing.md"


def is_for_pytest(block):
    return block.page == TESTING and "DAG(" not in block.text


def as_file(block):
    """With the prelude, and with a DAG for each trigger that stands alone."""
    tree = ast.parse(block.text)
    for statement in tree.body:
        match statement:
            case ast.Expr(ast.Call(ast.Name(name))) if name in triggers.__all__:
                dag_id, trigger = f"{block}+{statement.lineno}", ast.unparse(statement)
                statement.value = ast.parse(f"DAG({dag_id!r}, triggers=[{trigger}])").body[0].value
    if "from dag_parser" in block.text:
        return block.text
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    imports = [
        f"from {module} import {name}"
        for module, names in PRELUDE.items()
        for name in sorted(used.intersection(names))
    ]
    return "\n".join([*imports, ast.unparse(tree)])


@pytest.fixture(scope="module")
def ingested(tmp_path_factory):
    examples = [block for block in EXAMPLES if not is_for_pytest(block)]
    with Dagbeat(tmp_path_factory.mktemp("manual"), now=NOW) as dagbeat:
        # This fixture is made before the one that clears the shell's settings.
        outside = dict.fromkeys(name for name in os.environ if name.startswith("DAGBEAT_"))
        dagbeat.environment = outside | dagbeat.environment
        dagbeat.write({f"{block.page.stem}_{block.line}.py": as_file(block) for block in examples})
        process = dagbeat.start("ingest", "--json")
        process.popen.wait()  # whatever its status, so that one bad example hides no other
        return dagbeat.folder, process.output.json


@pytest.fixture
def empty(tmp_path):
    with Dagbeat(tmp_path, now=NOW) as dagbeat:
        dagbeat.environment["DAGBEAT_PORT"] = "0"
        yield dagbeat


@pytest.fixture
def installed(ingested, empty):
    folder, _ = ingested
    shutil.copytree(folder / ".dagbeat", empty.folder / ".dagbeat")
    empty.environment["DAGBEAT_FOLDER"] = str(folder / "dags")
    return empty


def commands_of(name):
    return [words for block in shell_blocks([ROOT / name]) for words in commands(block)]


def follow(dagbeat, page):
    """Types the page's commands, and gives what they printed."""
    return "".join(text for words in commands_of(page) for text in type_command(dagbeat, words))


def test_every_example_is_ingested_without_a_warning(ingested):
    _, report = ingested
    problems = [*report["errors"], *report["warnings"]]
    assert not problems, "\n".join(f"{each['file']}: {each['message']}" for each in problems)
    assert {"hello", "sales", "sample", "report"} <= set(report["dags"])


def test_every_example_runs(installed):
    write(installed.folder, AWAITED)
    installed.environment["DAGBEAT_CONN_WAREHOUSE"] = f"sqlite:///{installed.folder}/warehouse.db"
    code = "".join(block.text for block in EXAMPLES)
    children = re.findall(r'trigger_dag_id="(\w+)"', code)
    triggered = set()
    for dag_id in (dag["dag_id"] for dag in installed.json("dags", "list")):
        if dag_id not in children:  # so that no clock ticks and no trigger polls
            installed.call("dags", "pause", dag_id)
        if installed.json("dags", "show", dag_id)["tasks"]:
            triggered.add(dag_id)
    triggered -= {each["dag_id"] for each in installed.json("writebacks", "list")}  # they deliver
    triggered.remove("release")  # it waits for a person
    for dag_id in triggered:
        installed.call("dags", "trigger", dag_id, "--logical-date", NOW)

    served = installed.run("serve", "--until-idle")

    ends = {(run["dag_id"], run["state"]) for run in installed.json("runs", "list")}
    ends = {(dag_id, state) for dag_id, state in ends if dag_id in triggered}
    assert ends == {(dag_id, "success") for dag_id in triggered}, served.err
    assert len(triggered) > 15
    assert "loading 42 rows" in installed.call("logs", "sales", "latest", "load").out


def test_the_readme_s_first_steps(empty):
    readme = ROOT / "README.md"
    path = re.search(r"Save this as `(.+?)`", readme.read_text())[1]
    write(empty.folder, {path: blocks("python", pages=[readme])[0].text})
    assert "2026-03-01: 42" in follow(empty, "README.md")
    runs = empty.json("runs", "list")
    assert [run["state"] for run in runs if run["run_type"] == "backfill"] == ["success"] * 7


def test_the_page_on_testing(empty):
    dag, test, conftest = (block.text for block in blocks("python", pages=[TESTING]))
    empty.write({"weekly.py": dag, "test_weekly.py": test, "conftest.py": conftest})
    assert "5 rows for eu into live" in follow(empty, "docs/reference/testing.md")
    pytest_command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "dags"]
    ran = Process(pytest_command, empty.folder, None, empty.folder / "pytest").wait()
    assert "1 passed" in ran.out


def test_the_page_on_variables(installed):
    for words in commands_of("docs/reference/variables.md"):
        installed.call(*words, stdin="from stdin\n")
    assert installed.call("variables", "get", "api_token", "--reveal").out == "from stdin\n"
    assert installed.json("connections", "show", "warehouse")["host"] == "db"
    assert installed.json("pools", "show", "warehouse")["slots"] == 4


@pytest.mark.parametrize("page", ["docs/reference/triggers.md", "docs/reference/calendars.md"])
def test_triggers_are_added_as_the_pages_say(installed, page):
    installed.environment["HOME"] = str(installed.folder)
    git = ["git", "init", "--quiet", "--initial-branch", "main", "site"]
    Process(git, installed.folder, None, installed.folder / "git").wait()
    added = []
    for words in commands_of(page):
        reply = installed.json(*(added[0] if word == "ID" else word for word in words))
        added.append(reply["id"])
    assert len(added) >= 5
    assert set(added) <= {trigger["id"] for trigger in installed.json("triggers", "list")}


def test_the_page_on_deploying(empty):
    def orders(schedule):
        return {
            "orders.py": f"from dag_parser.dynamic import DAG\nDAG('orders', schedule={schedule!r})"
        }

    empty.write(orders("@hourly"))
    empty.call("ingest")
    empty.write(orders("30 6 * * *"))
    block = shell_blocks([ROOT / "docs/reference/deploying.md"])[0]
    printed = "".join(empty.call(*words).out for words in commands(block))
    assert "schedule: @hourly -> 30 6 * * *" in printed
    assert "schedule: 30 6 * * * -> @hourly" in printed
