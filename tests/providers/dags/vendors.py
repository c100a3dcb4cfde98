from dag_parser.dynamic.dag_context import DAG
from dag_parser.dynamic.operators import (
    DatabricksSubmitRunOperator,
    GCSToBigQueryOperator,
    RedshiftOperator,
    S3ToRedshiftOperator,
    SlackAPIPostOperator,
    SnowflakeOperator,
    SSHOperator,
)

with DAG("vendors", schedule=None, params={"word": "it's"}):
    WORD = "{{ params.word }}"
    SnowflakeOperator(
        task_id="snowflake", connection_id="snowflake", sql="SELECT %(w)s", parameters={"w": WORD}
    )
    SSHOperator(
        task_id="ssh", connection_id="ssh_default", command='echo "$W"', environment={"W": WORD}
    )
    SlackAPIPostOperator(task_id="token", connection_id="slack_api", text=WORD, channel="#a")
    SlackAPIPostOperator(
        task_id="webhook", slack_conn_id="slack_webhook", text=WORD, unfurl_links=False
    )
    GCSToBigQueryOperator(
        task_id="bigquery",
        bigquery_conn_id="google_cloud_default",
        source_bucket="lake",
        source_object="{{ dag.dag_id }}/*.json",
        destination_project="other",
        destination_dataset="raw",
        destination_table="events",
        source_format="NEWLINE_DELIMITED_JSON",
        write_disposition="WRITE_TRUNCATE",
        schema_fields=[{"name": "n", "type": "INTEGER"}],
        poll_interval=0.1,
    )
    DatabricksSubmitRunOperator(
        task_id="notebook",
        connection_id="databricks",
        task_type="notebook_task",
        notebook_path="/report",
        base_parameters={"w": WORD},
        cluster_id="c",
        idempotency_token="once-{{ dag.dag_id }}",
    )

    def redshift(task_id, sql, **more):
        return RedshiftOperator(task_id=task_id, connection_id="redshift", sql=sql, **more)

    def copy(task_id, **more):
        place = {"s3_bucket": "lake", "schema": "public", "table": "staged", "truncate": True}
        return S3ToRedshiftOperator(task_id=task_id, redshift_conn_id="redshift", **place, **more)

    (
        redshift("make", "CREATE TABLE staged (n int); INSERT INTO staged VALUES (1)")
        >> copy("bad_copy", s3_key="absent", s3_conn_id="aws_default")
        >> redshift(
            "kept",
            "SELECT n FROM staged WHERE n < %(n)s",
            parameters={"n": 2},
            trigger_rule="all_done",
        )
        >> copy(
            "copy", s3_key=WORD, iam_role="arn:role", region="eu-west-1", copy_options="CSV GZIP"
        )
        >> redshift("emptied", "SELECT count(*) FROM staged")
    )
