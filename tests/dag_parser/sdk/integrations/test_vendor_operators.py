"""With no provider installed. tests/providers runs these operators with theirs."""

import pytest

from tests.support.sdk import attempt, load


@pytest.mark.parametrize(
    ("provider", "call"),
    [
        ("snowflake", "SnowflakeOperator(sql='a'"),
        ("amazon", "S3ToRedshiftOperator(s3_bucket='a', s3_key='b', table='c'"),
        ("ssh", "SSHOperator(command='a'"),
    ],
)
def test_an_absent_provider_warns_and_fails_only_its_task(provider, call):
    line = f"pip install apache-airflow-providers-{provider}"
    loaded = load(f"with DAG('d', schedule=None):\n    {call}, task_id='t')")
    assert [line in notice.message for notice in loaded.warnings] == [True]
    assert line in attempt(loaded.dags["d"].task_dict["t"]).result.error


def test_a_slack_webhook_needs_no_provider(run, web, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_SLACK", f'{{"password": "{web.url}/hook"}}')
    assert run("SlackAPIPostOperator", "connection_id='slack', text='{{ ds }}'").value is None
    assert [request.json for request in web.requests] == [{"text": "2026-03-02"}]
