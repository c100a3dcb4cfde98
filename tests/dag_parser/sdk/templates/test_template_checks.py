"""What ingest finds in templates and functions before they run."""

import subprocess
import sys

import pytest

from dag_parser.sdk.definition.source_locations import LocatedError
from tests.support.sdk import load


def warnings_of(task, dag="", **where):
    imported = load(f"with DAG('d', {dag}):\n    {task}", **where)
    assert imported.specs
    return [notice.message for notice in imported.warnings]


def bash(command):
    return f"BashOperator(task_id='t', bash_command={command!r})"


def python(function, arguments=""):
    return f"PythonOperator(task_id='t', python_callable={function}, {arguments})"


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (bash("echo {{ run_idd }}"), "'run_idd' is undefined. Did you mean 'run_id'"),
        (bash("echo {{ nope.day() | upper }}"), "'nope' is undefined"),
        (bash("echo {{ ds | nope }}"), "No filter named 'nope'"),
        (bash("echo {{ ds"), "line 1 of the template"),
        (bash("docker ps --format '{{ .Names }}'"), "no field .Names"),
        (python("print", "op_kwargs={'a': ['{{ nope }}']}"), "op_kwargs of task 't'"),
        ("BashOperator.partial(task_id='t', bash_command='{{ no }}').expand(env=[{}])", "'no'"),
        (python("lambda ds, table: 1"), "needs 'table'"),
        (python("lambda a, *, logical_dat: 1", "op_args=[1]"), "Did you mean 'logical_date'"),
    ],
)
def test_what_must_fail_fails_at_ingest(task, message):
    with pytest.raises(LocatedError, match=message) as raised:
        warnings_of(task)
    assert raised.value.line == 3


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (bash("{% if ds > '3' %}{{ nope }}{% endif %}"), "'nope' is undefined"),
        (bash("{{ macros.plugin.x() }}"), "no macros.plugin"),
        (bash("nope.sh"), "no file 'nope.sh'"),
        (bash("echo '{{ dag_run.conf['x'] }}'"), "the run's conf goes into the command unquoted"),
        (bash("echo {{ .Params.x }}"), "from params"),
        (bash("{% for f in ti.xcom_pull('a') %}rm {{ f }};{% endfor %}"), "from an XCom"),
        (bash("echo {{ conf.a | quote }} {{ conf.b | quote ~ conf.c }}"), "unquoted"),
        (python("lambda table: 1", "pre_execute=print"), "needs 'table'"),
    ],
)
def test_what_may_go_wrong_is_a_warning(task, message):
    [warning] = warnings_of(task)
    assert message in warning


@pytest.mark.parametrize(
    ("task", "dag"),
    [
        (bash("{{ nope | default(1) }} {% if no is defined %}{{ no }}{% endif %}"), ""),
        (bash("{% set a = 1 %}{% for i in range(a) %}{{ i }} {{ prev_ds }}{% endfor %}"), ""),
        (bash("{% raw %}{{ .Names }}{% endraw %} ${#a} {{ ds_add .DS 1 }}"), ""),
        (bash("{{ nope }}"), "template_undefined='lenient'"),
        (bash("{{ a | b }}"), "user_defined_macros={'a': 1}, user_defined_filters={'b': str}"),
        (bash("{{ conf.a | quote }} {{ conf.n | int }} {{ '-v' if conf.loud else '' }}"), ""),
        (bash("head -{{ params.n }}"), "params={'n': Param(1, type='integer')}"),
        (python("lambda a, b, ti, context, templates_dict, c=1: 1", "op_args=[1, 2]"), ""),
        (python("__import__('functools').wraps(lambda session: 1)(lambda: 1)"), ""),
        (python("lambda x: 1") + ".expand(x=[1])", ""),
    ],
)
def test_no_false_alarm(task, dag):
    assert warnings_of(task, dag) == []


def test_a_template_file_is_checked_too(tmp_path):
    (tmp_path / "load.sh").write_bytes(b"\xef\xbb\xbfecho {{ nope }}\r\n")
    with pytest.raises(LocatedError, match="'nope' is undefined"):
        warnings_of(bash("load.sh"), folder=tmp_path)


def test_plain_tasks_cost_no_import():
    code = (
        "import sys; from dag_parser.dynamic import *\n"
        f"with DAG('d', params={{'a': 1}}) as d: {python('lambda **context: 1')}\n"
        "d.spec(); print({'jinja2', 'jsonschema', 'dag_parser.runtime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
