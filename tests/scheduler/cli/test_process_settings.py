"""The settings for task processes, from where they are typed to where they apply."""

import pytest

from tests.support.commands import is_alive
from tests.support.live import one_database

pytestmark = one_database

HEADER = "import os, sys, time\nfrom dag_parser.dynamic.dag_context import *\n"
GREEDY = """
def hog(): return len(b"x" * 200 * 2**20)
with DAG("d", schedule="@once", start_date="2020-01-01"):
    PythonOperator(task_id="hog", python_callable=hog, retries=1)
    PythonOperator(task_id="allowed", python_callable=hog, max_memory="1GiB")
    BashOperator(task_id="loud", bash_command="seq 100000", do_xcom_push=False)
    BashOperator(
        task_id="late",
        bash_command="timeout 100 sh -c 'echo $$ >> pids; exec sleep 100'",
        execution_timeout=0.5,
        retries=1,
    )
"""
# A fork has the arguments of the process that it was forked from.
FRESH = """
with open("importers", "a") as file: print(*sys.orig_argv[2:-1], file=file)
def work():
    print("x" * 10**6, Variable.get("api_secret"))
    return os.getsid(0) == os.getpid()
with DAG("d", schedule=None, description=Variable.get("colour", "none")):
    PythonOperator(task_id="t", python_callable=work)
"""


def test_serve_applies_the_file_and_the_environment(dagbeat):
    dagbeat.write({"d.py": HEADER + GREEDY})
    (dagbeat.folder / "dagbeat.toml").write_text('max_memory = "150 mib"')
    dagbeat.environment["DAGBEAT_MAX_LOG_SIZE"] = "10KB"
    dagbeat.run("serve", "--until-idle")

    tasks = {task["task_id"]: task for task in dagbeat.json("runs", "show", "d", "latest")["tasks"]}
    assert [each["state"] for each in tasks["hog"]["attempts"]] == ["failed", "failed"]
    assert "the default max_memory is 150 MiB" in tasks["hog"]["error"]
    [allowed] = tasks["allowed"]["attempts"]
    assert allowed["state"] == "success" and allowed["cpu_seconds"] > 0
    assert 200 * 2**20 < allowed["peak_memory"] < 300 * 2**20
    shown = dagbeat.call("runs", "show", "d", "latest").out.splitlines()
    assert " MiB" in next(line for line in shown if line.startswith("allowed"))

    log = dagbeat.call("logs", "d", "latest", "loud").out
    assert len(log) <= 10_000 and "\n2\n3\n" in log and log.endswith("\n100000\n")
    pids = list(map(int, (dagbeat.folder / "pids").read_text().split()))
    assert len(pids) == 2 and not any(map(is_alive, pids))


def test_fresh_interpreters_parse_files_and_run_tasks(dagbeat):
    dagbeat.write({"d.py": HEADER + FRESH, "stuck.py": HEADER + "DAG('s'); time.sleep(60)"})
    flags = "--fresh-interpreters", "--parse-timeout=2s"
    assert "stuck.py:3" in dagbeat.run("ingest", *flags, status=1).err
    dagbeat.call("variables", "set", "api_secret", "sesame")
    dagbeat.run("dags", "trigger", "d", "--wait", "--max-log-size=8KiB", *flags)

    importers = set((dagbeat.folder / "importers").read_text().splitlines())
    assert importers == {
        "dag_parser.parsing.parser.pool",
        "dag_parser.runtime.fork_server.main --attempt",
    }
    log = dagbeat.call("logs", "d", "latest", "t").out
    assert len(log) <= 8192 and log.endswith("x ***\n")


@pytest.mark.parametrize(
    ("flag", "complaint"),
    [
        ("--max-memory=lots", "such as '512MiB'"),
        ("--max-memory=512", "at least 1 MiB"),
        ("--max-log-size=100", "at least 4 KiB"),
    ],
)
def test_a_wrong_size_is_refused(dagbeat, flag, complaint):
    assert complaint in dagbeat.call("serve", flag, status=2).err
