from airflow.providers.amazon.aws.hooks.s3 import S3Hook
from airflow.providers.amazon.aws.operators.s3 import (
    S3CreateBucketOperator,
    S3CreateObjectOperator,
    S3ListOperator,
)
from airflow.providers.amazon.aws.operators.sqs import SqsPublishOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.providers.amazon.aws.sensors.sqs import SqsSensor
from airflow.providers.amazon.aws.transfers.sql_to_s3 import SqlToS3Operator
from airflow.sdk import DAG, BaseHook, ObjectStoragePath, task

with DAG("amazon", schedule=None):
    bucket = S3CreateBucketOperator(task_id="bucket", bucket_name="lake")
    put = S3CreateObjectOperator.partial(
        task_id="put", s3_bucket="lake", data="from {{ dag.dag_id }}"
    ).expand(s3_key=["in/a", "in/b"])
    keys = S3ListOperator(task_id="keys", bucket="lake", prefix="in/")
    export = SqlToS3Operator(
        task_id="export",
        sql_conn_id="warehouse",
        query="SELECT 1 AS n",
        s3_bucket="lake",
        s3_key="export.csv",
        df_kwargs={"index": False},
    )
    late = S3KeySensor(
        task_id="late", bucket_key="s3://lake/late", deferrable=True, poke_interval=1
    )

    @task
    def read(key):
        return S3Hook().read_key(key, "lake")

    @task
    def queue():
        from airflow.providers.amazon.aws.hooks.sqs import SqsHook

        print("The key is", BaseHook.get_connection("aws_default").password)
        return SqsHook().create_queue("news")["QueueUrl"]

    @task
    def by_path(folder):
        return (folder / "a").read_text()

    put >> by_path(ObjectStoragePath("s3://aws_default@lake/{{ 'in' }}"))
    url = queue()
    bucket >> [late, export, put]
    put >> keys
    read.expand(key=keys.output)
    SqsPublishOperator(task_id="publish", sqs_queue=url, message_content="hello") >> SqsSensor(
        task_id="receive", sqs_queue=url, poke_interval=1
    )
