from airflow.providers.http.operators.http import HttpOperator
from airflow.providers.slack.notifications.slack_webhook import send_slack_webhook_notification
from airflow.providers.smtp.notifications.smtp import send_smtp_notification
from airflow.sdk import DAG, task

with DAG("messages", schedule=None):

    @task(
        on_failure_callback=[
            send_slack_webhook_notification(
                slack_webhook_conn_id="slack_webhook", text="{{ ti.task_id }} failed"
            ),
            send_smtp_notification(to="ops@example.com"),
        ]
    )
    def broken():
        raise ValueError("no luck")

    broken()
    for task_id, deferrable in {"plain": False, "deferred": True}.items():
        HttpOperator(
            task_id=task_id,
            http_conn_id="web",
            method="GET",
            endpoint="{{ task.task_id }}",
            response_filter=lambda response, ti: f"{ti.task_id} {response.text}",
            deferrable=deferrable,
        )
