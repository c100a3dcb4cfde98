"""What real attempts record of their rendered fields and links."""

import json
from datetime import timedelta

import pytest

from dag_parser.runtime.attempts.details import LEFT_OUT
from dag_parser.spec.limits import MAX_FIELD_LENGTH, MAX_FIELDS_LENGTH
from dag_parser.spec.masking import for_display
from scheduler.actions import attempt_details
from scheduler.rules.requests import Cancel
from scheduler.store import pruning
from tests.support.live import one_database

SOURCE = """
import os, signal, time
from airflow.models import BaseOperatorLink, XCom
from dag_parser.spec.masking import mask_secret

class Job(BaseOperatorLink):
    name = "Job"
    def get_link(self, operator, *, ti_key):
        return f"https://jobs.example/{XCom.get_value(ti_key=ti_key, key='job')}?token=abcd"

class Script(BaseOperatorLink):
    name = "Script"
    def get_link(self, operator, *, ti_key):
        return "javascript:void(0)"

class Broken(BaseOperatorLink):
    name = "Broken"
    def get_link(self, operator, *, ti_key):
        raise KeyError("region")

class Submit(BaseOperator):
    template_fields = ("sql", "a", "b", "c", "d")
    operator_extra_links = (Job(), Script(), Broken())
    a = b = c = d = None
    def execute(self, context):
        self.sql = "changed"
        context["ti"].xcom_push("job", 7)
        raise ValueError("no")

def call(task_id, function, *args, **kwargs):
    PythonOperator(task_id=task_id, python_callable=function, op_args=args, op_kwargs=kwargs)

with DAG("d", params={"db_password": "from-a-param"}):
    op("plain")
    Submit(task_id="fails").sql = "SELECT '{{ ds }}'"
    large = Submit(task_id="large")
    large.sql = large.a = large.b = large.c = "x" * 10**6
    large.d = list(range(10**5))
    call("killed", lambda day: os.kill(os.getpid(), signal.SIGSEGV), "{{ ds }}")
    call("odd", lambda *_: None, float("nan"), "\\0\\ud800", object(), date(2026, 1, 2), {3: 4})
    call("late", lambda word: mask_secret(word), "known-only-later")
    call("typo", print, "{{ dag_run.conf['absent'] }}")
    task(lambda ti: ti.xcom_push("token", "pushed!"), task_id="push")() >> PythonOperator(
        task_id="secrets",
        python_callable=lambda password, *rest, api_key: None,
        op_args=["typed", "-p{{ params.db_password }} {{ ti.xcom_pull('push', key='token') }}"],
        op_kwargs={"api_key": "k"},
    )
    task.bash(lambda n: f"echo {n + 1}", task_id="bash")(1)
"""


def details(live, task_id):
    return attempt_details.of_task(live.installation, live.run_row(), task_id, -1, None)


def test_attempts_record_their_fields_and_links_however_they_end(live):
    states = live.start(SOURCE)
    failed = {task_id for task_id, state in states.items() if state == "failed"}
    assert failed == {"fails", "large", "killed", "typo"}
    fields = {task_id: details(live, task_id)["rendered_fields"] for task_id in states}
    large = fields.pop("large")
    assert fields == {
        "plain": {},
        "push": {},
        "typo": {},
        "fails": {"sql": "SELECT '2026-01-01'"},
        "killed": {"op_args": ["2026-01-01"]},
        "odd": {"op_args": ["nan", "\0\\ud800", "<object>", "2026-01-02", {"3": 4}]},
        "late": {"op_args": ["***"]},
        "secrets": {"op_args": ["***", "-p*** ***"], "op_kwargs": {"api_key": "***"}},
        "bash": {"op_args": [1], "bash_command": "echo 2"},
    }
    assert large["sql"].endswith(f"x{LEFT_OUT}") and large["d"] == LEFT_OUT
    assert MAX_FIELD_LENGTH - 10 < len(large["sql"]) < MAX_FIELD_LENGTH + 50
    assert len(json.dumps(large)) < MAX_FIELDS_LENGTH + 500
    assert details(live, "fails")["links"] == {"Job": "https://jobs.example/7?token=***"}
    assert not {"plain", "push", "typo"} & {row.task_id for row in live.table("attempt_details")}

    with live.database.write() as conn:
        pruning.delete_runs(conn, [live.run_row().id])
        while pruning.delete_remains(conn):
            pass
    assert live.table("attempt_details") == []


@one_database
def test_a_cancelled_attempt_keeps_its_fields(live, tmp_path):
    live.define("""
        with DAG("d"):
            BashOperator(task_id="t", bash_command="touch begun; sleep 60 # {{ ds }}", cwd=HERE)
    """)
    live.trigger()
    live.until((tmp_path / "begun").exists)
    live.edit(Cancel)
    assert live.settle(timedelta(seconds=1)) == {"t": "cancelled"}
    assert details(live, "t")["rendered_fields"]["bash_command"].endswith("# 2026-01-01")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("echo sesame", "echo ***"),
        ("PGPASSWORD=abc psql -h db", "PGPASSWORD=*** psql -h db"),
        ("run --api-key 'a b' --rows 5", "run --api-key '***' --rows 5"),
        ("run --password --verbose", "run --password --verbose"),
        ("curl -H 'Authorization: Bearer abc' x", "curl -H 'Authorization: ***' x"),
        ('{"token":"a\\"b", "n": 1}', '{"token":"***", "n": 1}'),
        ("{'secret': 12, 'n': 1}", "{'secret': ***, 'n': 1}"),
        ("url=postgres://ann:abc@db/x", "url=postgres://ann:***@db/x"),
        ("ALTER ROLE r SET password = 'abc'", "ALTER ROLE r SET password = '***'"),
        ("SELECT token::text WHERE a.token = b.token",) * 2,
        ("s3://secret-plans/2026-01-01T00:00:00",) * 2,
    ],
)
def test_secrets_are_masked_within_a_text(text, shown):
    assert for_display(text, {b"sesame"}) == shown


@pytest.mark.parametrize(("text", "shown"), [("echo sesa", "echo "), ("a://b:pas", "a://b:")])
def test_a_cut_leaves_no_part_of_a_secret(text, shown):
    assert for_display(text, {b"sesame"}, is_cut=True) == shown
