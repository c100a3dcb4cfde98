import os
from pathlib import Path

from airflow.providers.google.cloud.hooks.gcs import GCSHook
from airflow.providers.google.cloud.operators.bigquery import (
    BigQueryGetDataOperator,
    BigQueryInsertJobOperator,
)
from airflow.providers.google.cloud.operators.gcs import (
    GCSCreateBucketOperator,
    GCSListObjectsOperator,
)
from airflow.providers.google.cloud.transfers.gcs_to_bigquery import GCSToBigQueryOperator
from airflow.providers.google.cloud.transfers.local_to_gcs import LocalFilesystemToGCSOperator
from airflow.sdk import DAG, task

with DAG("google_cloud", schedule=None):

    @task
    def write():
        (file := Path(os.environ["SCRATCH"], "sales.csv")).write_text("1,2")
        return str(file)

    @task
    def read(names):
        return GCSHook().download("lake", names[0]).decode()

    names = GCSListObjectsOperator(task_id="names", bucket="lake")
    (
        GCSCreateBucketOperator(task_id="bucket", bucket_name="lake")
        >> LocalFilesystemToGCSOperator(task_id="upload", src=write(), dst="in/", bucket="lake")
        >> names
    )
    read(names.output)
    GCSToBigQueryOperator(
        task_id="load",
        bucket="lake",
        source_objects=names.output,
        destination_project_dataset_table="shop.raw.sales",
    )
    query = BigQueryInsertJobOperator(
        task_id="query",
        configuration={"query": {"query": "SELECT '{{ task.task_id }}'", "useLegacySql": False}},
    )
    BigQueryGetDataOperator(task_id="rows", job_id=query.output, use_legacy_sql=False)
    BigQueryInsertJobOperator(task_id="wrong", configuration={"query": {"query": "nonsense"}})
