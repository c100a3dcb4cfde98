"""What files written for Maestro-Pi rely on."""

import json
import textwrap

import pytest

from dag_parser.sdk.templates.macros import ds_format, ts_add
from dag_parser.spec.attempt import Assignment, Callback, RunInfo
from dag_parser.spec.errors import DefinitionError
from dag_parser.spec.params import check_conf, misspelling_warnings
from tests.support.commands import Dagbeat
from tests.support.sdk import END, START, Answers, attempt, dag_of, load, perform_in_fork

AFTERNOON = "2026-03-01T15:04:09.250000-05:30"


def in_dag(body, arguments=""):
    return f"with DAG('d', schedule=None, {arguments}):\n" + textwrap.indent(
        textwrap.dedent(body).strip(), "    "
    )


def test_a_whole_file_through_the_real_command(web, smtp, tmp_path, monkeypatch):
    monkeypatch.delenv("DAGS_REPO_PATH", raising=False)
    source = """
        import os
        from pi_flow import DAG, BaseOperator, BashSensor, TimeDeltaTrigger
        from pi_flow.operators import BashOperator, PythonOperator

        class Nap(BaseOperator):
            def execute(self, context):
                self.defer(trigger=TimeDeltaTrigger(0))

        told = {"on_failure": [
            {"type": "email", "to": ["ops@example.com"], "subject": "{{dag_id}} {{event}}"},
            {"type": "http_webhook", "url": "URL/hook", "body": {"event": "{{event}}"}},
            {"type": "pagerduty", "connection_id": "pager"},
        ]}
        def boom(): raise ValueError("boom")
        note = 'echo "{{ .TaskID }} $DAGS_REPO_PATH" >> NOTES'
        with DAG("d", schedule=None):
            nap = Nap(task_id="nap")
            nap.set_downstream(
                bash := BashOperator(task_id="bash", bash_command=note, env={"A": "b"}), label="x"
            )
            boom = PythonOperator(task_id="t", python_callable="boom", params={"_callbacks": told})
            mapped = PythonOperator.partial(task_id="m", python_callable="below")
            sensor = BashSensor(task_id="sensor", bash_command=note)
            bash >> sensor >> mapped.expand(op_args=[["python"]]) >> boom

        def below(word):
            with open("NOTES", "a") as file:
                print(word, os.environ["DAGS_REPO_PATH"], file=file)
    """
    notes = tmp_path / "notes"
    source = textwrap.dedent(source).replace("URL", web.url).replace("NOTES", str(notes))
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"d.py": source})
        dagbeat.call("ingest")
        pager = "--type=pagerduty", f"--host={web.url}", "--password=R0UT1NG"
        dagbeat.call("connections", "add", "pager", *pager)
        dagbeat.run("dags", "trigger", "d", "--wait", status=1)
    order = "bash", "sensor", "python"
    assert notes.read_text().splitlines() == [f"{name} {tmp_path}" for name in order]
    assert [letter[1]["Subject"] for letter in smtp.letters] == ["d on_failure"]
    hook, page = web.requests
    assert hook.json == {"event": "on_failure"}
    assert (page.path, page.json["routing_key"]) == ("/v2/enqueue", "R0UT1NG")
    assert page.json["payload"]["summary"].endswith("ValueError: boom")


def test_pagerduty_opens_and_resolves_one_incident(web, monkeypatch):
    def call(moment, task_id="t", **connection):
        fields = {"conn_type": "pagerduty", "host": f"{web.url}/v2/enqueue", **connection}
        monkeypatch.setenv("AIRFLOW_CONN_PAGERDUTY_DEFAULT", json.dumps(fields))
        run = RunInfo("d", "run_1", "scheduled", END, START, END, END)
        assignment = Assignment(run, task_id, callback=Callback(moment, error="x" * 2000))
        return perform_in_fork(dag, assignment, Answers()).result

    dag = dag_of(in_dag("""
        told = {
            "on_failure": {"type": "pagerduty", "severity": " Critical"},
            "on_success": {"type": "pagerduty", "action": "resolve", "message": "{{event}}"},
        }
        for name in "tu": EmptyOperator(task_id=name, params={"_callbacks": told})
    """))  # fmt: skip
    call("failure", password="api-token", extra={"routing_key": "from-extra"})
    call("success", password="from-password")
    call("failure", "u", password="from-password")
    opened, resolved, other = (request.json for request in web.requests)
    assert {request.path for request in web.requests} == {"/v2/enqueue"}
    assert "api-token" not in str(web.requests[0].headers)
    assert (opened["routing_key"], opened["event_action"]) == ("from-extra", "trigger")
    assert (resolved["routing_key"], resolved["event_action"]) == ("from-password", "resolve")
    assert opened["dedup_key"] == resolved["dedup_key"] != other["dedup_key"]
    payload = opened["payload"]
    assert (payload["severity"], payload["source"], len(payload["summary"])) == (
        "critical",
        "d",
        1024,
    )
    assert resolved["payload"]["summary"] == "on_success"
    assert "has no routing key" in call("failure").error
    web.replies["/v2/enqueue"] = 400, "Invalid routing key"
    assert "400" in call("failure", password="from-password").error


def test_templates_of_callbacks_are_checked_at_ingest():
    def warnings(task="", dag=""):
        loaded = load(in_dag(f"EmptyOperator(task_id='t', {task})", dag))
        assert loaded.specs
        return " ".join(notice.message for notice in loaded.warnings)

    good = "SlackWebhookNotifier(text='{{ event }} {{ reason }} {{ exception }} {{ channel }}')"
    bad = "SlackWebhookNotifier(text='{{ evnt }}')"
    declared = "params={'_callbacks': {'on_%s': {'type': 'slack', 'message': '{{ evnt }}'}}}"
    assert not warnings(f"on_failure_callback={good}", f"on_success_callback={good}")
    assert "Did you mean 'event'" in warnings(f"on_failure_callback=[print, {bad}]")
    for where, arguments in {
        "on_retry callback of task 't'": {"task": declared % "retry"},
        "on_execute callback of task 't'": {"task": f"on_execute_callback={bad}"},
        "on_success callback of DAG 'd'": {"dag": declared % "success"},
        "deadline": {"dag": f"deadlines=[SucceededBy('07:00', notify={bad})]"},
    }.items():
        assert where in warnings(**arguments)
        assert "Did you mean 'event'" in warnings(**arguments)
    knows = "python_callable=lambda evnt: 1, op_kwargs={'evnt': 1}"
    assert not load(
        in_dag(f"PythonOperator(task_id='t', {knows}, on_failure_callback={bad})")
    ).warnings
    with pytest.raises(DefinitionError, match="severity must be one of"):
        warnings("on_failure_callback={'type': 'pagerduty', 'severity': 'high'}")


@pytest.mark.parametrize(
    ("arguments", "right"),
    [
        (("2026-03-01", "20060102"), "20260301"),
        (("2026-03-01", "Mon Jan _2 15:04:05 MST 2006"), "Sun Mar  1 00:00:00 UTC 2026"),
        (("2026-03-01", "2006-01-02T15:04:05.999Z07:00"), "2026-03-01T00:00:00Z"),
        (("2026-03-01", "Monday, January 2 '06, day 002"), "Sunday, March 1 '26, day 060"),
        (("2026-03-01", "sales_2006/Month=1"), "sales_2026/Month=3"),
        ((AFTERNOON, "3:4:5.000PM pm 03 -0700 Z07:00 -07"), "3:4:9.250PM pm 03 -0530 -05:30 -05"),
        ((AFTERNOON, "05.999999999 2006.01.02"), "09.25 2026.03.01"),
        (("01/03/2026", "02/01/2006", "Jan 2"), "Mar 1"),
        (("2026-03-01", "%d/%m"), "01/03"),
        (("2026-03-01", "%Y-%m-%d", "%d/%m 2006"), "01/03 2006"),
        (("2026-03-01", "%Y-%m-%d", "2006"), "2006"),
    ],
)
def test_date_layouts(arguments, right):
    assert ds_format(*arguments) == right


def test_durations_and_go_style_calls(run):
    moments = [ts_add("2026-03-01", d)[8:] for d in ("-1h30m", "+1.5h", "0", "2µs", "3000ns")]
    assert moments == [
        *("28T22:30:00", "01T01:30:00", "01T00:00:00"),
        *("01T00:00:00.000002", "01T00:00:00.000003"),
    ]
    with pytest.raises(DefinitionError, match="not a duration"):
        ts_add("2026-03-01", "soon")
    templates = [
        '{{ ds_format .DS "20060102" }}',
        '{{ ts_add .ExecutionDate "1h" }}',
        '{{ ds_format (ts_add (ds_add .DS -1) "-1s") "Jan 2 15:04:05" }}',
        '{{ logical_date | ts_add("24h") | ds_format("02") }}{{ .Var.absent | default "" }}',
    ]
    done = run("PythonOperator", f"python_callable=lambda *a: list(a), op_args={templates}")
    assert done.value == ["20260302", "2026-03-02T03:00:00+00:00", "Feb 28 23:59:59", "03"]


@pytest.mark.parametrize(
    ("method", "name", "state"),
    [("other", "", "waiting"), ("execute_compelte", "", "failed"), ("other", "done", "failed")],
)
def test_only_the_default_method_of_a_deferral_may_be_absent(run, method, name, state):
    top = textwrap.dedent(f"""
        class Nap(BaseOperator):
            def execute(self, context):
                self.defer(trigger=TimeDeltaTrigger(1), {name and f"method_name={name!r}"})
            def {method}(self, context, event): pass
    """)
    assert run("Nap", "", top=top).result.state == state


def test_labels_and_names_of_functions():
    dag = dag_of(in_dag("""
        a, b, c = (PythonOperator(task_id=name, python_callable="later") for name in "abc")
        a.set_downstream(b, label="x")
        c.set_upstream([b], "y")
        def later(task_id): return task_id
    """))  # fmt: skip
    assert (dag.graph.upstream["b"]["a"].label, dag.graph.upstream["c"]["b"].label) == ("x", "y")
    assert attempt(dag.task_dict["c"]).value == "c"
    for made in ("PythonOperator(%s)", "PythonOperator.partial(%s).expand(op_args=[[]])"):
        task = made % "task_id='t', python_callable='laod'"
        with pytest.raises(DefinitionError, match="'laod', but its file has no top-level function"):
            dag_of("def load(): pass\n" + in_dag(task)).spec()


def test_partition_key_in_the_conf():
    body = "PythonOperator(task_id='t', python_callable=lambda partition_key: partition_key)"
    dag = dag_of(in_dag(body, "partitions=StaticPartition(['eu', 'us'])"))
    schema, both = dag.spec().params, {"partition": "us", "partition_key": 7}
    for conf, right in ({"partition_key": "eu"}, "eu"), (both, "us"):
        check_conf(schema, conf)
        assert attempt(dag.task_dict["t"], conf).value == right
        assert not list(misspelling_warnings(schema, conf))
    with pytest.raises(DefinitionError, match="'partition_key' is invalid"):
        check_conf(schema, {"partition_key": "asia"})
