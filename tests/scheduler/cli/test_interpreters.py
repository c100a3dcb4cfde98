"""`--python`: a source whose files load and run in an environment of their own."""

import re
import shutil
import signal
import sys

import pytest

from dag_parser import interpreter
from dag_parser.spec.errors import DefinitionError
from tests.support.environments import environment, script
from tests.support.folders import write

SOURCE = """
import os, time
from importlib.util import find_spec
from dag_parser.dynamic.dag_context import *
import flavour

def look():
    while os.path.exists("hold"):
        open("held", "w").close()
        time.sleep(0.02)
    assert not any(map(find_spec, ["scheduler", "sqlalchemy", "launch"]))
    print("in", flavour.NAME, Variable.get("size"), os.environ.get("DAGBEAT_BASE_URL"))
    return {{3}}

with DAG({name!r}, description=flavour.NAME):
    task(look)() >> BashOperator(task_id="sh", bash_command='echo "$(taste):$PYTHONPATH:"')
"""
IMPORTS = "from dag_parser.dynamic.dag_context import *"
PLAIN = (
    f"{IMPORTS}\n"
    "with DAG('plain'): BashOperator(task_id='sh', bash_command='echo $DAGBEAT_BASE_URL.')"
)


def test_sources_keep_their_interpreters_under_one_serve(dagbeat, folder):
    red, blue = environment(folder / "red"), environment(folder / "blue")
    dagbeat.environment["PYTHONPATH"] = "/theirs"
    dagbeat.write({"plain.py": PLAIN})
    for name in "ab":
        write(folder / name, {"d.py": SOURCE.format(name=name)})
    assert dagbeat.json("ingest", "a", "--python", "red")["python"] == red
    dagbeat.call("ingest", "b", "--python", " blue/bin/python ")
    again = dagbeat.json("ingest", "a")
    assert (again["python"], again["parsed"]) == (red, 0)
    dagbeat.call("variables", "set", "size", "7")
    serve = dagbeat.serve("--web", "--port=0", "--no-watch").says("Sign in at")
    url = re.search(r"Sign in at (http://[\d.:]+)", serve.output.err)[1]

    def run(name, task="sh", status=0):
        made = dagbeat.json("dags", "trigger", name, "--wait", status=status)
        return dagbeat.call("logs", name, made["run_id"], task).out

    # A run ends on the interpreter that it began with, and a rollback returns to that one.
    (folder / "hold").touch()
    dagbeat.call("dags", "trigger", "a")
    dagbeat.until((folder / "held").exists)
    assert (
        f"python {red} -> {blue}" in dagbeat.call("ingest", "a", "--dry-run", "--python", blue).out
    )
    assert dagbeat.json("ingest", "a", "--python", blue)["changed"] == ["a"]
    (folder / "hold").unlink()
    dagbeat.until(lambda: dagbeat.states("a") == ["success"])
    assert "red:/theirs:" in dagbeat.call("logs", "a", "latest", "sh").out
    assert f"in blue 7 {url}\n" in run("a", "look")
    dagbeat.call("dags", "rollback", "a")
    assert dagbeat.json("ingest", "a")["rolled_back"] == ["a"]

    shutil.rmtree(folder / "red")
    assert f"The interpreter {red} cannot be used: No such file" in run("a", "look", status=1)
    assert "blue:/theirs:" in run("b")
    assert f"{url}.\n" in run("plain")
    serve.says(red).signal(signal.SIGTERM).wait()

    back = dagbeat.json("ingest", "b", "--python", "Default", status=1)
    assert back["python"] is None and "'flavour'" in back["errors"][0]["message"]


def test_dags_test_uses_the_named_interpreter_or_the_sources(embedded, folder):
    python = environment(folder / "red")
    embedded.write({"d.py": SOURCE.format(name="d")})
    embedded.environment["AIRFLOW_VAR_SIZE"] = "7"
    done = embedded.run("dags", "test", "dags/d.py", "--python", python, "--json")
    assert "in red 7 None" in done.err
    assert done.json["tasks"][1]["xcoms"]["return_value"].startswith("red:")
    del embedded.environment["AIRFLOW_VAR_SIZE"]
    (folder / "dagbeat.toml").write_text("python = 'red'")
    embedded.call("ingest")
    (folder / "dagbeat.toml").unlink()
    embedded.call("variables", "set", "size", "8")
    assert "in red 8" in "".join(embedded.run("dags", "test", "dags/d.py"))
    embedded.write({"d.py": "import flavour\n1 / 0"})
    assert "d.py:2: ZeroDivisionError" in embedded.call("dags", "test", "dags/d.py", status=1).err


def test_an_unusable_interpreter_is_named_and_changes_nothing(embedded, folder):
    embedded.write({"plain.py": PLAIN})
    embedded.call("ingest")
    bare = environment(folder / "bare", without=["msgspec"])
    old = (
        "import runpy, sys; sys.version_info = 3, 9; sys.version = '3.9.1'; "
        "runpy.run_path(sys.argv[1], run_name='__main__')"
    )
    for python, reason in {
        str(folder / "absent"): "No such file",
        str(folder / "dags" / "plain.py"): "Permission denied",
        bare: f"it lacks msgspec. Run: '{bare}' -m pip install msgspec\n",
        script(folder / "broken", "echo no libpython >&2; exit 127"): "no libpython.",
        script(folder / "other", "true"): "it exited with status 0",
        script(folder / "old", f'exec "{sys.executable}" -c "{old}" "$@"'): "it is Python 3.9.1",
    }.items():
        said = embedded.call("ingest", "--python", python, status=1).err
        assert f"The interpreter {python} cannot be used: {reason}" in said
    assert embedded.json("ingest")["python"] is None
    with pytest.raises(DefinitionError, match=r"hangs cannot be used: it did not start in 0\.1 s"):
        interpreter.check(script(folder / "hangs", "sleep 600"), 0.1)


def test_a_dry_run_gives_one_command_for_all_that_is_missing(embedded, folder):
    python = environment(folder / "red")
    s3 = "from airflow.providers.amazon.aws.hooks.s3 import S3Hook"
    ssh = "from airflow.providers.ssh.hooks.ssh import SSHHook"
    embedded.write(
        {
            "a.py": f"{s3}\nimport pandas\nS3Hook",
            "b.py": "from google.cloud import storage  # dag",
            "own.py": f"import our_own\n{s3}\nS3Hook",
            "rare.py": "import pandas, our_own, furl  # dag",
            "syntax.py": "dag(",
            "late.py": f"{PLAIN}\ndef late():\n    {ssh}\n    SSHHook",
            "vendor.py": f"{IMPORTS}\nwith DAG('v'): SnowflakeOperator(task_id='t', sql='a')",
            "swallows.py": "import logging  # dag\ntry: import yaml\n"
            "except ImportError: logging.exception('no')",
        }
    )
    providers = [f"apache-airflow-providers-{name}" for name in ("amazon", "snowflake", "ssh")]
    packages = [*providers, "google-cloud-storage", "pandas", "pyyaml"]
    command = f"'{python}' -m pip install {' '.join(packages)}"
    said = embedded.call("ingest", "--dry-run", "--python", python, status=1).out
    assert said.count("pip install") == 1
    after = said.partition(f"  {command}\n")[2]
    assert after.startswith("That is all that 2 files seem to lack: a.py, b.py\n")
    assert re.findall("FAILS +(.*)", said) == ["syntax.py"]
    assert "  furl, for rare.py\n  our_own, for own.py, rare.py\n" in after
    plan = embedded.json("ingest", "--dry-run", "--python", python, status=1)
    unknown = {"furl": ["rare.py"], "our_own": ["own.py", "rare.py"]}
    assert plan["install"].pop("unknown") == unknown
    assert plan["install"] == {"command": command, "packages": packages, "files": ["a.py", "b.py"]}
    assert len(plan["errors"]) == 5

    # Once it is installed, a package is not asked for on the strength of a stored result.
    embedded.call("ingest", "--python", python, status=1)
    (site,) = (folder / "red").glob("lib/*/site-packages")
    write(site, {"apache_airflow_providers_snowflake-1.dist-info/METADATA": "Version: 1"})
    plan = embedded.json("ingest", "--dry-run", status=1)
    assert {*packages} - {*plan["install"]["packages"]} == {providers[1]}
