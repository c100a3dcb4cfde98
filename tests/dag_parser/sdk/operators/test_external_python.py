import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from dag_parser.dynamic import ObjectStoragePath
from dag_parser.sdk.operators.external_python.virtualenvs import ensure_virtualenv
from dag_parser.sdk.xcom import serialization
from tests.support.sdk import attempt, dag_of

FUNCTIONS = """
import os.path
from math import sqrt
SCALE = 10
def scaled(x): return sqrt(x) * SCALE
def work(x: DAG, ds, logical_date, more=SCALE, **context):
    import importlib.util
    print("from afar")
    alone = importlib.util.find_spec("dag_parser") is None
    return [scaled(x) + more, ds, logical_date.day, context["params"], alone, os.environ["A"]]
def skips(): raise PiFlowSkip("not today")
def fails(): raise KeyError("k")
def wants_ti(ti): pass
"""


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return ensure_virtualenv(tmp_path_factory.mktemp("venvs"), sys.executable, [], [], False)


def test_a_function_takes_what_it_uses_to_a_bare_python(run, bare):
    arguments = (
        f"python={bare!r}, python_callable=work, op_args=[4], env_vars={{'A': '{{{{ ds }}}}'}}"
    )
    done = run("ExternalPythonOperator", arguments, {"n": 1}, FUNCTIONS)
    assert done.value == [30, "2026-03-02", 2, {"n": 1}, True, "2026-03-02"]
    assert "from afar" in done.log


@pytest.mark.parametrize(
    ("arguments", "state", "words"),
    [
        ("skips", "skipped", "not today"),
        ("fails", "failed", "KeyError: 'k'"),
        ("wants_ti", "failed", "'ti' cannot go to another interpreter"),
        ("[lambda: 1, lambda: os._exit(7)][1], skip_on_exit_code=7", "skipped", "status 7"),
    ],
)
def test_endings(run, bare, arguments, state, words):
    arguments = f"venv={bare.removesuffix('/bin/python')!r}, python_callable={arguments}"
    done = run("PythonVirtualenvOperator", arguments, top=FUNCTIONS)
    assert done.result.state == state and words in done.result.error, done.log


@pytest.mark.parametrize(
    ("kind", "state", "retryable"),
    [
        ("AirflowSkipException", "skipped", True),
        ("AirflowFailException", "failed", False),
        ("AirflowException", "failed", True),
    ],
)
def test_airflows_exceptions_keep_their_meaning(bare, kind, state, retryable):
    dag = dag_of(f"""
        from airflow.sdk import DAG
        from airflow.exceptions import {kind}
        def work(): raise {kind}("not today")
        with DAG("d"):
            ExternalPythonOperator(task_id="t", python={bare!r}, python_callable=work)
    """)
    result = attempt(dag.task_dict["t"]).result
    assert (result.state, result.retryable) == (state, retryable)
    assert "not today" in result.error


def test_tasks_that_want_one_environment_build_it_once(tmp_path, capsys):
    with ThreadPoolExecutor() as pool:
        found = set(
            pool.map(lambda _: ensure_virtualenv(tmp_path, sys.executable, [], [], False), range(3))
        )
    assert len(found) == capsys.readouterr().out.count("Building") == 1


def test_requirements_are_installed_once(run, tmp_path):
    with zipfile.ZipFile(tmp_path / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "N = 7")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    arguments = f"""python_callable=lambda: __import__('tiny').N, requirements='needs.txt',
        index_urls=[], pip_install_options=['-f', '{tmp_path}'], venv_cache_path='{tmp_path}/v'"""
    for builds in (True, False):
        done = run("PythonVirtualenvOperator", arguments, files={"needs.txt": b"tiny==1\r\n"})
        assert (done.value, "Building" in done.log) == (7, builds)


def test_object_paths_keep_their_connection_and_cross_file_systems(tmp_path):
    path = ObjectStoragePath(f"file://{tmp_path}", conn_id="disk") / "a.txt"
    path.write_text("hi")
    path = serialization.decode(serialization.encode(path, "it"))
    assert isinstance(path, ObjectStoragePath) and (path.conn_id, path.size()) == ("disk", 2)
    moved = path.move(ObjectStoragePath("memory://bucket/b.txt"))
    assert (moved.read_text(), moved.bucket, moved.key) == ("hi", "bucket", "b.txt")
    assert not path.exists()
