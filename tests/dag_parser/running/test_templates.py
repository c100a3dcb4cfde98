import pytest

from dag_parser.dynamic.operators import DAG, BashOperator, PythonOperator
from dag_parser.spec.questions import XComValue
from tests.support.sdk import attempt

CONF = {"items": "it's", "trap": "{{ ds }} {{ .DS }}", "rows": [1, 2]}


def render(template, **arguments):
    dag = DAG(
        "d",
        user_defined_macros={"team": "data"},
        user_defined_filters={"twice": lambda text: text * 2},
        **arguments,
    )
    task = PythonOperator(task_id="t", python_callable=lambda x: x, op_args=[template], dag=dag)
    return attempt(task, CONF, xcoms={"return_value": [XComValue("a", -1, '"{{ 1 }}"')]})


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ ds }}\n", "2026-03-02\n"),
        ("{{ macros.ds_add(ds, -2) }} {{ ds_format(ds, '%Y-%m-%d', '%d') }}", "2026-02-28 02"),
        ("{{ (data_interval_start + macros.timedelta(days=2)) | ds_nodash }}", "20260303"),
        ("{{ team | twice }}", "datadata"),
        ("{{.DS}} {{ .DagID }}/{{ .TaskID }}/{{ .TryNumber }}", "2026-03-02 d/t/2"),
        ("{{ ds_add .DS -1 }}", "2026-03-01"),
        ('{{ ds_format (ds_add .DS 1) "%Y-%m-%d" "%d .DS" }}', "03 .DS"),
        ("{{ .Params.items | quote }}", "'it'\"'\"'s'"),
        (
            "{% raw %}{{ .State }} ${#a}{% endraw %} {{ '{{ .DS }}' }}",
            "{{ .State }} ${#a} {{ .DS }}",
        ),
        ("{{ .Conf.trap }} {{ ti.xcom_pull('a') }}", "{{ ds }} {{ .DS }} {{ 1 }}"),
        ({"k": [("{{ dag_run.conf.rows }}", 1)]}, {"k": [["[1, 2]", 1]]}),
    ],
)
def test_rendering(template, text):
    assert render(template).value == text


def test_native_rendering():
    templates = ["{{ conf.rows }}", "{{ .TryNumber }}", "day {{ ds }}", "{{ conf.trap }}", "12"]
    expected = [[1, 2], 2, "day 2026-03-02", CONF["trap"], "12"]
    assert render(templates, render_template_as_native_obj=True).value == expected


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ run_idd }}", "'run_idd' is undefined. Did you mean 'run_id'?"),
        ("{{ params.nope }}", "no attribute 'nope'"),
        ("{{ .Ds }}", "Did you mean 'DS'?"),
        ("a\n{{ ds", "line 2 of the template"),
        ("{{ ds.__class__ }}", "unsafe"),
        ("{% include 'nope.sql' %}", "no file 'nope.sql'"),
    ],
)
def test_a_bad_template_names_its_field(template, message, native):
    outcome = render(template, render_template_as_native_obj=native)
    assert outcome.result.error.startswith("Cannot render op_args: ")
    assert message in outcome.result.error
    assert "Traceback" not in outcome.log


def test_a_script_is_read_from_the_pinned_code():
    files = {
        "team/my load.sh": b"\xef\xbb\xbfecho one\r\n{% include 'lib/day.sh' %}\r\n",
        "lib/day.sh": b"echo {{ .DS }}",
    }

    def run(command):
        dag = DAG("d")
        dag.file = "team/flow.py"
        return attempt(BashOperator(task_id="t", bash_command=command, dag=dag), files=files)

    assert run("my load.sh").value == "one\n2026-03-02"
    assert run("echo load.sh").value == "load.sh"
    assert "there is no file 'nope.sh'" in run("nope.sh").result.error
