import textwrap

import pytest

from dag_parser.spec.attempt import Assignment, Callback, RunInfo
from dag_parser.spec.errors import DefinitionError
from tests.support.commands import Dagbeat
from tests.support.sdk import END, START, Answers, dag_of, perform_in_fork


def call_back(source, callback, task_id="t"):
    run = RunInfo("d", "run_1", "scheduled", END, START, END, END)
    return perform_in_fork(dag_of(source), Assignment(run, task_id, callback=callback), Answers())


def test_one_failing_callback_does_not_stop_the_others():
    source = """
        class Own(BaseNotifier):
            template_fields = ("text",)
            def __init__(self, text): self.text = text
            def notify(self, context): print(self.text)
        def by_name(ti, exception): print(ti.state, isinstance(exception, KeyError), exception)
        own = Own("{{ reason }} on {{ .DS }}")
        with DAG("d", schedule=None):
            EmptyOperator(task_id="t", on_failure_callback=[lambda c: 1 / 0, own, own, by_name])
    """
    done = call_back(source, Callback("failure", error="KeyError: '{{ 1 }}'"))
    assert done.result.error == "<lambda>: ZeroDivisionError: division by zero"
    assert done.log.count("KeyError: '{{ 1 }}' on 2026-03-02") == 2
    assert "failed True '{{ 1 }}'" in done.log


@pytest.mark.parametrize("task_id", ["t", ""])
def test_sla_callbacks_of_either_form(task_id):
    source = """
        def old(dag, task_list, blocking_task_list, slas, blocking_tis):
            print("old", dag.dag_id, [s.task_id for s in slas])
        with DAG("d", schedule=None, sla_miss_callback=[old, lambda c: print(c["reason"])]):
            EmptyOperator(task_id="t")
    """
    done = call_back(source, Callback("sla_miss", True, "Too late."), task_id)
    assert f"old d [{task_id!r}]" in done.log and "Too late." in done.log, done.log


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("on_retry_callback='alert'", "without quotes"),
        ("params={'_callbacks': {'on_falure': {}}}", "Did you mean 'on_failure'"),
        ("params={'_callbacks': {'on_failure': {'type': 'pager'}}}", "'email'"),
        ("params={'_callbacks': {'on_failure': {'type': 'email'}}}", "no recipient"),
    ],
)
def test_bad_callbacks_are_refused_at_ingest(arguments, words):
    with pytest.raises(Exception, match=words) as caught:
        dag_of(f"with DAG('d', schedule=None): EmptyOperator(task_id='t', {arguments})").spec()
    assert isinstance(caught.value, DefinitionError) or "Placed" in caught.typename


def test_the_real_command_tells_everyone_once(web, smtp, tmp_path):
    source = f"""
        from dag_parser.dynamic.dag_context import *
        def boom(): raise ValueError("<boom>")
        told = {{
            "on_retry_callback": {{"type": "webhook", "url": "{web.url}/retry"}},
            "on_failure": [{{"type": "slack", "webhook_url": "{web.url}/slack/s3cr3t"}}],
        }}
        ended = HttpNotifier("{web.url}/dag", body={{"why": "{{{{ exception }}}}"}})
        with DAG("d", schedule=None, on_failure_callback=ended):
            SlackWebhookOperator(task_id="say", connection_id="chat", message="{{{{ .DagID }}}}"
            ) >> PythonOperator(task_id="t", python_callable=boom, retries=1,
                params={{"_callbacks": told}}, email="ops@example.com", email_on_retry=False)
    """
    with Dagbeat(tmp_path) as dagbeat:
        dagbeat.write({"d.py": textwrap.dedent(source)})
        dagbeat.call("ingest")
        dagbeat.call("connections", "add", "chat", "--type=slack", f"--password={web.url}/chat")
        dagbeat.run("dags", "trigger", "d", "--wait", status=1)
    sent = {request.path: request.json for request in web.requests}
    assert len(web.requests) == 4
    assert (sent["/chat"], sent["/dag"]) == ({"text": "d"}, {"why": "<boom>"})
    assert (sent["/retry"]["event"], sent["/retry"]["try_number"]) == ("retry", 1)
    assert "ValueError: &lt;boom&gt;" in sent["/slack/s3cr3t"]["text"]
    ((recipients, message, _),) = smtp.letters
    assert (recipients, message["Subject"]) == (["ops@example.com"], "Task t of DAG d failed")
    assert "&lt;boom&gt;" in message.get_content()
