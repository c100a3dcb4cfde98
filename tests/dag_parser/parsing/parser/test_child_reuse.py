"""Plain files share a process, and no file sees what another did to one."""

import os

import pytest

from dag_parser.parsing.discovery.scanning import scan
from dag_parser.parsing.parse_files import parse

WITNESS = """
import json, os
from dag_parser.dynamic.dag_context import DAG, EmptyOperator
seen = os.environ.get("LEAK"), os.getcwd(), json.dumps(1), EmptyOperator(task_id="stray").dag
try:
    import neighbour
except ImportError:
    pass
else:
    seen = "a folder of another file"
DAG("{name}", description=f"{{os.getpid()}} {{seen}} {{open(__file__ + '.txt').read()}}")
"""


def parsed(folder, meddling):
    """The meddlers come first, one for each child, so that every witness follows one."""
    (folder / "a").mkdir()
    (folder / "a" / "neighbour.py").touch()
    for number in range(os.cpu_count()):
        source = f"from dag_parser.dynamic.dag_context import DAG\n{meddling}\nDAG('a{number}')"
        (folder / "a" / f"{number}.py").write_text(source)
    witnesses = [f"w{number}.py" for number in range(3 * os.cpu_count())]
    for name in witnesses:
        (folder / name).write_text(WITNESS.format(name=name))
        (folder / f"{name}.txt").touch()
    files = [*(f"a/{number}.py" for number in range(os.cpu_count())), *witnesses]
    records = parse(scan(folder), files, "", 30).records
    return [records[name] for name in witnesses]


@pytest.mark.parametrize(
    "meddling",
    [
        "",
        "import os; os.environ['LEAK'] = '1'",
        "import os; os.chdir('/')",
        "import json; json.dumps = type",
        "import json; vars(json)['dumps'] = type",
        "import neighbour",
        "DAG('open').__enter__()",
    ],
)
def test_a_file_sees_nothing_of_those_before_it(tmp_path, meddling):
    records = parsed(tmp_path, meddling)
    pids, views = zip(*(r.dags[0].head.description.split(" ", 1) for r in records), strict=True)
    assert set(views) == {f"{(None, os.getcwd(), '1', None)} "}
    assert len(set(pids)) < len(pids)
    for record in records:  # each has its own inputs on record, also those that others had
        assert {probe.kind for probe in record.probes} == {"content", "module"}


@pytest.mark.parametrize(
    "imports",
    [
        "from airflow import DAG\nfrom airflow.operators.bash import BashOperator",
        "from airflow.sdk import DAG, task\nfrom airflow.hooks.postgres_hook import PostgresHook",
    ],
)
def test_plain_files_for_airflow_share_a_process_too(tmp_path, imports):
    names = [f"w{number}.py" for number in range(4 * os.cpu_count())]
    for name in names:
        (tmp_path / name).write_text(f"import os\n{imports}\nDAG({name!r}, str(os.getpid()))")
    records = parse(scan(tmp_path), names, "", 30).records
    assert len({record.dags[0].head.description for record in records.values()}) < len(names)
