from dataclasses import dataclass
from pathlib import Path

import pytest

from dag_parser.dynamic.operators import DAG, BashOperator, PythonOperator
from dag_parser.sdk import current
from dag_parser.spec.task_requests import XComValue
from tests.support.sdk import attempt

CONF = {"items": "it's", "trap": "{{ ds }} {{ .DS }}", "rows": [1, 2]}


@pytest.fixture(autouse=True)
def stored(monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_TEAM", "{{ ds }}")
    monkeypatch.setenv("AIRFLOW_VAR_SHAPE", '{"sides": 4}')
    monkeypatch.setenv("AIRFLOW_CONN_DB", "postgres://there/db")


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
        ({"k": [["{{ dag_run.conf.rows }}", 1]]}, {"k": [["[1, 2]", 1]]}),
        ("{{ macros.dateutil.parser.parse(ds).day }} {{ macros.json.dumps(none) }}", "2 null"),
        ("{{ prev_start_date_success | ds }} {{ task_instance_key_str }}", "None d__t__20260302"),
        ("{{ .Var.team }} {{ var.json.shape.sides }} {{ var['team'] }}", "{{ ds }} 4 {{ ds }}"),
        ("{{ var.value.get('no', 'a') }} {{ var.value.no | default('b') }}", "a b"),
        ("{{ conn.db.host }} {{ conn.get('no', {'host': 'x'}).host }}", "there x"),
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
        ("{{ var.value.nope }}", "variables set"),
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


def test_a_misspelt_param_gets_the_nearest_name():
    assert "Did you mean 'table'?" in render("{{ params.tabel }}", params={"table": 1}).result.error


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


def test_a_dag_shapes_its_jinja():
    assert render("a{{ nope }}", template_undefined="lenient").value == "a"
    options = {"variable_start_string": "<<", "variable_end_string": ">>"}
    assert render("<<ds>> {{ .Id }}", jinja_environment_kwargs=options).value == (
        "2026-03-02 {{ .Id }}"
    )


def test_the_search_path_reads_pinned_code_and_folders_outside_it(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/outer.sh").write_text("echo outer {{ ds }}")
    (tmp_path / "secret").write_text("hidden")

    def run(command):
        dag = DAG("d", template_searchpath=[tmp_path / "dags/sql", "include"])
        dag.file, dag.fileloc = "flow.py", str(tmp_path / "dags/flow.py")
        task = BashOperator(task_id="t", bash_command=command, dag=dag)
        return attempt(task, files={"sql/inner.sh": b"echo inner"})

    assert (run("inner.sh").value, run("outer.sh").value) == ("inner", "outer 2026-03-02")
    assert "no file '../secret'" in run("{% include '../secret' %}").result.error


def test_an_object_in_two_fields_is_rendered_once_and_a_path_is_left_alone():
    @dataclass(frozen=True)
    class Query:
        template_fields = ("sql",)
        sql: str

    query = Query("{{ conf.trap }}")
    task = PythonOperator(
        task_id="t",
        python_callable=lambda a, path, b: [a.sql, b.sql, str(path)],
        op_args=[query, Path("x")],
        op_kwargs={"b": query},
        dag=DAG("d"),
    )
    assert attempt(task, CONF).value == [CONF["trap"], CONF["trap"], "x"]


def test_airflow_2s_dates_are_in_utc_and_reach_kwargs(monkeypatch):
    def dates(**context):
        return [context[key] for key in ("ts", "prev_ds", "next_ds", "yesterday_ds_nodash")]

    monkeypatch.setattr(current, "dialect_of", lambda dag_id: "airflow2")
    dag = DAG("d", schedule="0 21 * * 0", timezone="America/New_York")
    outcome = attempt(PythonOperator(task_id="t", python_callable=dates, dag=dag))
    assert outcome.value == ["2026-03-02T02:00:00+00:00", "2026-02-23", "2026-03-09", "20260301"]


def test_an_operator_may_render_with_names_of_its_own():
    class Greet(BashOperator):
        def render_template_fields(self, context, jinja_env=None):
            super().render_template_fields({**context, "who": "you"})

        def execute(self, context):
            return [self.bash_command, self.render_template("{{ ds }}", context)]

    task = Greet(task_id="t", bash_command="{{ who }}", dag=DAG("d"))
    assert attempt(task).value == ["you", "2026-03-02"]
